//! The collections, as the discovery documents declare them.

use self::Level::{Global, Location, Region, Zone};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Global,
    Region,
    Zone,
    /// GKE's: a region or a zone.
    Location,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Kind {
    pub collection: &'static str,
    pub singular: &'static str,
    /// The first is a world's default.
    pub levels: &'static [Level],
}

const fn kind(collection: &'static str, singular: &'static str, levels: &'static [Level]) -> Kind {
    Kind { collection, singular, levels }
}

/// Each comes after those that it can link to, which is the order in which a world is loaded.
pub(super) static KINDS: [Kind; 38] = [
    kind("networks", "network", &[Global]),
    kind("subnetworks", "subnetwork", &[Region]),
    kind("addresses", "address", &[Region, Global]),
    kind("disks", "disk", &[Zone, Region]),
    kind("snapshots", "snapshot", &[Global]),
    kind("instances", "instance", &[Zone]),
    kind("clusters", "cluster", &[Location]),
    kind("instanceTemplates", "instanceTemplate", &[Global, Region]),
    kind("instanceGroups", "instanceGroup", &[Zone, Region]),
    kind("networkEndpointGroups", "networkEndpointGroup", &[Zone, Region, Global]),
    kind("healthChecks", "healthCheck", &[Global, Region]),
    kind("httpHealthChecks", "httpHealthCheck", &[Global]),
    kind("httpsHealthChecks", "httpsHealthCheck", &[Global]),
    kind("targetPools", "targetPool", &[Region]),
    kind("targetInstances", "targetInstance", &[Zone]),
    kind("instanceGroupManagers", "instanceGroupManager", &[Zone, Region]),
    kind("backendServices", "backendService", &[Global, Region]),
    kind("urlMaps", "urlMap", &[Global, Region]),
    kind("sslCertificates", "sslCertificate", &[Global, Region]),
    kind("targetHttpProxies", "targetHttpProxy", &[Global, Region]),
    kind("targetHttpsProxies", "targetHttpsProxy", &[Global, Region]),
    kind("targetTcpProxies", "targetTcpProxy", &[Global, Region]),
    kind("targetSslProxies", "targetSslProxy", &[Global]),
    kind("targetGrpcProxies", "targetGrpcProxy", &[Global]),
    kind("targetVpnGateways", "targetVpnGateway", &[Region]),
    kind("forwardingRules", "forwardingRule", &[Region, Global]),
    kind("serviceAttachments", "serviceAttachment", &[Region]),
    kind("firewalls", "firewall", &[Global]),
    kind("routers", "router", &[Region]),
    kind("networkAttachments", "networkAttachment", &[Region]),
    kind("packetMirrorings", "packetMirroring", &[Region]),
    kind("interconnectAttachments", "interconnectAttachment", &[Region]),
    kind("vpnGateways", "vpnGateway", &[Region]),
    kind("vpnTunnels", "vpnTunnel", &[Region]),
    kind("routes", "route", &[Global]),
    // Serverless VPC Access serves these, and Compute Engine does not.
    kind("connectors", "connector", &[Region]),
    // Cloud DNS serves these.
    kind("managedZones", "managedZone", &[Global]),
    kind("operations", "operation", &[Global, Region, Zone]),
];

impl Kind {
    pub(super) fn find(collection: &str) -> Option<&'static Self> {
        KINDS.iter().find(|kind| kind.collection == collection)
    }

    /// For names that are written in this crate.
    pub(super) fn of(collection: &'static str) -> &'static Self {
        Self::find(collection).expect("the collection should be in the table")
    }

    /// Those that a world can list.
    pub(super) fn listed() -> impl Iterator<Item = &'static Self> {
        KINDS.iter().filter(|kind| kind.collection != "operations")
    }

    pub(super) fn has_aggregated_list(&self) -> bool {
        !matches!(self.levels, [Global | Location])
    }

    pub(super) fn is_found_by_id(&self) -> bool {
        !matches!(self.collection, "networkEndpointGroups" | "instanceGroups" | "instanceGroupManagers")
    }

    pub(super) fn takes_labels(&self) -> bool {
        matches!(self.collection, "forwardingRules" | "addresses" | "disks" | "snapshots" | "instances")
    }

    /// `target_pool`, as errors and logs spell it.
    pub(super) fn snake_case(&self) -> String {
        let spell = |letter: char| letter.is_uppercase().then_some('_').into_iter().chain(letter.to_lowercase());
        self.singular.chars().flat_map(spell).collect()
    }

    /// `regionBackendServices`, as methods and permissions spell it.
    pub(super) fn api_name(&self, level: Level) -> String {
        let prefix = match level {
            Global if self.levels[0] != Global || self.collection == "operations" => "global",
            Region if self.levels[0] != Region => "region",
            Zone if self.levels[0] != Zone => "zone",
            _ => return self.collection.into(),
        };
        format!("{prefix}{}{}", self.collection[..1].to_uppercase(), &self.collection[1..])
    }
}
