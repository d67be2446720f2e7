//! Cuts a plan into what can be approved: all that is proven together, a cluster's suspects that lack only proof
//! together, and each other suspect alone. A suspect takes its parts along.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use unsnag_core::{Action, Caps, ClusterRef, Finding, Permission, Plan, Resource, ResourceId, Step, StepKey, Verdict};

use super::fingerprint::fingerprint;
use crate::{Survey, run::cap};

/// Further plans for suspects are offered as these are dealt with. `unsnag fix` reaches any at once.
const SUSPECT_PLANS_OFFERED: usize = 20;

/// Steps that can be approved together.
pub(super) struct Portion<'a> {
    pub suspects: Vec<&'a Finding>,
    pub steps: Vec<&'a Step>,
    /// All that its changes serve.
    pub findings: Vec<&'a Finding>,
    pub over_cap: Option<String>,
    pub fingerprint: String,
}

impl<'a> Portion<'a> {
    pub(super) fn keys(&self) -> BTreeSet<StepKey> {
        self.steps.iter().map(|step| step.remedy.key()).collect()
    }

    pub(super) fn changes(&self) -> impl Iterator<Item = &'a Step> {
        self.steps.iter().copied().filter(|step| step.remedy.action != Action::Wait)
    }

    /// The cluster whose suspects it covers, if it covers several.
    pub(super) fn cluster(&self) -> Option<&'a ClusterRef> {
        self.suspects.get(1)?.cluster.as_ref()
    }
}

pub(super) struct Cutter<'a> {
    survey: &'a Survey,
    caps: Caps,
    /// Marks the steps that have been carried out since the survey.
    done: Vec<bool>,
    findings: HashMap<&'a ResourceId, &'a Finding>,
    resources: HashMap<&'a ResourceId, &'a Resource>,
    trial: Plan,
}

impl<'a> Cutter<'a> {
    pub(super) fn new(survey: &'a Survey, caps: Caps, is_done: impl Fn(&Step) -> bool) -> Self {
        Self {
            survey,
            caps,
            done: survey.plan.steps.iter().map(is_done).collect(),
            findings: survey.plan.findings.iter().map(|it| (&it.id, it)).collect(),
            resources: survey.inventory.resources.iter().map(|it| (&it.id, it)).collect(),
            trial: Plan { steps: survey.plan.steps.clone(), ..Plan::default() },
        }
    }

    /// `elsewhere` is how many chains the run changes in its other scopes.
    pub(super) fn all(mut self, elsewhere: usize) -> Vec<Portion<'a>> {
        let (mut by_cluster, mut alone) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for suspect in self.leading_suspects() {
            match suspect.cluster.as_ref().filter(|_| suspect.unproven) {
                Some(cluster) => by_cluster.entry(&cluster.id).or_default().push(suspect),
                None => alone.push(vec![suspect]),
            }
        }
        let proven = self.proven(elsewhere);
        let sets = by_cluster.into_values().chain(alone).take(SUSPECT_PLANS_OFFERED);
        proven.into_iter().chain(sets.filter_map(|suspects| self.of_suspects(suspects))).collect()
    }

    /// The portion for the suspects of an earlier offer, or for what is proven if it had none.
    pub(super) fn again(mut self, suspects: &[ResourceId]) -> Option<Portion<'a>> {
        if suspects.is_empty() {
            return self.proven(0);
        }
        let wanted: HashSet<&ResourceId> = suspects.iter().collect();
        let leading = self.leading_suspects().into_iter().filter(|it| wanted.contains(&it.id)).collect();
        self.of_suspects(leading)
    }

    fn proven(&mut self, elsewhere: usize) -> Option<Portion<'a>> {
        let is_proven = |(it, done): (&Step, &bool)| it.permission == Permission::Granted && !it.approved && !done;
        let chosen: Vec<bool> = self.survey.plan.steps.iter().zip(&self.done).map(is_proven).collect();
        self.portion(Vec::new(), &chosen, elsewhere)
    }

    /// The suspects' steps, those that must come before them, and the parts that only they hold.
    fn of_suspects(&mut self, suspects: Vec<&'a Finding>) -> Option<Portion<'a>> {
        let (steps, ids) = (&self.survey.plan.steps, suspects.iter().map(|it| &it.id).collect::<HashSet<_>>());
        let mut approved: Vec<bool> = steps.iter().map(|step| ids.contains(&step.finding)).collect();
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
        // An approval is carried out by a run of its own.
        self.portion(suspects, &chosen, 0)
    }

    /// Nothing if the chosen steps change nothing.
    fn portion(&mut self, suspects: Vec<&'a Finding>, chosen: &[bool], elsewhere: usize) -> Option<Portion<'a>> {
        for (step, chosen) in self.trial.steps.iter_mut().zip(chosen) {
            step.permission = if *chosen { Permission::Granted } else { Permission::Withheld };
        }
        let steps = self.survey.plan.steps.iter().zip(chosen).filter_map(|(step, chosen)| chosen.then_some(step));
        let over_cap = cap::exceeded(&self.trial, self.caps, &self.survey.begun, elsewhere).map(|cap| cap.to_string());
        let mut portion = Portion {
            suspects,
            steps: steps.collect(),
            findings: Default::default(),
            over_cap,
            fingerprint: Default::default(),
        };
        let served: BTreeSet<_> = portion.changes().map(|step| &step.finding).collect();
        portion.findings = served.iter().filter_map(|id| self.findings.get(id).copied()).collect();
        let changes = portion.changes().map(|step| (step, self.resources.get(&step.remedy.target).copied()));
        portion.fingerprint = fingerprint(changes, &portion.suspects, &portion.findings);
        (!served.is_empty()).then_some(portion)
    }

    /// The suspects that no other suspect comes before. One behind a step just done has yet to be judged anew.
    fn leading_suspects(&self) -> Vec<&'a Finding> {
        let (steps, done) = (&self.survey.plan.steps, &self.done);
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
        leading.into_iter().filter_map(|id| self.findings.get(id).copied()).collect()
    }
}
