//! How a step ended.

use crate::Outcome;

#[derive(Clone, Debug)]
pub(crate) struct Ending {
    pub outcome: Outcome,
    pub note: Option<String>,
}

impl Ending {
    pub(crate) const DONE: Self = Self { outcome: Outcome::Done, note: None };

    pub(crate) fn new(outcome: Outcome, note: impl Into<String>) -> Self {
        Self { outcome, note: Some(note.into()) }
    }
}
