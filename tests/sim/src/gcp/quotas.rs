//! Quotas, counted from the resources.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Gcp;
use super::error::{Error, Result};
use super::link::Link;
use super::store::nat_ips;
use crate::json::Fields;

const DEFAULT_LIMIT: f64 = 10_000.0;

#[derive(Clone, Copy, PartialEq)]
enum Counted {
    /// The project's quota, over all scopes.
    Together,
    ByRegion,
    /// By region, and global resources against the project's quota.
    ByScope,
}

type Metric = (&'static str, Counted, &'static [&'static str]);

const METRICS: [Metric; 19] = [
    ("NETWORKS", Counted::Together, &["networks"]),
    ("SUBNETWORKS", Counted::Together, &["subnetworks"]),
    ("FIREWALLS", Counted::Together, &["firewalls"]),
    ("ROUTES", Counted::Together, &["routes"]),
    ("FORWARDING_RULES", Counted::Together, &["forwardingRules"]),
    ("TARGET_POOLS", Counted::Together, &["targetPools"]),
    ("BACKEND_SERVICES", Counted::Together, &["backendServices"]),
    ("HEALTH_CHECKS", Counted::Together, &["healthChecks", "httpHealthChecks", "httpsHealthChecks"]),
    ("URL_MAPS", Counted::Together, &["urlMaps"]),
    ("TARGET_HTTP_PROXIES", Counted::Together, &["targetHttpProxies"]),
    ("TARGET_HTTPS_PROXIES", Counted::Together, &["targetHttpsProxies"]),
    ("SSL_CERTIFICATES", Counted::Together, &["sslCertificates"]),
    ("IN_USE_ADDRESSES", Counted::ByScope, &["forwardingRules", "instances"]),
    ("STATIC_ADDRESSES", Counted::ByScope, &["addresses"]),
    ("INTERNAL_ADDRESSES", Counted::ByRegion, &["addresses"]),
    ("EXTERNAL_NETWORK_LB_FORWARDING_RULES", Counted::ByRegion, &["forwardingRules"]),
    ("NETWORK_ENDPOINT_GROUPS", Counted::ByRegion, &["networkEndpointGroups"]),
    ("INSTANCE_GROUPS", Counted::ByRegion, &["instanceGroups"]),
    ("INSTANCES", Counted::ByRegion, &["instances"]),
];

pub(super) fn is_metric(name: &str) -> bool {
    METRICS.iter().any(|(metric, ..)| *metric == name)
}

/// What a resource takes of a metric. Two rules on one IP take one address.
fn units<'a>(metric: &str, link: &Link, resource: &'a Value) -> Vec<&'a str> {
    let scheme = resource.text("loadBalancingScheme");
    let counts = match metric {
        "IN_USE_ADDRESSES" if link.is("instances") => return nat_ips(resource).collect(),
        "IN_USE_ADDRESSES" if scheme.starts_with("EXTERNAL") => return vec![resource.text("IPAddress")],
        "IN_USE_ADDRESSES" => false,
        "STATIC_ADDRESSES" => resource["addressType"] != "INTERNAL",
        "INTERNAL_ADDRESSES" => resource["addressType"] == "INTERNAL",
        "EXTERNAL_NETWORK_LB_FORWARDING_RULES" => scheme == "EXTERNAL",
        _ => true,
    };
    counts.then(|| resource.text("selfLink")).into_iter().collect()
}

impl Gcp {
    /// The world's own list for a region or, without one, for the project.
    fn given_quotas(&self, project: &str, region: Option<&str>) -> Option<&Vec<Value>> {
        let holder = match region {
            Some(region) => self.setup.regions.iter().find(|given| given["name"] == region),
            None => self.project(project),
        };
        holder?["quotas"].as_array()
    }

    fn limit(&self, metric: &str, project: &str, region: Option<&str>) -> f64 {
        let given = self.given_quotas(project, region).into_iter().flatten().find(|quota| quota["metric"] == metric);
        let given = given.and_then(|quota| quota["limit"].as_f64());
        given.or(self.setup.quotas.get(metric).copied()).unwrap_or(DEFAULT_LIMIT)
    }

    fn usage(&self, (metric, counted, collections): Metric, project: &str, region: Option<&str>) -> BTreeSet<&str> {
        let resources = collections.iter().flat_map(|collection| self.store.of_kind(project, collection));
        let resources = resources.filter(|(link, _)| counted == Counted::Together || link.region() == region);
        resources.flat_map(|(link, resource)| units(metric, link, resource)).collect()
    }

    pub(super) fn quotas(&self, project: &str, region: Option<&str>) -> Vec<Value> {
        if self.given_quotas(project, region).is_some_and(Vec::is_empty) {
            return Vec::new();
        }
        let elsewhere = if region.is_some() { Counted::Together } else { Counted::ByRegion };
        let show = |metric: Metric| {
            let usage = self.usage(metric, project, region).len() as f64;
            json!({"metric": metric.0, "limit": self.limit(metric.0, project, region), "usage": usage})
        };
        METRICS.into_iter().filter(|(_, counted, _)| *counted != elsewhere).map(show).collect()
    }

    /// Whether there is room for a new resource.
    pub(super) fn check_quotas(&self, link: &Link, resource: &Value) -> Result<()> {
        for metric @ (name, counted, collections) in METRICS {
            let region = link.region().filter(|_| counted != Counted::Together);
            if !collections.contains(&link.kind.collection) || counted == Counted::ByRegion && region.is_none() {
                continue;
            }
            let mut usage = self.usage(metric, &link.project, region);
            let before = usage.len();
            usage.extend(units(name, link, resource));
            let limit = self.limit(name, &link.project, region);
            if usage.len() > before && usage.len() as f64 > limit {
                let place = region.map_or("globally".into(), |region| format!("in region {region}"));
                let message = format!("Quota '{name}' exceeded. Limit: {limit:.1} {place}.");
                return Err(Error::new(403, "quotaExceeded", message));
            }
        }
        Ok(())
    }
}
