//! The kinds of resource that unsnag reads, and what differs between them.

use crate::location::Location;
use Kind::*;
use unsnag_core::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Kind {
    ForwardingRule,
    TargetPool,
    BackendService,
    HttpProxy,
    HttpsProxy,
    TcpProxy,
    SslProxy,
    UrlMap,
    Certificate,
    HealthCheck,
    HttpHealthCheck,
    Firewall,
    Address,
    EndpointGroup,
    InstanceGroup,
    Route,
    ServiceAttachment,
    Disk,
    Snapshot,
    Instance,
    GroupManager,
    Router,
    Network,
    Subnetwork,
}

/// The word in paths, the word in reports, the `gcloud compute` group if unsnag deletes it, and where it can be.
type Row = (Kind, &'static str, &'static str, Option<&'static str>, Reach);

#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Global,
    Regional,
    Either,
    /// Those of these that can also be regional have the same permissions there.
    Zonal,
}

const WORDS: [Row; 24] = [
    (ForwardingRule, "forwardingRules", "forwarding-rule", Some("forwarding-rules"), Reach::Either),
    (TargetPool, "targetPools", "target-pool", Some("target-pools"), Reach::Regional),
    (BackendService, "backendServices", "backend-service", Some("backend-services"), Reach::Either),
    (HttpProxy, "targetHttpProxies", "target-http-proxy", Some("target-http-proxies"), Reach::Either),
    (HttpsProxy, "targetHttpsProxies", "target-https-proxy", Some("target-https-proxies"), Reach::Either),
    (TcpProxy, "targetTcpProxies", "target-tcp-proxy", None, Reach::Either),
    (SslProxy, "targetSslProxies", "target-ssl-proxy", None, Reach::Global),
    (UrlMap, "urlMaps", "url-map", Some("url-maps"), Reach::Either),
    (Certificate, "sslCertificates", "ssl-certificate", Some("ssl-certificates"), Reach::Either),
    (HealthCheck, "healthChecks", "health-check", Some("health-checks"), Reach::Either),
    (HttpHealthCheck, "httpHealthChecks", "http-health-check", Some("http-health-checks"), Reach::Global),
    (Firewall, "firewalls", "firewall-rule", Some("firewall-rules"), Reach::Global),
    (Address, "addresses", "address", Some("addresses"), Reach::Either),
    (EndpointGroup, "networkEndpointGroups", "network-endpoint-group", Some("network-endpoint-groups"), Reach::Zonal),
    (InstanceGroup, "instanceGroups", "instance-group", Some("instance-groups unmanaged"), Reach::Zonal),
    (Route, "routes", "route", Some("routes"), Reach::Global),
    (ServiceAttachment, "serviceAttachments", "service-attachment", Some("service-attachments"), Reach::Regional),
    (Disk, "disks", "disk", Some("disks"), Reach::Zonal),
    (Snapshot, "snapshots", "snapshot", None, Reach::Global),
    (Instance, "instances", "instance", None, Reach::Zonal),
    (GroupManager, "instanceGroupManagers", "managed-instance-group", None, Reach::Zonal),
    (Router, "routers", "router", None, Reach::Regional),
    (Network, "networks", "network", None, Reach::Global),
    (Subnetwork, "subnetworks", "subnetwork", None, Reach::Regional),
];

impl Kind {
    pub(crate) fn of_collection(word: &str) -> Option<Self> {
        WORDS.iter().find(|(_, collection, ..)| *collection == word).map(|(kind, ..)| *kind)
    }

    pub(crate) fn deletable() -> impl Iterator<Item = Self> {
        WORDS.iter().filter(|(.., group, _)| group.is_some()).map(|(kind, ..)| *kind)
    }

    /// Whether every one of this kind is in each inventory: the parts of load balancers, and others that can use them.
    pub(crate) fn is_inventoried(self) -> bool {
        self.gcloud_group().is_some() && self != Disk || matches!(self, TcpProxy | SslProxy)
    }

    pub(crate) fn inventoried() -> impl Iterator<Item = Self> {
        WORDS.iter().map(|(kind, ..)| *kind).filter(|kind| kind.is_inventoried())
    }

    /// A deployment that may not list it does the rest of its work, and says what it left out.
    pub(crate) fn is_optional(self) -> bool {
        matches!(self, ServiceAttachment | GroupManager | SslProxy)
    }

