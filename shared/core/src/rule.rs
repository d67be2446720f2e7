//! The work that an operator can let unsnag do unasked.

use serde::{Deserialize, Serialize};

/// Work that a fresh request is intent enough for, once switched on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    RetryFailedRequests,
    FinishDeletions,
    Detach,
    Repoint,
    RemoveFailedBalancers,
}
