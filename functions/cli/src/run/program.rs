//! Runs Terraform, with its input, output, signals and exit status passed through.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use tokio::process::Command;
use tokio::sync::oneshot;
use unsnag_terraform::{Log, read_log};

use super::invocation::Invocation;
use super::signals::Signals;

/// A daemon that a provisioner started may keep the pipe open for ever.
const LAST_OUTPUT: Duration = Duration::from_secs(5);

pub(super) struct Program {
    pub invocation: Invocation,
    pub signals: Signals,
    /// Standard output is kept for unsnag's own report.
    pub output_aside: bool,
}

impl Program {
    pub(super) async fn plan(&self, more: &[String], out: &Path) -> io::Result<u8> {
        let mut command = self.command("plan");
        command.args(&self.invocation.plan).args(more).arg("-detailed-exitcode").arg("-out").arg(out);
        self.supervise(command).await
    }

    /// Writes a plan as JSON, or without one the state.
    pub(super) async fn show(&self, plan: Option<&Path>, to: &Path) -> io::Result<u8> {
        let mut command = self.command("show");
        command.arg("-json").args(plan).stdout(File::create(to)?);
        self.supervise(command).await
    }

    /// Also reads the errors as they pass.
    pub(super) async fn apply(&self, plan: &Path) -> io::Result<(u8, Log)> {
        let (reader, writer) = io::pipe()?;
        let mut command = self.command("apply");
        command.args(&self.invocation.apply).arg(plan);
        let to_output = self.invocation.json && !self.output_aside;
        let copy: Box<dyn Write + Send> = if to_output { Box::new(io::stdout()) } else { Box::new(io::stderr()) };
        if self.invocation.json {
            command.stdout(writer)
        } else {
            command.stderr(writer)
        };
        let (sender, log) = oneshot::channel();
        std::thread::spawn(move || {
            let mut tee = Tee { reader, copy };
            let log = read_log(&mut tee).unwrap_or_default();
            let _ = io::copy(&mut tee, &mut io::sink());
            sender.send(log)
        });
        let status = self.supervise(command).await?;
        Ok((status, tokio::time::timeout(LAST_OUTPUT, log).await.ok().and_then(Result::ok).unwrap_or_default()))
    }

    fn command(&self, verb: &str) -> Command {
        let mut command = Command::new(&self.invocation.program);
        command.args(&self.invocation.global).arg(verb);
        for variable in Invocation::FOLDED {
            command.env_remove(variable);
        }
        if self.output_aside {
            command.stdout(Stdio::from(io::stderr()));
        }
        command
    }

    /// Terraform must get each signal once: a second interrupt makes it quit without saving its state. A terminal
    /// signals its whole group by itself. Elsewhere the sender may or may not, so Terraform gets a group of its own.
    async fn supervise(&self, mut command: Command) -> io::Result<u8> {
        let mut signals = self.signals.clone();
        if let Err(stopped) = signals.unless_stopped(async {}).await {
            return Ok(stopped.0);
        }
        let on_a_terminal = File::open("/dev/tty").is_ok();
        if !on_a_terminal {
            command.process_group(0);
        }
        let mut child = command.spawn()?;
        // It holds the pipe's other end.
        drop(command);
        loop {
            tokio::select! {
                status = child.wait() => {
                    let status = status?;
                    return Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8);
                }
                signal = signals.next() => {
                    let pid = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
                    if let Some(pid) = pid.filter(|_| !on_a_terminal || signal == Signal::TERM) {
                        // It may have just ended.
                        let _ = kill_process(pid, signal);
                    }
                }
            }
        }
    }
}

struct Tee {
    reader: io::PipeReader,
    copy: Box<dyn Write + Send>,
}

impl Read for Tee {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.reader.read(buffer)?;
        // A reader that has gone away must not end an apply halfway.
        let _ = self.copy.write_all(&buffer[..length]).and_then(|()| self.copy.flush());
        Ok(length)
    }
}
