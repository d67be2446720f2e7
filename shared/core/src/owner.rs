//! Who claims a resource, and what is known of them.

use std::collections::BTreeSet;
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{ClusterId, ResourceId, ServiceUid, Text, ThinVec};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Claim {
    /// Nothing marks it as made by Kubernetes.
    Foreign,
    /// Made by a Kubernetes controller. A part that a whole cluster shares has no workload.
    Controller { cluster: Option<ClusterId>, workload: Option<WorkloadRef> },
    /// Made for one node, whose id never comes back.
    Node { cluster: Option<ClusterId>, node: ResourceId, gone: bool },
    /// Marked for this cluster, but as shared or for another one too.
    Shared { with: ClusterId },
    /// A temporary copy that unsnag made.
    StandIn,
}

impl Claim {
    pub fn workload(&self) -> Option<&WorkloadRef> {
        match self {
            Self::Controller { workload, .. } => workload.as_ref(),
            _ => None,
        }
    }
}

/// The cluster under which a finding is shown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClusterRef {
    pub id: ClusterId,
    pub name: Text,
    pub life: Life,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Life {
    Living,
    Deleting,
    Gone(Box<Proof>),
    Unknown,
}

/// A controller's claim, as far as it can be put into names.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Owner {
    pub cluster_id: Option<ClusterId>,
    pub cluster: Option<Text>,
    /// Such as "Service shop/web". A part that a whole cluster shares has none.
    pub workload: Option<Text>,
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.workload.iter().try_for_each(|workload| write!(f, "{workload} in "))?;
        match &self.cluster {
            Some(cluster) => write!(f, "cluster {cluster}"),
            None => f.write_str("an unknown cluster"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkloadRef {
    Uid(ServiceUid),
    /// By `namespace/name`, or by name alone for an IngressClass, so a recreated workload takes the resource over.
    Named(WorkloadKind, Text),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkloadKind {
    Service,
    Ingress,
    Gateway,
    IngressClass,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cluster {
    pub id: ClusterId,
    pub name: String,
    /// The other ids by which controllers name this cluster's resources.
    pub naming_ids: BTreeSet<String>,
    pub state: ClusterState,
    #[serde(default)]
    pub naming: Naming,
    #[serde(default)]
    pub network: Option<String>,
    /// A living cluster that this id may be another name for. While there is one, nothing proves this one gone.
    #[serde(default)]
    pub could_be: Option<ClusterId>,
    /// Something suggests that it lives where this scope cannot see, so no word for many suspects takes its resources.
    #[serde(default)]
    pub may_live: bool,
    /// It is self-managed, so no list of the cloud's has it, and nothing is recorded of it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub self_managed: bool,
}

/// How much of a cluster's real name is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Naming {
    #[default]
    Whole,
    CutShort,
    /// Its name is only an id that its controllers use.
    Unknown,
}

impl Cluster {
    pub fn new(id: impl Into<ClusterId>, name: &str, state: ClusterState) -> Self {
        Self {
            id: id.into(),
            name: name.to_owned(),
            naming_ids: BTreeSet::new(),
            state,
            naming: Naming::Whole,
            network: None,
            could_be: None,
            may_live: false,
            self_managed: false,
        }
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        [self.id.as_str(), &self.name].into_iter().chain(self.naming_ids.iter().map(String::as_str))
    }

    pub fn may_be_in(&self, network: Option<&str>) -> bool {
        self.network.as_deref().zip(network).is_none_or(|(own, other)| own == other)
    }

    /// None unless it was read.
    pub fn workloads(&self) -> &[Workload] {
        match &self.state {
            ClusterState::Alive(Workloads::Listed(listing)) => &listing.items,
            _ => &[],
        }
    }

    /// Its PersistentVolumes, if they were read.
    pub(crate) fn volumes(&self) -> Option<&[Volume]> {
        match &self.state {
            ClusterState::Alive(Workloads::Listed(list)) => list.volumes.as_deref(),
            _ => None,
        }
    }

    pub(crate) fn is_skipped(&self) -> bool {
        matches!(self.state, ClusterState::Alive(Workloads::Unread { skipped: true, .. }))
    }

    /// Whether an operator who wrote `word` meant this cluster.
    pub fn answers_to(&self, word: &str) -> bool {
        self.id.as_str() == word || self.name == word || self.naming_ids.contains(word)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClusterState {
    Alive(Workloads),
    Deleting,
    Gone(Proof),
    /// The cloud answered, but its answer proves nothing.
    Unproven {
        why: String,
    },
    /// The read failed.
    Unread {
        why: String,
    },
}

impl ClusterState {
    pub fn is_living(&self) -> bool {
        matches!(self, Self::Alive(_) | Self::Deleting)
    }

    /// Whether its own API server listed its workloads in this run.
    pub fn was_read(&self) -> bool {
        matches!(self, Self::Alive(Workloads::Listed(WorkloadList { saved_at: None, .. })))
    }
}

/// Why a cluster is known to be gone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proof {
    /// Reads on from "the cluster is gone: ".
    pub evidence: String,
    /// When the deletion ended, or else when it was first seen.
    pub at: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Workloads {
    Listed(WorkloadList),
    Unread {
        why: String,
        /// The operator said not to read it.
        #[serde(default)]
        skipped: bool,
    },
}

impl Workloads {
    pub fn unread(why: impl Into<String>) -> Self {
        Self::Unread { why: why.into(), skipped: false }
    }
}

/// A complete list from one cluster.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkloadList {
    /// Set for a list from a file, which proves presence and never absence: the latest that it can have been saved.
    pub saved_at: Option<Timestamp>,
    /// The kinds for which the list is complete.
    pub kinds: BTreeSet<WorkloadKind>,
    pub items: Vec<Workload>,
    /// Unset if they were not read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub volumes: Option<Vec<Volume>>,
}

/// A PersistentVolume.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Volume {
    /// The id or name of what it stands for in the cloud, without a path.
    pub handle: String,
    /// Its reclaim policy is not `Delete`.
    pub retained: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Workload {
    pub kind: WorkloadKind,
    pub uid: ServiceUid,
    /// `namespace/name`.
    pub name: Text,
    pub terminating_since: Option<Timestamp>,
    /// The addresses that it asks for or was given, by number or by name.
    pub addresses: ThinVec<String>,
    /// Those on which it takes traffic now.
    #[serde(default)]
    pub shown: ThinVec<String>,
    #[serde(default)]
    pub node_ports: ThinVec<u16>,
    /// The cloud's certificates that it asks for, by name.
    #[serde(default)]
    pub certificates: ThinVec<String>,
    /// The Services to which an Ingress sends traffic, by `namespace/name`.
    #[serde(default, skip_serializing_if = "ThinVec::is_empty")]
    pub backends: ThinVec<String>,
    /// A Service asks for endpoint groups whether or not an Ingress names it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_standalone_groups: bool,
}

impl Workload {
    pub(crate) fn label(&self) -> String {
        format!("{:?} {}", self.kind, self.name)
    }
}
