//! The `unsnag` command.

mod args;
mod fix;
mod handle;
mod init;
mod operate;
mod progress;
mod render;
mod scan;
mod serve;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;
use unsnag_app::{AllVaults, App, Error, Options};
use unsnag_engine::{Platform, Report, describe_error};

use args::{Cli, Verb};
use terminal::Terminal;

const USAGE: u8 = 2;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let cli = Cli::parse();
    match cli.verb {
        Verb::Serve(_) => unsnag_host::log_as_json("unsnag"),
        _ => start_logging(cli.verbose),
    }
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
    let options = Options { config: cli.config, state: cli.state, mode, ..Options::default() };
    let resolved = async || unsnag_host::resolve(&platform, &AllVaults).await;
    let app = async || {
        let options = Options { listener: Some(terminal.progress.listener()), ..options.clone() };
        App::new(resolved().await.complete().map_err(Error::Setup)?, options)
    };
    let report = match cli.verb {
        Verb::Scan(arguments) => return scan::run(&app().await?, arguments, terminal).await,
        Verb::Fix(arguments) => return fix::run(&app().await?, arguments, terminal).await,
        Verb::Handle(arguments) => return handle::run(&app().await?, arguments, terminal).await,
        Verb::Approve(arguments) => return operate::approve(&app().await?, arguments, terminal).await,
        Verb::Restore(arguments) => return operate::restore(&app().await?, arguments, terminal).await,
        Verb::Init(scopes) => return init::run(options.config.as_deref(), &scopes.request(), terminal),
        Verb::Serve(arguments) => return serve::run(platform.clone(), options.clone(), arguments).await,
        Verb::Incidents { incident } => app().await?.incidents(incident.as_deref()).await?,
        Verb::Keep { add, remove } => app().await?.keep(&add, &remove).await?,
        Verb::Digest { post } => app().await?.digest(post).await?,
        Verb::Pause => app().await?.set_paused(true).await?,
        Verb::Resume => app().await?.set_paused(false).await?,
        Verb::Doctor(scopes) => unsnag_app::doctor(resolved().await, options.clone(), &scopes.request()).await,
    };
    terminal.show(terminal.page().operation(&report));
    Ok(report)
}

/// Other crates' logs are off, since they may hold URLs that are secrets.
fn start_logging(verbose: bool) {
    let targets = Targets::new().with_target("unsnag", if verbose { Level::INFO } else { Level::WARN });
    let lines = tracing_subscriber::fmt::layer().without_time().with_target(false).with_writer(std::io::stderr);
    tracing_subscriber::registry().with(lines).with(targets).init();
}
