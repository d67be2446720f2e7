//! Reports of runs that wait, and of the commands that they print.

use std::collections::BTreeSet;

use jiff::Timestamp;
use unsnag_cloud::text;
use unsnag_core::Verdict;

use crate::{Outcome, Report};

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

impl Report {
    /// Adds each flag to the printed `unsnag` commands that lack it, so that they judge as this run did.
    pub fn extend_commands(&mut self, flags: &[[String; 2]]) {
        let flags: Vec<String> = flags.iter().map(|flag| format!(" {}", text::command(flag))).collect();
        let of_findings = self.findings.iter_mut().filter_map(|it| it.command.as_mut());
        let of_blocked = self.blocked.iter_mut().filter_map(|it| it.command.as_mut());
        for command in of_findings.chain(of_blocked).chain(self.suggestions.iter_mut().map(|it| &mut it.command)) {
            let own = format!("{command} ");
            command.extend(flags.iter().filter(|flag| !own.contains(&format!("{flag} "))).map(String::as_str));
        }
    }

    /// Drops the suggestions that no longer fit, since some of their chains have been dealt with.
    pub fn drop_spent_suggestions(&mut self) {
        let open: BTreeSet<_> = self.findings.iter().filter(|it| it.is_open()).map(|it| (&it.id, it.verdict)).collect();
        self.suggestions.retain(|it| it.chains.iter().all(|head| open.contains(&(head, it.verdict))));
    }
}
