//! A report as Markdown, for a CI system's summary or a pull request's comment.

use unsnag_core::Verdict;
use unsnag_engine::text::printable;
use unsnag_engine::{BlockedReport, Outlook, Report};

/// GitHub takes 1 MiB for a step's summary, and 65,536 characters for a comment.
const MOST_ROWS: usize = 100;

pub(crate) fn render(report: &Report) -> String {
    let title = match report.command_status {
        Some(0) => "The command succeeded.".to_owned(),
        Some(status) => format!("The command failed with status {status}."),
        None if report.findings.is_empty() && report.blocked.iter().any(|it| !it.is_clear()) => {
            "A deletion is blocked.".to_owned()
        }
        None => super::tally(report),
    };
    let mut parts = vec![format!("### unsnag: {}", text(&title))];
    parts.extend(report.blocked.iter().take(MOST_ROWS).map(blocked));
    let found = report.findings.iter().filter(|finding| finding.verdict != Verdict::Kept).map(|it| {
        let verdict = if it.resolved { "fixed".to_owned() } else { it.verdict.to_string() };
        [verdict, it.kind.clone(), it.name.clone(), format!("{:.2}", it.monthly_usd), it.reason.clone()]
    });
    parts.extend(table(["Verdict", "Kind", "Name", "$/month", "Why"], found));
    let steps = report.steps.iter().map(|it| {
        [it.step.to_string(), it.summary.clone(), it.outcome.word().to_owned(), it.note.clone().unwrap_or_default()]
    });
    parts.extend(table(["Step", "What", "Outcome", "Note"], steps));
    let gaps = report.gaps.iter().map(|gap| [format!("Could not read {}: {}", gap.what, gap.error)]);
    let problems = report.errors.iter().chain(&report.stopped).chain(&report.warnings).map(|problem| [problem.clone()]);
    parts.extend(table(["Problem"], gaps.chain(problems)));
    parts.join("\n\n") + "\n\n"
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
    parts.push(holders.collect::<Vec<_>>().join("\n"));
    // A command is one line that begins with a word, so nothing in it can close the fence.
    parts.extend(blocked.command.iter().map(|command| format!("```sh\n{}\n```", printable(command))));
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> Option<String> {
    let line = |cells: &[String]| format!("| {} |", cells.join(" | "));
    let mut rows = rows.map(|row| line(&row.map(|cell| text(&cell))));
    let shown: Vec<String> = rows.by_ref().take(MOST_ROWS).collect();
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
