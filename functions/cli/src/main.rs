//! The `unsnag` command.

mod args;
mod fix;
mod handle;
mod progress;
mod render;
mod scan;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;
use unsnag_app::{App, Error, Options};
use unsnag_engine::{Platform, Report, describe_error};

use args::{Cli, Verb};
use terminal::Terminal;

const USAGE: u8 = 2;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let cli = Cli::parse();
    start_logging(cli.verbose);
    let terminal = Terminal::new(cli.json, cli.verbose);
    let (report, status) = match run(cli, &terminal).await {
        Ok(report) => (report, None),
        Err(error @ Error::Usage(_)) => (error.into(), Some(USAGE)),
        Err(error) => (error.into(), None),
    };
    terminal.conclude(&report);
    status.unwrap_or(report.status() as u8).into()
}

async fn run(cli: Cli, terminal: &Terminal) -> Result<Report, Error> {
    let platform = Platform::of_this_process().map_err(|error| Error::Setup(describe_error(&error)))?;
    let mode = if let Verb::Handle(handle) = &cli.verb { handle.mode } else { None };
    let options = Options { config: cli.config, state: cli.state, mode, listener: Some(terminal.progress.listener()) };
    let app = App::new(platform, options)?;
    match cli.verb {
        Verb::Scan(arguments) => scan::run(&app, arguments, terminal).await,
        Verb::Fix(arguments) => fix::run(&app, arguments, terminal).await,
        Verb::Handle(arguments) => handle::run(&app, arguments, terminal).await,
        Verb::Pause => switch(&app, true, terminal).await,
        Verb::Resume => switch(&app, false, terminal).await,
    }
}

async fn switch(app: &App, pause: bool, terminal: &Terminal) -> Result<Report, Error> {
    let store = app.named_store()?;
    if pause {
        store.pause(app.platform.clock.now()).await?;
        terminal.say(&format!("Paused. No run that uses the store {} will start a change.", store.name()));
    } else {
        store.resume().await?;
        terminal.say(&format!("Resumed. Runs that use the store {} may change things again.", store.name()));
    }
    Ok(Report { store: Some(store.name().to_owned()), ..Report::default() })
}

/// Other crates' logs are off, since they may hold URLs that are secrets.
fn start_logging(verbose: bool) {
    let targets = Targets::new().with_target("unsnag", if verbose { Level::INFO } else { Level::WARN });
    let lines = tracing_subscriber::fmt::layer().without_time().with_target(false).with_writer(std::io::stderr);
    tracing_subscriber::registry().with(lines).with(targets).init();
}
