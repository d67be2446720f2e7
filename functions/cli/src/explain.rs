//! `unsnag explain`.

use std::io::{self, IsTerminal, Read};

use unsnag_app::{App, Error, Reach};
use unsnag_core::Blockage;
use unsnag_engine::{BlockedReport, Report};
use unsnag_terraform::{CloudId, Log, read_log};

use crate::args::Explain;
use crate::terminal::Terminal;

/// A list of bare ids is no longer than this.
const BARE_IDS: u64 = 1 << 16;

/// `--offline` must work where the configuration or its secrets do not, so the app is made only when needed.
pub(crate) async fn run(
    app: impl AsyncFnOnce() -> Result<App, Error>,
    Explain { source, offline, around, specs }: Explain,
    terminal: &Terminal,
) -> Result<Report, Error> {
    let log = read(source.as_deref().unwrap_or("-"), terminal)?;
    if log.failed_work_request {
        terminal.note("A work request failed, and the text names neither its resource nor its cause. This finds both:");
        terminal.note("  unsnag scan --oci COMPARTMENT --terraform terraform.tfstate");
    }
    if log.refused.is_empty() {
        terminal.say(match log.unnamed_refusal {
            true => "A deletion was refused, but its id is shortened or blanked out. Give the whole id.",
            false => "There is no refused deletion in this text.",
        });
        return Ok(Report::default());
    }
    let mut report = if offline {
        Report { blocked: log.refused.iter().map(by_its_kind).collect(), ..Report::default() }
    } else {
        app().await?.around(&log.refused, &around.request(specs), Reach::Anywhere).await?.trace().await
    };
    report.blocked.sort_by_cached_key(|blocked| log.refused.iter().position(|it| it.id == blocked.id.as_str()));
    terminal.show(terminal.page().explanations(&report).gaps(&report));
    Ok(report)
}

fn by_its_kind(id: &CloudId) -> BlockedReport {
    let usual_cause = Some(id.usual_cause().to_owned());
    BlockedReport { usual_cause, ..BlockedReport::untraced(id.cloud, &id.id, id.kind(), Blockage::Unknown) }
}

fn read(source: &str, terminal: &Terminal) -> Result<Log, Error> {
    if let Some(id) = CloudId::parse(source) {
        return Ok(Log { refused: vec![id], ..Log::default() });
    }
    if source == "-" && io::stdin().is_terminal() {
        terminal.note("Paste the error, then press Ctrl-D on a new line.");
    }
    let text: io::Result<Box<dyn Read>> =
        if source == "-" { Ok(Box::new(io::stdin())) } else { std::fs::File::open(source).map(|it| Box::new(it) as _) };
    text.and_then(ids_or_log).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Error::Usage(format!("{source} is neither a file nor a resource's whole id")),
        _ => Error::Setup(format!("{source}: it could not be read: {error}")),
    })
}

fn ids_or_log(mut source: Box<dyn Read>) -> io::Result<Log> {
    let mut start = Vec::new();
    (&mut source).take(BARE_IDS).read_to_end(&mut start)?;
    let whole = unsnag_engine::text::read(start.as_slice(), BARE_IDS - 1).unwrap_or_default();
    let ids: Option<Vec<_>> = console::strip_ansi_codes(&whole).split_whitespace().map(CloudId::parse).collect();
    match ids.filter(|ids| !ids.is_empty()) {
        Some(mut refused) => {
            let mut seen = std::collections::BTreeSet::new();
            refused.retain(|id| seen.insert(id.clone()));
            Ok(Log { refused, ..Log::default() })
        }
        None => read_log(start.as_slice().chain(source)),
    }
}
