//! The signs of use that a request for approval shows. One that appears later voids the approval.

use std::collections::{BTreeSet, HashSet};

use unsnag_core::{Finding, ResourceId};

use super::fingerprint::signs_of;
use crate::Survey;

/// As a request for approval lists them.
pub(super) fn signs_in_words(finding: &Finding) -> impl Iterator<Item = String> {
    finding.signs.iter().map(|sign| format!("{} {}: {sign}", finding.kind, finding.name))
}

impl Survey {
    /// The signs of use on these findings, in the form in which approvals hold them.
    pub(super) fn signs_on(&self, findings: &[ResourceId]) -> BTreeSet<String> {
        let findings: HashSet<_> = findings.iter().collect();
        self.plan.findings.iter().filter(|it| findings.contains(&it.id)).flat_map(signs_of).collect()
    }
}
