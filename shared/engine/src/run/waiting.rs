//! Waiting out what only time holds back, and joining the reports of the passes before and after.

use jiff::{SignedDuration, Timestamp};

use crate::Engine;

const BEYOND_GRACE: SignedDuration = SignedDuration::from_hours(1);

impl Engine {
    /// The latest that a run which begins now waits for. A wait of days is for a later run.
    pub fn end_of_waiting(&self) -> Timestamp {
        self.clock.now() + self.policy.grace + BEYOND_GRACE
    }
}
