//! OCI DNS, in every compartment of the tenancy that the credentials can see.

use std::collections::BTreeMap;

use async_trait::async_trait;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use unsnag_cloud::dns::{Dns, DnsApi, Zone};
use unsnag_cloud::{CloudError, ErrorKind};
use unsnag_core::RecordSet;

use crate::Oci;
use crate::client::{Conditions, Route};
use crate::endpoint::Service;
use crate::error::needing;
use crate::model::Item;
use crate::observe::side_by_side;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Fields {
    /// OCI keeps it itself, with a record for each VNIC that has a host name.
    is_protected: bool,
    zone_type: String,
}

#[derive(Deserialize)]
struct Record {
    domain: String,
    rtype: String,
    rdata: String,
    ttl: Option<u64>,
}

fn records_of(zone: &str) -> Route {
    Route::new(Service::Dns, "zones").join(zone).join("records")
}

impl Oci {
    pub(crate) fn oci_dns(&self) -> Dns<'_> {
        Dns { api: self, cache: &self.zones }
    }

    async fn patch_records(&self, zone: &str, operation: &str, sets: &[&RecordSet]) -> Result<(), CloudError> {
        let mut items = Vec::new();
        for set in sets {
            // Adding to a name that has been taken since would send it to two places.
            if operation == "ADD" {
                items.push(json!({"operation": "PROHIBIT", "domain": set.name, "rtype": set.kind}));
            }
            for mut record in set.native.as_array().into_iter().flatten().cloned() {
                record["operation"] = operation.into();
                items.push(record);
            }
        }
        self.client.changes.turn().await;
        let sent = self
            .client
            .change(Method::PATCH, &records_of(zone), Some(&json!({"items": items})), Conditions::default())
            .await;
        sent.map(drop).map_err(needing("use dns"))
    }
}

#[async_trait]
impl DnsApi for Oci {
    async fn zones(&self) -> (Vec<Zone>, Vec<CloudError>) {
        let own = self.compartments().await.cloned().unwrap_or_else(|_| vec![self.scope.root.clone()]);
        let (route, mut reads) = (&Route::new(Service::Dns, "zones"), Vec::new());
        for place in self.all_compartments().await.unwrap_or(&own) {
            for scope in ["GLOBAL", "PRIVATE"] {
                let query = [("compartmentId", place.as_str()), ("scope", scope), ("limit", "100")];
                reads.push(async move { (place, scope, self.client.list::<Item<Fields>>(route, &query).await) });
            }
        }
        let (mut zones, mut errors) = (Vec::new(), Vec::new());
        for (place, scope, listed) in side_by_side(reads).await {
            let in_scope = own.contains(place);
            match listed {
                Ok(listed) => {
                    zones.extend(listed.into_iter().filter(|it| !it.is_gone() && !it.own.is_protected).map(|it| Zone {
                        owner: None,
                        // Which VCNs resolve a private zone is not read, so none of its records goes.
                        networks: (scope == "PRIVATE").then(Vec::new),
                        in_scope: in_scope && it.own.zone_type != "SECONDARY",
                        id: it.id.into(),
                    }))
                }
                Err(error) if error.kind == ErrorKind::NotFound && !in_scope => {}
                Err(error) => errors.push(needing("read dns")(error)),
            }
        }
        (zones, errors)
    }

    async fn record_sets(&self, zone: &Zone) -> Result<Vec<RecordSet>, CloudError> {
        let records: Vec<Record> =
            self.client.list(&records_of(&zone.id), &[("limit", "100")]).await.map_err(needing("read dns"))?;
        let mut sets: BTreeMap<_, Vec<&Record>> = BTreeMap::new();
        for record in &records {
            sets.entry((&record.domain, &record.rtype)).or_default().push(record);
        }
        let set = |((name, kind), records): ((&String, &String), Vec<&Record>)| RecordSet {
            zone: zone.id.clone(),
            name: name.clone(),
            kind: kind.clone(),
            variant: None,
            values: records.iter().map(|it| it.rdata.clone()).collect(),
            native: Value::from_iter(
                records.iter().map(|it| json!({"domain": name, "rtype": kind, "rdata": it.rdata, "ttl": it.ttl})),
            ),
        };
        Ok(sets.into_iter().map(set).collect())
    }

    async fn remove(&self, zone: &str, sets: &[&RecordSet]) -> Result<(), CloudError> {
        self.patch_records(zone, "REMOVE", sets).await
    }

    async fn add(&self, zone: &str, sets: &[&RecordSet]) -> Result<(), CloudError> {
        self.patch_records(zone, "ADD", sets).await
    }
}
