//! `unsnag handle`.

mod events;

use std::collections::BTreeMap;

use jiff::SignedDuration;
use unsnag_app::{App, Error};
use unsnag_cloud::{Budget, text};
use unsnag_engine::Report;

use crate::args::{self, Handle};
use crate::terminal::Terminal;

const REASONS_SHOWN: usize = 20;

pub(crate) async fn run(
    app: &App,
    Handle { event, scopes, specs, .. }: Handle,
    terminal: &Terminal,
) -> Result<Report, Error> {
    let payload = events::read(&event).map_err(|why| Error::Setup(format!("{}: {why}", event.display())))?;
    let budget = Budget { deadline: None, patience: SignedDuration::from_mins(10) };
    let answer = app.handle(&payload, &args::request(scopes, specs), budget).await;
    note_ignored(&answer.ignored, terminal);
    let report = answer.report;
    terminal.show(terminal.page().findings(&report).steps(&report).approvals(&report).summary(&report));
    Ok(report)
}

/// A log file holds thousands of records, for a few reasons.
fn note_ignored(ignored: &[String], terminal: &Terminal) {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    ignored.iter().for_each(|why| *counts.entry(why).or_default() += 1);
    for (why, count) in counts.iter().take(REASONS_SHOWN) {
        terminal.note(&if *count == 1 { format!("Ignored: {why}") } else { format!("Ignored {count} records: {why}") });
    }
    let rest: usize = counts.values().skip(REASONS_SHOWN).sum();
    if rest > 0 {
        terminal.note(&format!("Ignored {} for other reasons.", text::count(rest, "more record")));
    }
}
