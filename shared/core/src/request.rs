//! What one run was asked to look at, and on whose word it may act.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{ClusterId, ResourceId};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PlanRequest {
    pub focus: Focus,
    /// Resources that someone tried to delete.
    pub blocked: BTreeSet<ResourceId>,
    pub intents: Vec<Intent>,
    /// Clusters that the operator vouches are gone.
    pub gone: BTreeSet<String>,
    pub selection: Selection,
    /// The operator's word for each selected finding that is [`crate::Finding::unproven`].
    pub suspects: bool,
    pub doomed: Vec<DoomedNetwork>,
    pub doomed_nodes: Option<DoomedNodes>,
}

/// The clusters and subnets that a confirmed plan deletes and does not replace. A node of both goes with them.
#[derive(Clone, Debug, PartialEq)]
pub struct DoomedNodes {
    /// By any id that a cluster answers to.
    pub clusters: BTreeSet<String>,
    pub subnets: BTreeSet<ResourceId>,
    pub confirmed: Timestamp,
}

/// A network that a confirmed plan deletes and does not replace. It must be among the blocked resources.
#[derive(Clone, Debug, PartialEq)]
pub struct DoomedNetwork {
    pub id: ResourceId,
    /// The leftovers there that the operator was shown before confirming.
    pub listed: BTreeSet<ResourceId>,
    pub confirmed: Timestamp,
}

/// The chains that the operator picked: those that fit one word of each set that is not empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Selection {
    /// Ids or names, of a chain's head or of a part.
    pub only: BTreeSet<String>,
    pub clusters: BTreeSet<String>,
    pub networks: BTreeSet<String>,
    /// Of a chain's head, like the age.
    pub kinds: BTreeSet<String>,
    pub older_than: Option<SignedDuration>,
}

impl Selection {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// Which resources the run may change, besides those in the way of a blocked one.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Focus {
    #[default]
    Everything,
    /// What belongs to the clusters that answer to this id.
    Cluster(ClusterId),
    Resources(BTreeSet<ResourceId>),
}

/// Someone's wish that a resource be deleted, or its failed work completed.
#[derive(Clone, Debug, PartialEq)]
pub struct Intent {
    pub resource: ResourceId,
    pub source: Source,
    pub at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// An approval, or a plan that the operator confirmed.
    Operator,
    /// A call seen in the audit trail. It counts only under a rule.
    Request,
}
