//! Puts an incident's notice into words.

use unsnag_cloud::text::{command, count, minute, money};
use unsnag_core::{Blockage, Mode};
use unsnag_report::{ApprovalReport, BlockedReport, Clearance, Conclusion, Limit, Notice, Outcome, Report};

use crate::findings;
use crate::message::{Ballot, Message, Section, clipped, clipped_to, shortened};

const PLANS_SHOWN: usize = 5;
/// Short enough that a plan and its command fit any channel, even with every character escaped.
const LONGEST_STEP: usize = 80;
const LONGEST_SIGN: usize = 240;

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
    let offered = report.approvals.iter().take(PLANS_SHOWN).flat_map(|plan| &plan.findings).collect();
    sections.extend(findings::found(report, &offered, &pointer));
    sections.extend(report.approvals.iter().take(PLANS_SHOWN).map(plan));
    sections.extend(more(report.approvals.len(), PLANS_SHOWN));

    let gaps = report
        .gaps
        .iter()
        .map(|it| format!("{}: {}. {}", it.subject(report), it.error, it.hint.as_deref().unwrap_or("")));
    sections.extend(listed("So far", notice.history.clone()));
    let quotas: Vec<_> = report.quotas.iter().filter(|quota| quota.matters()).collect();
    sections.extend(listed("Quota", shortened(quotas.iter().map(ToString::to_string))));
    sections.extend(listed("Could not read", shortened(gaps)));
    sections.extend(listed("Left out", shortened(report.not_looked_at().into_iter())));
    sections.extend(listed("Kept", findings::kept(report)));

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
    let doubt = match (&plan.suspect, &plan.cluster) {
        (_, Some(cluster)) => {
            format!(", for {} suspects of cluster {}", plan.suspects.len(), clipped_to(cluster, LONGEST_STEP))
        }
        (Some(_), None) => ", for a suspect".to_owned(),
        (None, None) => String::new(),
    };
    let mut lines = vec![format!("Plan {}{doubt}, until {}", plan.plan, minute(plan.expires))];
    lines.extend(shortened(plan.signs.iter().map(|sign| format!("Sign of use on {}", clipped_to(sign, LONGEST_SIGN)))));
    lines.extend(shortened(plan.steps.iter().map(|step| format!("→ {}", clipped_to(step, LONGEST_STEP)))));
    lines.extend(plan.over_cap.iter().map(|cap| format!("Approving it overrides a cap: {cap}")));
    let ballot = Ballot { value: format!("{}/{}", plan.incident, plan.plan), command: clipped(&plan.command) };
    Section { ballot: Some(ballot), ..Section::new(Some("Waiting for approval"), lines) }
}

/// It counts chains, not their parts.
fn headline(report: &Report) -> String {
    let tally = report.tally();
    let (open, problems) = (tally.open(), |number| count(number, "problem"));
    let fixed = format!("unsnag fixed {}{}", problems(tally.fixed), money("saving ", tally.usd_saved));
    let under_way = report.steps.iter().any(|step| step.outcome == Outcome::Waiting);
    let all_blocked_are = |status: Blockage| {
        report.blocked.iter().any(|it| it.status == status)
            && report.blocked.iter().all(|it| it.status == status || it.is_clear())
    };
    match report.conclusion() {
        Conclusion::Open if under_way => format!("unsnag is working on {}", problems(open)),
        Conclusion::Open if tally.fixed > 0 => format!("{fixed}; {open} left"),
        Conclusion::Open => {
            let only_reports = report.scopes.iter().all(|scope| scope.mode == Mode::Report);
            let tail = if only_reports { " (report mode: nothing changed)" } else { "" };
            format!("unsnag found {}{}{tail}", problems(open), money("costing ", tally.usd_open))
        }
        _ if tally.fixed > 0 => fixed,
        _ if !report.errors.is_empty() => "unsnag could not do its work".to_owned(),
        Conclusion::Limited(Limit::Unread) => "unsnag could not read everything".to_owned(),
        _ if all_blocked_are(Blockage::Clearing) => "A deletion waits for something that is going away".to_owned(),
        _ if Clearance::of(report, |_| false).is_some() && all_blocked_are(Blockage::Free) => {
            "A refused deletion will work now".to_owned()
        }
        Conclusion::Limited(limit) => limit.to_string(),
        Conclusion::AllClear(clear) => clear.to_string(),
    }
}

fn blocked(blocked: &BlockedReport) -> Section {
    let mut lines = vec![format!("{} {}: {}", blocked.kind, blocked.name, blocked.state())];
    let holders = blocked
        .holders
        .iter()
        .map(|it| format!("{}└ {} {}: {}", "   ".repeat(it.depth - 1), it.kind, it.name, it.reason));
    lines.extend(shortened(holders));
    lines.extend(shortened(blocked.doubts().into_iter()));
    if let Some(heading) = blocked.order_heading() {
        lines.push(heading.to_owned());
        lines.extend(shortened(blocked.order.iter().enumerate().map(|(index, line)| format!("{}. {line}", index + 1))));
    }
    Section::new(Some("Refused deletion"), lines)
}
