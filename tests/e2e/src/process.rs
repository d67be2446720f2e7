//! The built binaries, run with the rig's environment and nothing of the user's.

use std::path::PathBuf;
use std::process::Stdio;
use std::sync::LazyLock;
use std::time::Duration;

use serde_json::Value;
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};
use unsnag_engine::Report;
use unsnag_sim::{Clock, Sim};

use crate::Rig;

/// Cargo builds only a package's own binaries for its tests, so the others could be stale.
static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut cargo = std::process::Command::new(env!("CARGO"));
    cargo.args(["build", "--workspace", "--bins", "--quiet"]).current_dir(env!("CARGO_MANIFEST_DIR"));
    // Build scripts that watch these would run again.
    let of_this_package = |name: &String| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for name in std::env::vars().map(|(name, _)| name).filter(of_this_package) {
        cargo.env_remove(name);
    }
    assert!(cargo.status().expect("cargo runs").success(), "the binaries did not build");
    let this = std::env::current_exe().expect("this program has a path");
    this.ancestors().skip(1).find(|folder| !folder.ends_with("deps")).expect("it is in a folder").to_owned()
});

pub fn binary(name: &str) -> PathBuf {
    BUILT.join(name)
}

#[derive(Debug)]
pub struct Output {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// What `--json` printed.
    #[track_caller]
    pub fn report(&self) -> Report {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }

    /// Both streams, with wrapping undone.
    pub fn text(&self) -> String {
        format!("{} {}", self.stdout, self.stderr).split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

/// A function's process, polling the simulator's Runtime API. It is killed when dropped.
pub struct Function {
    /// Each function has a Runtime API of its own.
    runtime: Sim,
    pub process: Child,
    log: tempfile::NamedTempFile,
}

impl Function {
    /// `Err` holds Lambda's error document.
    pub async fn invoke(&self, payload: &Value) -> Result<Value, Value> {
        self.invoke_for(payload, Duration::from_secs(300)).await
    }

    pub async fn invoke_for(&self, payload: &Value, timeout: Duration) -> Result<Value, Value> {
        self.runtime.invoke(payload.clone(), timeout).await
    }

    pub async fn report(&self, payload: &Value) -> Report {
        let response = self.invoke(payload).await.unwrap_or_else(|error| panic!("{error}\n{}", self.log()));
        serde_json::from_value(response).expect("the response is a report")
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.log.path()).expect("the log is readable")
    }
}

impl Rig {
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.environment).current_dir(self.folder.path()).kill_on_drop(true);
        command
    }

    pub async fn unsnag(&self, arguments: &[&str]) -> Output {
        self.unsnag_with_input(arguments, "").await
    }

    pub async fn unsnag_with_input(&self, arguments: &[&str], input: &str) -> Output {
        let mut command = self.command(binary("unsnag"));
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = command.spawn().expect("unsnag starts");
        // It may have ended without reading.
        let _ = process.stdin.take().expect("it is piped").write_all(input.as_bytes()).await;
        let output = process.wait_with_output().await.expect("unsnag ends");
        let text = |bytes| String::from_utf8(bytes).expect("output is UTF-8");
        Output { status: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    /// Starts the function binary with this name, as Lambda would.
    pub async fn function(&self, name: &str) -> Function {
        let runtime = Sim::start(serde_json::json!({}), Clock::system()).await.expect("an empty world is valid");
        let log = tempfile::NamedTempFile::new_in(self.folder.path()).expect("a temporary file");
        let stream = || log.as_file().try_clone().expect("a file can be shared");
        let mut command = self.command(binary(name));
        command.envs(runtime.lambda_environment()).stdin(Stdio::null()).stdout(stream()).stderr(stream());
        Function { runtime, process: command.spawn().expect("the function starts"), log }
    }
}
