//! One step: save, re-read, act, read back.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use jiff::Timestamp;
use unsnag_cloud::{CloudError, ErrorKind, Snapshot, describe_error};
use unsnag_core::{Action, Policy, RecordSet, Remedy};

use super::confirm::Sent;
use super::executor::Executor;
use super::recheck::Recheck;
use super::task::Task;
use crate::execute::setback::Setback;
use crate::incident::ending::Ending;
use crate::run::survey::FRESH_FOR;
use crate::store::digest;
use crate::{FindingReport, Outcome};

const RETRIES: usize = 4;

impl Executor<'_> {
    pub(super) async fn run_step(&self, task: &Task<'_>) -> Ending {
        let _one_at_a_time = match task.remedy.lock.as_ref().and_then(|lock| self.locks.get(lock)) {
            Some(lock) => Some(lock.lock().await),
            None => None,
        };
        let mut removed = Vec::new();
        let mut ending = self.try_until_ended(task, &mut removed).await;
        self.put_records_back(task.remedy, &removed, &mut ending).await;
        if ending.outcome != Outcome::Waiting
            && (task.may_start || task.on_record.is_some())
            && let Err(error) = self.run.journal.ended(self.now(), task.remedy.key(), &ending).await
        {
            tracing::warn!(error = describe_error(&error), "a step's end was not journalled");
        }
        ending
    }

    async fn try_until_ended(&self, task: &Task<'_>, removed: &mut Vec<RecordSet>) -> Ending {
        let began = self.now();
        let backoff = ExponentialBuilder::new().with_min_delay(Duration::from_millis(500)).with_jitter();
        let mut retries = backoff.with_max_times(RETRIES).build();
        let mut waits = backoff.with_max_delay(Duration::from_secs(10)).without_max_times().build();
        let mut unfollowed = task.on_record.and_then(|earlier| earlier.operation.as_ref());
        loop {
            let attempt = match (unfollowed.take(), &task.finding) {
                (Some(operation), _) => self.confirm(task, task.remedy, Sent::As(operation), began).await,
                (None, Some(finding)) if task.may_start => self.attempt(task, finding, began, removed).await,
                (None, _) => self.follow_only(task, began).await,
            };
            let (why, wait) = match attempt {
                Ok(()) => return Ending::DONE,
                Err(Setback::Final(ending)) => return ending,
                Err(Setback::NotYet(why)) => (why, waits.next().unwrap_or_default()),
                Err(Setback::Transient { why, retry_after }) => match retries.next().filter(|_| task.may_start) {
                    Some(wait) => (why, wait.max(retry_after.unwrap_or_default())),
                    None => return Ending::new(Outcome::Failed, why),
                },
            };
            if let Err(Setback::Final(ending)) = self.wait(began, wait, &why).await {
                return ending;
            }
        }
    }

    /// For a wait, and for a change that may or may not have been sent before a run was cut off.
    async fn follow_only(&self, task: &Task<'_>, began: Timestamp) -> Result<(), Setback> {
        if task.remedy.action != Action::Wait && !self.run.engine.cloud.is_done(task.remedy).await? {
            let fresh = self.rechecker.read(&task.remedy.target).await?;
            if !matches!(fresh.standing(task.remedy, &task.remedy.target), Recheck::Leaving) {
                let note = "an earlier run was cut off while sending it, and this run may not send it";
                return Err(Setback::Final(Ending::new(Outcome::Skipped, note)));
            }
        }
        self.confirm(task, task.remedy, Sent::Perhaps, began).await
    }

    async fn attempt(
        &self,
        task: &Task<'_>,
        finding: &FindingReport,
        began: Timestamp,
        removed: &mut Vec<RecordSet>,
    ) -> Result<(), Setback> {
        let cloud = &self.run.engine.cloud;
        cloud.turn_to_prepare().await;
        self.check_deadline()?;
        let expected = self.rechecker.expect();
        let snapshot = match cloud.save(task.remedy).await {
            Ok(snapshot) => self
                .run
                .incident
                .back_up(&self.run.engine.store, task.remedy, &snapshot)
                .await
                .map(|()| Ok(snapshot))?,
            // Gone, or forbidden: the fresh read tells which.
            Err(error) if error.kind == ErrorKind::NotFound => Err(error),
            Err(error) => return Err(error.into()),
        };
        drop(expected);
        let mut fresh = self.rechecker.read(&task.remedy.target).await?;
        if matches!(fresh.standing(task.remedy, &finding.id), Recheck::Due(_)) {
            cloud.turn(task.remedy).await;
            if self.now().duration_since(fresh.at) > FRESH_FOR {
                fresh = self.rechecker.read(&task.remedy.target).await?;
            }
        }
        match fresh.standing(task.remedy, &finding.id) {
            Recheck::Due(remedy) => {
                let mut snapshot = snapshot?;
                if remedy.snapshot_first {
                    self.preserve(remedy, finding, &mut snapshot, began).await?;
                }
                self.send(task, remedy, finding, &snapshot, began, removed).await
            }
            Recheck::Leaving => self.confirm(task, task.remedy, Sent::Perhaps, began).await,
            Recheck::NotYet(why) => Err(Setback::NotYet(why.to_owned())),
            // Behind a gap, "not found" may only mean that our rights were taken away.
            Recheck::Withdrawn { why, behind_gap } => match (cloud.is_done(task.remedy).await?, behind_gap) {
                (true, false) => self.confirm(task, task.remedy, Sent::Perhaps, began).await,
                (_, true) => Err(Setback::Transient { why, retry_after: None }),
                (false, false) => Err(Setback::Final(Ending::new(Outcome::Skipped, why))),
            },
        }
    }

    async fn send(
        &self,
        task: &Task<'_>,
        remedy: &Remedy,
        finding: &FindingReport,
        snapshot: &Snapshot,
        began: Timestamp,
        removed: &mut Vec<RecordSet>,
    ) -> Result<(), Setback> {
        let (run, key) = (self.run, remedy.key());
        self.check_deadline()?;
        run.journal.started(self.now(), remedy, task.attachments, finding, snapshot).await?;
        if let Some(why) = run.engine.store.paused().await {
            return Err(Setback::Final(Ending::new(Outcome::Skipped, why)));
        }
        self.hold_lease().await?;

        self.remove_records(remedy, removed).await?;
        // The same token makes a repeat harmless; a new one after a failure makes the retry count.
        // This text never changes, since a step may be repeated by a later release.
        let failures = self.rechecker.failed_attempts(&key).await;
        let token = digest(&format!("{} StepKey(\"{}\") {failures}", run.incident.id, key.as_str()));
        tracing::info!(step = remedy.summary, id = %remedy.target, "sending the change");
        let operation = match run.engine.cloud.start(remedy, snapshot, token).await {
            Ok(operation) => operation,
            Err(error) if error.kind == ErrorKind::NotFound && self.is_surely_done(remedy).await? => None,
            Err(error) if error.kind == ErrorKind::Permanent => return Err(self.count_failure(remedy, error).await),
            Err(error) => return Err(error.into()),
        };
        if let Some(operation) = &operation {
            self.rechecker.note_own(operation.clone()).await;
            if let Err(error) = run.journal.accepted(self.now(), key, operation.clone()).await {
                tracing::warn!(error = describe_error(&error), "an operation was not journalled");
            }
        }
        self.confirm(task, remedy, operation.as_ref().map_or(Sent::AndDone, Sent::As), began).await
    }

    /// Safety rule 9: a failure that can pass uses up one attempt, and one that cannot uses up all.
    pub(super) async fn count_failure(&self, remedy: &Remedy, error: CloudError) -> Setback {
        let is_permanent = error.kind == ErrorKind::Permanent;
        if let Err(error) =
            self.rechecker.note_failures(remedy.key(), if is_permanent { Policy::ATTEMPTS } else { 1 }).await
        {
            return Setback::Final(Ending::new(Outcome::Failed, describe_error(&error)));
        }
        if self.rechecker.failed_attempts(&remedy.key()).await < Policy::ATTEMPTS {
            return error.into();
        }
        let error = CloudError { hint: remedy.if_refused.clone().filter(|_| is_permanent).or(error.hint), ..error };
        Setback::Final(Ending::new(Outcome::Failed, error.to_string()))
    }

    fn check_deadline(&self) -> Result<(), Setback> {
        if self.run.budget.deadline.is_some_and(|deadline| self.now() > deadline) {
            return Err(Setback::Final(Ending::new(Outcome::Waiting, "the run is near its deadline")));
        }
        Ok(())
    }

    pub(super) fn now(&self) -> Timestamp {
        self.run.engine.clock.now()
    }
}
