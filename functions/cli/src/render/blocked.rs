//! What holds a resource, and the order that frees it.

use console::style;
use unsnag_core::{Blockage, Verdict};
use unsnag_engine::text::count;
use unsnag_engine::{BlockedReport, Outlook, Report};

use super::Page;

impl Page {
    pub(crate) fn state_of(&mut self, blocked: &BlockedReport) -> &mut Self {
        self.heading(&format!("{} {}: {}", blocked.kind, blocked.name, blocked.state()));
        self
    }

    /// Beside a table that gives the reasons.
    pub(super) fn blocked(&mut self, blocked: &BlockedReport) {
        self.state_of(blocked).tree(blocked, false);
        if matches!(blocked.status, Blockage::Held | Blockage::Clearable) {
            self.order(blocked, false);
        }
        self.text.push('\n');
    }

    pub(crate) fn explanations(&mut self, report: &Report) -> &mut Self {
        for blocked in &report.blocked {
            match &blocked.forecast {
                Some(_) => self.forecast(blocked),
                None => drop(self.state_of(blocked)),
            }
            blocked.usual_cause.iter().for_each(|cause| self.paragraph("  ", &format!("The usual cause: {cause}")));
            self.tree(blocked, true);
            self.advice(blocked, report);
            if matches!(blocked.status, Blockage::Held | Blockage::Clearable) {
                self.order(blocked, true);
            }
            if let Some(command) = &blocked.command {
                let proven = blocked.holders.iter().all(|holder| holder.verdict == Verdict::Orphaned);
                self.line(
                    "  ",
                    if proven { "Or let unsnag clear the way:" } else { "If you are sure, unsnag can do it:" },
                );
                self.line("    ", command);
            }
            for mend in blocked.forecast.iter().flat_map(|forecast| &forecast.mends) {
                self.paragraph("  ", &format!("To end this for good: {mend}."));
            }
            self.text.push('\n');
        }
        self
    }

    /// In brief, for someone who is about to confirm a plan.
    pub(crate) fn forecasts(&mut self, report: &Report) -> &mut Self {
        for blocked in &report.blocked {
            self.forecast(blocked);
            self.tree(blocked, true);
            self.advice(blocked, report);
            self.text.push('\n');
        }
        self
    }

    /// The last line of `preflight`.
    pub(crate) fn outlook(&mut self, report: &Report, traced: &str) -> &mut Self {
        let with = |outlook| {
            report.blocked.iter().filter(|it| it.forecast.as_ref().is_some_and(|it| it.outlook == outlook)).count()
        };
        self.heading(&match (with(Outlook::Refused), with(Outlook::AtRisk)) {
            (0, 0) if report.errors.is_empty() => format!("Checked {traced}: nothing is in the way."),
            (refused, at_risk) => format!("Checked {traced}: {refused} will be refused, and {at_risk} may be."),
        });
        self.store(report)
    }

    fn forecast(&mut self, blocked: &BlockedReport) {
        let Some(forecast) = &blocked.forecast else { return };
        let verb = if forecast.outlook == Outlook::Refused { "will" } else { "may" };
        self.heading(&format!("Deleting {} {verb} be refused", forecast.address));
        let shown = if self.verbose { usize::MAX } else { 5 };
        forecast.causes.iter().take(shown).for_each(|cause| self.paragraph("  ", &format!("{cause}.")));
        if forecast.causes.len() > shown {
            self.line("  ", &format!("and {}", count(forecast.causes.len() - shown, "more holder")));
        }
        self.line("  ", &format!("{} {}", blocked.kind, blocked.name));
    }

    fn advice(&mut self, blocked: &BlockedReport, report: &Report) {
        let own = report.findings.iter().filter(|finding| finding.id == blocked.id);
        // A forecast has the mend with the plan's own addresses.
        let advice =
            own.flat_map(|it| &it.advice).filter(|it| blocked.forecast.is_none() || !it.contains("lifecycle {"));
        advice.for_each(|advice| self.paragraph("  ", advice));
    }

    fn tree(&mut self, blocked: &BlockedReport, with_reasons: bool) {
        for holder in &blocked.holders {
            let indent = "   ".repeat(holder.depth.clamp(1, 12) - 1);
            let branch = style("└─").dim();
            let owner =
                holder.owner.as_ref().filter(|_| with_reasons).map(|owner| format!(" of {owner}")).unwrap_or_default();
            self.line(
                &format!("  {indent}{branch} "),
                &format!("{} {}{owner} ({})", holder.kind, holder.name, holder.verdict),
            );
            if with_reasons {
                self.paragraph(&format!("     {indent}"), &holder.reason);
            }
        }
    }

    fn order(&mut self, blocked: &BlockedReport, with_commands: bool) {
        let is_held = blocked.status == Blockage::Held && with_commands;
        self.line(
            "  ",
            if is_held { "The order that would work, if their owners agree:" } else { "The order that works:" },
        );
        for (at, line) in blocked.order.iter().enumerate() {
            self.line(&format!("  {}. ", at + 1), line);
            let command = blocked.commands.get(at).into_iter().flatten().filter(|_| with_commands);
            command.for_each(|command| self.line("       ", command));
        }
    }
}
