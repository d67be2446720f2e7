//! The time that a host gives a run.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

/// How long a run may take before it returns "resume later".
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// No change starts, and no wait ends, after this.
    pub deadline: Option<Timestamp>,
    /// The longest that one step, or the lease, is waited for.
    pub patience: SignedDuration,
}

impl Budget {
    pub fn allows(&self, began: Timestamp, now: Timestamp, wait: Duration) -> bool {
        let end = now + wait;
        end.duration_since(began) <= self.patience && self.deadline.is_none_or(|deadline| end <= deadline)
    }
}
