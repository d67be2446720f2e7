//! What a report comes to: the count, the money, what to run, and what was not seen.

use jiff::SignedDuration;
use unsnag_cloud::text::{count, to_wait};
use unsnag_engine::{Report, Suggestion};

use super::Page;

/// A report with more lines has scrolled its top away, so it ends with the headline again.
const SCREEN: usize = 24;
const SUGGESTIONS_SHOWN: usize = 6;

impl Page {
    /// The first screen says what leaked, what it costs, and what to run.
    pub(crate) fn scan(&mut self, report: &Report) -> &mut Self {
        if report.scopes.is_empty() {
            return self.gaps(report);
        }
        self.heading(&report.headline());
        self.regions_left_out(report);
        self.text.push('\n');
        self.quotas(report).suggestions(report).findings(report).steps_in_brief(report).signs(report).gaps(report);
        self.again(report);
        if self.text.lines().count() > SCREEN {
            self.heading(&report.headline());
        }
        self.text.truncate(self.text.trim_end().len());
        self.text.push('\n');
        self
    }

    /// The end of a run that may have changed something.
    pub(crate) fn summary(&mut self, report: &Report) -> &mut Self {
        self.quotas(report).gaps(report);
        if report.scopes.is_empty() {
            return self;
        }
        self.suggestions(report).heading(&report.headline());
        self.regions_left_out(report);
        self.again(report);
        if report.unsent_messages > 0 {
            let messages = count(report.unsent_messages, "chat message");
            self.paragraph("", &format!("{messages} could not be sent; the next run tries again."));
        }
        self.store(report)
    }

    /// Only those that are nearly used up, unless all are asked for.
    pub(crate) fn quotas(&mut self, report: &Report) -> &mut Self {
        let shown: Vec<_> = report.quotas.iter().filter(|quota| self.verbose || quota.matters()).collect();
        if !shown.is_empty() {
            self.heading("Quota");
            shown.iter().for_each(|quota| self.item("  ", &quota.to_string()));
            self.text.push('\n');
        }
        self
    }

    pub(crate) fn gaps(&mut self, report: &Report) -> &mut Self {
        if !report.gaps.is_empty() {
            self.heading("Could not read (what depends on it is left alone)");
            for gap in &report.gaps {
                self.paragraph("  ", &format!("{}: {}", gap.subject(report), gap.error));
                if let Some(hint) = &gap.hint {
                    self.paragraph("    ", hint);
                }
            }
            self.text.push('\n');
        }
        report.stopped.iter().for_each(|why| self.paragraph("", &format!("Stopped: {why}.")));
        self
    }

    pub(crate) fn store(&mut self, report: &Report) -> &mut Self {
        if let Some(store) = &report.store {
            self.line("", &format!("Journal and backups: {store}"));
        }
        self
    }

    /// Those for one cluster stand under that cluster.
    fn suggestions(&mut self, report: &Report) -> &mut Self {
        let all: Vec<_> = report.suggestions.iter().filter(|suggestion| suggestion.cluster.is_none()).collect();
        let shown = if self.verbose { all.len() } else { all.len().min(SUGGESTIONS_SHOWN) };
        all[..shown].iter().for_each(|suggestion| self.suggestion("", suggestion));
        if shown < all.len() {
            self.line("", &format!("and {} for other scopes; -v lists them", count(all.len() - shown, "command")));
        }
        self.text.extend((shown > 0).then_some('\n'));
        self
    }

    pub(super) fn suggestion(&mut self, indent: &str, suggestion: &Suggestion) {
        self.paragraph(indent, &suggestion.summary);
        self.line(&format!("{indent}  "), &suggestion.command);
    }

    fn regions_left_out(&mut self, report: &Report) {
        if report.scopes.len() > 2 {
            self.paragraph("", &format!("That is the total of {}.", count(report.scopes.len(), "scope")));
        }
        for sentence in report.unread_regions().into_iter().chain(report.not_looked_at()) {
            self.paragraph("", &sentence);
        }
    }

    fn again(&mut self, report: &Report) {
        if let Some(seconds) = report.resume_after_seconds {
            let period = to_wait(SignedDuration::from_secs(seconds.try_into().unwrap_or(i64::MAX)));
            self.line("", &format!("Running again in {period} will get further."));
        }
    }
}
