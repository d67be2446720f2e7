//! `unsnag scan`, and the saved inventories that it writes and reads.

use std::path::Path;

use serde::{Deserialize, Serialize};
use unsnag_app::{App, Error, Request};
use unsnag_cloud::text;
use unsnag_core::Mode;
use unsnag_engine::{Report, SavedInventory, Survey};

use crate::args::Scan;
use crate::terminal::Terminal;

const FORMAT: u32 = 1;
const LIMIT: u64 = 1 << 30;

#[derive(Serialize, Deserialize)]
struct SavedFile {
    format: u32,
    inventories: Vec<SavedInventory>,
}

pub(crate) async fn run(app: &App, Scan { save, from, what }: Scan, terminal: &Terminal) -> Result<Report, Error> {
    let (request, repeated) = what.request(app);
    let (mut surveys, mut report) = match &from {
        Some(path) => replan(app, &request, load(path)?)?,
        None => survey(app, &request).await?,
    };
    match save {
        Some(_) => report.absorb_all(surveys.iter().map(Survey::report_with_suggestions)),
        None => report.absorb_all(surveys.drain(..).map(Survey::into_report)),
    }
    report.extend_commands(&repeated);
    terminal.show(terminal.page().scan(&report));
    if let Some(path) = save.filter(|_| !surveys.is_empty()) {
        let file = SavedFile { format: FORMAT, inventories: surveys.into_iter().map(Survey::into_saved).collect() };
        let written = serde_json::to_vec(&file).map_err(Into::into).and_then(|bytes| std::fs::write(&path, bytes));
        report.errors.extend(written.err().map(|error| format!("{} could not be written: {error}", path.display())));
    }
    Ok(report)
}

async fn survey(app: &App, request: &Request) -> Result<(Vec<Survey>, Report), Error> {
    let (request, mut report) = app.with_usual_scopes(request.clone()).await?;
    let (jobs, unopened) = app.open(&request).await?;
    report.absorb(unopened);
    let (surveys, found) = app.survey(&jobs).await?;
    report.absorb(found);
    if !surveys.is_empty() {
        report.regions_left_out = app.regions_left_out(&jobs).await;
    }
    Ok((surveys, report))
}

fn replan(app: &App, request: &Request, file: SavedFile) -> Result<(Vec<Survey>, Report), Error> {
    request.check_selectors()?;
    let run_request = request.run_request(Mode::Report, app.platform.clock.now());
    let replan = |saved: SavedInventory| {
        let policy = app.policy(&saved.scope().root, request);
        (Survey::from_saved(saved, &policy, &run_request), policy)
    };
    let (surveys, policies): (Vec<_>, Vec<_>) = file.inventories.into_iter().map(replan).unzip();
    let report = Report { warnings: app.check_words(surveys.iter().zip(&policies))?, ..Report::default() };
    Ok((surveys, report))
}

fn load(path: &Path) -> Result<SavedFile, Error> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let problem = |why: String| Error::Setup(format!("{}: {why}", path.display()));
    let foreign =
        |error: serde_json::Error| problem(format!("it is not an inventory from `unsnag scan --save`: {error}"));
    let text = text::read_file(path, LIMIT).map_err(|error| problem(format!("it could not be read: {error}")))?;
    match serde_json::from_str(&text).map_err(foreign)? {
        Version { format: FORMAT } => serde_json::from_str(&text).map_err(foreign),
        Version { format } => Err(problem(format!("it has format {format}; upgrade unsnag to read it"))),
    }
}
