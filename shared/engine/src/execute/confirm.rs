//! Waiting for a change: done means that a read shows it done.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use jiff::Timestamp;
use unsnag_cloud::{CloudError, ErrorKind, OperationState};
use unsnag_core::{Action, OperationId, Remedy};

use super::executor::Executor;
use super::setback::Setback;
use super::task::Task;
use crate::Outcome;
use crate::incident::ending::Ending;

/// What the cloud has said of a change.
pub(super) enum Sent<'a> {
    As(&'a OperationId),
    AndDone,
    /// By someone else, or with no answer.
    Perhaps,
}

impl Executor<'_> {
    /// Follows the operation, then reads back the change, then waits for the target's attachments to go.
    pub(super) async fn confirm(
        &self,
        task: &Task<'_>,
        remedy: &Remedy,
        sent: Sent<'_>,
        began: Timestamp,
    ) -> Result<(), Setback> {
        let cloud = &self.run.engine.cloud;
        let mut vouched = matches!(sent, Sent::AndDone);
        let mut operation = if let Sent::As(operation) = sent { Some(operation) } else { None };
        let attachments = task.attachments.iter().map(|id| Remedy::new(Action::Wait, id.clone(), String::new()));
        let mut unconfirmed: Vec<Remedy> = attachments.chain([remedy.clone()]).collect();
        let since = task.on_record.map_or(began, |earlier| earlier.started);
        let polls = ExponentialBuilder::new().with_min_delay(Duration::from_millis(250)).with_factor(1.5);
        let mut polls = polls.with_max_delay(Duration::from_secs(5)).without_max_times().build();
        while let Some(next) = unconfirmed.last() {
            let advanced = match operation {
                Some(running) => match cloud.follow(remedy, running).await {
                    Ok(OperationState::Failed(error)) => return Err(self.count_failure(remedy, error).await),
                    Ok(OperationState::Running) => Ok(false),
                    // An operation that cannot be read leaves the read-back to decide.
                    ended @ (Ok(OperationState::Succeeded)
                    | Err(CloudError { kind: ErrorKind::NotFound | ErrorKind::Forbidden, .. })) => {
                        (operation, vouched) = (None, ended.is_ok());
                        continue;
                    }
                    Err(error) => Err(error),
                },
                None if vouched || next.target != remedy.target => cloud.is_done(next).await,
                None => self.is_surely_done(next).await,
            };
            let why = match advanced {
                Ok(true) => {
                    unconfirmed.pop();
                    continue;
                }
                Ok(false) => {
                    format!("{} has not finished", operation.map_or(next.target.as_str(), OperationId::as_str))
                }
                Err(error) if error.kind == ErrorKind::Transient => error.to_string(),
                Err(error) => return Err(Setback::Final(Ending::new(Outcome::Failed, error.to_string()))),
            };
            let limit = self.run.engine.policy.hang_limit;
            if self.now().duration_since(since) >= limit {
                return Err(Setback::Final(Ending::new(Outcome::Failed, format!("{why} after {limit:#}"))));
            }
            self.wait(began, polls.next().unwrap_or_default(), &why).await?;
        }
        Ok(())
    }

    /// Where "not found" can also mean "forbidden", it takes a whole reading without the target to show it gone.
    pub(super) async fn is_surely_done(&self, remedy: &Remedy) -> Result<bool, CloudError> {
        let is_done = self.run.engine.cloud.is_done(remedy).await?;
        if !is_done || !matches!(remedy.action, Action::Delete | Action::Wait) {
            return Ok(is_done);
        }
        Ok(self.rechecker.read(&remedy.target).await.is_ok_and(|fresh| fresh.lacks(&remedy.target)))
    }

    /// Sleeps if the budget and the lease allow it; otherwise the step goes on in a later run.
    pub(super) async fn wait(&self, began: Timestamp, period: Duration, why: &str) -> Result<(), Setback> {
        if !self.run.budget.allows(began, self.now(), period) {
            return Err(Setback::Final(Ending::new(Outcome::Waiting, why)));
        }
        self.hold_lease().await?;
        self.run.engine.clock.sleep(period).await;
        Ok(())
    }

    pub(super) async fn hold_lease(&self) -> Result<(), Setback> {
        match self.run.lease.hold().await {
            Ok(true) => Ok(()),
            Ok(false) => Err(Setback::Final(Ending::new(Outcome::Waiting, "another run has taken over"))),
            Err(error) => Err(Setback::Final(Ending::new(Outcome::Waiting, unsnag_cloud::describe_error(&error)))),
        }
    }
}
