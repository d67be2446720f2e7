//! Joins the reports of several runs or scopes.

use std::collections::HashMap;

use crate::Report;

impl Report {
    /// Appends another report, and renumbers its steps.
    pub fn absorb(&mut self, other: Self) {
        self.absorb_all([other]);
    }

    pub fn absorb_all(&mut self, others: impl IntoIterator<Item = Self>) {
        let mut parts = usize::from(!self.findings.is_empty());
        for other in others {
            parts += usize::from(!other.findings.is_empty());
            self.append(other);
        }
        if parts > 1 {
            self.drop_earlier_views();
        }
    }

    /// Two runs may see the same thing: the later view stands, unless an earlier one dealt with it.
    fn drop_earlier_views(&mut self) {
        let mut standing = HashMap::new();
        for (at, finding) in self.findings.iter().enumerate() {
            let standing = standing.entry(&finding.id).or_insert(at);
            if !self.findings[*standing].resolved {
                *standing = at;
            }
        }
        let mut stands =
            Vec::from_iter(self.findings.iter().enumerate().map(|(at, it)| standing[&it.id] == at)).into_iter();
        self.findings.retain(|_| stands.next().unwrap_or(true));
    }

    fn append(&mut self, mut other: Self) {
        let offset = self.steps.len();
        for step in &mut other.steps {
            step.step += offset;
            step.after.iter_mut().for_each(|before| *before += offset);
        }
        other.gaps.retain(|gap| !self.gaps.contains(gap));
        other.omissions.retain(|omission| !self.omissions.contains(omission));
        self.omissions.append(&mut other.omissions);
        other.errors.retain(|error| !self.errors.contains(error));
        other.warnings.retain(|warning| !self.warnings.contains(warning));
        other.stopped.retain(|why| !self.stopped.contains(why));
        self.suggestions.append(&mut other.suggestions);
        self.regions_left_out.append(&mut other.regions_left_out);
        self.warnings.append(&mut other.warnings);
        self.scopes.append(&mut other.scopes);
        self.blocked.append(&mut other.blocked);
        if self.findings.is_empty() {
            // A large scope's are not copied.
            std::mem::swap(&mut self.findings, &mut other.findings);
        }
        self.findings.append(&mut other.findings);
        self.steps.append(&mut other.steps);
        self.gaps.append(&mut other.gaps);
        self.quotas.append(&mut other.quotas);
        self.errors.append(&mut other.errors);
        self.stopped.append(&mut other.stopped);
        self.kept_left_out += other.kept_left_out;
        self.resume_within(other.resume_after_seconds);
        self.unsent_messages = self.unsent_messages.max(other.unsent_messages);
        self.store = self.store.take().or(other.store);
        self.approvals.append(&mut other.approvals);
        self.decisions.append(&mut other.decisions);
        self.restored.append(&mut other.restored);
        self.checks.append(&mut other.checks);
        self.incidents = other.incidents.or(self.incidents.take());
        self.digest = other.digest.or(self.digest.take());
        self.paused = other.paused.or(self.paused);
        self.kept = other.kept.or(self.kept.take());
    }
}
