//! `unsnag explain`.

use std::io::{self, IsTerminal, Read};

use unsnag_app::{App, Error, IDS, Located};
use unsnag_engine::Report;
use unsnag_terraform::{Log, read_log};

use crate::args::Explain;
use crate::terminal::Terminal;

/// A list of bare ids is no longer than this.
const BARE_IDS: u64 = 1 << 16;

/// `--offline` must work where the configuration or its secrets do not, so the app is made only when needed.
pub(crate) async fn run(
    app: impl AsyncFnOnce() -> Result<App, Error>,
    Explain { source, offline, located, specs }: Explain,
    terminal: &Terminal,
) -> Result<Report, Error> {
    let log = read(source.as_deref().unwrap_or("-"), terminal)?;
    let is_empty = log.failed.is_empty() && log.work_requests.is_empty() && log.quotas.is_empty();
    let app = if offline || is_empty { None } else { Some(app().await?) };
    let request = located.request(specs);
    let mut report = match &app {
        Some(app) => app.explain(&log, &request).await?,
        None => Located::explain_offline(&log),
    };
    let mut page = terminal.page();
    page.explanations(&report);
    for quota in &log.quotas {
        let leaks = match &app {
            Some(app) => app.leaks_holding(quota, &request).await.unwrap_or_else(|error| Some(error.into())),
            None => None,
        };
        page.quota_error(quota, leaks.as_ref());
        report.absorb(leaks.unwrap_or_default());
    }
    terminal.show(page.loose_ends(&log).gaps(&report));
    // The report has no other place for these.
    if terminal.is_json() {
        let quotas = log.quotas.iter().map(|quota| format!("the quota {} is used up", quota.name));
        let errors =
            log.unattributed.iter().map(|words| format!("an error names no resource by its whole id: {words}"));
        report.warnings.extend(quotas.chain(errors));
    }
    Ok(report)
}

fn read(source: &str, terminal: &Terminal) -> Result<Log, Error> {
    if let Some(id) = IDS.parse(source) {
        return Ok(Log::of_ids([id]));
    }
    if source == "-" && io::stdin().is_terminal() {
        terminal.note("Paste the error, then press Ctrl-D on a new line.");
    }
    let text: io::Result<Box<dyn Read>> =
        if source == "-" { Ok(Box::new(io::stdin())) } else { std::fs::File::open(source).map(|it| Box::new(it) as _) };
    text.and_then(|text| ids_or_log(text, terminal)).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Error::Usage(format!("{source} is neither a file nor a resource's whole id")),
        _ => Error::Setup(format!("{source}: it could not be read: {error}")),
    })
}

fn ids_or_log(mut source: Box<dyn Read>, terminal: &Terminal) -> io::Result<Log> {
    let mut start = Vec::new();
    (&mut source).take(BARE_IDS).read_to_end(&mut start)?;
    if start.trim_ascii().is_empty() {
        terminal.warn("the text is empty; errors go to standard error, so a pipe or a redirection needs 2>&1");
    }
    let whole = unsnag_cloud::text::read(start.as_slice(), BARE_IDS - 1).unwrap_or_default();
    let ids: Option<Vec<_>> = console::strip_ansi_codes(&whole).split_whitespace().map(|id| IDS.parse(id)).collect();
    match ids.filter(|ids| !ids.is_empty()) {
        Some(ids) => Ok(Log::of_ids(ids)),
        None => read_log(start.as_slice().chain(source), &IDS),
    }
}
