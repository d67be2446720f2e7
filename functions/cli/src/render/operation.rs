//! What the verbs for operating unsnag report: incidents, plans to approve, restores, the digest and checks.

use console::style;
use unsnag_cloud::assumption::Support;
use unsnag_cloud::text::{count, minute, printable};
use unsnag_engine::{CheckReport, Digest, IncidentReport, Outcome, Report};

use super::Page;

impl Page {
    pub(crate) fn operation(&mut self, report: &Report) -> &mut Self {
        let store = report.store.as_deref().unwrap_or_default();
        match (report.incidents.as_deref(), report.paused) {
            (Some([]), _) => self.line("", &format!("The store {store} has no incidents.")),
            (None, Some(false)) => {
                self.line("", &format!("Resumed. Runs that use the store {store} may change things again."))
            }
            (incidents, _) => incidents.into_iter().flatten().for_each(|incident| self.incident(incident)),
        }
        if report.paused == Some(true) {
            self.line("", &format!("Paused. No run that uses the store {store} will start a change."));
        }
        if let Some(kept) = &report.kept {
            self.heading(&format!("The store {store} keeps {}", count(kept.len(), "resource")));
            kept.iter().for_each(|id| self.line("  ", id.as_str()));
        }
        if let Some(digest) = &report.digest {
            self.digest(digest);
        }
        report.checks.iter().for_each(|check| self.check(check));
        self
    }

    pub(crate) fn approvals(&mut self, report: &Report) -> &mut Self {
        for plan in &report.approvals {
            self.heading(&format!("Plan {} waits for approval until {}", plan.plan, minute(plan.expires)));
            plan.steps.iter().zip(1..).for_each(|(step, number)| self.line(&format!("  {number}. "), step));
            plan.signs.iter().for_each(|sign| self.paragraph("  ", &format!("Sign of use on {sign}.")));
            if let Some(cap) = &plan.over_cap {
                self.paragraph("  ", &format!("Approving it overrides a cap: {cap}."));
            }
            self.line("    ", &plan.command);
            self.text.push('\n');
        }
        self
    }

    pub(crate) fn restored(&mut self, report: &Report) -> &mut Self {
        for (step, number) in report.restored.iter().zip(1..) {
            self.line(&format!("{number}. {}  ", step.outcome.word()), &step.summary);
            if let Some(id) = &step.new_id {
                self.line("     now ", id.as_str());
            }
            if let Some(note) = &step.note {
                self.paragraph("     ", note);
            }
            step.losses.iter().for_each(|loss| self.paragraph("     ", &format!("Cannot come back: {loss}")));
        }
        if report.restored.iter().any(|step| step.outcome == Outcome::Done && step.new_id.is_some()) {
            self.paragraph("", "What came back is on the keep list; `unsnag keep --remove ID` takes it off.");
        }
        if let Some(store) = &report.store {
            self.line("", &format!("Journal and backups: {store}"));
        }
        self
    }

    fn incident(&mut self, it: &IncidentReport) {
        let state = if it.closed.is_some() { "closed" } else { "open" };
        let plans = count(it.awaiting_approval, "plan");
        self.heading(&format!(
            "{}  {state}  {} fixed, {} remaining, {plans} to approve",
            it.id, it.fixed, it.remaining
        ));
        self.paragraph(
            "  ",
            &format!("{} in {} {} {}", it.cause, it.cloud, it.scope, it.region.as_deref().unwrap_or("")),
        );
        if let Some(report) = &it.report {
            self.text.push('\n');
            self.findings(report).steps(report).approvals(report);
        }
        for line in it.journal.iter().flatten() {
            self.line(&format!("  {}  {:<8}  ", line.at.strftime("%F %T"), line.entry), &line.text);
        }
    }

    fn digest(&mut self, digest: &Digest) {
        for (heading, items) in [("Freed", &digest.freed), ("Waiting", &digest.waiting)] {
            let usd = items.iter().fold(0.0, |sum, item| sum + item.finding.monthly_usd);
            self.heading(&format!("{heading}: {}, about ${usd:.2} a month", items.len()));
            self.verdicts(&Vec::from_iter(items.iter().map(|item| &item.finding)));
        }
        if !digest.snapshots.is_empty() {
            self.heading("Snapshots of deleted volumes, which only you delete");
            digest.snapshots.iter().for_each(|snapshot| self.paragraph("  ", &snapshot.to_string()));
        }
        digest.unread.iter().for_each(|gap| self.paragraph("", &format!("Could not read {}", gap.what)));
        self.line("", &format!("From {} to {}", minute(digest.from), minute(digest.until)));
    }

    fn check(&mut self, check: &CheckReport) {
        let mark = match check.assumption.as_ref().map(|it| it.result) {
            Some(result @ Support::Confirmed) => style(result.word()).green(),
            Some(result @ Support::Refuted) => style(result.word()).red().bold(),
            Some(result @ Support::NotCheckable) => style(result.word()).dim(),
            None if check.ok => style("ok    ").green(),
            None => style("FAILED").red().bold(),
        };
        let title = check.assumption.as_ref().map_or(&check.what, |it| &it.id);
        self.text += &format!("{mark}  {}\n", printable(title));
        if check.assumption.is_some() {
            self.paragraph("        ", &check.what);
        }
        [&check.found].into_iter().chain(&check.hint).for_each(|text| self.paragraph("        ", text));
    }
}
