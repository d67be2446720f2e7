//! Writes what holds a resource, given how the steps ended.

use std::collections::{BTreeMap, HashSet};

use unsnag_cloud::text;
use unsnag_core::{Action, Blockage, Blocked, ResourceId, Step, StepKey, Verdict};

use crate::incident::ending::Ending;
use crate::{BlockedReport, HolderReport, Outcome, Survey};

impl Survey {
    /// The value that a flag has in the words that name this scope.
    pub fn argument(&self, flag: &str) -> Option<&str> {
        self.inventory.arguments.iter().skip_while(|word| *word != flag).nth(1).map(String::as_str)
    }
}

pub(crate) fn describe(survey: &Survey, blocked: &Blocked, endings: &BTreeMap<StepKey, Ending>) -> BlockedReport {
    let steps = &survey.plan.steps;
    let done = |step: &Step| endings.get(&step.remedy.key()).is_some_and(|ending| ending.outcome == Outcome::Done);
    let deleted =
        steps.iter().any(|it| it.remedy.action == Action::Delete && it.remedy.target == blocked.id && done(it));
    let is_freed = matches!(blocked.status, Blockage::Free | Blockage::Clearing | Blockage::Clearable)
        && blocked.freed_by.iter().all(|&at| done(&steps[at]));
    let status = match blocked.status {
        _ if deleted => Blockage::Gone,
        _ if is_freed && blocked.omissions.is_empty() => Blockage::Free,
        _ if is_freed => Blockage::Unknown,
        status => status,
    };
    let is_held_in_turn = |whole: &ResourceId| {
        let whole = survey.plan.blocked.iter().find(|other| other.id == *whole && other.id != blocked.id);
        whole.is_some_and(|it| it.holders.iter().any(|it| it.depth == 1 && it.part_of.as_ref() == Some(&blocked.id)))
    };
    let holders = blocked.holders.iter().cloned().map(|holder| HolderReport {
        mutual: holder.depth == 1 && holder.part_of.as_ref().is_some_and(is_held_in_turn),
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
    let mut report = BlockedReport::traced(&survey.inventory.scope.cloud, blocked);
    (report.status, report.holders) = (status, holders.collect());
    report.command = (status == Blockage::Clearable).then(|| clearing_command(survey, blocked));
    if deleted {
        report.omissions.clear();
    }
    report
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
