//! `unsnag handle`.

use jiff::SignedDuration;
use unsnag_app::{App, Error};
use unsnag_engine::{Budget, Report, text};

use crate::args::{self, Handle};
use crate::terminal::Terminal;

/// Above the largest batch that a function is sent, which is 6 MB.
const LIMIT: u64 = 64 << 20;

pub(crate) async fn run(
    app: &App,
    Handle { event, scopes, specs, .. }: Handle,
    terminal: &Terminal,
) -> Result<Report, Error> {
    let problem = |why: String| Error::Setup(format!("{}: {why}", event.display()));
    let text =
        if event.as_os_str() == "-" { text::read(std::io::stdin(), LIMIT) } else { text::read_file(&event, LIMIT) };
    let text = text.map_err(|error| problem(format!("it could not be read: {error}")))?;
    let payload = serde_json::from_str(&console::strip_ansi_codes(&text));
    let payload = payload.map_err(|error| problem(format!("it is not one JSON event or array of events: {error}")))?;

    let budget = Budget { deadline: None, patience: SignedDuration::from_mins(10) };
    let answer = app.handle(&payload, &args::request(scopes, specs), budget).await;
    answer.ignored.iter().for_each(|why| terminal.note(&format!("Ignored: {why}")));
    let report = answer.report;
    terminal.show(terminal.page().findings(&report).steps(&report).approvals(&report).summary(&report));
    Ok(report)
}
