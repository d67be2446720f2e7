//! The `unsnag` command.

mod args;
mod doctor;
mod explain;
mod fix;
mod handle;
mod init;
mod operate;
mod preflight;
mod progress;
mod render;
mod run;
mod scan;
mod screen;
mod serve;
mod terminal;
mod wait;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{CommandFactory, Parser};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;
use unsnag_app::{AllVaults, App, Error, Options};
use unsnag_cloud::{Platform, describe_error};
use unsnag_engine::Report;

use args::{Cli, Verb};
use terminal::Terminal;

const USAGE: u8 = 2;
const OPEN_FILES: u64 = 8_192;

/// Unlike the system's, it reuses the room that a scope's lists leave for the plan.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let words: Vec<String> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let platform = Platform::of_this_process().map_err(|error| Error::Setup(describe_error(&error)));
    let environment = platform.as_ref().map(|it| Arc::clone(&it.environment)).unwrap_or_default();
    if let Err(error) = screen::arguments(&words, &environment) {
        Terminal::new(words.iter().any(|word| word == "--json"), false, false).conclude(&error.into());
        return USAGE.into();
    }
    let cli = Cli::parse();
    match cli.verb {
        Verb::Serve(_) => unsnag_host::log_as_json("unsnag"),
        _ => start_logging(cli.verbose),
    }
    let terminal = Terminal::new(cli.json, cli.verbose, matches!(cli.verb, Verb::Run(_)));
    let markdown = cli.markdown.clone();
    let (mut report, status) = match async { run(platform?, cli, &terminal).await }.await {
        Ok(report) => (report, None),
        Err(error @ Error::Usage(_)) => (error.into(), Some(USAGE)),
        Err(error) => (error.into(), None),
    };
    if let Some(file) = markdown {
        let written = append(&file, &render::markdown::render(&report));
        report.errors.extend(written.err().map(|error| format!("{} could not be written: {error}", file.display())));
    }
    terminal.conclude(&report);
    status.or(report.command_status).unwrap_or(report.status() as u8).into()
}

fn append(file: &Path, text: &str) -> std::io::Result<()> {
    std::fs::OpenOptions::new().create(true).append(true).open(file)?.write_all(text.as_bytes())
}

/// A verb with no scope flags has only the store to apply a profile to. With the others it is the scope's.
fn with_profile(platform: Platform, cli: &Cli) -> Platform {
    let Some(profile) = &cli.profile else { return platform };
    let environment = match cli.verb {
        Verb::Incidents { .. } | Verb::Keep { .. } | Verb::Digest { .. } | Verb::Pause | Verb::Resume => {
            platform.environment.with_default_profile(profile)
        }
        Verb::Approve(_) | Verb::Restore(_) | Verb::Serve(_) => platform.environment.with_default_profile(profile),
        _ => platform.environment.with_scope_profile(Some(profile)),
    };
    Platform { environment: Arc::new(environment), ..platform }
}

async fn run(platform: Platform, cli: Cli, terminal: &Terminal) -> Result<Report, Error> {
    let platform = with_profile(platform, &cli);
    let mode = match &cli.verb {
        Verb::Handle(handle) => handle.mode,
        // The scopes' modes are for unattended runs. `fix` acts on what its operator confirms.
        Verb::Scan(_) | Verb::Fix(_) => Some(unsnag_core::Mode::Report),
        _ => None,
    };
    // Scopes that run side by side hold more connections than the usual soft limit allows.
    let open_files = rlimit::increase_nofile_limit(OPEN_FILES).ok();
    let options = Options { config: cli.config, state: cli.state, mode, open_files, ..Options::default() };
    let resolved = async || unsnag_host::resolve(&platform, &AllVaults).await;
    let app = async || {
        let options = Options { listener: Some(terminal.progress.listener()), ..options.clone() };
        App::load(resolved().await.complete().map_err(Error::Setup)?, options).await
    };
    let report = match cli.verb {
        Verb::Scan(arguments) => return scan::run(&app().await?, arguments, terminal).await,
        Verb::Fix(arguments) => return fix::run(&app().await?, arguments, terminal).await,
        Verb::Explain(arguments) => return explain::run(app, arguments, terminal).await,
        Verb::Preflight(arguments) => return preflight::run(&app().await?, arguments, terminal).await,
        Verb::Run(arguments) => return run::run(&app().await?, arguments, terminal).await,
        Verb::Wait(arguments) => return wait::run(&app().await?, arguments, terminal).await,
        Verb::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "unsnag", &mut script);
            terminal.write(&String::from_utf8_lossy(&script));
            return Ok(Report::default());
        }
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
        Verb::Doctor(arguments) => return Ok(doctor::run(resolved().await, options.clone(), arguments, terminal).await),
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
