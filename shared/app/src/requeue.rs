//! Work that is handed to a later invocation through the queue: a sweep's share, or a run that has to wait.

use std::collections::BTreeSet;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;
use unsnag_cloud::{Budget, Trigger, describe_error};
use unsnag_core::{Mode, Scope};
use unsnag_engine::{EngineError, Preview, Report, RunRequest, chains_in};
use unsnag_host::{Letter, QUEUE_VARIABLE};

use crate::config::ScopeSettings;
use crate::scopes::spec_of;
use crate::{App, Error, Job, Request};

/// Lambda cuts off a function that has fed its own queue about 16 times. The next sweep takes over from here.
const MOST_ROUNDS: u32 = 12;
/// So that the work fits a queue's message. A sweep finds the rest.
const MOST_CHAINS: usize = 200;

/// It waits in queues across upgrades, so fields are only ever added.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct QueuedWork {
    cloud: String,
    root: String,
    /// Without one, every region of the scope.
    region: Option<String>,
    trigger: Trigger,
    round: u32,
    /// When the sweep began of which this is one share. All shares count against one cap.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    sweep: Option<Timestamp>,
    /// What the run that left this changed in its other scopes.
    #[serde(default)]
    chains_elsewhere: usize,
    /// The chains that a narrowed run left unfinished. Without any, the work is not narrowed.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    only: BTreeSet<String>,
}

impl QueuedWork {
    pub(crate) const KEY: &str = "continue";

    fn new(Scope { cloud, root, region, .. }: Scope, trigger: Trigger, round: u32) -> Self {
        Self { cloud, root, region, trigger, round, sweep: None, chains_elsewhere: 0, only: BTreeSet::new() }
    }

    fn letter(&self) -> Letter {
        Letter::new(&json!({Self::KEY: self}))
    }
}

impl App {
    /// Enqueues one message for each scope and region, and one for each unfinished incident. It reads no cloud.
    pub async fn enqueue_sweep(&self) -> Result<usize, Error> {
        let queue = self.queue.as_ref().ok_or_else(|| Error::Setup(format!("{QUEUE_VARIABLE} is not set")))?;
        let mut all_queued = Vec::new();
        for spec in self.config.scopes.iter().map(|scope| &scope.spec) {
            let (cloud, root) = (spec.cloud.to_owned(), spec.root.clone());
            let queued = |region| {
                QueuedWork::new(
                    Scope { cloud: cloud.clone(), account: String::new(), root: root.clone(), region },
                    Trigger::Sweep,
                    0,
                )
            };
            all_queued.extend(spec.regions().into_iter().map(queued));
        }
        if all_queued.is_empty() {
            return Err(Error::Setup("there is nothing to sweep; add a [[scope]] to the configuration".to_owned()));
        }
        let unfinished = self.store()?.unfinished().await?.into_iter();
        let unfinished =
            unfinished.filter(|(scope, trigger)| *trigger != Trigger::Sweep && self.configured(&scope.root).is_some());
        all_queued.extend(unfinished.map(|(scope, trigger)| QueuedWork::new(scope, trigger, 0)));
        let sweep = Some(self.platform.clock.now());
        all_queued.iter_mut().for_each(|queued| queued.sweep = sweep);
        let sends = stream::iter(&all_queued).map(|queued| async move { queue.send(&queued.letter()).await });
        sends.buffer_unordered(16).try_collect::<()>().await?;
        Ok(all_queued.len())
    }

    /// Queued work never widens a scope: one outside the configuration is dropped.
    pub(crate) async fn on_queued(&self, queued: &QueuedWork, budget: Budget) -> Result<Report, Error> {
        let scope = match self.configured_in(&queued.root, queued.region.as_deref()) {
            Some(scope) => scope.clone(),
            None if self.config.scopes.is_empty() => {
                ScopeSettings::of(spec_of(&queued.cloud, &queued.root, queued.region.as_deref())?)
            }
            None => return Ok(Report::default()),
        };
        let mut all = Report::default();
        for job in self.jobs_of(&scope, &Request::default(), true).await? {
            if queued.region.is_none() || queued.region == job.engine.cloud.scope().region {
                let report = self.run_queued(&job, queued, budget).await;
                all.absorb(report.unwrap_or_else(|error| job.failure(&error)));
            }
        }
        Ok(all)
    }

    async fn run_queued(&self, job: &Job, queued: &QueuedWork, budget: Budget) -> Result<Report, Error> {
        let mut order = RunRequest::new(queued.trigger.clone(), job.order.mode);
        (order.chains_elsewhere, order.selection.only) = (queued.chains_elsewhere, queued.only.clone());
        let work = async {
            let Some(sweep) = queued.sweep.filter(|_| order.mode == Mode::Fix) else {
                return job.engine.handle(&order, budget).await;
            };
            let preview = job.engine.preview(&order).await?;
            let chains_elsewhere = job.engine.tally_chains(sweep, chains_in([&preview.survey])).await?;
            job.engine.carry_out(&RunRequest { chains_elsewhere, ..order.clone() }, budget, Some(preview)).await
        };
        let report = job.alerting(&order, work.await).await?;
        let region = job.engine.cloud.scope().region.clone();
        Ok(self.queue_again(QueuedWork { region, ..queued.clone() }, report).await)
    }

    pub(crate) async fn run(
        &self,
        job: &Job,
        order: &RunRequest,
        budget: Budget,
        preview: Option<Preview>,
    ) -> Result<Report, Error> {
        let report = job.alerting(order, job.engine.carry_out(order, budget, preview).await).await?;
        let mut queued = QueuedWork::new(job.engine.cloud.scope().clone(), order.trigger.clone(), 0);
        if order.only_blockers || !order.selection.is_empty() {
            queued.only = report.open_findings().map(|finding| finding.head().to_string()).take(MOST_CHAINS).collect();
            if queued.only.is_empty() {
                return Ok(report);
            }
        }
        Ok(self.queue_again(QueuedWork { chains_elsewhere: order.chains_elsewhere, ..queued }, report).await)
    }

    /// Queues the trigger again if the report asks for that.
    pub(crate) async fn come_back(&self, job: &Job, trigger: &Trigger, report: Report, round: u32) -> Report {
        self.queue_again(QueuedWork::new(job.engine.cloud.scope().clone(), trigger.clone(), round), report).await
    }

    /// A failure to is one of the report's errors.
    async fn queue_again(&self, done: QueuedWork, mut report: Report) -> Report {
        if let Some((queue, seconds)) = self.queue.as_ref().zip(report.resume_after_seconds)
            && done.round < MOST_ROUNDS
        {
            // Later rounds wait longer, so that they outlast a cluster's deletion, which can take 15 minutes.
            let seconds = seconds.max(20 * u64::from(done.round));
            let queued = QueuedWork { round: done.round + 1, ..done };
            let letter = Letter { delay: Duration::from_secs(seconds).min(Letter::LONGEST_DELAY), ..queued.letter() };
            let failure = queue.send(&letter).await.err();
            report.errors.extend(failure.map(|error| format!("the rest of the work could not be queued: {error}")));
        }
        report
    }
}

impl Job {
    /// Tells chat if the store has ended an unattended run, which would otherwise show only in a log.
    pub(crate) async fn alerting<T>(&self, order: &RunRequest, result: Result<T, EngineError>) -> Result<T, Error> {
        if let Err(EngineError::Store(error)) = &result {
            self.engine.alert(order, describe_error(error)).await;
        }
        Ok(result?)
    }
}
