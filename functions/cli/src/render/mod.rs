//! A report as text for a terminal. Ids and commands are never wrapped, so that they can be copied.

mod blocked;
pub(crate) mod markdown;
mod operation;
mod verdicts;

use std::fmt;

use console::style;
use unsnag_core::Verdict;
use unsnag_engine::text::{count, printable};
use unsnag_engine::{FindingReport, Outcome, Report};

const KEPT_SHOWN: usize = 15;
const QUOTAS_SHOWN: usize = 5;

pub(crate) struct Page {
    width: usize,
    verbose: bool,
    text: String,
}

impl fmt::Display for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Page {
    pub(crate) fn new(width: usize, verbose: bool) -> Self {
        Self { width, verbose, text: String::new() }
    }

    pub(crate) fn findings(&mut self, report: &Report) -> &mut Self {
        report.blocked.iter().for_each(|blocked| self.blocked(blocked));
        let (kept, found): (Vec<_>, Vec<_>) = report.findings.iter().partition(|it| it.verdict == Verdict::Kept);
        let shown = if self.verbose { kept.len() } else { kept.len().min(KEPT_SHOWN) };
        self.verdicts(&[&found, &kept[..shown]].concat());
        if shown < kept.len() {
            self.text += &format!("and {} more kept; --verbose lists them\n\n", kept.len() - shown);
        }
        let needs_a_person =
            |it: &&FindingReport| !it.advice.is_empty() || it.verdict == Verdict::Suspect && it.command.is_some();
        report.findings.iter().filter(needs_a_person).for_each(|finding| self.details(finding));
        self
    }

    pub(crate) fn steps(&mut self, report: &Report) -> &mut Self {
        if report.steps.is_empty() {
            return self;
        }
        let ran = report.steps.iter().any(|step| step.outcome != Outcome::Planned);
        self.heading(if ran { "Steps" } else { "Plan" });
        for step in &report.steps {
            let outcome = match step.outcome {
                _ if !ran => String::new(),
                Outcome::Done => format!("{}  ", style("done").green()),
                Outcome::Failed => format!("{}  ", style("failed").red().bold()),
                other => format!("{}  ", style(other.word()).yellow()),
            };
            let after = step.after.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
            let after = if after.is_empty() { after } else { format!(" (after {after})") };
            self.text += &format!("  {}. {outcome}{}{after}\n", step.step, printable(&step.summary));
            if step.outcome != Outcome::Done {
                self.line("     ", step.id.as_str());
            }
            step.note.iter().for_each(|note| self.paragraph("     ", note));
        }
        self.text.push('\n');
        self
    }

    pub(crate) fn quotas(&mut self, report: &Report) -> &mut Self {
        // They come fullest first.
        let shown =
            report.quotas.iter().enumerate().filter(|(at, it)| self.verbose || *at < QUOTAS_SHOWN || it.near_limit);
        let lines: Vec<String> = shown.map(|(_, quota)| quota.to_string()).collect();
        if !lines.is_empty() {
            self.heading("Quota");
            lines.iter().for_each(|line| self.paragraph("  ", line));
            if lines.len() < report.quotas.len() {
                self.line("  ", &format!("and {} more; --verbose lists them", report.quotas.len() - lines.len()));
            }
            self.text.push('\n');
        }
        self
    }

    pub(crate) fn gaps(&mut self, report: &Report) -> &mut Self {
        if !report.gaps.is_empty() {
            self.heading("Could not read (what depends on it is left alone)");
            for gap in &report.gaps {
                self.paragraph("  ", &format!("{}: {}", gap.what, gap.error));
                gap.mend.iter().for_each(|mend| self.paragraph("    ", mend));
            }
            self.text.push('\n');
        }
        report.stopped.iter().for_each(|why| self.paragraph("", &format!("Stopped: {why}.")));
        self
    }

    pub(crate) fn summary(&mut self, report: &Report) -> &mut Self {
        self.quotas(report).gaps(report);
        if report.scopes.is_empty() {
            return self;
        }
        self.heading(&tally(report));
        if let Some(seconds) = report.resume_after_seconds {
            self.line(
                "",
                &format!("Running again in {} will get further.", count(seconds.div_ceil(60) as usize, "minute")),
            );
        }
        if report.unsent_messages > 0 {
            self.line(
                "",
                &format!("{} could not be sent; the next run sends it.", count(report.unsent_messages, "chat message")),
            );
        }
        self.store(report)
    }

    pub(crate) fn store(&mut self, report: &Report) -> &mut Self {
        report.store.iter().for_each(|store| self.line("", &format!("Journal and backups: {store}")));
        self
    }

    fn details(&mut self, finding: &FindingReport) {
        self.heading(&format!("{} {}", finding.kind, finding.name));
        for advice in &finding.advice {
            let is_command = ["terraform ", "tofu "].iter().any(|program| advice.starts_with(program));
            if is_command { self.line("    ", advice) } else { self.paragraph("  ", advice) }
        }
        if let Some(command) = finding.command.as_ref().filter(|_| finding.verdict == Verdict::Suspect) {
            self.line("  ", "If you are sure:");
            self.line("    ", command);
        }
        self.text.push('\n');
    }

    fn heading(&mut self, text: &str) {
        self.text += &format!("{}\n", style(printable(text)).bold());
    }

    fn line(&mut self, prefix: &str, text: &str) {
        self.text += &format!("{prefix}{}\n", printable(text));
    }

    fn paragraph(&mut self, indent: &str, text: &str) {
        let options =
            textwrap::Options::new(self.width).initial_indent(indent).subsequent_indent(indent).break_words(false);
        let options = options
            .word_separator(textwrap::WordSeparator::AsciiSpace)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        self.text += &format!("{}\n", textwrap::fill(&printable(text), options));
    }
}

fn tally(report: &Report) -> String {
    let money =
        |verb: &str, usd: f64| if usd > 0.0 { format!(", {verb} about ${usd:.2} a month") } else { String::new() };
    let fixed = report.findings.iter().filter(|finding| finding.resolved).count();
    let open = [Verdict::Orphaned, Verdict::Stuck, Verdict::Suspect].into_iter().filter_map(|verdict| {
        let number = report.open_findings().filter(|finding| finding.verdict == verdict).count();
        (number > 0).then(|| format!("{number} {verdict}"))
    });
    let open = open.collect::<Vec<_>>().join(", ");
    let mut sentences = Vec::new();
    if fixed > 0 {
        sentences.push(format!("Fixed {fixed}{}.", money("saving", report.monthly_usd_saved())));
    }
    sentences.push(match (open.is_empty(), report.gaps.is_empty() && report.errors.is_empty()) {
        (false, _) => format!(
            "{} {open}{}.",
            if fixed > 0 { "Left:" } else { "Found" },
            money("costing", report.monthly_usd_open())
        ),
        (true, true) => "Nothing is left to do.".to_owned(),
        (true, false) => "Nothing to do in what could be read.".to_owned(),
    });
    sentences.join(" ")
}
