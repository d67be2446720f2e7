//! The planner's working verdict on one resource.

use jiff::Timestamp;

use crate::{Reason, Verdict, Watch};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Treatment {
    Leave,
    Remove,
    /// It is leaving by itself.
    Await,
}

#[derive(Clone, Debug)]
pub(super) struct Judgement {
    pub verdict: Verdict,
    pub reason: Reason,
    pub treatment: Treatment,
    pub look_again: Option<Timestamp>,
    pub watches: Vec<Watch>,
    pub advice: Vec<String>,
    /// It is in the way of a blocked resource.
    pub blocks: bool,
    /// Users that stay are to let go of it.
    pub released: bool,
}

impl Judgement {
    pub(super) fn report(verdict: Verdict, reason: Reason) -> Self {
        let (treatment, watches, advice) = (Treatment::Leave, Vec::new(), Vec::new());
        Self { verdict, reason, treatment, look_again: None, watches, advice, blocks: false, released: false }
    }

    pub(super) fn keep(reason: Reason) -> Self {
        Self::report(Verdict::Kept, reason)
    }

    pub(super) fn remove(verdict: Verdict, reason: Reason) -> Self {
        Self { treatment: Treatment::Remove, ..Self::report(verdict, reason) }
    }

    pub(super) fn until(self, look_again: Option<Timestamp>) -> Self {
        Self { look_again, ..self }
    }

    pub(super) fn watching(mut self, watch: Watch) -> Self {
        self.watches.push(watch);
        self
    }

    /// Takes another's conclusion, and keeps the running clocks.
    pub(super) fn overrule(&mut self, with: Self) {
        *self = Self { watches: std::mem::take(&mut self.watches), blocks: self.blocks, ..with };
    }

    /// Lets the removal go ahead only on approval.
    pub(super) fn doubt(&mut self, reason: Reason) {
        if self.treatment == Treatment::Remove && self.verdict != Verdict::Suspect {
            (self.verdict, self.reason) = (Verdict::Suspect, reason);
        }
    }
}
