//! Offers and rulings, as the journal holds them.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use unsnag_core::{ResourceId, StepKey};

use crate::ApprovalReport;
use crate::approval::Decision;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Offer {
    pub shown: ApprovalReport,
    pub fingerprint: String,
}

/// A decision as it is journalled. It holds until the incident's next report, which uses it up.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Ruling {
    pub shown: Decision,
    pub(crate) grant: Option<Grant>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Grant {
    pub(crate) steps: BTreeSet<StepKey>,
    pub(crate) findings: Vec<ResourceId>,
    pub(crate) suspect: Option<ResourceId>,
    #[serde(default)]
    pub(crate) suspects: Vec<ResourceId>,
    /// The signs of use that its findings showed.
    #[serde(default)]
    pub(crate) signs: BTreeSet<String>,
    pub(crate) past_caps: bool,
}
