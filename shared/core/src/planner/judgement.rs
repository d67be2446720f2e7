//! The planner's working verdict on one resource.

use jiff::Timestamp;

use crate::{Reason, Sign, ThinVec, Verdict, Watch};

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
    pub watches: ThinVec<Watch>,
    pub advice: ThinVec<String>,
    /// It is in the way of a blocked resource.
    pub blocks: bool,
    /// Users that stay are to let go of it.
    pub released: bool,
    pub signs: ThinVec<Sign>,
    /// Nothing speaks against its removal but the want of proof.
    pub unproven: bool,
    pub hold: Option<Box<Hold>>,
    /// A time at which it must have existed.
    pub born_by: Option<Timestamp>,
}

/// Time that must pass before a removal.
#[derive(Clone, Debug)]
pub(super) struct Hold {
    pub until: Timestamp,
    reason: Reason,
}

impl Judgement {
    pub(super) fn report(verdict: Verdict, reason: Reason) -> Self {
        Self {
            verdict,
            reason,
            treatment: Treatment::Leave,
            look_again: None,
            watches: ThinVec::new(),
            advice: ThinVec::new(),
            blocks: false,
            released: false,
            signs: ThinVec::new(),
            unproven: false,
            hold: None,
            born_by: None,
        }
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

    /// Of several holds, the longest stands.
    pub(super) fn hold_until(&mut self, until: Timestamp, reason: Reason) {
        if self.hold.as_ref().is_none_or(|hold| hold.until < until) {
            self.hold = Some(Box::new(Hold { until, reason }));
        }
    }

    /// Puts the removal off if there is a hold on it.
    pub(super) fn defer(&mut self) {
        let Some(hold) = &self.hold else { return };
        (self.treatment, self.look_again) = (Treatment::Leave, Some(hold.until));
        if self.verdict == Verdict::Suspect {
            self.reason = Reason::NotYet(Box::new(self.reason.clone()));
        } else {
            (self.verdict, self.reason) = (Verdict::Waiting, hold.reason.clone());
        }
    }

    pub(super) fn is_only_unproven(&self) -> bool {
        self.unproven && self.treatment == Treatment::Remove
    }

    /// Lets the removal go ahead only on approval.
    pub(super) fn doubt(&mut self, reason: Reason) {
        self.unproven = false;
        if self.treatment == Treatment::Remove && self.verdict != Verdict::Suspect {
            (self.verdict, self.reason) = (Verdict::Suspect, reason);
        }
    }
}

/// Whether the plan ends with the resource gone.
pub(super) fn goes(judgement: &Judgement) -> bool {
    judgement.treatment != Treatment::Leave
}

/// What is new and merely suspect is most likely still being set up.
pub(super) fn too_young(of_age: jiff::Timestamp, judgement: &mut Judgement) {
    if judgement.verdict == Verdict::Suspect {
        judgement.overrule(Judgement::keep(Reason::TooYoung).until(Some(of_age)));
    } else {
        judgement.hold_until(of_age, Reason::TooYoung);
    }
}
