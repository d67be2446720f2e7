//! Plans that wait for approval, and the answers to them.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unsnag_core::ResourceId;

/// A plan that waits for someone's word.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ApprovalReport {
    pub incident: String,
    /// Names these very steps, and no later plan.
    pub plan: String,
    /// The first of `suspects`.
    pub suspect: Option<ResourceId>,
    /// Suspects have plans to themselves, so that approving what is proven never takes one along.
    #[serde(default)]
    pub suspects: Vec<ResourceId>,
    /// The name of the cluster whose suspects it covers, if it covers several.
    pub cluster: Option<String>,
    /// The signs of use on what it would change. A new one voids the plan.
    #[serde(default)]
    pub signs: Vec<String>,
    pub findings: Vec<ResourceId>,
    /// Their summaries, in order.
    pub steps: Vec<String>,
    /// The cap that approving it overrides.
    pub over_cap: Option<String>,
    pub expires: Timestamp,
    pub command: String,
}

impl ApprovalReport {
    /// Format 1 began with only one.
    pub fn all_suspects(&self) -> &[ResourceId] {
        if self.suspects.is_empty() { self.suspect.as_slice() } else { &self.suspects }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    Approve,
    /// Puts the plan's findings on the keep list.
    Keep,
}

/// Someone's word on a plan. The caller has made sure that they may give it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub plan: String,
    pub choice: Choice,
    pub by: String,
    pub at: Timestamp,
    /// Why it had no effect.
    pub refused: Option<String>,
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { plan, by, .. } = self;
        match (self.choice, &self.refused) {
            (Choice::Approve, None) => write!(f, "{by} approved plan {plan}"),
            (Choice::Keep, None) => write!(f, "{by} chose to keep what plan {plan} would change"),
            (_, Some(why)) => write!(f, "{by} answered plan {plan}, but nothing was changed: {why}"),
        }
    }
}
