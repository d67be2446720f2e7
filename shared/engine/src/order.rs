//! Why a run happens, and what the operator has said about it.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unsnag_core::{
    Brief, ClusterId, DoomedNetwork, Focus, Intent, Memory, Mode, OperationId, ResourceId, Selection, ServiceUid,
    Source, StepKey,
};

/// Says where to look. Nothing in it is trusted as the present state. Open incidents store it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Trigger {
    Sweep,
    Manual,
    ClusterDeleted {
        cluster: ClusterId,
        /// Set where the cloud keeps no trace of a deleted cluster, so that only the event shows that it was there.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        accepted: Option<AcceptedDeletion>,
    },
    ServiceDeleted {
        cluster: ClusterId,
        uid: Option<ServiceUid>,
        at: Timestamp,
    },
    DeletionRefused {
        resource: ResourceId,
        at: Timestamp,
    },
    WorkRequested {
        resource: ResourceId,
        operation: Option<OperationId>,
        /// The call's method and path.
        request: String,
        at: Timestamp,
    },
}

/// It puts the cluster on record. Only a read that then finds the cluster missing makes that proof.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AcceptedDeletion {
    pub id: ClusterId,
    pub at: Timestamp,
}

impl Trigger {
    /// For people. It is the same for every repeat of one cause.
    pub fn cause(&self) -> String {
        match self {
            Self::Sweep => "a sweep".to_owned(),
            Self::Manual => "a manual run".to_owned(),
            Self::ClusterDeleted { cluster, .. } => format!("the deletion of cluster {cluster}"),
            Self::ServiceDeleted { cluster, .. } => format!("a Service's deletion in cluster {cluster}"),
            Self::DeletionRefused { resource, .. } => format!("a refused deletion of {resource}"),
            Self::WorkRequested { resource, .. } => format!("a change to {resource}"),
        }
    }

    /// Records what only the event knows.
    pub(crate) fn teach(&self, memory: &mut Memory, now: Timestamp) {
        match self {
            Self::ClusterDeleted { cluster, accepted: Some(AcceptedDeletion { id, at }) } => {
                let known = memory.clusters.entry(id.clone()).or_default();
                (known.name, known.seen_alive) = (cluster.to_string(), true);
                known.deletion_accepted.get_or_insert(now.min(*at));
            }
            Self::ServiceDeleted { uid: Some(uid), at, .. } => {
                memory.services_deleted.entry(uid.clone()).or_insert(now.min(*at));
            }
            Self::WorkRequested { operation: Some(operation), request, .. } => {
                memory.requests.entry(operation.clone()).or_insert_with(|| (request.clone(), now));
            }
            _ => {}
        }
    }
}

#[derive(Clone, Debug)]
pub struct Order {
    pub trigger: Trigger,
    pub mode: Mode,
    /// Resources whose holders are to be traced.
    pub blocked: BTreeSet<ResourceId>,
    /// Only what is in their way may change.
    pub only_blockers: bool,
    /// What the operator approved by name.
    pub approvals: Vec<Intent>,
    /// Clusters that the operator vouches are gone.
    pub gone: BTreeSet<String>,
    pub selection: Selection,
    /// The operator's word for the selected suspects that lack only proof.
    pub suspects: bool,
    /// The networks that a confirmed plan deletes.
    pub doomed: Vec<DoomedNetwork>,
    /// The steps that the operator saw and agreed to. When set, no other step starts.
    pub confirmed: Option<BTreeSet<StepKey>>,
    /// The operator approved this very plan although it is over a cap.
    pub past_caps: bool,
    /// The chains that the same run changes in its other scopes, or has changed already. They count against its cap.
    pub chains_elsewhere: usize,
}

impl Order {
    pub fn new(trigger: Trigger, mode: Mode) -> Self {
        let (blocked, only_blockers, approvals, gone, confirmed, past_caps, chains_elsewhere) = Default::default();
        let (selection, suspects) = Default::default();
        Self {
            trigger,
            mode,
            blocked,
            only_blockers,
            approvals,
            gone,
            selection,
            suspects,
            doomed: Vec::new(),
            confirmed,
            past_caps,
            chains_elsewhere,
        }
    }

    pub fn approve(&mut self, resource: ResourceId, at: Timestamp) {
        self.approvals.push(Intent { resource, source: Source::Operator, at });
    }

    pub(crate) fn brief(&self) -> Brief {
        let (mut blocked, mut intents) = (self.blocked.clone(), self.approvals.clone());
        let focus = match &self.trigger {
            Trigger::Sweep | Trigger::Manual if self.only_blockers => {
                Focus::Resources(self.approvals.iter().map(|it| &it.resource).chain(&self.blocked).cloned().collect())
            }
            Trigger::Sweep | Trigger::Manual => Focus::Everything,
            Trigger::ClusterDeleted { cluster, .. } | Trigger::ServiceDeleted { cluster, .. } => {
                Focus::Cluster(cluster.clone())
            }
            Trigger::WorkRequested { resource, .. } => Focus::Resources(BTreeSet::from([resource.clone()])),
            Trigger::DeletionRefused { resource, at } => {
                blocked.insert(resource.clone());
                intents.push(Intent { resource: resource.clone(), source: Source::Request, at: *at });
                Focus::Resources(BTreeSet::new())
            }
        };
        Brief {
            focus,
            blocked,
            intents,
            gone: self.gone.clone(),
            doomed: self.doomed.clone(),
            selection: self.selection.clone(),
            suspects: self.suspects,
        }
    }
}
