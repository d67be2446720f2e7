//! A step, and how it ended.

use serde::{Deserialize, Serialize};
use unsnag_core::{Action, ResourceId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepReport {
    pub step: usize,
    pub action: Action,
    pub id: ResourceId,
    pub after: Vec<usize>,
    pub outcome: Outcome,
    pub summary: String,
    /// The finding that it serves.
    pub finding: ResourceId,
    /// Why it failed, was skipped or waits.
    pub note: Option<String>,
    /// The same change with the vendor's command line.
    pub command: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Planned,
    NeedsApproval,
    Done,
    Failed,
    Skipped,
    /// It will go on in a later run.
    Waiting,
}

impl Outcome {
    pub fn word(self) -> &'static str {
        match self {
            Self::Planned => "planned",
            Self::NeedsApproval => "needs approval",
            Self::Done => "done",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
            Self::Waiting => "waiting",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RestoreReport {
    /// The resource that the incident changed.
    pub id: ResourceId,
    pub summary: String,
    pub outcome: Outcome,
    pub new_id: Option<ResourceId>,
    /// What cannot come back.
    pub losses: Vec<String>,
    /// Why it failed or was skipped.
    pub note: Option<String>,
}
