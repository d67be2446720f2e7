//! Load balancers of both kinds: their fields, parts, owner and price.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use unsnag_core::{Claim, Health, Probe, ServiceUid, Text, ThinVec, WorkloadKind, WorkloadRef};

use crate::client::Route;
use crate::kind::Kind;
use crate::kinds::{LOAD_BALANCER, NETWORK_LOAD_BALANCER};
use crate::model::Item;
use crate::named::Named;

const HOURS_A_MONTH: f64 = 730.0;
const BASE_USD_AN_HOUR: f64 = 0.0113;
const USD_PER_MBPS_HOUR: f64 = 0.0001;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Flavour {
    Classic,
    Network,
}

impl Flavour {
    pub(crate) const BOTH: [Self; 2] = [Self::Classic, Self::Network];

    pub(crate) fn of_id(id: &str) -> Option<Self> {
        Self::BOTH.into_iter().find(|flavour| Kind::of_id(id) == Some(flavour.kind()))
    }

    pub(crate) fn kind(self) -> &'static Kind {
        match self {
            Self::Classic => &LOAD_BALANCER,
            Self::Network => &NETWORK_LOAD_BALANCER,
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Balancer {
    shape_name: Text,
    shape_details: Option<Shape>,
    pub is_delete_protection_enabled: bool,
    subnet_id: Option<Text>,
    subnet_ids: ThinVec<Text>,
    pub network_security_group_ids: ThinVec<Text>,
    pub ip_addresses: Vec<Address>,
    pub listeners: Named<Listener>,
    pub backend_sets: Named<BackendSet>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Shape {
    minimum_bandwidth_in_mbps: Option<f64>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Address {
    pub ip_address: Text,
    pub reserved_ip: Option<ReservedIp>,
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct ReservedIp {
    pub id: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Listener {
    pub port: Option<u16>,
    #[serde(default)]
    pub ssl_configuration: Tls,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Tls {
    pub certificate_ids: Box<[String]>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct BackendSet {
    pub backends: Vec<Backend>,
    health_checker: Option<HealthChecker>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct HealthChecker {
    /// Zero stands for the backend's own.
    port: u16,
}

impl BackendSet {
    pub(crate) fn probe(&self, backend: &Backend) -> Probe {
        let port = |checker: &HealthChecker| if checker.port == 0 { backend.port } else { checker.port };
        self.health_checker.as_ref().map(port).map_or(Probe::KubeProxy, Probe::of_port)
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Backend {
    name: Option<Text>,
    pub ip_address: Text,
    pub port: u16,
    /// On a network load balancer, the instance.
    pub target_id: Option<Text>,
}

impl Backend {
    fn name(&self) -> String {
        self.name.as_ref().map_or_else(|| format!("{}:{}", self.ip_address, self.port), Text::to_string)
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct BackendSetHealth {
    status: String,
    total_backend_count: usize,
    critical_state_backend_names: Vec<String>,
    unknown_state_backend_names: Vec<IgnoredAny>,
}

impl BackendSetHealth {
    pub(crate) fn of(&self, backend: &Backend) -> Health {
        if self.critical_state_backend_names.contains(&backend.name()) {
            Health::Failing
        } else if self.any_answers() {
            Health::Passing
        } else if self.all_are_dead() {
            Health::Failing
        } else {
            Health::Unknown
        }
    }

    /// A set is CRITICAL when under half its backends answer, so the status alone would miss the rest.
    fn any_answers(&self) -> bool {
        let silent = self.critical_state_backend_names.len() + self.unknown_state_backend_names.len();
        matches!(self.status.as_str(), "OK" | "WARNING") || self.total_backend_count > silent
    }

    /// UNKNOWN also means that OCI could not get the metrics, so only CRITICAL shows that a backend is dead.
    fn all_are_dead(&self) -> bool {
        self.status == "CRITICAL" && self.critical_state_backend_names.len() >= self.total_backend_count
    }
}

impl Balancer {
    pub(crate) fn subnets(&self) -> impl Iterator<Item = &Text> {
        self.subnet_ids.iter().chain(&self.subnet_id)
    }

    /// The native ingress controller gives this backend set to every load balancer that it runs.
    pub(crate) fn serves_ingresses(&self) -> bool {
        self.backend_sets.has("default_ingress")
    }

    pub(crate) fn reserved_ips(&self) -> impl Iterator<Item = &String> {
        self.ip_addresses.iter().filter_map(|address| address.reserved_ip.as_ref()?.id.as_ref())
    }

    /// List prices. A retired fixed shape is estimated as a flexible one of its bandwidth.
    pub(crate) fn monthly_usd(&self, flavour: Flavour) -> f64 {
        let fixed = self.shape_name.split_once("Mbps").and_then(|(bandwidth, _)| bandwidth.parse().ok());
        let mbps =
            fixed.or(self.shape_details.as_ref().and_then(|shape| shape.minimum_bandwidth_in_mbps)).unwrap_or(10.0);
        match flavour {
            Flavour::Classic => HOURS_A_MONTH * (BASE_USD_AN_HOUR + USD_PER_MBPS_HOUR * mbps),
            Flavour::Network => 0.0,
        }
    }

    pub(crate) fn has(&self, part: &Part) -> bool {
        match part {
            Part::Listener(name) => self.listeners.has(name),
            Part::BackendSet(name) => self.backend_sets.has(name),
            Part::Backend { set, name } => {
                self.backend_sets.get(set).is_some_and(|set| set.backends.iter().any(|it| it.name() == *name))
            }
        }
    }
}

impl Item<Balancer> {
    /// The system tag is enough. The editable tag counts only beside a name that the controller would give.
    pub(crate) fn claim(&self) -> Claim {
        let uid = service_uid(self.name());
        let creator = self.created_by_cluster();
        if let Some(class) = self.name().strip_prefix("k8s-").filter(|_| uid.is_none() && self.own.serves_ingresses()) {
            let workload = Some(WorkloadRef::Named(WorkloadKind::IngressClass, class.into()));
            return Claim::Controller { cluster: self.made_by_cluster().or(creator).map(Into::into), workload };
        }
        let cluster = self.made_by_cluster().or(creator.filter(|_| uid.is_some()));
        match (cluster, uid) {
            (None, None) if creator.is_none() => Claim::Foreign,
            (cluster, uid) => {
                Claim::Controller { cluster: cluster.map(Into::into), workload: uid.map(WorkloadRef::Uid) }
            }
        }
    }
}

/// `namespace/name`, from a name of the form `NAMESPACE/SERVICE/UID`, which may go on.
pub(crate) fn service_name(name: &str) -> Option<Text> {
    match name.split('/').collect::<Vec<_>>()[..] {
        [namespace, service, uid, ..] if service_uid(uid).is_some() => Some(format!("{namespace}/{service}").into()),
        _ => None,
    }
}

/// The UID that ends a controller's name: `UID`, `PREFIX-UID` or `NAMESPACE/SERVICE/UID`.
pub(crate) fn service_uid(name: &str) -> Option<ServiceUid> {
    let (before, uid) = name.split_at_checked(name.len().checked_sub(36)?)?;
    let well_placed = before.is_empty() || before.ends_with(['-', '/']);
    uuid::Uuid::try_parse(uid).ok().filter(|_| well_placed).and_then(|_| ServiceUid::parse(uid))
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Part {
    Listener(String),
    BackendSet(String),
    Backend { set: String, name: String },
}

impl Part {
    /// Reads the path segments that follow a load balancer's id.
    pub(crate) fn from_segments(segments: &[String]) -> Option<Self> {
        let is = |segment: &str, word: &str| segment.eq_ignore_ascii_case(word);
        match segments {
            [list, name] if is(list, "listeners") => Some(Self::Listener(name.clone())),
            [list, name] if is(list, "backendSets") => Some(Self::BackendSet(name.clone())),
            [sets, set, list, name] if is(sets, "backendSets") && is(list, "backends") => {
                Some(Self::Backend { set: set.clone(), name: name.clone() })
            }
            _ => None,
        }
    }

    fn segments(&self) -> Vec<&str> {
        match self {
            Self::Listener(name) => vec!["listeners", name],
            Self::BackendSet(name) => vec!["backendSets", name],
            Self::Backend { set, name } => vec!["backendSets", set, "backends", name],
        }
    }

    pub(crate) fn route(&self, flavour: Flavour, balancer: &str) -> Route {
        self.segments().into_iter().fold(flavour.kind().one(balancer), Route::join)
    }

    /// The id by which Terraform imports it.
    pub(crate) fn id(&self, flavour: Flavour, balancer: &str) -> String {
        format!("{}/{balancer}/{}", flavour.kind().collection, self.segments().join("/"))
    }

    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Self::Listener(_) => "listener",
            Self::BackendSet(_) => "backend-set",
            Self::Backend { .. } => "backend",
        }
    }

    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Listener(name) | Self::BackendSet(name) | Self::Backend { name, .. } => name,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::client::typed;

    const UID: &str = "3f9c2b7e-51d4-4a08-b6e3-92c70d1f84a5";

    #[test]
    fn only_a_whole_uid_at_the_end_of_a_name_is_one() {
        for name in [UID.to_owned(), format!("prod-{UID}"), format!("shop/web/{UID}")] {
            assert_eq!(service_uid(&name), ServiceUid::parse(UID), "{name}");
        }
        for name in [format!("x{UID}"), format!("{UID}-copy"), UID.replace('-', "0"), "é".repeat(20), "web".into()] {
            assert_eq!(service_uid(&name), None, "{name}");
        }
    }

    #[test]
    fn the_editable_tag_names_an_owner_only_beside_a_uid() {
        let cluster_of = |name: &str| {
            let tags = json!({"Oracle-Tags": {"CreatedBy": "ocid1.cluster.oc1.iad.a"}});
            match typed::<Item<Balancer>>(json!({"id": "a", "displayName": name, "definedTags": tags})).unwrap().claim()
            {
                Claim::Controller { cluster, .. } => cluster,
                other => panic!("{other:?}"),
            }
        };
        assert_eq!((cluster_of(UID), cluster_of("web")), (Some("ocid1.cluster.oc1.iad.a".into()), None));
    }

    #[test]
    fn prices_match_the_list() {
        let cents = |fields| (typed::<Balancer>(fields).unwrap().monthly_usd(Flavour::Classic) * 100.0).round();
        assert_eq!(cents(json!({"shapeName": "flexible", "shapeDetails": {"minimumBandwidthInMbps": 10}})), 898.0);
        assert_eq!(cents(json!({"shapeName": "100Mbps", "shapeDetails": null})), 1555.0);
    }

    #[test]
    fn one_answering_backend_in_a_critical_set_counts() {
        let health = |critical| {
            let fields = json!({"status": "CRITICAL", "totalBackendCount": 3, "criticalStateBackendNames": critical});
            typed::<BackendSetHealth>(fields).unwrap().any_answers()
        };
        assert_eq!((health(json!(["a", "b"])), health(json!(["a", "b", "c"]))), (true, false));
    }
}
