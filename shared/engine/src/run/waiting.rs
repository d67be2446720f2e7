//! Waiting out what only time holds back, and joining the reports of the passes before and after.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use unsnag_core::Verdict;

use crate::{Engine, Outcome, Report};

const BEYOND_GRACE: SignedDuration = SignedDuration::from_hours(1);

impl Engine {
    /// The latest that a run which begins now waits for. A wait of days is for a later run.
    pub fn end_of_waiting(&self) -> Timestamp {
        self.clock.now() + self.policy.grace + BEYOND_GRACE
    }
}

impl Report {
    /// When all that waits, and is due by `end`, is due. Nothing if there is none, or if the run was stopped.
    pub fn due_by(&self, end: Timestamp) -> Option<Timestamp> {
        let waiting = self.open_findings().filter(|finding| finding.verdict == Verdict::Waiting);
        waiting.filter_map(|finding| finding.until).filter(|until| *until <= end && self.stopped.is_empty()).max()
    }

    /// What this pass did, and then the next pass over the same scopes, whose view of all else stands.
    pub fn followed_by(mut self, mut later: Self) -> Self {
        let again: BTreeSet<_> = later.steps.iter().map(|step| (step.action, step.id.clone())).collect();
        self.steps.retain(|it| it.outcome != Outcome::Planned && !again.contains(&(it.action, it.id.clone())));
        let numbers: Vec<usize> = self.steps.iter().map(|step| step.step).collect();
        for (step, number) in self.steps.iter_mut().zip(1..) {
            step.step = number;
            step.after =
                step.after.iter().filter_map(|before| numbers.binary_search(before).ok()).map(|at| at + 1).collect();
        }
        self.findings.retain(|finding| finding.resolved);
        for scope in later.scopes.iter_mut().filter(|scope| scope.incident.is_none()) {
            let earlier = self.scopes.iter().find(|it| (&it.id, &it.region) == (&scope.id, &scope.region));
            scope.incident = earlier.and_then(|it| it.incident.clone());
        }
        let Self { findings, steps, warnings, decisions, store, .. } = self;
        let mut both = Self { findings, steps, warnings, decisions, store, ..Self::default() };
        both.absorb(later);
        both
    }
}
