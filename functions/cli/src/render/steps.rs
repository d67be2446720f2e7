//! A plan's steps, and how they ended.

use console::style;
use unsnag_engine::{Outcome, Report, StepReport};

use super::Page;

const STEPS_IN_A_SCAN: usize = 10;

impl Page {
    /// Every step: for a plan that is about to be confirmed, and for what was done.
    pub(crate) fn steps(&mut self, report: &Report) -> &mut Self {
        if report.steps.is_empty() {
            return self;
        }
        let ran = report.steps.iter().any(|step| step.outcome != Outcome::Planned);
        self.heading(if ran { "Steps" } else { "Plan" });
        report.steps.iter().for_each(|step| self.step(step, ran));
        self.text.push('\n');
        self
    }

    /// For a scan, after which nothing is asked.
    pub(super) fn steps_in_brief(&mut self, report: &Report) -> &mut Self {
        if self.verbose || report.steps.len() <= STEPS_IN_A_SCAN {
            return self.steps(report);
        }
        self.paragraph(
            "",
            &format!("Plan: {} steps; -v lists them, and so does fix before it asks", report.steps.len()),
        );
        self.text.push('\n');
        self
    }

    fn step(&mut self, step: &StepReport, ran: bool) {
        let outcome = match step.outcome {
            _ if !ran => String::new(),
            Outcome::Done => format!("{}  ", style("done").green()),
            Outcome::Failed => format!("{}  ", style("failed").red().bold()),
            other => format!("{}  ", style(other.word()).yellow()),
        };
        let after = step.after.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
        let after = if after.is_empty() { after } else { format!(" (after {after})") };
        let first = format!("  {}. {outcome}", step.step);
        self.text += &(self.wrapped(&first, "       ", &format!("{}{after}", step.summary)) + "\n");
        if step.outcome != Outcome::Done {
            self.line("     ", step.id.as_str());
        }
        if let Some(note) = &step.note {
            self.paragraph("     ", note);
        }
    }
}
