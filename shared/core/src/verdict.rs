//! What the planner makes of a resource.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Orphaned,
    Stuck,
    /// Only time holds it back.
    Waiting,
    Suspect,
    Kept,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Orphaned => "orphaned",
            Self::Stuck => "stuck",
            Self::Waiting => "waiting",
            Self::Suspect => "suspect",
            Self::Kept => "kept",
        })
    }
}
