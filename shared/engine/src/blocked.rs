//! The part of the report that says what holds a resource.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use unsnag_core::{Action, Blockage, Blocked, Owner, Relation, ResourceId, Step, StepKey, Verdict};

use crate::execute::Ending;
use crate::{Outcome, Survey, text};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BlockedReport {
    pub cloud: String,
    pub id: ResourceId,
    pub kind: String,
    pub name: String,
    pub status: Blockage,
    pub holders: Vec<HolderReport>,
    pub order: Vec<String>,
    /// For each line of `order`, the vendor's command, where there is one.
    #[serde(default)]
    pub commands: Vec<Option<String>>,
    /// The `unsnag` command that clears the way.
    pub command: Option<String>,
    /// Given where the cloud was not asked, or its kind is not traced.
    pub usual_cause: Option<String>,
    /// Given where a Terraform plan deletes it.
    pub forecast: Option<Forecast>,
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
    /// For a resource whose holders were not traced.
    pub fn untraced(cloud: &str, id: &str, kind: &str, status: Blockage) -> Self {
        let (holders, order, commands, command, usual_cause, forecast) = Default::default();
        let (cloud, kind, name) = (cloud.to_owned(), kind.to_owned(), id.to_owned());
        Self { cloud, id: id.into(), kind, name, status, holders, order, commands, command, usual_cause, forecast }
    }

    pub fn will_be_refused(&self) -> bool {
        self.forecast.as_ref().is_some_and(|forecast| forecast.outlook == Outlook::Refused)
    }

    /// Whether a deletion would no longer be refused.
    pub fn is_clear(&self) -> bool {
        matches!(self.status, Blockage::Free | Blockage::Gone)
    }

    /// The status, in words.
    pub fn state(&self) -> &'static str {
        match self.status {
            Blockage::Free if self.holders.is_empty() => "nothing holds it, so deleting it will work",
            Blockage::Free => "what held it has gone, so deleting it will work now",
            Blockage::Clearing => "what holds it is going away by itself",
            Blockage::Clearable => "it is held, and unsnag can clear the way",
            Blockage::Held => "it is held by something that unsnag will not touch",
            Blockage::Unknown if self.usual_cause.is_some() => "what holds it was not looked up",
            Blockage::Unknown => "not all that may hold it could be read",
            Blockage::Gone => "it is gone, or these credentials may not see it",
        }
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
    pub verdict: Verdict,
    pub reason: String,
}

pub(crate) fn describe(survey: &Survey, blocked: &Blocked, endings: &BTreeMap<StepKey, Ending>) -> BlockedReport {
    let steps = &survey.plan.steps;
    let done = |step: &Step| endings.get(&step.remedy.key()).is_some_and(|ending| ending.outcome == Outcome::Done);
    let deleted =
        steps.iter().any(|it| it.remedy.action == Action::Delete && it.remedy.target == blocked.id && done(it));
    let status = match blocked.status {
        _ if deleted => Blockage::Gone,
        Blockage::Clearing | Blockage::Clearable if blocked.freed_by.iter().all(|&at| done(&steps[at])) => {
            Blockage::Free
        }
        status => status,
    };
    let holders = blocked.holders.iter().cloned().map(|holder| HolderReport {
        id: holder.id,
        kind: holder.kind,
        name: holder.name,
        holds: holder.holds,
        via: holder.via,
        relation: Some(holder.relation),
        depth: holder.depth,
        owner: holder.owner,
        part_of: holder.part_of,
        verdict: holder.verdict,
        reason: holder.reason.to_string(),
    });
    BlockedReport {
        cloud: survey.inventory.scope.cloud.clone(),
        id: blocked.id.clone(),
        kind: blocked.kind.clone(),
        name: blocked.name.clone(),
        status,
        holders: holders.collect(),
        order: blocked.order.iter().map(|it| it.summary.clone()).collect(),
        commands: blocked.order.iter().map(|it| it.command.clone()).collect(),
        command: (status == Blockage::Clearable).then(|| clearing_command(survey, blocked)),
        usual_cause: None,
        forecast: None,
    }
}

/// It names each suspect on the way, since `fix` acts on none unless it is named.
fn clearing_command(survey: &Survey, blocked: &Blocked) -> String {
    let steps = &survey.plan.steps;
    let (mut pending, mut seen, mut named) = (blocked.freed_by.clone(), HashSet::new(), Vec::new());
    while let Some(at) = pending.pop() {
        let step = &steps[at];
        let goes_with_its_whole = step.is_part && step.after.iter().any(|&at| steps[at].verdict == Verdict::Suspect);
        if seen.insert(at) {
            pending.extend(&step.after);
            named.extend(
                ((step.verdict == Verdict::Suspect || step.approved) && !goes_with_its_whole).then_some(&step.finding),
            );
        }
    }
    named.sort_unstable();
    named.dedup();
    let scope = survey.inventory.arguments.iter().map(String::as_str);
    let words = ["unsnag", "fix"].into_iter().chain(scope).chain(["--blocked", blocked.id.as_str(), "--only-blockers"]);
    text::command(words.chain(named.iter().flat_map(|id| ["--include", id.as_str()])))
}
