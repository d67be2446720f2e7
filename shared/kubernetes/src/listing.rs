//! Kubernetes objects, reduced to what ownership needs.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use unsnag_core::{ServiceUid, Volume, Workload, WorkloadKind, WorkloadList};

/// Annotations that name addresses, by number or by name, with commas between them.
const ADDRESS_ANNOTATIONS: [&str; 6] = [
    "networking.gke.io/load-balancer-ip-addresses",
    "kubernetes.io/ingress.global-static-ip-name",
    "kubernetes.io/ingress.regional-static-ip-name",
    "ingress.kubernetes.io/static-ip",
    "oci.oraclecloud.com/reserved-ips",
    "service.beta.kubernetes.io/aws-load-balancer-eip-allocations",
];

const CERTIFICATES_ANNOTATION: &str = "ingress.gcp.kubernetes.io/pre-shared-cert";

/// Every cluster has this Service, from the first start of its API server.
pub(crate) const API_SERVICE: &str = "default/kubernetes";

const NEG_ANNOTATION: &str = "cloud.google.com/neg";
/// An IngressClass names its load balancer here, or in the parameters that it refers to.
const BALANCER_ANNOTATION: &str = "oci-native-ingress.oraclecloud.com/id";

#[derive(Clone, Copy)]
pub(crate) enum Collection {
    Workloads(WorkloadKind),
    Volumes,
}

impl Collection {
    pub(crate) fn kind(self) -> String {
        match self {
            Self::Workloads(kind) => format!("{kind:?}"),
            Self::Volumes => "PersistentVolume".to_owned(),
        }
    }

    pub(crate) fn of_kind(kind: &str) -> Option<Self> {
        let workloads =
            [WorkloadKind::Service, WorkloadKind::Ingress, WorkloadKind::Gateway, WorkloadKind::IngressClass];
        workloads.map(Self::Workloads).into_iter().chain([Self::Volumes]).find(|it| it.kind() == kind)
    }
}

/// The ids from which controllers derive the names of a cluster's resources.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NamingIds {
    /// The UID of the Namespace `kube-system`.
    pub kube_system: Option<String>,
    /// `uid` and `provider-uid` of the ConfigMap `kube-system/ingress-uid`.
    pub ingress: BTreeSet<String>,
}

/// One page of a list, or a whole saved one. `kind` and `items` are required, so that `{}` is not an empty list.
#[derive(Deserialize)]
pub(crate) struct Page {
    pub kind: String,
    pub metadata: Option<PageMetadata>,
    #[serde(deserialize_with = "Option::deserialize")]
    pub items: Option<Vec<Object>>,
}

#[derive(Deserialize)]
pub(crate) struct PageMetadata {
    r#continue: Option<String>,
}

impl Page {
    pub(crate) fn next(&self) -> Option<&str> {
        self.metadata.as_ref()?.r#continue.as_deref().filter(|token| !token.is_empty())
    }
}

#[derive(Deserialize)]
pub(crate) struct Object {
    /// The API server leaves it out of a list's items, and `kubectl` puts it in.
    pub kind: Option<String>,
    pub metadata: Metadata,
    #[serde(default)]
    pub spec: Value,
    #[serde(default)]
    status: Value,
    #[serde(default)]
    data: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Metadata {
    name: String,
    namespace: Option<String>,
    uid: Option<String>,
    creation_timestamp: Option<Timestamp>,
    deletion_timestamp: Option<Timestamp>,
    annotations: Option<BTreeMap<String, String>>,
}

impl Object {
    fn full_name(&self) -> String {
        self.beside(&self.metadata.name)
    }

    /// The full name of an object in the same namespace.
    fn beside(&self, name: &str) -> String {
        self.metadata.namespace.as_ref().map_or_else(|| name.to_owned(), |namespace| format!("{namespace}/{name}"))
    }

    fn backends(&self) -> Vec<String> {
        let rules = self.spec["rules"].as_array().into_iter().flatten();
        let paths = rules.filter_map(|rule| rule["http"]["paths"].as_array()).flatten();
        let backends = paths.map(|path| &path["backend"]).chain([&self.spec["defaultBackend"]]);
        let names: BTreeSet<&str> = backends.filter_map(|backend| backend["service"]["name"].as_str()).collect();
        names.into_iter().map(|name| self.beside(name)).collect()
    }

    /// Nothing for a PersistentVolume that stands for nothing in a cloud.
    fn volume(&self) -> Option<Volume> {
        let sources = ["/csi/volumeHandle", "/awsElasticBlockStore/volumeID", "/gcePersistentDisk/pdName"];
        let written = sources.into_iter().find_map(|source| self.spec.pointer(source)?.as_str())?.trim();
        // It is an id, a path or URL that ends in one, or an id with a mount's address after it.
        let handle = match written.split_once(':') {
            Some((id, rest)) if !id.contains('/') && !rest.starts_with("//") => id,
            _ => written.rsplit('/').next()?,
        };
        Some(Volume { handle: handle.to_owned(), retained: self.spec["persistentVolumeReclaimPolicy"] != "Delete" })
    }

    fn given_addresses(&self) -> impl Iterator<Item = &str> {
        let points = self.status["loadBalancer"]["ingress"].as_array().into_iter().flatten();
        let of_gateway = self.status["addresses"].as_array().into_iter().flatten().map(|address| &address["value"]);
        points.flat_map(|point| [&point["ip"], &point["hostname"]]).chain(of_gateway).filter_map(Value::as_str)
    }

