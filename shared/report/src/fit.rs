//! Cuts a report down for the store, or to the size of a function's response.

use std::io;

use crate::{FindingReport, Report};

const KEPT_STORED: usize = 1_000;

fn is_in_order(finding: &FindingReport) -> bool {
    !finding.is_open() && !finding.resolved && !finding.unjudged
}

struct Length(usize);

impl io::Write for Length {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Report {
    /// Lambda and OCI Functions take 6 MB.
    pub const LARGEST_RESPONSE: usize = 5_500_000;

    /// Kept findings go first, and open ones and failed steps last. A warning says what is missing.
    pub fn fit_into(&mut self, bytes: usize) {
        if self.json_length() <= bytes {
            return;
        }
        let (headline, findings, steps) = (self.headline(), self.findings.len(), self.steps.len());
        self.findings.retain(|it| !is_in_order(it));
        self.kept_left_out += findings - self.findings.len();
        if self.json_length() > bytes {
            self.findings.sort_by_key(|it| (!it.is_open(), !it.unjudged));
            self.steps.sort_by_key(|it| it.outcome != crate::Outcome::Failed);
        }
        while self.json_length() > bytes && self.findings.len().max(self.steps.len()) > 1 {
            self.findings.truncate(self.findings.len().div_ceil(2));
            self.steps.truncate(self.steps.len().div_ceil(2));
        }
        let (findings, steps) = (findings - self.findings.len(), steps - self.steps.len());
        self.warnings.push(format!(
            "the response leaves out {findings} findings, the kept ones first, and {steps} steps; the command line gives all. Of the whole: {headline}"
        ));
    }

    /// A copy for the journal and for chat, which later runs load whole.
    pub fn abridged(&mut self) -> Self {
        let (all, mut kept) = (std::mem::take(&mut self.findings), 0_usize);
        let has_room = |finding: &&FindingReport| {
            kept += usize::from(is_in_order(finding));
            kept <= KEPT_STORED || !is_in_order(finding)
        };
        let findings = Vec::from_iter(all.iter().filter(has_room).cloned());
        let copy = Self { kept_left_out: self.kept_left_out + all.len() - findings.len(), findings, ..self.clone() };
        self.findings = all;
        copy
    }

    fn json_length(&self) -> usize {
        let mut length = Length(0);
        serde_json::to_writer(&mut length, self).map_or(0, |()| length.0)
    }
}
