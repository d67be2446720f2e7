//! Cloud DNS, in the scope's projects.

use async_trait::async_trait;
use futures::future::join_all;
use serde_json::{Value, json};
use unsnag_cloud::CloudError;
use unsnag_cloud::dns::{Dns, DnsApi, Zone};
use unsnag_core::RecordSet;

use crate::Gcp;
use crate::client::Api;
use crate::error::{API_DISABLED, needing};
use crate::link::Link;
use crate::location::is_segment;
use crate::observe::host_of;

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

impl Gcp {
    pub(crate) fn cloud_dns(&self) -> Dns<'_> {
        Dns { api: self, cache: &self.zones }
    }

    async fn zones_of(&self, project: &str) -> Result<Vec<Zone>, CloudError> {
        let (mut zones, path) = (Vec::new(), format!("projects/{project}/managedZones"));
        let take = |page: Value| {
            for zone in items(&page["managedZones"]) {
                let Some(name) = zone["name"].as_str().filter(|name| is_segment(name)) else { continue };
                let networks = items(&zone["privateVisibilityConfig"]["networks"])
                    .filter_map(|it| Link::parse(it["networkUrl"].as_str()?));
                let networks =
                    (zone["visibility"] == "private").then(|| networks.map(|link| link.to_string()).collect());
                zones.push(Zone { id: format!("{path}/{name}"), networks, owner: None, in_scope: true });
            }
            Ok(())
        };
        match self.client.each_page(Api::Dns, &path, take).await {
            // No zone can be made where the API is off.
            Err(error) if error.code.as_deref() == Some(API_DISABLED) => Ok(Vec::new()),
            read => read.map(|()| zones).map_err(needing("dns.managedZones.list")),
        }
    }

    /// A Shared VPC's zones are usually its host's, also where that is outside the scope.
    async fn zones_of_host(&self) -> Result<Vec<Zone>, CloudError> {
        match host_of(&self.client, &self.scope.root).await? {
            Some(host) if !self.contains(&host) => self.zones_of(&host).await,
            _ => Ok(Vec::new()),
        }
    }

    async fn change_records(
        &self,
        zone: &str,
        field: &str,
        sets: &[&RecordSet],
        right: &str,
    ) -> Result<(), CloudError> {
        self.client.changes.turn().await;
        let body = json!({field: Vec::from_iter(sets.iter().map(|set| &set.native))});
        let sent = self.client.post(Api::Dns, &format!("{zone}/changes"), &body, None).await;
        sent.map(drop).map_err(needing(&format!("dns.changes.create and dns.resourceRecordSets.{right}")))
    }
}

#[async_trait]
impl DnsApi for Gcp {
    async fn zones(&self) -> (Vec<Zone>, Vec<CloudError>) {
        let (mut zones, mut errors) = (Vec::new(), Vec::new());
        for read in join_all(Vec::from_iter(self.projects.iter().map(|project| self.zones_of(project)))).await {
            match read {
                Ok(some) => zones.extend(some),
                Err(error) => errors.push(error),
            }
        }
        match self.zones_of_host().await {
            Ok(some) => zones.extend(some.into_iter().map(|zone| Zone { in_scope: false, ..zone })),
            Err(error) => errors.push(error),
        }
        (zones, errors)
    }

    async fn record_sets(&self, zone: &Zone) -> Result<Vec<RecordSet>, CloudError> {
        let mut sets = Vec::new();
        let take = |page: Value| {
            for native in items(&page["rrsets"]) {
                let (text, mut values) =
                    (|field: &str| native[field].as_str().unwrap_or_default().to_owned(), Vec::new());
                collect_values(native, &mut values);
                sets.push(RecordSet {
                    zone: zone.id.clone(),
                    name: text("name"),
                    kind: text("type"),
                    variant: None,
                    values,
                    native: native.clone(),
                });
            }
            Ok(())
        };
        self.client
            .each_page(Api::Dns, &format!("{}/rrsets", zone.id), take)
            .await
            .map_err(needing("dns.resourceRecordSets.list"))?;
        Ok(sets)
    }

    async fn remove(&self, zone: &str, sets: &[&RecordSet]) -> Result<(), CloudError> {
        self.change_records(zone, "deletions", sets, "delete").await
    }

    async fn add(&self, zone: &str, sets: &[&RecordSet]) -> Result<(), CloudError> {
        self.change_records(zone, "additions", sets, "create").await
    }
}

/// A routing policy holds its targets at any depth.
fn collect_values(json: &Value, values: &mut Vec<String>) {
    let own = items(&json["rrdatas"]).chain(items(&json["externalEndpoints"])).chain([&json["ipAddress"]]);
    values.extend(own.filter_map(Value::as_str).map(str::to_owned));
    for inner in items(json).chain(json.as_object().into_iter().flat_map(|fields| fields.values())) {
        collect_values(inner, values);
    }
}
