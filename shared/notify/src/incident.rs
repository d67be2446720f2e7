//! Puts an incident's notice into words.

use std::collections::HashMap;

use unsnag_core::{Blockage, Mode, Verdict};
use unsnag_engine::text::{command, count, minute};
use unsnag_engine::{ApprovalReport, BlockedReport, FindingReport, Notice, Outcome, Report, StepReport};

use crate::message::{Ballot, Message, Section, clipped, clipped_to, money, shortened};

const FINDINGS_SHOWN: usize = 8;
const PLANS_SHOWN: usize = 5;
/// Short enough that a plan and its command fit any channel, even with every character escaped.
const LONGEST_STEP: usize = 80;

pub(crate) fn message(notice: &Notice) -> Message {
    let report = &notice.report;
    let store = report.store.iter().flat_map(|store| ["--state", store]);
    // A run that the store has stopped has no incident.
    let incident = Some(notice.incident.as_str()).filter(|id| !id.is_empty());
    let verb = incident.map_or(vec!["doctor"], |id| vec!["incidents", id]);
    let pointer = command(["unsnag"].into_iter().chain(verb).chain(store));
    let more = |total: usize, shown: usize| {
        (total > shown).then(|| Section::new(None, vec![format!("and {} more: {pointer}", total - shown)]))
    };
    let listed = |heading, lines: Vec<String>| (!lines.is_empty()).then(|| Section::new(Some(heading), lines));

    let mut sections = Vec::from_iter(listed("Stopped", report.stopped.clone()));
    sections.extend(listed("Errors", shortened(report.errors.iter().cloned())));
    sections.extend(listed("Warnings", shortened(report.warnings.iter().cloned())));
    sections.extend(report.blocked.iter().take(3).map(blocked));
    let mut steps: HashMap<_, Vec<&StepReport>> = HashMap::new();
    report.steps.iter().for_each(|step| steps.entry(&step.finding).or_default().push(step));
    let (kept, mut found): (Vec<_>, Vec<_>) = report.findings.iter().partition(|it| it.verdict == Verdict::Kept);
    // Few are shown, so the heads of chains come before their parts.
    let is_part = |it: &FindingReport| steps.get(&it.id).is_some_and(|own| own.iter().all(|it| !it.after.is_empty()));
    found.sort_by_key(|finding| (finding.resolved, finding.verdict, is_part(finding)));
    for (index, it) in found.iter().take(FINDINGS_SHOWN).enumerate() {
        let offered = report.approvals.iter().take(PLANS_SHOWN).any(|plan| plan.findings.contains(&it.id));
        let repeats = index.checked_sub(1).is_some_and(|before| found[before].reason == it.reason);
        let lines = finding(it, repeats, steps.get(&it.id).map_or(&[], Vec::as_slice), offered);
        sections.push(Section { link: it.link.clone(), ..Section::new((index == 0).then_some("Found"), lines) });
    }
    sections.extend(more(found.len(), FINDINGS_SHOWN));
    sections.extend(report.approvals.iter().take(PLANS_SHOWN).map(plan));
    sections.extend(more(report.approvals.len(), PLANS_SHOWN));

    let kept = kept.iter().map(|it| format!("{} {}: {}", it.kind, it.name, it.reason));
    let gaps = report.gaps.iter().map(|it| format!("{}: {}. {}", it.what, it.error, it.mend.as_deref().unwrap_or("")));
    sections.extend(listed("So far", notice.history.clone()));
    sections.extend(listed("Quota", shortened(report.quotas.iter().map(ToString::to_string))));
    sections.extend(listed("Could not read", shortened(gaps)));
    sections.extend(listed("Kept", shortened(kept)));

    let scopes = report.scopes.iter().map(|it| {
        [Some(it.cloud.as_str()), Some(&it.id), it.region.as_deref().filter(|region| !it.id.ends_with(region))]
    });
    let scope = scopes.flatten().flatten().collect::<Vec<_>>().join(" ");
    let footer = clipped(&match incident {
        Some(id) => format!("Incident {id}, woken by {}, in {scope}", notice.cause),
        None => format!("Woken by {}, in {scope}. To look into it: {pointer}", notice.cause),
    });
    Message { headline: headline(report), sections, pointer, footer }
}

fn plan(plan: &ApprovalReport) -> Section {
    let doubt = if plan.suspect.is_some() { ", for a suspect" } else { "" };
    let mut lines = vec![format!("Plan {}{doubt}, until {}", plan.plan, minute(plan.expires))];
    lines.extend(shortened(plan.steps.iter().map(|step| format!("→ {}", clipped_to(step, LONGEST_STEP)))));
    lines.extend(plan.over_cap.iter().map(|cap| format!("Approving it overrides a cap: {cap}")));
    let ballot = Ballot { value: format!("{}/{}", plan.incident, plan.plan), command: clipped(&plan.command) };
    Section { ballot: Some(ballot), ..Section::new(Some("Waiting for approval"), lines) }
}

fn headline(report: &Report) -> String {
    let resolved = report.findings.iter().filter(|finding| finding.resolved).count();
    let open = report.open_findings().count();
    let under_way = report.steps.iter().any(|step| step.outcome == Outcome::Waiting);
    let only_reports = report.scopes.iter().all(|scope| scope.mode == Mode::Report);
    let blocked = |status: Blockage| report.blocked.iter().any(|blocked| blocked.status == status);
    match (resolved, open) {
        (_, 1..) if under_way => format!("unsnag is working on {}", count(open, "problem")),
        (0, 0) if !report.errors.is_empty() => "unsnag could not do its work".to_owned(),
        (0, 0) if !report.gaps.is_empty() => "unsnag could not read everything".to_owned(),
        (0, 0) if blocked(Blockage::Clearing) => "A deletion waits for something that is going away".to_owned(),
        (0, 0) if blocked(Blockage::Free) => "A refused deletion will work now".to_owned(),
        (0, 0) if report.blocked.iter().all(|it| it.status == Blockage::Gone) => "Nothing is left to do".to_owned(),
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

fn finding(finding: &FindingReport, repeats: bool, steps: &[&StepReport], offered: bool) -> Vec<String> {
    let why = if repeats { ", for the same reason".to_owned() } else { format!(": {}", finding.reason) };
    let mut lines =
        vec![format!("{} {} is {}{why}", finding.kind, finding.name, finding.verdict), finding.id.to_string()];
    lines.extend(shortened(steps.iter().map(|step| {
        let outcome = if step.outcome == Outcome::Planned { "would" } else { step.outcome.word() };
        let note = step.note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default();
        format!("→ {outcome}: {}{note}", step.summary)
    })));
    lines.extend(shortened(finding.advice.iter().cloned()));
    lines.extend(finding.command.iter().filter(|_| !offered).map(|command| format!("To act on it: {command}")));
    lines
}
