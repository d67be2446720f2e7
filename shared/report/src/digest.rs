//! The weekly digest: what was freed, and what waits.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::FindingReport;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Digest {
    pub from: Timestamp,
    pub until: Timestamp,
    pub freed: Vec<DigestItem>,
    /// The dearest first.
    pub waiting: Vec<DigestItem>,
    /// The gaps in the open incidents' latest reports, and damage in the store, behind which more may wait.
    pub unread: Vec<DigestGap>,
    pub paused: bool,
    pub store: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DigestItem {
    pub incident: String,
    pub scope: String,
    #[serde(flatten)]
    pub finding: FindingReport,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DigestGap {
    pub incident: String,
    pub scope: String,
    pub what: String,
}

impl Digest {
    /// Only what lies in these scopes.
    pub fn narrowed(&self, covers: impl Fn(&str) -> bool) -> Self {
        let mut narrowed = self.clone();
        narrowed.freed.retain(|item| covers(&item.scope));
        narrowed.waiting.retain(|item| covers(&item.scope));
        narrowed.unread.retain(|gap| covers(&gap.scope));
        narrowed
    }
}
