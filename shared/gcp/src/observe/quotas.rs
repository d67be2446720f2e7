//! The quotas of each project and region, and which resources count against them.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;
use serde::Deserialize;
use unsnag_cloud::Gaps;
use unsnag_core::{Quota, ResourceId};

use super::listings::Listings;
use super::projects::Projects;
use crate::Gcp;
use crate::client::Api;
use crate::error::needing;
use crate::item::Item;
use crate::kind::Kind::*;
use crate::observe::projects::Limit;

#[derive(Deserialize)]
struct Region {
    #[serde(default)]
    quotas: Vec<Limit>,
}

pub(super) async fn read(gcp: &Gcp, listings: &Listings, projects: &Projects, gaps: &Gaps) -> Vec<Quota> {
    let may_leak = |item: &&Item| item.kind == Address || (item.kind != Disk && listings.signs(&item.link).is_some());
    let mut limits = BTreeMap::new();
    for (project, all) in &projects.limits {
        limits.extend(all.iter().map(|it| ((project.as_str(), None, it.metric.clone()), it.clone())));
    }
    let regions: BTreeSet<(&str, &str)> = listings
        .all()
        .filter(may_leak)
        .filter_map(|it| Some((it.link.project.as_str(), it.link.place.region()?)))
        .collect();
    let paths: Vec<String> =
        regions.iter().map(|(project, region)| format!("projects/{project}/regions/{region}")).collect();
    let reads: Vec<_> = paths.iter().map(|path| gcp.client.get::<Region>(Api::Compute, path)).collect();
    for (&(project, region), read) in regions.iter().zip(join_all(reads).await) {
        match read.map_err(needing("compute.regions.get")) {
            Ok(read) => {
                limits.extend(read.quotas.into_iter().map(|it| ((project, Some(region), it.metric.clone()), it)))
            }
            Err(error) => drop(gaps.note(format!("the quotas of project {project} in {region}"), error)),
        }
    }

    let mut units: BTreeMap<_, BTreeMap<&str, Vec<ResourceId>>> = BTreeMap::new();
    for item in listings.all() {
        for &metric in metrics(item) {
            let (project, region) = (item.link.project.as_str(), item.link.place.region());
            // Which level reports a metric varies, but addresses count only where they are.
            let levels = [Some(region), (!metric.ends_with("_ADDRESSES")).then_some(None)];
            let mut keys = levels.into_iter().flatten().map(|level| (project, level, metric.to_owned()));
            let Some(key) = keys.find(|key| limits.contains_key(key)) else { continue };
            // Rules that share an address hold it together.
            let shared = metric == "IN_USE_ADDRESSES" && !item.fields.ip_address.is_empty();
            let unit = if shared { &item.fields.ip_address } else { item.id.as_str() };
            units.entry(key).or_default().entry(unit).or_insert_with(|| Vec::with_capacity(1)).push(item.id.clone());
        }
    }
    let quotas = units.into_iter().filter_map(|(key, units)| {
        // A limit below zero is no limit.
        let Limit { metric, limit, usage } = limits.remove(&key).filter(|it| it.limit >= 0.0)?;
        let place = key.1.map_or_else(|| key.0.to_owned(), |region| format!("{}/{region}", key.0));
        Some(Quota { metric, place, limit: limit as u64, usage: usage as u64, units: units.into_values().collect() })
    });
    quotas.collect()
}

fn metrics(item: &Item) -> &'static [&'static str] {
    match item.kind {
        ForwardingRule if !item.is_external() => &["FORWARDING_RULES"],
        ForwardingRule if item.fields.load_balancing_scheme == "EXTERNAL" && item.link.place.region().is_some() => {
            &["FORWARDING_RULES", "IN_USE_ADDRESSES", "EXTERNAL_NETWORK_LB_FORWARDING_RULES"]
        }
        ForwardingRule => &["FORWARDING_RULES", "IN_USE_ADDRESSES"],
        Address if item.is_external() => &["STATIC_ADDRESSES"],
        Address => &["INTERNAL_ADDRESSES"],
        TargetPool => &["TARGET_POOLS"],
        BackendService => &["BACKEND_SERVICES"],
        HttpProxy => &["TARGET_HTTP_PROXIES"],
        HttpsProxy => &["TARGET_HTTPS_PROXIES"],
        TcpProxy => &["TARGET_TCP_PROXIES"],
        SslProxy => &["TARGET_SSL_PROXIES"],
        UrlMap => &["URL_MAPS"],
        Certificate => &["SSL_CERTIFICATES"],
        HealthCheck | HttpHealthCheck => &["HEALTH_CHECKS"],
        Firewall => &["FIREWALLS"],
        EndpointGroup => &["NETWORK_ENDPOINT_GROUPS"],
        InstanceGroup => &["INSTANCE_GROUPS"],
        Route => &["ROUTES"],
        ServiceAttachment | Disk | Snapshot | Instance | GroupManager | Router | Network | Subnetwork => &[],
    }
}
