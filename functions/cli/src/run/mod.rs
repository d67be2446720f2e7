//! `unsnag run`: plan, confirm, apply while clearing the way, and after a refusal plan again within what was confirmed.

mod invocation;
mod program;
mod rescue;
mod signals;

use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use jiff::SignedDuration;
use tempfile::TempDir;
use tokio::sync::{oneshot, watch};
use unsnag_app::{App, Error, TerraformPlan};
use unsnag_engine::Report;
use unsnag_terraform::{Changes, Log};

use crate::args::{Run, Specs};
use crate::terminal::Terminal;
use invocation::Invocation;
use program::Program;
use rescue::Rescue;
use signals::{Signals, Stopped};

const GRACE: SignedDuration = SignedDuration::from_secs(60);
/// What `plan -detailed-exitcode` gives when there is something to apply.
const HAS_CHANGES: u8 = 2;

struct Session<'a> {
    program: Program,
    rescue: Rescue<'a>,
    /// Plans hold secrets, so only this user can enter it.
    folder: TempDir,
}

/// A plan in each form in which it is needed.
struct Planned {
    binary: PathBuf,
    json: String,
    plan: TerraformPlan,
    changes: Changes,
}

enum Ended {
    With(u8),
    Broken(Error),
}

pub(crate) async fn run(app: &App, arguments: Run, terminal: &Terminal) -> Result<Report, Error> {
    let Run { retries, timeout, around, command } = arguments;
    let invocation = Invocation::parse(&command, &app.platform.environment).map_err(Error::Usage)?;
    let mut request = around.request(Specs::default());
    request.check_scopes()?;
    request.grace.get_or_insert(GRACE);
    let unready = |error: io::Error| Error::Setup(format!("the run could not be prepared: {error}"));
    let folder = tempfile::Builder::new().prefix("unsnag-").permissions(Permissions::from_mode(0o700)).tempdir();
    let (report, with_stand_ins) = Default::default();
    let mut session = Session {
        folder: folder.map_err(unready)?,
        program: Program { invocation, signals: Signals::catch().map_err(unready)?, output_aside: terminal.is_json() },
        rescue: Rescue { app, request, terminal, patience: timeout, report, with_stand_ins },
    };
    let ended = session.carry_out(retries).await;
    let mut report = session.rescue.report;
    match ended {
        Ok(status) | Err(Ended::With(status)) => report.command_status = Some(status),
        Err(Ended::Broken(error)) => report.absorb(error.into()),
    }
    if report.command_status == Some(0) {
        (report.blocked, report.gaps) = Default::default();
        report.findings.retain(|finding| finding.resolved);
    }
    // What stopped it was said when it happened.
    let unsaid = Report { stopped: Vec::new(), ..report.clone() };
    terminal.show(terminal.page().steps(&report).explanations(&report).gaps(&unsaid).store(&report));
    Ok(report)
}

