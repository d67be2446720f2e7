//! The `unsnag fix` commands that deal with many chains at once.

use serde::{Deserialize, Serialize};
use unsnag_core::{ClusterId, ResourceId, Verdict};

use crate::grouping::Group;

/// One command for many chains of one scope.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suggestion {
    /// The verdict of what it is for. `orphaned` stands for all that is proven.
    pub verdict: Verdict,
    /// Set if it is for one cluster's suspects.
    pub cluster: Option<ClusterId>,
    /// Leads up to the command.
    pub summary: String,
    /// The heads of the chains that it is for.
    pub chains: Vec<ResourceId>,
    pub command: String,
}

impl Suggestion {
    /// Whether it belongs under this cluster.
    pub fn is_for(&self, group: &Group<'_>) -> bool {
        self.cluster.is_some() && group.chains().any(|chain| self.chains.first() == Some(&chain.head.id))
    }
}
