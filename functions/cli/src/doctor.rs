//! `unsnag doctor`, and the report of `--live` that can be shared.

use std::fmt::Write;

use unsnag_app::Options;
use unsnag_engine::{CheckReport, Report};
use unsnag_host::Resolved;

use crate::args::Doctor;
use crate::terminal::Terminal;

pub(crate) async fn run(resolved: Resolved, options: Options, arguments: Doctor, terminal: &Terminal) -> Report {
    let Doctor { live, report: file, scopes } = arguments;
    let mut report = unsnag_app::doctor(resolved, options, &scopes.request(), live).await;
    terminal.show(terminal.page().operation(&report));
    if live {
        match std::fs::write(&file, shareable(&report.checks)) {
            Ok(()) => terminal.say(&format!("Wrote {}. It holds no id, name or secret.", file.display())),
            Err(error) => report.errors.push(format!("{} could not be written: {error}", file.display())),
        }
    }
    report
}

/// Only the assumptions are spelt out, since their words are the program's own. The other checks are counted.
fn shareable(checks: &[CheckReport]) -> String {
    let (failed, others) = checks
        .iter()
        .filter(|check| check.assumption.is_none())
        .fold((0, 0), |(failed, all), check| (failed + usize::from(!check.ok), all + 1));
    let mut text = format!(
        "# unsnag doctor --live\n\nunsnag {} on {} {}. {failed} of the {others} other checks failed.\n\n\
         | Id | Result | Assumed | Grounds |\n|---|---|---|---|\n",
        env!("CARGO_PKG_VERSION"),
        std::env::consts::OS,
        std::env::consts::ARCH,
    );
    for (check, assumption) in checks.iter().filter_map(|check| Some((check, check.assumption.as_ref()?))) {
        let _ =
            writeln!(text, "| {} | {} | {} | {} |", assumption.id, assumption.result.word(), check.what, check.found);
    }
    text
}
