//! Who claims a resource, and what is known of them.

use std::collections::BTreeSet;
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{ClusterId, ResourceId, ServiceUid};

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

/// A controller's claim, as far as it can be put into names.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Owner {
    pub cluster_id: Option<ClusterId>,
    pub cluster: Option<String>,
    /// Such as "Service shop/web". A part that a whole cluster shares has none.
    pub workload: Option<String>,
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
    /// By `namespace/name`, so a recreated workload takes the resource over.
    Named(WorkloadKind, String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkloadKind {
    Service,
    Ingress,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cluster {
    pub id: ClusterId,
    pub name: String,
    /// The other ids by which controllers name this cluster's resources.
    pub naming_ids: BTreeSet<String>,
    pub state: ClusterState,
}

impl Cluster {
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
    Unread { why: String },
}

/// A complete list from one cluster.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkloadList {
    /// Set for a list from a file, which says nothing of what came later.
    pub saved_at: Option<Timestamp>,
    /// The kinds for which the list is complete.
    pub kinds: BTreeSet<WorkloadKind>,
    pub items: Vec<Workload>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Workload {
    pub kind: WorkloadKind,
    pub uid: ServiceUid,
    /// `namespace/name`.
    pub name: String,
    pub terminating_since: Option<Timestamp>,
    /// The addresses that it asks for or was given, by number or by name.
    pub addresses: Vec<String>,
}
