//! A change that a cloud offers to carry out.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{JsonText, ResourceId};

/// A plan's forecast says the same with the plan's own addresses, and then takes its place.
pub const CREATE_FIRST_ADVICE: &str = "To end this for good, add `lifecycle { create_before_destroy = true }` to the \
                                       instance configuration, so that its replacement exists before it goes";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remedy {
    pub action: Action,
    /// The resource that is changed.
    pub target: ResourceId,
    /// Tells apart two like actions on one target, and a target from its namesake.
    pub qualifier: Option<String>,
    /// Steps that share a lock run one at a time.
    pub lock: Option<ResourceId>,
    /// What it does, as an order: "delete load-balancer web".
    pub summary: String,
    /// The same change with the vendor's command line, quoted for a shell.
    pub command: Option<String>,
    /// What to do if the cloud refuses it.
    pub if_refused: Option<String>,
    /// The cloud's own notes, which only it reads. They are journalled, so they hold no secret.
    pub detail: JsonText,
    /// The target holds data, so it goes only once a snapshot of it is complete.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub snapshot_first: bool,
    /// A controller's DNS records that would dangle. They go just before the target, and come back if that stays.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub records: Vec<RecordSet>,
}

impl Remedy {
    pub fn new(action: Action, target: ResourceId, summary: String) -> Self {
        Self {
            action,
            target,
            qualifier: None,
            lock: None,
            summary,
            command: None,
            if_refused: None,
            detail: JsonText::default(),
            snapshot_first: false,
            records: Vec::new(),
        }
    }

    pub fn key(&self) -> StepKey {
        // Waiting for a deletion is the second half of that deletion, so a plan made midway names the same step.
        let action = if self.action == Action::Wait { Action::Delete } else { self.action };
        StepKey(format!("{action} {} {}", self.target, self.qualifier.as_deref().unwrap_or_default()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Delete,
    Create,
    Detach,
    Repoint,
    /// Changes nothing: the target is leaving by itself.
    Wait,
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Delete => "delete",
            Self::Create => "create",
            Self::Detach => "detach",
            Self::Repoint => "repoint",
            Self::Wait => "wait",
        })
    }
}

/// Names one step in every plan that holds it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct StepKey(String);

impl StepKey {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// The DNS records of one name and type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecordSet {
    pub zone: String,
    /// In lower case, and without the last dot.
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
    /// Tells apart the sets of one name and type that share its traffic.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    /// Addresses, names written like `name`, or text.
    pub values: Vec<String>,
    /// As its cloud gave it, and takes it back.
    pub native: serde_json::Value,
}
