//! What the code relies on and no vendor promises, and what a live account showed of it.
//!
//! Evidence holds only counts and the program's own words, so a report made of it can name nothing of the user's.

use serde::{Deserialize, Serialize};

use crate::{CloudError, ErrorKind};

/// The most resources of one kind that a check reads one by one.
pub const SAMPLE: usize = 20;

/// A row of `docs/assumptions.md`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Assumption {
    pub id: &'static str,
    pub claim: &'static str,
    /// Why there is nothing to say, when no case is found.
    pub needs: &'static str,
}

#[derive(Clone, Debug)]
pub struct Evidence {
    pub assumption: Assumption,
    agreeing: usize,
    contrary: usize,
    unread: Option<ErrorKind>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Support {
    Confirmed,
    Refuted,
    NotCheckable,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AssumptionReport {
    pub id: String,
    pub result: Support,
}

impl Assumption {
    pub const fn new(id: &'static str, claim: &'static str, needs: &'static str) -> Self {
        Self { id, claim, needs }
    }

    /// Each case says whether it agrees.
    pub fn given(self, cases: impl IntoIterator<Item = bool>) -> Evidence {
        let mut evidence = self.unchecked();
        for agrees in cases {
            *(if agrees { &mut evidence.agreeing } else { &mut evidence.contrary }) += 1;
        }
        evidence
    }

    /// Like [`Self::given`], for cases that took a read.
    pub fn after(self, cases: Result<Vec<bool>, CloudError>) -> Evidence {
        match cases {
            Ok(cases) => self.given(cases),
            Err(error) => Evidence { unread: Some(error.kind), ..self.unchecked() },
        }
    }

    pub fn unchecked(self) -> Evidence {
        Evidence { assumption: self, agreeing: 0, contrary: 0, unread: None }
    }
}

impl Evidence {
    /// Adds what another scope showed of the same assumption.
    pub fn absorb(&mut self, other: &Self) {
        self.agreeing += other.agreeing;
        self.contrary += other.contrary;
        self.unread = self.unread.or(other.unread);
    }

    pub fn standing(&self) -> Support {
        match (self.agreeing, self.contrary) {
            (_, 1..) => Support::Refuted,
            (1.., 0) => Support::Confirmed,
            (0, 0) => Support::NotCheckable,
        }
    }

    pub fn grounds(&self) -> String {
        let all = self.agreeing + self.contrary;
        match (self.standing(), self.unread) {
            (Support::Confirmed, _) => format!("It held in {all} of {all} cases"),
            (Support::Refuted, _) => format!("It failed in {} of {all} cases", self.contrary),
            (_, Some(ErrorKind::Forbidden | ErrorKind::NotFound)) => "A read that it needs was refused".to_owned(),
            (_, Some(_)) => "A read that it needs failed".to_owned(),
            (_, None) => format!("It needs {}", self.assumption.needs),
        }
    }
}

impl Support {
    pub fn word(self) -> &'static str {
        match self {
            Self::Confirmed => "confirmed",
            Self::Refuted => "refuted",
            Self::NotCheckable => "not checkable",
        }
    }
}
