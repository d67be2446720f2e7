//! The work that an operator can let unsnag do unasked.

use serde::{Deserialize, Serialize};

/// Work that needs no approval once it is switched on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    RetryFailedRequests,
    FinishDeletions,
    Detach,
    Repoint,
    RemoveFailedBalancers,
    /// Nodes that outlive their cluster.
    RemoveNodes,
    /// Volumes that nothing holds, each after its snapshot.
    RemoveVolumes,
}