    /// Nodes take traffic for an external IP as they do for one in the status.
    fn shown_addresses(&self) -> impl Iterator<Item = &str> {
        let external = self.spec["externalIPs"].as_array().into_iter().flatten().filter_map(Value::as_str);
        self.given_addresses().chain(external).chain(self.listed_in(BALANCER_ANNOTATION))
    }

    fn node_ports(&self) -> Vec<u16> {
        let ports = self.spec["ports"].as_array().into_iter().flatten();
        ports.filter_map(|port| port["nodePort"].as_u64()?.try_into().ok()).collect()
    }

    fn listed_in(&self, annotation: &str) -> impl Iterator<Item = &str> {
        let value = self.metadata.annotations.as_ref().and_then(|all| all.get(annotation));
        value.into_iter().flat_map(|it| it.split(',')).map(str::trim).filter(|it| !it.is_empty())
    }

    fn addresses(&self) -> Vec<String> {
        let annotated = ADDRESS_ANNOTATIONS.iter().flat_map(|key| self.listed_in(key));
        let of_gateway = self.spec["addresses"].as_array().into_iter().flatten().filter_map(|it| it["value"].as_str());
        let asked_for = self.spec["loadBalancerIP"].as_str().into_iter().chain(annotated).chain(of_gateway);
        spellings(self.shown_addresses().chain(asked_for))
    }
}

/// An IPv6 address has many spellings, and the clouds use the shortest.
fn spellings<'a>(addresses: impl Iterator<Item = &'a str>) -> Vec<String> {
    let written = addresses.map(str::trim).filter(|address| !address.is_empty());
    let spellings = written.flat_map(|it| [Some(it.to_owned()), it.parse::<IpAddr>().ok().map(|ip| ip.to_string())]);
    spellings.flatten().collect::<BTreeSet<_>>().into_iter().collect()
}

#[derive(Clone, Debug)]
pub(crate) struct Listing {
    pub list: WorkloadList,
    pub naming_ids: NamingIds,
    /// When [`API_SERVICE`] was made.
    pub born: Option<Timestamp>,
    /// The Services that have been given a load balancer.
    pub balanced: BTreeSet<ServiceUid>,
}

impl Listing {
    pub(crate) fn new() -> Self {
        let list = WorkloadList { saved_at: None, kinds: BTreeSet::new(), items: Vec::new(), volumes: None };
        Self { list, naming_ids: NamingIds::default(), born: None, balanced: BTreeSet::new() }
    }

    /// An object without a UID spoils the list: leaving it out would make its load balancer look orphaned.
    pub(crate) fn add(&mut self, collection: Collection, object: &Object) -> Result<(), String> {
        let Collection::Workloads(kind) = collection else {
            self.list.volumes.get_or_insert_default().extend(object.volume());
            return Ok(());
        };
        let name = object.full_name();
        let Some(uid) = object.metadata.uid.as_deref().and_then(ServiceUid::parse) else {
            return Err(format!("{name:?} has no valid metadata.uid"));
        };
        if kind == WorkloadKind::Service && name == API_SERVICE {
            self.born = object.metadata.creation_timestamp;
        }
        if kind == WorkloadKind::Service && object.given_addresses().next().is_some() {
            self.balanced.insert(uid.clone());
        }
        self.list.items.push(Workload {
            kind,
            uid,
            name: name.into(),
            terminating_since: object.metadata.deletion_timestamp,
            addresses: object.addresses().into(),
            shown: spellings(object.shown_addresses()).into(),
            node_ports: object.node_ports().into(),
            certificates: object.listed_in(CERTIFICATES_ANNOTATION).map(str::to_owned).collect(),
            backends: object.backends().into(),
            has_standalone_groups: object.listed_in(NEG_ANNOTATION).any(|part| part.contains("exposed_ports")),
        });
        Ok(())
    }

    /// Says that all of the collection has been added.
    pub(crate) fn cover(&mut self, collection: Collection) {
        match collection {
            Collection::Workloads(kind) => self.list.kinds.extend([kind]),
            Collection::Volumes => self.list.volumes = Some(self.list.volumes.take().unwrap_or_default()),
        }
    }

    /// Takes in the listing of another collection.
    pub(crate) fn absorb(&mut self, other: Self) {
        self.list.kinds.extend(other.list.kinds);
        self.list.items.extend(other.list.items);
        self.list.volumes = self.list.volumes.take().or(other.list.volumes);
        self.born = self.born.or(other.born);
        self.balanced.extend(other.balanced);
    }

    pub(crate) fn add_namespace(&mut self, object: &Object) {
        if object.metadata.name == "kube-system" {
            self.naming_ids.kube_system.clone_from(&object.metadata.uid);
        }
    }

    pub(crate) fn add_config_map(&mut self, object: &Object) {
        if object.full_name() == "kube-system/ingress-uid" {
            let ids = ["uid", "provider-uid"].into_iter().filter_map(|key| object.data[key].as_str());
            self.naming_ids.ingress.extend(ids.filter(|id| !id.is_empty()).map(str::to_owned));
        }
    }

    pub(crate) fn services(&self) -> impl Iterator<Item = &Workload> {
        self.list.items.iter().filter(|workload| workload.kind == WorkloadKind::Service)
    }

    /// A list without it has been filtered, whatever else it holds.
    pub(crate) fn has_api_service(&self) -> bool {
        self.services().any(|service| service.name == API_SERVICE)
    }
}
