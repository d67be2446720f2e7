//! What holds a resource, and the order that frees it.

mod log;

use std::collections::BTreeSet;

use console::style;
use unsnag_cloud::text::count;
use unsnag_core::{Blockage, Verdict};
use unsnag_engine::{BlockedReport, Clearance, Outlook, Report};

use super::Page;

const TYPES_SHOWN: usize = 8;

impl Page {
    pub(crate) fn state_of(&mut self, blocked: &BlockedReport) -> &mut Self {
        let is_past = blocked.kind == "work-request" && blocked.status != Blockage::Gone;
        let state = if is_past { String::new() } else { format!(": {}", blocked.state()) };
        self.heading(&format!("{} {}{state}", blocked.kind, blocked.name));
        self
    }

    /// What the answer does not cover.
    pub(crate) fn doubts(&mut self, blocked: &BlockedReport) -> &mut Self {
        blocked.unread.iter().for_each(|why| self.paragraph("  ", &format!("In doubt: {why}.")));
        blocked.omissions.iter().for_each(|what| self.paragraph("  ", &format!("Not looked for: {what}.")));
        self
    }

    /// Beside a table that gives the reasons.
    pub(super) fn blocked(&mut self, blocked: &BlockedReport) {
        self.state_of(blocked).tree(blocked, false);
        self.doubts(blocked).order(blocked, false);
        self.text.push('\n');
    }

    pub(crate) fn explanations(&mut self, report: &Report) -> &mut Self {
        for blocked in &report.blocked {
            match &blocked.forecast {
                Some(_) => self.forecast(blocked),
                None => drop(self.state_of(blocked)),
            }
            let speaker = if blocked.kind == "work-request" { "OCI" } else { "The error" };
            if let Some(words) = &blocked.reason {
                self.paragraph("  ", &format!("{speaker} says: {words}"));
            }
            if let Some(cause) = &blocked.usual_cause {
                self.paragraph("  ", &format!("The usual cause: {cause}"));
            }
            self.tree(blocked, true);
            self.doubts(blocked).advice(blocked, report);
            blocked.notes.iter().for_each(|note| self.paragraph("  ", note));
            self.order(blocked, true);
            if !blocked.next.is_empty() {
                self.line("  ", "Next:");
                blocked.next.iter().for_each(|command| self.line("    ", command));
            }
            if let Some(command) = &blocked.command {
                let proven = blocked.holders.iter().all(|holder| holder.verdict == Verdict::Orphaned);
                self.line(
                    "  ",
                    if proven { "Or let unsnag clear the way:" } else { "If you are sure, unsnag can do it:" },
                );
                self.line("    ", command);
            }
            for hint in blocked.forecast.iter().flat_map(|forecast| &forecast.mends) {
                self.paragraph("  ", &format!("To end this for good: {hint}."));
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

    /// The end of `preflight`. `untraced` has the type of each deletion that was not checked.
    pub(crate) fn outlook(
        &mut self,
        report: &Report,
        checked: usize,
        untraced: &[&str],
        clearance: Option<Clearance>,
    ) -> &mut Self {
        let with = |outlook| {
            report.blocked.iter().filter(|it| it.forecast.as_ref().is_some_and(|it| it.outlook == outlook)).count()
        };
        let outcome = match (clearance, with(Outlook::Refused), with(Outlook::AtRisk)) {
            _ if checked == 0 => String::new(),
            (Some(clearance), ..) if untraced.is_empty() => format!(": {clearance}"),
            (Some(_), ..) => ": none of those will be refused".to_owned(),
            (None, 0, 0) => ": no refusal is foreseen, but not all could be checked".to_owned(),
            (None, refused, at_risk) => format!(": {refused} will be refused, and {at_risk} may be"),
        };
        let others =
            if untraced.is_empty() { String::new() } else { format!(", and not {} of other kinds", untraced.len()) };
        self.heading(&format!("Checked {}{others}{outcome}.", count(checked, "deletion")));
        let types = Vec::from_iter(BTreeSet::from_iter(untraced.iter().copied()));
        let shown = if self.verbose { types.len() } else { types.len().min(TYPES_SHOWN) };
        if shown > 0 {
            let more = if shown < types.len() {
                format!(" and {}", count(types.len() - shown, "more type"))
            } else {
                String::new()
            };
            self.paragraph("", &format!("unsnag does not trace what holds {}{more}.", types[..shown].join(", ")));
        }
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
        // A forecast has the same advice with the plan's own addresses.
        let advice = own
            .flat_map(|it| &it.advice)
            .filter(|it| blocked.forecast.is_none() || *it != unsnag_core::CREATE_FIRST_ADVICE);
        advice.for_each(|advice| self.paragraph("  ", advice));
    }

    fn tree(&mut self, blocked: &BlockedReport, with_reasons: bool) {
        for holder in &blocked.holders {
            let indent = "   ".repeat(holder.depth.clamp(1, 12) - 1);
            let branch = style("└─").dim();
            let owner =
                holder.owner.as_ref().filter(|_| with_reasons).map(|owner| format!(" of {owner}")).unwrap_or_default();
            let verdict = if blocked.was_traced() { format!(" ({})", holder.verdict) } else { String::new() };
            self.line(&format!("  {indent}{branch} "), &format!("{} {}{owner}{verdict}", holder.kind, holder.name));
            if with_reasons {
                self.paragraph(&format!("     {indent}"), &holder.reason);
            }
        }
    }

    fn order(&mut self, blocked: &BlockedReport, with_commands: bool) {
        let Some(heading) = blocked.order_heading() else { return };
        self.line("  ", heading);
        let has_command = blocked.commands.iter().any(Option::is_some);
        if with_commands && has_command && blocked.status != Blockage::Clearable {
            self.paragraph("  ", "unsnag has not judged these safe to delete. Check each before you run its command.");
        }
        for (at, line) in blocked.order.iter().enumerate() {
            self.line(&format!("  {}. ", at + 1), line);
            let command = blocked.commands.get(at).into_iter().flatten().filter(|_| with_commands);
            command.for_each(|command| self.line("       ", command));
        }
    }
}
