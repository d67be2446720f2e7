//! Which of a plan's steps may run.

use std::collections::BTreeSet;
use std::fmt;

use crate::plan::Permission;
use crate::{Action, Caps, Mode, Plan, Verdict};

/// Sets each step's permission. A step is granted only if all that come before it are.
pub fn permit(mut plan: Plan, mode: Mode) -> Plan {
    for index in 0..plan.steps.len() {
        let (earlier, rest) = plan.steps.split_at_mut(index);
        let step = &mut rest[0];
        step.approved |= step.is_part && step.after.iter().any(|&before| earlier[before].approved);
        let allowed = step.remedy.action == Action::Wait
            || match mode {
                Mode::Report => false,
                Mode::Ask => step.approved,
                Mode::Fix => step.approved || matches!(step.verdict, Verdict::Orphaned | Verdict::Stuck),
            };
        let unblocked = step.after.iter().all(|&before| earlier[before].permission == Permission::Granted);
        step.permission = match mode {
            Mode::Report => Permission::Withheld,
            _ if allowed && unblocked => Permission::Granted,
            _ => Permission::NeedsApproval,
        };
    }
    plan
}

impl Plan {
    /// The chains that the granted steps change.
    pub fn chains(&self) -> BTreeSet<&str> {
        let changes = |index: &usize| {
            let step = &self.steps[*index];
            step.permission == Permission::Granted && step.remedy.action != Action::Wait
        };
        let heads = (0..self.steps.len()).filter(changes).filter(|&index| !self.steps[index].after.iter().any(changes));
        heads.map(|index| self.steps[index].chain.as_str()).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CapExceeded {
    Run { chains: usize, cap: usize },
    Day { chains: usize, cap: usize },
}

impl fmt::Display for CapExceeded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Run { chains, cap } => write!(f, "the plan has {chains} chains, over the cap of {cap} a run"),
            Self::Day { chains, cap } => write!(f, "the plan makes {chains} chains in 24 hours, over the cap of {cap}"),
        }
    }
}

/// Whether the plan passes a cap, given the chains begun in the last day.
pub fn over_cap(plan: &Plan, caps: Caps, begun: &BTreeSet<String>) -> Option<CapExceeded> {
    let chains = plan.chains();
    let new = chains.iter().filter(|chain| !begun.contains(**chain)).count();
    if chains.len() > caps.per_run {
        Some(CapExceeded::Run { chains: chains.len(), cap: caps.per_run })
    } else if new > 0 && begun.len() + new > caps.per_day {
        Some(CapExceeded::Day { chains: begun.len() + new, cap: caps.per_day })
    } else {
        None
    }
}
