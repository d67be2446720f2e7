//! Terraform: plan, confirm, apply while clearing the way, and after a refusal plan again within what was confirmed.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use tokio::sync::{oneshot, watch};
use unsnag_app::{Error, TerraformPlan};
use unsnag_terraform::Changes;

use super::invocation::Invocation;
use super::output::Seen;
use super::rescue::Confirmed;
use super::{Ended, Session};
use crate::terminal::Terminal;

const DEFAULT_RETRIES: u8 = 3;
/// What `plan -detailed-exitcode` gives when there is something to apply.
const HAS_CHANGES: u8 = 2;

/// A plan in each form in which it is needed.
struct Planned {
    binary: PathBuf,
    json: String,
    plan: TerraformPlan,
    changes: Changes,
}

impl Session<'_> {
    pub(super) async fn run_terraform(&mut self, invocation: &Invocation) -> Result<u8, Ended> {
        let (terminal, signals) = (self.rescue.terminal, self.program.signals.clone());
        let (first, needs_a_yes) = match invocation.saved_plan.clone() {
            Some(saved) => (self.read_plan(invocation, saved.into(), 0).await?, false),
            None => self.plan(invocation, &[], 0).await?,
        };
        if let Some(parent) = &self.parent {
            parent.share_plan(&first.json).map_err(|error| broken(Path::new(&first.json), &error))?;
        }
        signals.unless_stopped(self.rescue.foresee(&first.plan, &first.json)).await?;
        signals.unless_stopped(self.rescue.list_unproven(&first.plan, &first.json)).await?;
        if needs_a_yes && !invocation.auto_approve && !signals.unless_stopped(confirm(terminal)).await? {
            terminal.say("Nothing was changed: the plan was not confirmed.");
            self.rescue.in_the_way.blocked.clear();
            return Ok(1);
        }
        let confirmed = Confirmed { plan: &first.plan, file: &first.json, at: self.rescue.app.platform.clock.now() };
        signals.unless_stopped(self.rescue.record(Some(confirmed))).await?;
        self.apply(invocation, &first, confirmed).await
    }

    async fn apply(&mut self, invocation: &Invocation, first: &Planned, word: Confirmed<'_>) -> Result<u8, Ended> {
        let (terminal, signals) = (self.rescue.terminal, self.program.signals.clone());
        let mut again: Option<Planned> = None;
        for attempt in 0.. {
            let current = again.as_ref().unwrap_or(first);
            let confirmed = Confirmed { plan: &current.plan, file: &current.json, at: word.at };
            let seen = watch::Sender::default();
            let apply = self.program.run(self.program.apply(invocation, &current.binary), &seen);
            let clear = signals.unless_stopped(self.rescue.clear_during_apply(confirmed, seen.subscribe()));
            let status = tokio::join!(apply, clear).0.map_err(|error| self.unstartable(&error))?;
            if signals.any_came() {
                return Ok(status);
            }
            let seen = seen.borrow().clone();
            if !signals.unless_stopped(self.hint(invocation, confirmed, status, seen)).await? {
                if status == 0 {
                    signals.unless_stopped(self.rescue.remove_stand_ins()).await?;
                }
                return Ok(status);
            }
            if attempt == self.retries.unwrap_or(DEFAULT_RETRIES) {
                terminal.say("unsnag: the way is clear, but no retry is left. Run the command again.");
                return Ok(status.max(1));
            }
            terminal.say("unsnag: the way is clear. Planning again.");
            let options = self.as_the_saved_plan(invocation, &first.changes)?;
            let (next, _) = self.plan(invocation, &options, attempt + 1).await?;
            let beyond = next.changes.beyond(&first.changes);
            if !beyond.is_empty() {
                let why = format!("the new plan goes beyond the confirmed one, at {}", beyond.join(", "));
                terminal.say(&format!("unsnag: {why}, so it was not applied. Run the command again to review it."));
                self.rescue.done.stopped.push(why);
                return Ok(status.max(1));
            }
            signals.unless_stopped(self.rescue.foresee(&next.plan, &next.json)).await?;
            again = Some(next);
        }
        Ok(1)
    }

    /// Deals with what went wrong, and says whether applying again will get further.
    async fn hint(&mut self, invocation: &Invocation, applied: Confirmed<'_>, status: u8, mut seen: Seen) -> bool {
        seen.refused.retain(|refused| applied.plan.deletes(&refused.id));
        if status != 0 && !seen.refused.is_empty() {
            return self.rescue.clear_refused(&seen.refused, Some(applied), self.deadline()).await;
        }
        // Old providers take a failed work request for a success, so a clean exit is checked too.
        let state = self.folder.path().join("state.json");
        applied.plan.creates_listeners()
            && (status == 0 || seen.failed_work_request)
            && matches!(self.program.show(invocation, None, &state).await, Ok(0))
            && self.rescue.listener_may_pass(&state.to_string_lossy()).await
    }

    /// With whether it changes anything.
    async fn plan(&self, invocation: &Invocation, more: &[String], attempt: u8) -> Result<(Planned, bool), Ended> {
        let (binary, seen) = (self.folder.path().join(format!("{attempt}.plan")), watch::Sender::default());
        let status = self.program.run(self.program.plan(invocation, more, &binary), &seen).await;
        match status.map_err(|error| self.unstartable(&error))? {
            status @ (0 | HAS_CHANGES) => {
                Ok((self.read_plan(invocation, binary, attempt).await?, status == HAS_CHANGES))
            }
            _ if attempt == 0 && seen.borrow().cannot_save_plan => Err(Ended::WithoutPlan),
            status => Err(Ended::With(status)),
        }
    }

    async fn read_plan(&self, invocation: &Invocation, binary: PathBuf, attempt: u8) -> Result<Planned, Ended> {
        let path = self.folder.path().join(format!("{attempt}.json"));
        match self.program.show(invocation, Some(&binary), &path).await.map_err(|error| self.unstartable(&error))? {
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
    fn as_the_saved_plan(&self, invocation: &Invocation, saved: &Changes) -> Result<Vec<String>, Ended> {
        if invocation.saved_plan.is_none() {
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
