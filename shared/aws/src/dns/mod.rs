//! Route 53, whose zones are the whole account's.

mod record;

use async_trait::async_trait;
use futures::future::join_all;
use futures::{StreamExt, stream};
use serde::Deserialize;
use unsnag_cloud::dns::{Dns, DnsApi, Zone};
use unsnag_cloud::{CloudError, ErrorKind, Pages};
use unsnag_core::RecordSet;
use url::form_urlencoded::Serializer;

use crate::Aws;
use crate::accounts::ACCOUNTS_AT_ONCE;
use crate::wire::Client;
use record::{Record, change_batch};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ZonePage {
    hosted_zones: Zones,
    next_marker: Option<String>,
}

#[derive(Deserialize)]
struct Zones {
    #[serde(default, rename = "HostedZone")]
    all: Vec<HostedZone>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct HostedZone {
    id: String,
    #[serde(default)]
    config: Config,
    /// Set if another service keeps its records.
    linked_service: Option<serde::de::IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Config {
    private_zone: bool,
}

#[derive(Deserialize)]
struct Attached {
    #[serde(default, rename = "VPCs")]
    vpcs: Vpcs,
}

#[derive(Default, Deserialize)]
struct Vpcs {
    #[serde(default, rename = "VPC")]
    all: Vec<Vpc>,
}

#[derive(Deserialize)]
struct Vpc {
    #[serde(rename = "VPCId")]
    id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct RecordPage {
    resource_record_sets: Records,
    next_record_name: Option<String>,
    next_record_type: Option<String>,
    next_record_identifier: Option<String>,
}

#[derive(Deserialize)]
struct Records {
    #[serde(default, rename = "ResourceRecordSet")]
    all: Vec<Record>,
}

/// A signature wants a space written as `%20`.
fn query(pairs: &[(&str, Option<&str>)]) -> String {
    let given = pairs.iter().filter_map(|(name, value)| Some((name, (*value)?)));
    Serializer::new(String::new()).extend_pairs(given).finish().replace('+', "%20")
}

impl Aws {
    pub(crate) fn route53(&self) -> Dns<'_> {
        Dns { api: self, cache: &self.zones }
    }
}

impl Client {
    async fn hosted_zones(&self) -> Result<Vec<HostedZone>, CloudError> {
        let (mut all, mut pages) = (Vec::new(), Pages::default());
        loop {
            let path = format!("hostedzone?{}", query(&[("maxitems", Some("100")), ("marker", pages.token())]));
            let page: ZonePage = self.route53("ListHostedZones", &path).await?;
            all.extend(page.hosted_zones.all);
            if !pages.advance(page.next_marker.as_deref())? {
                return Ok(all);
            }
        }
    }

    async fn zone(&self, zone: HostedZone) -> Result<Zone, CloudError> {
        let id: String =
            zone.id.trim_start_matches("/hostedzone/").chars().filter(char::is_ascii_alphanumeric).collect();
        let mut networks = None;
        if zone.config.private_zone {
            let attached: Attached = self.route53("GetHostedZone", &format!("hostedzone/{id}")).await?;
            networks = Some(attached.vpcs.all.into_iter().map(|vpc| vpc.id).collect());
        }
        Ok(Zone { id, networks, owner: None, in_scope: zone.linked_service.is_none() })
    }

    async fn zones(&self) -> (Vec<Zone>, Vec<CloudError>) {
        let (mut zones, mut errors) = (Vec::new(), Vec::new());
        let listed = self.hosted_zones().await.map_err(|error| errors.push(error)).unwrap_or_default();
        for zone in join_all(Vec::from_iter(listed.into_iter().map(|zone| self.zone(zone)))).await {
            match zone {
                Ok(zone) => zones.push(zone),
                Err(error) => errors.push(error),
            }
        }
        (zones, errors)
    }

    async fn record_sets(&self, zone: &Zone) -> Result<Vec<RecordSet>, CloudError> {
        let (mut all, mut pages) = (Vec::new(), Pages::default());
        loop {
            let path = format!("hostedzone/{}/rrset?{}", zone.id, pages.token().unwrap_or("maxitems=300"));
            let page: RecordPage = self.route53("ListResourceRecordSets", &path).await?;
            all.extend(page.resource_record_sets.all.iter().map(|record| record.in_zone(&zone.id)));
            let next = query(&[
                ("name", page.next_record_name.as_deref()),
                ("type", page.next_record_type.as_deref()),
                ("identifier", page.next_record_identifier.as_deref()),
            ]);
            if !pages.advance(Some(&next))? {
                return Ok(all);
            }
        }
    }
}

#[async_trait]
impl DnsApi for Aws {
    /// An organisation often keeps its zones in one account, and points them at the others' load balancers.
    async fn zones(&self) -> (Vec<Zone>, Vec<CloudError>) {
        let Some(organization) = &self.organization else { return self.client.zones().await };
        let members = async { organization.first().await?.members().await };
        let (mut zones, mut errors) = (Vec::new(), Vec::new());
        let accounts = match members.await {
            Ok(accounts) => accounts,
            // The reading serves all accounts, so no part of it may pass for the whole.
            Err(error) => return (zones, vec![CloudError { kind: ErrorKind::Transient, ..error }]),
        };
        let of_account = async |account: &String| match organization.member(account).await {
            Ok(member) => member.client.zones().await,
            Err(error) => (Vec::new(), vec![error]),
        };
        let reads = stream::iter(Vec::from_iter(accounts.iter().map(of_account))).buffered(ACCOUNTS_AT_ONCE);
        for (account, (own, failures)) in accounts.iter().zip(reads.collect::<Vec<_>>().await) {
            zones.extend(own.into_iter().map(|zone| Zone { owner: Some(account.clone()), ..zone }));
            // Nothing is changed in an excluded account, but its records count, if it has the role at all.
            let is_excluded = organization.scope.options.exclude.contains(account);
            errors.extend(failures.into_iter().filter(|error| !is_excluded || error.kind == ErrorKind::Transient));
        }
        (zones, errors)
    }

    async fn record_sets(&self, zone: &Zone) -> Result<Vec<RecordSet>, CloudError> {
        match self.organization.as_ref().zip(zone.owner.as_deref()) {
            Some((organization, owner)) => organization.member(owner).await?.client.record_sets(zone).await,
            None => self.client.record_sets(zone).await,
        }
    }

    async fn remove(&self, zone: &str, sets: &[&RecordSet]) -> Result<(), CloudError> {
        self.client.change_record_sets(zone, change_batch("DELETE", sets)?).await
    }

    async fn add(&self, zone: &str, sets: &[&RecordSet]) -> Result<(), CloudError> {
        self.client.change_record_sets(zone, change_batch("CREATE", sets)?).await
    }
}
