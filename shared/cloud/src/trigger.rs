//! Why a run happens.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unsnag_core::{ClusterId, Memory, OperationId, ResourceId, ServiceUid};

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
    pub fn teach(&self, memory: &mut Memory, now: Timestamp) {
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
