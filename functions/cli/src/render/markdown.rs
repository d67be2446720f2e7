//! A report as Markdown, for a CI system's summary or a pull request's comment.

use std::collections::HashSet;

use unsnag_cloud::text::{count, printable};
use unsnag_core::{ResourceId, Verdict};
use unsnag_engine::grouping::{Chain, groups};
use unsnag_engine::{BlockedReport, Outlook, Report, Tally};

use super::mermaid;

/// GitHub takes 1 MiB for a step's summary, and 65,536 characters for a comment.
const MOST_ROWS: usize = 100;
const GROUPS_SHOWN: usize = 20;
const CHAINS_SHOWN: usize = 10;

pub(crate) fn render(report: &Report) -> String {
    let title = match report.command_status {
        Some(0) => "The command succeeded.".to_owned(),
        Some(status) => format!("The command failed with status {status}."),
        None if report.findings.is_empty() && report.blocked.iter().any(|it| !it.is_clear()) => {
            "A deletion is blocked.".to_owned()
        }
        None => report.headline(),
    };
    let mut parts = vec![format!("### unsnag: {}", text(&title))];
    parts.extend(report.unread_regions().iter().chain(&report.not_looked_at()).map(|sentence| text(sentence)));
    parts.extend(report.quotas.iter().filter(|it| it.matters()).map(|it| text(&format!("Quota: {it}"))));
    let suggestions = report.suggestions.iter().filter(|it| it.cluster.is_none()).take(GROUPS_SHOWN);
    parts.extend(suggestions.map(|it| to_run(&it.summary, &it.command)));
    parts.extend(report.blocked.iter().take(MOST_ROWS).map(blocked));
    parts.extend(findings(report));
    let steps = report.steps.iter().map(|it| {
        [it.step.to_string(), it.summary.clone(), it.outcome.word().to_owned(), it.note.clone().unwrap_or_default()]
    });
    parts.extend(table(["Step", "What", "Outcome", "Note"], steps, MOST_ROWS));
    let gaps = report.gaps.iter().map(|gap| [format!("Could not read {}: {}", gap.what, gap.error)]);
    let problems = report.errors.iter().chain(&report.stopped).chain(&report.warnings).map(|it| [it.clone()]);
    parts.extend(table(["Problem"], gaps.chain(problems), MOST_ROWS));
    parts.join("\n\n") + "\n\n"
}

fn findings(report: &Report) -> Vec<String> {
    let groups = groups(&report.findings);
    let covered: HashSet<&ResourceId> = report.suggestions.iter().flat_map(|it| &it.chains).collect();
    let (mut parts, mut room, mut unshown) = (Vec::new(), MOST_ROWS, Vec::new());
    for (at, group) in groups.iter().enumerate() {
        if at >= GROUPS_SHOWN || room == 0 {
            unshown.extend(group.chains());
            continue;
        }
        parts.push(format!("#### {}", text(&group.title())));
        for batch in &group.batches {
            let shown = &batch.chains[..batch.chains.len().min(CHAINS_SHOWN).min(room)];
            if shown.is_empty() {
                unshown.extend(&batch.chains);
                continue;
            }
            room -= shown.len();
            parts.push(format!("**{}**: {}", batch.state(), text(batch.reason())));
            let rows = batch.chains.iter().map(row);
            parts.extend(table(["What", "Age", "Where", "Parts", "$/month"], rows, shown.len()));
            parts.extend(shown.iter().flat_map(Chain::remarks).map(|remark| text(&remark)));
            let suspects =
                shown.iter().filter(|it| it.head.verdict == Verdict::Suspect && !covered.contains(&it.head.id));
            for chain in suspects {
                let lead = format!("If you are sure of {}:", chain.title());
                parts.extend(chain.commands().into_iter().map(|command| to_run(&lead, command)));
            }
        }
        parts
            .extend(report.suggestions.iter().filter(|it| it.is_for(group)).map(|it| to_run(&it.summary, &it.command)));
    }
    let more = (!unshown.is_empty()).then(|| Tally::of(unshown).in_brief());
    parts.extend(more.map(|tally| format!("Not shown: {}. `--json` has them all.", text(&tally))));
    let kept = report.findings.iter().filter(|finding| finding.verdict == Verdict::Kept).count();
    parts.extend((kept > 0).then(|| format!("Kept: {}.", count(kept, "resource"))));
    parts
}

fn row(chain: &Chain<'_>) -> [String; 5] {
    let (age, place) = (chain.age().unwrap_or_default(), chain.place().unwrap_or_default());
    [chain.title(), age, place, chain.kinds(), format!("{:.2}", chain.monthly_usd())]
}

/// A command is one line that begins with a word, so nothing in it can close the fence.
fn to_run(lead: &str, command: &str) -> String {
    format!("{}\n\n```sh\n{}\n```", text(lead), printable(command))
}

fn blocked(blocked: &BlockedReport) -> String {
    let heading = match &blocked.forecast {
        Some(it) => format!(
            "Deleting {} {} be refused",
            it.address,
            if it.outlook == Outlook::Refused { "will" } else { "may" }
        ),
        None => format!("{} {}: {}", blocked.kind, blocked.name, blocked.state()),
    };
    let mut parts = vec![format!("**{}**", text(&heading))];
    let forecast = blocked.forecast.iter().flat_map(|it| it.causes.iter().take(MOST_ROWS).chain(&it.mends));
    parts.extend(blocked.usual_cause.iter().chain(forecast).map(|sentence| text(sentence)));
    let holders = blocked.holders.iter().take(MOST_ROWS).map(|it| {
        let line = format!("{} {} ({}): {}", it.kind, it.name, it.verdict, it.reason);
        format!("{}- {}", "  ".repeat(it.depth.saturating_sub(1)), text(&line))
    });
    parts.extend(blocked.doubts().iter().take(MOST_ROWS).map(|sentence| text(sentence)));
    parts.extend(mermaid::tree(blocked));
    parts.push(holders.collect::<Vec<_>>().join("\n"));
    parts.extend(blocked.command.iter().map(|command| to_run("To clear the way:", command)));
    parts.extend(blocked.next.iter().take(MOST_ROWS).map(|command| to_run("Next:", command)));
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>, most: usize) -> Option<String> {
    let line = |cells: &[String]| format!("| {} |", cells.join(" | "));
    let mut rows = rows.map(|row| line(&row.map(|cell| text(&cell))));
    let shown: Vec<String> = rows.by_ref().take(most).collect();
    let more =
        Some(rows.count()).filter(|more| *more > 0).map(|more| format!("\n\nand {more} more; `--json` has them all"));
    let head = format!("{}\n{}|", line(&header.map(str::to_owned)), "|---".repeat(N));
    (!shown.is_empty()).then(|| format!("{head}\n{}{}", shown.join("\n"), more.unwrap_or_default()))
}

/// Text that cannot format, link or mention. A backslash does not stop a mention, so a zero-width space does.
fn text(raw: &str) -> String {
    let escape = |c: char| match c {
        '@' | '#' => format!("\\{c}\u{200b}"),
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '~' | '&' | '!' | '$' => format!("\\{c}"),
        _ => c.to_string(),
    };
    printable(raw).chars().map(escape).collect::<String>().replace("://", ":\u{200b}//").replace("www.", "www\u{200b}.")
}