impl Session<'_> {
    async fn carry_out(&mut self, retries: u8) -> Result<u8, Ended> {
        let (terminal, signals) = (self.rescue.terminal, self.program.signals.clone());
        let (first, needs_a_yes) = match self.program.invocation.saved_plan.clone() {
            Some(saved) => (self.read_plan(saved.into(), 0).await?, false),
            None => self.plan(&[], 0).await?,
        };
        let mut watched = signals.unless_stopped(self.rescue.foresee(&first.plan, &first.json)).await?;
        if needs_a_yes && !self.program.invocation.auto_approve && !signals.unless_stopped(confirm(terminal)).await? {
            terminal.say("Nothing was changed: the plan was not confirmed.");
            self.rescue.report.blocked.clear();
            return Ok(1);
        }
        let confirmed = self.rescue.app.platform.clock.now();

        let mut again: Option<Planned> = None;
        for attempt in 0.. {
            let current = again.as_ref().unwrap_or(&first);
            let (ending, ended) = watch::channel(false);
            let apply = async {
                let applied = self.program.apply(&current.binary).await;
                ending.send_replace(true);
                applied
            };
            let clear =
                signals.unless_stopped(self.rescue.clear_meanwhile(&watched, &current.plan, &current.json, ended));
            let (status, log) = tokio::join!(apply, clear).0.map_err(|error| self.unstartable(&error))?;
            if signals.any_came() {
                return Ok(status);
            }
            let may_pass = signals.unless_stopped(self.mend(current, status, log, confirmed)).await?;
            if !may_pass {
                if status == 0 {
                    signals.unless_stopped(self.rescue.remove_stand_ins()).await?;
                }
                return Ok(status);
            }
            if attempt == retries {
                terminal.say("unsnag: the way is clear, but no retry is left. Run the command again.");
                return Ok(status.max(1));
            }
            terminal.say("unsnag: the way is clear. Planning again.");
            let (next, _) = self.plan(&self.as_the_saved_plan(&first.changes)?, attempt + 1).await?;
            let beyond = next.changes.beyond(&first.changes);
            if !beyond.is_empty() {
                let why = format!("the new plan goes beyond the confirmed one, at {}", beyond.join(", "));
                terminal.say(&format!("unsnag: {why}, so it was not applied. Run the command again to review it."));
                self.rescue.report.stopped.push(why);
                return Ok(status.max(1));
            }
            watched = signals.unless_stopped(self.rescue.foresee(&next.plan, &next.json)).await?;
            again = Some(next);
        }
        Ok(1)
    }

    /// Deals with what went wrong, and says whether applying again will get further.
    async fn mend(&mut self, applied: &Planned, status: u8, mut log: Log, confirmed: jiff::Timestamp) -> bool {
        log.refused.retain(|refused| applied.plan.deletes(&refused.id));
        if status != 0 && !log.refused.is_empty() {
            return self.rescue.clear_refused(&log.refused, &applied.plan, &applied.json, confirmed).await;
        }
        // Old providers take a failed work request for a success, so a clean exit is checked too.
        let state = self.folder.path().join("state.json");
        applied.plan.creates_listeners()
            && (status == 0 || log.failed_work_request)
            && matches!(self.program.show(None, &state).await, Ok(0))
            && self.rescue.listener_may_pass(&state.to_string_lossy()).await
    }

    /// With whether it changes anything.
    async fn plan(&self, more: &[String], attempt: u8) -> Result<(Planned, bool), Ended> {
        let binary = self.folder.path().join(format!("{attempt}.plan"));
        match self.program.plan(more, &binary).await.map_err(|error| self.unstartable(&error))? {
            status @ (0 | HAS_CHANGES) => Ok((self.read_plan(binary, attempt).await?, status == HAS_CHANGES)),
            status => Err(Ended::With(status)),
        }
    }

    async fn read_plan(&self, binary: PathBuf, attempt: u8) -> Result<Planned, Ended> {
        let path = self.folder.path().join(format!("{attempt}.json"));
        match self.program.show(Some(&binary), &path).await.map_err(|error| self.unstartable(&error))? {
            0 => {}
            status => return Err(Ended::With(status)),
        }
        let json = path.to_string_lossy().into_owned();
        let plan = self.rescue.app.terraform_plan(&json).await.map_err(Ended::Broken)?;
        let changes =
            File::open(&path).map_err(Into::into).and_then(Changes::read).map_err(|error| broken(&path, &error))?;
        Ok(Planned { binary, json, plan, changes })
    }

    /// A saved plan does not record its options. Its variables, replacements and deletions stand for them.
    fn as_the_saved_plan(&self, saved: &Changes) -> Result<Vec<String>, Ended> {
        if self.program.invocation.saved_plan.is_none() {
            return Ok(Vec::new());
        }
        let file = self.folder.path().join("saved.tfvars.json");
        std::fs::write(&file, saved.variables().to_string()).map_err(|error| broken(&file, &error))?;
        let mut options = vec!["-input=false".to_owned(), format!("-var-file={}", file.display())];
        options.extend(saved.replaced_on_request().map(|address| format!("-replace={address}")));
        if let Some(addresses) = saved.only_deleted() {
            options.push("-destroy".to_owned());
            options.extend(addresses.iter().map(|address| format!("-target={address}")));
        }
        Ok(options)
    }

    fn unstartable(&self, error: &io::Error) -> Ended {
        Ended::Broken(Error::Setup(format!("{} could not be run: {error}", self.program.invocation.program)))
    }
}

impl From<Stopped> for Ended {
    fn from(Stopped(status): Stopped) -> Self {
        Self::With(status)
    }
}

fn broken(file: &Path, error: &dyn std::error::Error) -> Ended {
    Ended::Broken(Error::Setup(format!("{}: {error}", file.display())))
}

/// The answer is read on a thread that nothing waits for, so that an interrupt ends the question.
async fn confirm(terminal: &Terminal) -> bool {
    terminal.note("Apply this plan, and let unsnag clear the way for it? Only 'yes' is accepted.");
    let (sender, answer) = oneshot::channel();
    std::thread::spawn(move || sender.send(io::stdin().lines().next()));
    matches!(answer.await, Ok(Some(Ok(answer))) if answer.trim() == "yes")
}
