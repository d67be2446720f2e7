//! The part of the report that says what holds a resource.

use serde::{Deserialize, Serialize};
use unsnag_core::{Blockage, Blocked, MoveKind, Owner, Relation, ResourceId, Verdict};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BlockedReport {
    pub cloud: String,
    pub id: ResourceId,
    pub kind: String,
    pub name: String,
    /// The network that it is in or attached to, where that is known.
    pub network: Option<String>,
    pub status: Blockage,
    pub holders: Vec<HolderReport>,
    pub order: Vec<String>,
    /// For each line of `order`, the vendor's command, where there is one.
    #[serde(default)]
    pub commands: Vec<Option<String>>,
    /// For each line of `order`, what it does to which resource.
    #[serde(default)]
    pub moves: Vec<MoveReport>,
    /// All that holds each resource in `order` is known.
    #[serde(default)]
    pub order_is_complete: bool,
    /// The `unsnag` command that clears the way.
    pub command: Option<String>,
    /// Given where the cloud was not asked, or its kind is not traced, and the error gives no cause.
    pub usual_cause: Option<String>,
    /// Given where a Terraform plan deletes it.
    pub forecast: Option<Forecast>,
    /// The words of the error that `explain` was given.
    pub reason: Option<String>,
    /// What leaves its holders in doubt.
    pub unread: Option<String>,
    /// The kinds of holder that were not looked for, each with why.
    #[serde(default)]
    pub omissions: Vec<String>,
    #[serde(default)]
    pub notes: Vec<String>,
    /// Commands that show more, or take the next step.
    #[serde(default)]
    pub next: Vec<String>,
    /// Someone asked about it, and did not get an all-clear.
    #[serde(default)]
    pub unresolved: bool,
    /// Its deletion is under way.
    #[serde(default)]
    leaving: bool,
    /// Its holders were looked up. Only a plan can say so.
    #[serde(default)]
    traced: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MoveReport {
    pub id: ResourceId,
    pub action: MoveKind,
    /// False while something that must stay is in the way. No command is given then.
    pub advised: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forecast {
    /// As Terraform's commands take it.
    pub address: String,
    pub outlook: Outlook,
    pub causes: Vec<String>,
    /// What to change so that it does not happen again.
    pub mends: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outlook {
    AtRisk,
    Refused,
}

impl BlockedReport {
    /// For a resource whose holders were not looked up.
    pub fn untraced(cloud: &str, id: &str, kind: &str) -> Self {
        Self {
            cloud: cloud.to_owned(),
            id: id.into(),
            kind: kind.to_owned(),
            name: id.to_owned(),
            network: None,
            status: Blockage::Unknown,
            holders: Vec::new(),
            order: Vec::new(),
            commands: Vec::new(),
            moves: Vec::new(),
            order_is_complete: false,
            command: None,
            usual_cause: None,
            forecast: None,
            reason: None,
            unread: None,
            omissions: Vec::new(),
            notes: Vec::new(),
            next: Vec::new(),
            unresolved: false,
            leaving: false,
            traced: false,
        }
    }

    /// With the plan's order, and no holders yet.
    pub fn traced(cloud: &str, blocked: &Blocked) -> Self {
        let moves =
            blocked.order.iter().map(|it| MoveReport { id: it.id.clone(), action: it.kind, advised: it.is_advised });
        Self {
            name: blocked.name.clone(),
            network: blocked.network.clone(),
            status: blocked.status,
            order: blocked.order.iter().map(|it| it.summary.clone()).collect(),
            commands: blocked.order.iter().map(|it| it.command.clone()).collect(),
            moves: moves.collect(),
            order_is_complete: blocked.order_is_complete,
            unread: blocked.unread.clone(),
            omissions: blocked.omissions.clone(),
            leaving: blocked.is_leaving,
            traced: true,
            ..Self::untraced(cloud, blocked.id.as_str(), &blocked.kind)
        }
    }

    /// For a resource that its cloud does not show.
    pub fn absent(cloud: &str, id: &str, kind: &str) -> Self {
        Self { status: Blockage::Gone, ..Self::untraced(cloud, id, kind) }
    }

    pub fn was_traced(&self) -> bool {
        self.traced
    }

    /// Takes back any promise, since something other than the reading says that it may be held.
    pub fn doubt(&mut self, why: impl Into<String>) {
        if self.status != Blockage::Held {
            self.status = Blockage::Unknown;
        }
        self.unread.get_or_insert(why.into());
        self.order_is_complete = false;
    }

    /// Adds a line to `order` at this place.
    pub fn insert_move(&mut self, at: usize, summary: String, command: Option<String>, step: MoveReport) {
        self.order.insert(at, summary);
        self.commands.insert(at, command);
        self.moves.insert(at, step);
    }

    pub fn will_be_refused(&self) -> bool {
        self.forecast.as_ref().is_some_and(|forecast| forecast.outlook == Outlook::Refused)
    }

    /// Whether it keeps the exit status from being 0.
    pub fn needs_attention(&self) -> bool {
        self.unresolved || self.will_be_refused()
    }

    pub(crate) fn is_fully_read(&self) -> bool {
        self.traced && self.unread.is_none() && self.omissions.is_empty()
    }

    /// Whether there is nothing left to wait for or to clear. With `omissions`, that is no promise.
    pub fn is_clear(&self) -> bool {
        match self.status {
            Blockage::Free | Blockage::Gone => true,
            Blockage::Unknown => self.traced && self.unread.is_none() && !self.omissions.is_empty(),
            _ => false,
        }
    }

    fn only_waits(&self) -> bool {
        let verdicts = || self.holders.iter().map(|holder| holder.verdict);
        verdicts().any(|it| it == Verdict::Waiting)
            && verdicts().all(|it| matches!(it, Verdict::Waiting | Verdict::Orphaned))
    }

    /// The status, in words.
    pub fn state(&self) -> &'static str {
        match self.status {
            Blockage::Free if self.leaving => "it is being deleted already",
            Blockage::Free if !self.is_fully_read() => "no holder is known",
            Blockage::Free if self.holders.is_empty() => "nothing holds it, so deleting it will work",
            Blockage::Free => "what held it has gone, so deleting it will work now",
            Blockage::Clearing => "what holds it is going away by itself",
            Blockage::Clearable if self.is_fully_read() => "it is held, and unsnag can clear the way",
            Blockage::Clearable => "it is held, and unsnag can remove the holders that it found",
            Blockage::Held if self.holders.is_empty() => "the cloud protects it from deletion",
            Blockage::Held if self.only_waits() => "it is held by leftovers that unsnag may not delete yet",
            Blockage::Held => "it is held by something that unsnag will not touch",
            Blockage::Unknown if !self.traced && !self.holders.is_empty() => "the error names what holds it",
            Blockage::Unknown if !self.traced => "what holds it was not looked up",
            Blockage::Unknown if self.is_clear() => "no holder is known, but not every kind was looked for",
            Blockage::Unknown => "not all that may hold it could be read",
            Blockage::Gone => "it is gone, or these credentials may not see it",
        }
    }

    /// What may be claimed for `order`. Nothing if it would only repeat the deletion that was refused.
    pub fn order_heading(&self) -> Option<&'static str> {
        let only_repeats = self.moves.iter().all(|step| step.id == self.id && step.action == MoveKind::Delete);
        Some(match self.status {
            _ if only_repeats || self.is_clear() || self.status == Blockage::Clearing => return None,
            _ if !self.order_is_complete => "An order to start with (more may be in the way):",
            Blockage::Clearable => "The order that works:",
            _ => "The order that would work, if their owners agree:",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HolderReport {
    pub id: ResourceId,
    pub kind: String,
    pub name: String,
    pub holds: ResourceId,
    pub via: Option<ResourceId>,
    /// Only `blocks` makes the cloud refuse a deletion.
    pub relation: Option<Relation>,
    pub depth: usize,
    /// Set for what Kubernetes made.
    pub owner: Option<Owner>,
    /// What the cloud deletes it with.
    pub part_of: Option<ResourceId>,
    /// A part of the blocked resource holds `part_of` in turn, so neither of the two can go first.
    #[serde(default)]
    pub mutual: bool,
    pub verdict: Verdict,
    pub reason: String,
}
