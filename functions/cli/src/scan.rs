//! `unsnag scan`, and the saved inventories that it writes and reads.

use std::path::Path;

use serde::{Deserialize, Serialize};
use unsnag_app::{App, Error, Request};
use unsnag_core::Mode;
use unsnag_engine::{Report, SavedInventory, Survey, text};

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
    let request = what.request();
    let mut report = Report::default();
    let surveys = match &from {
        Some(path) => replan(app, &request, load(path)?),
        None => survey(app, &request, &mut report).await?,
    };
    warn_of_unknown(app, &request, surveys.iter(), terminal);
    surveys.iter().for_each(|survey| report.absorb(survey.report()));
    terminal.show(terminal.page().findings(&report).steps(&report).summary(&report));
    if let Some(path) = save.filter(|_| !surveys.is_empty()) {
        let file = SavedFile { format: FORMAT, inventories: surveys.into_iter().map(Survey::into_saved).collect() };
        let written = serde_json::to_vec(&file).map_err(Into::into).and_then(|bytes| std::fs::write(&path, bytes));
        report.errors.extend(written.err().map(|error| format!("{} could not be written: {error}", path.display())));
    }
    Ok(report)
}

async fn survey(app: &App, request: &Request, report: &mut Report) -> Result<Vec<Survey>, Error> {
    let (jobs, errors) = app.jobs(request).await?;
    errors.into_iter().for_each(|error| report.absorb(error.into()));
    let mut surveys = Vec::new();
    for job in jobs {
        match job.engine.survey(&job.order).await {
            Ok(survey) => surveys.push(survey),
            Err(error) => report.absorb(job.failure(&error)),
        }
    }
    Ok(surveys)
}

fn replan(app: &App, request: &Request, file: SavedFile) -> Vec<Survey> {
    let order = request.order(Mode::Report, app.platform.clock.now());
    let replan = |saved: SavedInventory| {
        let policy = app.policy(&saved.scope().root, request);
        Survey::from_saved(saved, &policy, &order)
    };
    file.inventories.into_iter().map(replan).collect()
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

/// No error, so that running the same command again after it has worked still succeeds.
pub(crate) fn warn_of_unknown<'a>(
    app: &App,
    request: &Request,
    surveys: impl Iterator<Item = &'a Survey> + Clone,
    terminal: &Terminal,
) {
    for id in request.included().filter(|id| !surveys.clone().any(|survey| survey.knows(id.as_str()))) {
        terminal.warn(&format!("--include {id} matches no finding: it is dealt with, outside the scope, or misspelt"));
    }
    for cluster in app.unknown_clusters() {
        terminal.warn(&format!("no living cluster in the scope is called {cluster}, so its list or context is unused"));
    }
}
