//! Cuts a plan into what can be approved: all that is proven together, and each suspect alone with its parts.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::{Deserialize, Serialize};
use unsnag_core::{Action, Mode, Permission, Plan, Policy, ResourceId, Step, StepKey, Verdict};

use super::fingerprint::fingerprint;
use super::{ApprovalReport, Ruling};
use crate::execute::Execution;
use crate::store::digest;
use crate::{Engine, Outcome, Report, Survey, Trigger, cap, text};

/// Further suspects are offered as these are dealt with. `unsnag fix --include` reaches any at once.
const SUSPECTS_OFFERED: usize = 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Offer {
    pub shown: ApprovalReport,
    pub fingerprint: String,
}

/// Steps that can be approved together.
pub(super) struct Portion<'a> {
    pub suspect: Option<&'a ResourceId>,
    pub steps: Vec<&'a Step>,
    pub over_cap: Option<String>,
    pub fingerprint: String,
}

impl Portion<'_> {
    pub(super) fn keys(&self) -> BTreeSet<StepKey> {
        self.steps.iter().map(|step| step.remedy.key()).collect()
    }

    fn changes(&self) -> impl Iterator<Item = &&Step> {
        self.steps.iter().filter(|step| step.remedy.action != Action::Wait)
    }
}

/// `done` marks the steps that have been carried out since the survey.
pub(super) fn portions<'a>(survey: &'a Survey, policy: &Policy, elsewhere: usize, done: &[bool]) -> Vec<Portion<'a>> {
    let steps = &survey.plan.steps;
    let is_proven = |at: usize| steps[at].permission == Permission::Granted && !steps[at].approved;
    let proven: Vec<bool> = (0..steps.len()).map(|at| is_proven(at) && !done[at]).collect();
    let suspects = leading_suspects(steps, done).into_iter().take(SUSPECTS_OFFERED);
    let chosen = [(None, proven)].into_iter().chain(suspects.map(|id| (Some(id), with_parts(steps, id))));

    let resources: HashMap<_, _> = survey.inventory.resources.iter().map(|it| (&it.id, it)).collect();
    let mut trial = Plan { steps: steps.clone(), ..Plan::default() };
    let portion = |(suspect, chosen): (Option<&'a ResourceId>, Vec<bool>)| {
        for (step, chosen) in trial.steps.iter_mut().zip(&chosen) {
            step.permission = if *chosen { Permission::Granted } else { Permission::Withheld };
        }
        // A suspect is carried out by a run of its own.
        let elsewhere = if suspect.is_some() { 0 } else { elsewhere };
        let mut portion = Portion {
            suspect,
            steps: steps.iter().zip(&chosen).filter_map(|(step, chosen)| chosen.then_some(step)).collect(),
            over_cap: cap::exceeded(&trial, policy.caps, &survey.begun, elsewhere).map(|cap| cap.to_string()),
            fingerprint: String::new(),
        };
        let changes = portion.changes().map(|step| (*step, resources.get(&step.remedy.target).copied()));
        portion.fingerprint = fingerprint(changes, survey.plan.findings.iter().filter(|it| Some(&it.id) == suspect));
        portion
    };
    chosen.map(portion).filter(|portion| portion.changes().next().is_some()).collect()
}

/// The suspects that no other suspect comes before. One behind a step just done has yet to be judged anew.
fn leading_suspects<'a>(steps: &'a [Step], done: &[bool]) -> Vec<&'a ResourceId> {
    let mut tainted = vec![false; steps.len()];
    let (mut leading, mut behind) = (Vec::new(), HashSet::new());
    for (at, step) in steps.iter().enumerate() {
        let is_suspect = step.verdict == Verdict::Suspect && step.remedy.action != Action::Wait;
        tainted[at] = is_suspect || step.approved || done[at] || step.after.iter().any(|&before| tainted[before]);
        let is_behind = step.after.iter().any(|&before| tainted[before] && steps[before].finding != step.finding);
        if is_behind || step.approved || done[at] {
            behind.insert(&step.finding);
        } else if is_suspect {
            leading.push(&step.finding);
        }
    }
    leading.retain(|id| behind.insert(id));
    leading
}

/// A suspect's steps, those that must come before them, and the parts that only it holds.
fn with_parts(steps: &[Step], suspect: &ResourceId) -> Vec<bool> {
    let mut approved: Vec<bool> = steps.iter().map(|step| step.finding == *suspect).collect();
    let mut chosen = approved.clone();
    for at in (0..steps.len()).rev() {
        if chosen[at] {
            steps[at].after.iter().for_each(|&before| chosen[before] = true);
        }
    }
    for (at, step) in steps.iter().enumerate().filter(|(_, step)| step.is_part) {
        if step.after.iter().any(|&before| approved[before]) && step.after.iter().all(|&before| chosen[before]) {
            (approved[at], chosen[at]) = (true, true);
        }
    }
    chosen
}

impl Engine {
    /// An offer keeps its name and its expiry for as long as it is unchanged and unanswered.
    pub(crate) fn offers(
        &self,
        run: Execution<'_>,
        survey: &Survey,
        report: &Report,
        rulings: &[Ruling],
    ) -> Vec<Offer> {
        let Execution { order, incident, journal, .. } = run;
        // Whoever runs by hand has been asked already.
        if order.mode == Mode::Report || order.trigger == Trigger::Manual {
            return Vec::new();
        }
        let done = report.steps.iter().filter(|step| step.outcome == Outcome::Done);
        let done: HashSet<_> = done.map(|step| (&step.id, &step.finding, &step.summary)).collect();
        let is_done = |step: &Step| done.contains(&(&step.remedy.target, &step.finding, &step.remedy.summary));
        let done: Vec<bool> = survey.plan.steps.iter().map(is_done).collect();

        let offer = |portion: Portion<'_>| {
            let unchanged = journal.standing.offers.iter().find(|earlier| {
                earlier.fingerprint == portion.fingerprint
                    && earlier.shown.over_cap.is_some() == portion.over_cap.is_some()
                    && rulings.iter().all(|ruling| ruling.shown.plan != earlier.shown.plan)
            });
            unchanged.cloned().unwrap_or_else(|| self.new_offer(&incident.id, journal.len(), portion))
        };
        let needs_approval =
            |it: &Portion<'_>| order.mode == Mode::Ask || it.suspect.is_some() || it.over_cap.is_some();
        portions(survey, &self.policy, order.chains_elsewhere, &done)
            .into_iter()
            .filter(needs_approval)
            .map(offer)
            .collect()
    }

    /// The name is not random, so that a run cut off between queueing and journalling gives the same again.
    fn new_offer(&self, incident: &str, entries: usize, portion: Portion<'_>) -> Offer {
        let plan = format!("{:08x}", digest(&format!("{incident} {entries} {}", portion.fingerprint)).as_fields().0);
        let findings: BTreeSet<_> = portion.changes().map(|step| step.finding.clone()).collect();
        let shown = ApprovalReport {
            incident: incident.to_owned(),
            suspect: portion.suspect.cloned(),
            findings: findings.into_iter().collect(),
            steps: portion.changes().map(|step| step.remedy.summary.clone()).collect(),
            over_cap: portion.over_cap,
            expires: self.clock.now() + self.policy.approval_lifetime,
            command: text::command(["unsnag", "approve", incident, "--plan", &plan, "--state", self.store.name()]),
            plan,
        };
        Offer { shown, fingerprint: portion.fingerprint }
    }
}
