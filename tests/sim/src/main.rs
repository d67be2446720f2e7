//! Runs a command against a simulated world.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, ExitStatus};
use std::time::Duration;
use std::{env, fs, io};

use clap::Parser;
use tokio::process::Command;
use tokio::signal::unix::{SignalKind, signal};
use unsnag_sim::{Clock, Sim, is_credential_variable, parse_duration};

/// As `env` and `timeout` do, to tell the simulator's own failure from the command's.
const OWN_FAILURE: u8 = 125;

/// Serves a simulated cloud on loopback, runs a command against it, and exits with that command's status.
#[derive(Parser)]
#[command(version, after_help = "Example:\n  unsnag-sim world.json --dump after.json -- unsnag scan --oci COMPARTMENT")]
struct Arguments {
    /// The resources, faults and settings to start from
    #[arg(value_name = "WORLD.json")]
    world: PathBuf,
    /// Delay every call, for example by 50ms
    #[arg(long, value_parser = parse_duration, value_name = "DURATION")]
    latency: Option<Duration>,
    /// Write one JSON line per request
    #[arg(long, value_name = "FILE")]
    calls: Option<PathBuf>,
    /// Write the final world
    #[arg(long, value_name = "FILE")]
    dump: Option<PathBuf>,
    /// What to run, with endpoints and throw-away credentials in its environment
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    match simulate(Arguments::parse()).await {
        Ok(status) => {
            let code = status.code().or(status.signal().map(|signal| 128 + signal));
            code.and_then(|code| u8::try_from(code).ok()).unwrap_or(OWN_FAILURE).into()
        }
        Err(failure) => {
            eprintln!("unsnag-sim: {failure}");
            OWN_FAILURE.into()
        }
    }
}

async fn simulate(arguments: Arguments) -> Result<ExitStatus, String> {
    let path = &arguments.world;
    let text = fs::read(path).map_err(about(path))?;
    let world = serde_json::from_slice(&text).map_err(about(path))?;
    let sim = Sim::start(world, Clock::system()).await.map_err(about(path))?;
    sim.set_latency(arguments.latency.unwrap_or_default());

    let store = tempfile::Builder::new().prefix("unsnag-state-").tempdir().map_err(about(&env::temp_dir()))?;
    let (program, rest) = arguments.command.split_first().ok_or("no command")?;
    let mut command = Command::new(program);
    set_environment(command.args(rest), &sim, store.path());
    let status = run(command).await.map_err(about(Path::new(program)))?;

    if let Some(path) = &arguments.calls {
        let lines: String = sim.calls().iter().map(|call| format!("{}\n", serde_json::json!(call))).collect();
        fs::write(path, lines).map_err(about(path))?;
    }
    if let Some(path) = &arguments.dump {
        fs::write(path, format!("{:#}\n", sim.dump())).map_err(about(path))?;
    }
    Ok(status)
}

fn set_environment(command: &mut Command, sim: &Sim, store: &Path) {
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_credential_variable)) {
        command.env_remove(name);
    }
    command.envs(sim.environment()).env("UNSNAG_STATE", store);
    for name in ["UNSNAG_SLACK_WEBHOOK", "UNSNAG_STATE"] {
        command.envs(env::var_os(name).map(|callers_choice| (name, callers_choice)));
    }
}

async fn run(mut command: Command) -> io::Result<ExitStatus> {
    // Ctrl-C reaches the command too, which needs its cloud while it winds down.
    let _outlive_interrupts = signal(SignalKind::interrupt())?;
    let mut terminated = signal(SignalKind::terminate())?;
    let mut child = command.kill_on_drop(true).spawn()?;
    tokio::select! {
        status = child.wait() => return status,
        _ = terminated.recv() => child.start_kill()?,
    }
    child.wait().await
}

fn about<E: std::fmt::Display>(path: &Path) -> impl FnOnce(E) -> String + use<E> {
    let path = path.display().to_string();
    move |error| format!("{path}: {error}")
}
