//! Puts a notice into words, for any channel.

use std::collections::HashMap;

use unsnag_core::{Blockage, Mode, Verdict};
use unsnag_engine::text::{count, printable};
use unsnag_engine::{BlockedReport, FindingReport, Notice, Outcome, Report, StepReport};

const FINDINGS_SHOWN: usize = 8;
const LINES_SHOWN: usize = 6;

/// Only the headline, the headings and the links are unsnag's own words. All else holds users' text.
pub(crate) struct Message {
    pub headline: String,
    pub sections: Vec<Section>,
    pub footer: String,
}

pub(crate) struct Section {
    pub heading: Option<&'static str>,
    pub lines: Vec<String>,
    pub link: Option<String>,
}

impl Section {
    fn new(heading: Option<&'static str>, lines: Vec<String>) -> Self {
        Self { heading, lines: lines.iter().map(|line| printable(line).into_owned()).collect(), link: None }
    }
}

impl Message {
    pub(crate) fn of(notice: &Notice) -> Self {
        let report = &notice.report;
        let mut sections: Vec<Section> = Vec::new();
        if !report.stopped.is_empty() {
            sections.push(Section::new(Some("Stopped"), report.stopped.clone()));
        }
        sections.extend(report.blocked.iter().take(3).map(blocked));

        let mut steps: HashMap<_, Vec<&StepReport>> = HashMap::new();
        report.steps.iter().for_each(|step| steps.entry(&step.finding).or_default().push(step));
        let (kept, mut found): (Vec<_>, Vec<_>) = report.findings.iter().partition(|it| it.verdict == Verdict::Kept);
        found.sort_by_key(|finding| finding.resolved);
        for (index, it) in found.iter().take(FINDINGS_SHOWN).enumerate() {
            let heading = (index == 0).then_some("Found");
            let lines = finding(it, steps.get(&it.id).map_or(&[], Vec::as_slice));
            sections.push(Section { link: it.link.clone(), ..Section::new(heading, lines) });
        }
        if found.len() > FINDINGS_SHOWN {
            let rest = format!("and {} more; `unsnag scan` lists what remains", found.len() - FINDINGS_SHOWN);
            sections.push(Section::new(None, vec![rest]));
        }
        let kept = kept.iter().map(|it| format!("{} {}: {}", it.kind, it.name, it.reason));
        let gaps = report
            .gaps
            .iter()
            .map(|it| format!("{}: {}. {}", it.what, it.error, it.mend.as_deref().unwrap_or_default()));
        let quotas = shortened(report.quotas.iter().map(ToString::to_string));
        for (heading, lines) in [("Quota", quotas), ("Could not read", shortened(gaps)), ("Kept", shortened(kept))] {
            sections.extend((!lines.is_empty()).then(|| Section::new(Some(heading), lines)));
        }

        let scopes = report.scopes.iter().map(|it| [Some(it.cloud.as_str()), Some(&it.id), it.region.as_deref()]);
        let scope = scopes.flatten().flatten().collect::<Vec<_>>().join(" ");
        let footer = format!("Incident {}, woken by {}, in {scope}", notice.incident, notice.cause);
        Self { headline: headline(report), sections, footer: printable(&footer).into_owned() }
    }
}

fn headline(report: &Report) -> String {
    let resolved = report.findings.iter().filter(|finding| finding.resolved).count();
    let open = report.open_findings().count();
    let money =
        |verb: &str, usd: f64| if usd > 0.0 { format!(", {verb} about ${usd:.2} a month") } else { String::new() };
    let only_reports = report.scopes.iter().all(|scope| scope.mode == Mode::Report);
    let blocked = |status: Blockage| report.blocked.iter().any(|blocked| blocked.status == status);
    match (resolved, open) {
        (0, 0) if !report.gaps.is_empty() => "unsnag could not read everything".to_owned(),
        (0, 0) if blocked(Blockage::Clearing) => "A deletion waits for something that is going away".to_owned(),
        (0, 0) if blocked(Blockage::Free) => "A refused deletion will work now".to_owned(),
        (0, 0) => "A deletion is blocked".to_owned(),
        (0, _) => {
            let tail = if only_reports { " (report mode: nothing changed)" } else { "" };
            format!("unsnag found {}{}{tail}", count(open, "problem"), money("costing", report.monthly_usd_open()))
        }
        (_, 0) => format!("unsnag fixed {}{}", count(resolved, "problem"), money("saving", report.monthly_usd_saved())),
        _ => format!(
            "unsnag fixed {}{}; {open} left",
            count(resolved, "problem"),
            money("saving", report.monthly_usd_saved())
        ),
    }
}

fn blocked(blocked: &BlockedReport) -> Section {
    let mut lines = vec![format!("{} {}: {}", blocked.kind, blocked.name, blocked.state())];
    let holders = blocked
        .holders
        .iter()
        .map(|it| format!("{}└ {} {}: {}", "   ".repeat(it.depth - 1), it.kind, it.name, it.reason));
    lines.extend(shortened(holders));
    if blocked.status == Blockage::Held || blocked.status == Blockage::Clearable {
        lines.push("The order that works:".to_owned());
        lines.extend(shortened(blocked.order.iter().enumerate().map(|(index, line)| format!("{}. {line}", index + 1))));
    }
    Section::new(Some("Refused deletion"), lines)
}

fn finding(finding: &FindingReport, steps: &[&StepReport]) -> Vec<String> {
    let mut lines = vec![
        format!("{} {} is {}: {}", finding.kind, finding.name, finding.verdict, finding.reason),
        finding.id.to_string(),
    ];
    lines.extend(shortened(steps.iter().map(|step| {
        let outcome = if step.outcome == Outcome::Planned { "would" } else { step.outcome.word() };
        let note = step.note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default();
        format!("→ {outcome}: {}{note}", step.summary)
    })));
    lines.extend(shortened(finding.advice.iter().cloned()));
    lines.extend(finding.command.iter().map(|command| format!("To act on it: {command}")));
    lines
}

fn shortened(lines: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    let rest = lines.len().checked_sub(LINES_SHOWN).filter(|rest| *rest > 0).map(|rest| format!("and {rest} more"));
    lines.take(LINES_SHOWN).chain(rest).collect()
}