    pub(crate) fn collection(self) -> &'static str {
        WORDS[self as usize].1
    }

    pub(crate) fn word(self) -> &'static str {
        WORDS[self as usize].2
    }

    pub(crate) fn gcloud_group(self) -> Option<&'static str> {
        WORDS[self as usize].3
    }

    pub(crate) fn places(self) -> Vec<Location> {
        match WORDS[self as usize].4 {
            Reach::Global => vec![Location::Global],
            Reach::Regional => vec![Location::Region(Text::default())],
            Reach::Either => vec![Location::Global, Location::Region(Text::default())],
            Reach::Zonal => vec![Location::Zone(Text::default())],
        }
    }

    /// What its deletion may need besides its own permission.
    pub(crate) fn further_permission(self, place: &Location) -> Option<&'static str> {
        match self {
            Firewall | Route => Some("compute.networks.updatePolicy"),
            EndpointGroup => Some("compute.instances.use"),
            Address if *place != Location::Global => Some("compute.addresses.deleteInternal"),
            _ => None,
        }
    }

    /// These have no aggregated listing, and take no place on `gcloud`'s command line.
    pub(crate) fn is_only_global(self) -> bool {
        WORDS[self as usize].4 == Reach::Global
    }

    /// The listings that together hold every resource of this kind.
    pub(crate) fn listings(self) -> &'static [&'static str] {
        match self {
            // Google does not promise that these two aggregate their global resources.
            ForwardingRule | Address => &["aggregated", "global"],
            _ if self.is_only_global() => &["global"],
            _ => &["aggregated"],
        }
    }

    /// Whether a call may name it by its numeric id, which a namesake does not share.
    pub(crate) fn answers_to_its_id(self) -> bool {
        !matches!(self, EndpointGroup | InstanceGroup | Disk)
    }

    /// Whether a load balancer's traffic passes through it.
    pub(crate) fn carries_traffic(self) -> bool {
        !matches!(self, Certificate | HealthCheck | HttpHealthCheck | Firewall | Address | Route | Disk)
            && !matches!(self, Router | Network | Subnetwork | Snapshot | GroupManager)
    }

    /// The kinds that may use one of this kind, so that a gap in any of them hides a user.
    pub(crate) fn users(self) -> &'static [Self] {
        match self {
            TargetPool => &[ForwardingRule, TargetPool],
            HttpProxy | HttpsProxy | TcpProxy | SslProxy | Address => &[ForwardingRule],
            BackendService => &[ForwardingRule, UrlMap, TcpProxy, SslProxy],
            UrlMap => &[HttpProxy, HttpsProxy],
            Certificate => &[HttpsProxy, SslProxy],
            HealthCheck | EndpointGroup | InstanceGroup => &[BackendService],
            HttpHealthCheck => &[TargetPool, BackendService],
            Firewall => &[ForwardingRule, TargetPool, BackendService, HealthCheck, HttpHealthCheck, Instance],
            Network | Subnetwork => &[
                ForwardingRule,
                BackendService,
                Firewall,
                Address,
                EndpointGroup,
                InstanceGroup,
                Route,
                Instance,
                Router,
                ServiceAttachment,
            ],
            ForwardingRule => &[ServiceAttachment],
            ServiceAttachment => &[ForwardingRule],
            Route | Disk | Snapshot | Instance | GroupManager | Router => &[],
        }
    }

    pub(crate) fn permission(self, place: &Location, verb: &str) -> String {
        let collection = self.collection();
        let prefix = match (self, place) {
            (ForwardingRule | Address, Location::Global) => "global",
            (
                BackendService | HttpProxy | HttpsProxy | TcpProxy | UrlMap | Certificate | HealthCheck,
                Location::Region(_),
            ) => "region",
            _ => return format!("compute.{collection}.{verb}"),
        };
        format!("compute.{prefix}{}{}.{verb}", collection[..1].to_ascii_uppercase(), &collection[1..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_in_the_order_of_the_kinds() {
        assert!(WORDS.iter().enumerate().all(|(index, (kind, ..))| *kind as usize == index));
    }

    #[test]
    fn a_permission_depends_on_the_place() {
        assert_eq!(ForwardingRule.permission(&Location::Global, "delete"), "compute.globalForwardingRules.delete");
        assert_eq!(UrlMap.permission(&Location::Region("us-east1".into()), "get"), "compute.regionUrlMaps.get");
    }
}
