//! The weekly digest: what was freed, and what waits.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unsnag_core::ResourceId;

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
    /// Those that unsnag took before it deleted a volume, and that the cloud still had at the last sweep.
    #[serde(default)]
    pub snapshots: Vec<DigestSnapshot>,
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DigestSnapshot {
    pub incident: String,
    pub scope: String,
    pub id: ResourceId,
    /// The volume's kind and name.
    pub of: String,
    pub taken: Timestamp,
    /// At most, since only what was written is billed.
    pub monthly_usd: f64,
}

impl Digest {
    /// Only what lies in these scopes.
    pub fn narrowed(&self, covers: impl Fn(&str) -> bool) -> Self {
        let mut narrowed = self.clone();
        narrowed.freed.retain(|item| covers(&item.scope));
        narrowed.waiting.retain(|item| covers(&item.scope));
        narrowed.snapshots.retain(|snapshot| covers(&snapshot.scope));
        narrowed.unread.retain(|gap| covers(&gap.scope));
        narrowed
    }
}

impl std::fmt::Display for DigestSnapshot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { id, of, taken, monthly_usd, .. } = self;
        write!(f, "{id} of {of}, taken on {}, costing up to ${monthly_usd:.2} a month", taken.strftime("%F"))
    }
}
