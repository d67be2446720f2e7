//! Runs the command, with its input, output, signals and exit status passed through.

use std::cell::OnceCell;
use std::fs::File;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, getpgid, getpgrp, kill_process, kill_process_group};
use tokio::process::Command;
use tokio::sync::watch;

use super::invocation::Invocation;
use super::launcher::Launcher;
use super::output;
use super::output::Seen;
use super::signals::Signals;

/// What `timeout` gives.
const TIMED_OUT: u8 = 124;

pub(super) struct Program {
    pub launcher: Launcher,
    pub name: String,
    pub arguments: Vec<String>,
    pub signals: Signals,
    /// Standard output is kept for unsnag's own report.
    pub output_aside: bool,
    pub first_started: OnceCell<Instant>,
}

impl Program {
    pub(super) fn as_given(&self) -> Command {
        let mut command = self.command();
        command.args(&self.arguments);
        command
    }

    pub(super) fn plan(&self, invocation: &Invocation, more: &[String], out: &Path) -> Command {
        let mut command = self.terraform(invocation, "plan");
        command.args(&invocation.plan).args(more).arg("-detailed-exitcode").arg("-out").arg(out);
        command
    }

    pub(super) fn apply(&self, invocation: &Invocation, plan: &Path) -> Command {
        let mut command = self.terraform(invocation, "apply");
        command.args(&invocation.apply).arg(plan);
        command
    }

    /// Writes a plan as JSON, or without one the state.
    pub(super) async fn show(&self, invocation: &Invocation, plan: Option<&Path>, to: &Path) -> io::Result<u8> {
        let mut command = self.terraform(invocation, "show");
        command.arg("-json").args(plan).stdout(File::create(to)?);
        self.supervise(command).await
    }

    /// Tells `seen` what the output shows, and at last that it has ended.
    pub(super) async fn run(&self, mut command: Command, seen: &watch::Sender<Seen>) -> io::Result<u8> {
        let status = async {
            let taps = output::tap(&mut command, self.output_aside, seen)?;
            let status = self.supervise(command).await?;
            for tap in taps {
                tap.finish().await;
            }
            Ok(status)
        };
        let status = status.await;
        seen.send_modify(|seen| seen.ended = true);
        status
    }

    /// Of the limit that `timeout` sets.
    pub(super) fn time_left(&self) -> Option<Duration> {
        Some(self.launcher.limit?.saturating_sub(self.first_started.get_or_init(Instant::now).elapsed()))
    }

    fn command(&self) -> Command {
        let mut command = self.launcher.command(&self.name, self.time_left());
        command.env_remove(UNITS);
        command
    }

    fn terraform(&self, invocation: &Invocation, verb: &str) -> Command {
        let mut command = self.command();
        command.args(&invocation.global).arg(verb);
        for variable in Invocation::FOLDED {
            command.env_remove(variable);
        }
        command
    }

    /// Terraform must get each signal once: a second interrupt makes it quit without saving its state. A terminal
    /// signals its whole group by itself. Elsewhere the sender may or may not, so the command gets a group of its own.
    async fn supervise(&self, mut command: Command) -> io::Result<u8> {
        let mut signals = self.signals.clone();
        if let Err(stopped) = signals.unless_stopped(async {}).await {
            return Ok(stopped.0);
        }
        if self.time_left().is_some_and(|left| left.is_zero()) {
            return Ok(TIMED_OUT);
        }
        if File::open("/dev/tty").is_err() {
            command.process_group(0);
        }
        let mut child = command.spawn()?;
        // It holds the pipes' other ends.
        drop(command);
        let pid = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        let mut passed_on = None;
        loop {
            tokio::select! {
                status = child.wait() => {
                    let status = status?;
                    // A shell that the signal killed has told none of its children.
                    if let Some((group, signal)) = passed_on.filter(|_| status.signal().is_some()) {
                        let _ = kill_process_group(group, signal);
                    }
                    return Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8);
                }
                signal = signals.next() => {
                    let Some(pid) = pid else { continue };
                    // `timeout` leaves the terminal's group.
                    let group = getpgid(Some(pid)).ok().filter(|group| *group != getpgrp());
                    if group.is_some() || signal == Signal::TERM {
                        // It may have just ended.
                        let _ = kill_process(pid, signal);
                        passed_on = group.filter(|group| *group == pid).zip(Some(signal));
                    }
                }
            }
        }
    }
}

/// Tells a unit's run where to leave its outcome.
pub(super) const UNITS: &str = "_UNSNAG_UNITS";
