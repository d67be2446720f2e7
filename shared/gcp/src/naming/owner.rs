//! What a name or a description says of its owner.

use serde_json::Value;
use unsnag_core::ServiceUid;

use crate::item::Item;
use crate::kind::Kind;
use crate::naming::ids;
use crate::naming::ids::NodeId;

/// What a name keeps of its Ingress. It cannot be read back, but an Ingress can be tried against it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum IngressKey {
    /// `namespace-name`.
    Joined(String),
    /// The start of that.
    Cut(String),
    Hash(String),
}

impl IngressKey {
    /// Nothing if that cannot be told without the `kube-system` Namespace's UID.
    pub(crate) fn fits(&self, ingress: &str, system_namespace: Option<&str>) -> Option<bool> {
        Some(match self {
            Self::Joined(joined) => *joined == ingress.replacen('/', "-", 1),
            Self::Cut(start) => format!("{}--", ingress.replacen('/', "-", 1)).starts_with(start),
            Self::Hash(hash) => *hash == ids::hash(&format!("{};{}", system_namespace?, ingress.replacen('/', ";", 1))),
        })
    }

    pub(crate) fn text(&self) -> &str {
        let (Self::Joined(text) | Self::Cut(text) | Self::Hash(text)) = self;
        text
    }
}

/// The longest name that Compute Engine takes. Controllers cut theirs to fit.
pub(crate) const LONGEST_NAME: usize = 63;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Signs {
    pub scheme: Scheme,
    pub node_ids: Vec<NodeId>,
    /// The controller's ids for the cluster; see [`ids`].
    pub naming_ids: Vec<String>,
    pub owner: Option<NamedOwner>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Scheme {
    /// A Service's load balancer, or a part that all Services share.
    #[default]
    Service,
    Ingress,
    /// Its names are unpublished, so only its description tells whose it is.
    Gateway,
    /// A node's route, a volume's disk, or a firewall rule that came with the cluster.
    Cluster,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum NamedOwner {
    Uid(ServiceUid),
    /// By `namespace/name`.
    Service(String),
    Ingress {
        key: IngressKey,
        described: Option<String>,
    },
}

impl NamedOwner {
    pub(crate) fn uid(&self) -> Option<&ServiceUid> {
        match self {
            Self::Uid(uid) => Some(uid),
            Self::Service(_) | Self::Ingress { .. } => None,
        }
    }
}

/// A description, which the controllers write as JSON and anyone else as they please.
pub(crate) struct Description(Value);

impl Description {
    pub(crate) fn of(item: &Item) -> Self {
        Self(serde_json::from_str(&item.fields.description).unwrap_or_default())
    }

    pub(crate) fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.as_str().filter(|value| !value.is_empty())
    }

    /// `namespace/name`, if it names one Gateway.
    pub(crate) fn gateway(&self) -> Option<String> {
        let ["", "namespaces", namespace, "gateways", name] =
            self.get("k8sResource")?.split('/').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        Some(format!("{namespace}/{name}"))
    }

    /// The cluster's name, if it is that of a NEG that is bound to a backend service from the cluster's side.
    pub(crate) fn binding_cluster(&self) -> Option<&str> {
        self.get("cluster-name").filter(|_| self.get("namespace").and(self.get("backend-ref")).is_some())
    }

    /// Whether a person wrote it, where the controllers write JSON or nothing.
    pub(crate) fn is_prose(item: &Item) -> bool {
        let is_group = matches!(item.kind, Kind::EndpointGroup | Kind::InstanceGroup);
        let takes_json = item.kind.carries_traffic() && !is_group || item.kind == Kind::Address;
        takes_json && !item.fields.description.trim().is_empty() && !Self::of(item).0.is_object()
    }

    /// `namespace/name`.
    pub(crate) fn service(&self) -> Option<&str> {
        let name = self.get("networking.gke.io/service-name").or(self.get("kubernetes.io/service-name"));
        name.filter(|name| name.contains('/'))
    }
}

impl Signs {
    pub(crate) fn of(scheme: Scheme) -> Self {
        Self { scheme, ..Self::default() }
    }
}
