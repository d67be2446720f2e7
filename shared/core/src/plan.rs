//! What the planner returns.

use std::collections::BTreeSet;
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Owner, Permission, Reason, Relation, Remedy, ResourceId, Watch};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    pub findings: Vec<Finding>,
    /// Each step comes after its predecessors.
    pub steps: Vec<Step>,
    pub blocked: Vec<Blocked>,
    /// When time alone will change the verdict on a resource.
    pub look_again: Vec<(ResourceId, Timestamp)>,
    /// The conditions seen, for [`crate::Memory::watch`].
    pub watching: BTreeSet<(Watch, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Orphaned,
    Stuck,
    Suspect,
    Kept,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Orphaned => "orphaned",
            Self::Stuck => "stuck",
            Self::Suspect => "suspect",
            Self::Kept => "kept",
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub id: ResourceId,
    pub aliases: Vec<String>,
    pub kind: String,
    pub name: String,
    pub verdict: Verdict,
    pub reason: Reason,
    pub monthly_usd: f64,
    pub link: Option<String>,
    pub advice: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub remedy: Remedy,
    /// Indexes of the steps that must end first.
    pub after: Vec<usize>,
    /// The finding that it serves.
    pub finding: ResourceId,
    pub verdict: Verdict,
    /// The operator named that finding.
    pub approved: bool,
    /// It removes a part, which an approval of the whole covers.
    pub is_part: bool,
    /// Steps of one chain count once against the caps.
    pub chain: String,
    /// Another operation is running on the target.
    pub target_busy: bool,
    /// The step is done only when these are gone too.
    pub attachments: Vec<ResourceId>,
    pub permission: Permission,
}

/// A resource that someone tried to delete, and what holds it.
#[derive(Clone, Debug, PartialEq)]
pub struct Blocked {
    pub id: ResourceId,
    pub kind: String,
    pub name: String,
    pub status: Blockage,
    /// The tree, depth first.
    pub holders: Vec<Holder>,
    /// What has to happen, in an order that works.
    pub order: Vec<Move>,
    /// Indexes of the steps after which nothing holds it.
    pub freed_by: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Move {
    pub summary: String,
    /// With the vendor's command line. None is given while anything that must stay is in the way.
    pub command: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Blockage {
    /// Nothing holds it.
    Free,
    /// All that holds it is leaving by itself.
    Clearing,
    /// The plan's steps free it.
    Clearable,
    /// Something holds it that unsnag will not touch.
    Held,
    /// Not all that could hold it was read.
    Unknown,
    /// The cloud does not show it.
    Gone,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Holder {
    pub id: ResourceId,
    pub kind: String,
    pub name: String,
    /// What it holds: the blocked resource or another holder.
    pub holds: ResourceId,
    pub via: Option<ResourceId>,
    pub relation: Relation,
    /// 1 for what holds the blocked resource itself.
    pub depth: usize,
    pub owner: Option<Owner>,
    pub part_of: Option<ResourceId>,
    pub verdict: Verdict,
    pub reason: Reason,
}
