//! Work that is handed to a later invocation through the queue.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::json;
use unsnag_cloud::{Budget, Trigger, describe_error};
use unsnag_core::{Mode, Scope};
use unsnag_engine::{EngineError, FollowUp, Preview, Report, RunRequest, chains_in};
use unsnag_host::Letter;
use uuid::Uuid;

use crate::config::ScopeSettings;
use crate::scopes::spec_of;
use crate::{App, Error, Job, Request};

/// The least seconds before each round. They last over an hour, since a cluster's deletion can take a quarter of one.
/// Lambda cuts off a function that has fed its own queue about 16 times, so the next sweep takes over from here.
const DELAYS: [u64; 12] = [0, 45, 60, 90, 120, 180, 240, 330, 420, 540, 720, 900];
const JOINS_WITHIN: SignedDuration = SignedDuration::from_mins(3);
/// So that the work fits a queue's message. A sweep finds the rest.
const MOST_CHAINS: usize = 200;

/// It waits in queues across upgrades, so fields are only ever added.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct QueuedWork {
    pub cloud: String,
    pub root: String,
    /// Without one, every region of the scope.
    pub region: Option<String>,
    pub trigger: Trigger,
    pub round: u32,
    /// When the sweep began of which this is one share. All shares count against one cap.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sweep: Option<Timestamp>,
    /// What the run that left this changed in its other scopes.
    #[serde(default)]
    pub chains_elsewhere: usize,
    /// The chains that a narrowed run left unfinished. Without any, the work is not narrowed.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub only: BTreeSet<String>,
    /// The same in each round of one follow-up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub series: Option<Uuid>,
    /// The root stands for scopes that are yet to be found.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub discovers: bool,
}

impl QueuedWork {
    pub(crate) const KEY: &str = "continue";

    pub(crate) fn new(Scope { cloud, root, region, .. }: Scope, trigger: Trigger) -> Self {
        Self {
            cloud,
            root,
            region,
            trigger,
            round: 0,
            sweep: None,
            chains_elsewhere: 0,
            only: BTreeSet::new(),
            series: None,
            discovers: false,
        }
    }

    pub(crate) fn letter(&self) -> Letter {
        Letter::new(&json!({Self::KEY: self}))
    }
}

impl App {
    /// Queued work never widens a scope: one outside the configuration is dropped.
    pub(crate) async fn on_queued(&self, queued: &QueuedWork, budget: Budget) -> Result<Report, Error> {
        if queued.discovers {
            return self.on_discovery(queued).await;
        }
        let spec = spec_of(&queued.cloud, &queued.root, queued.region.as_deref())?;
        let scope = match self.known_scope(&spec, queued.region.as_deref()).await? {
            Some(scope) => scope,
            None if self.config.scopes.is_empty() => ScopeSettings::of(spec),
            None => return Ok(Report::default()),
        };
        let mut all = Report::default();
        for mut job in self.jobs_of(&scope, &Request::default(), true).await? {
            if queued.region.is_none() || queued.region == job.engine.cloud.scope().region {
                if queued.trigger != Trigger::Manual {
                    all.warnings.extend(job.heed_probation().await);
                }
                let report = self.run_queued(&job, queued, budget).await;
                all.absorb(report.unwrap_or_else(|error| job.failure(&error)));
            }
        }
        Ok(all)
    }

    async fn run_queued(&self, job: &Job, queued: &QueuedWork, budget: Budget) -> Result<Report, Error> {
        let follow_up = if queued.series.is_some() { self.follow_up(job, &queued.trigger).await } else { None };
        let trigger = match follow_up {
            Some(own) if Some(own.series) == queued.series => own.trigger,
            // A later run of the same cause has taken over.
            Some(other) if other.due > self.platform.clock.now() => return Ok(Report::default()),
            _ => queued.trigger.clone(),
        };
        let mut run_request =
            RunRequest { gives_way: self.gives_way(&trigger), ..RunRequest::new(trigger, job.run_request.mode) };
        (run_request.chains_elsewhere, run_request.selection.only) = (queued.chains_elsewhere, queued.only.clone());
        let work = async {
            let Some(sweep) = queued.sweep.filter(|_| run_request.mode == Mode::Fix) else {
                return job.engine.handle(&run_request, budget).await;
            };
            let preview = job.engine.preview(&run_request).await?;
            let chains_elsewhere = job.engine.tally_chains(sweep, chains_in([&preview.survey])).await?;
            job.engine.carry_out(&RunRequest { chains_elsewhere, ..run_request.clone() }, budget, Some(preview)).await
        };
        let report = job.alerting(&run_request, work.await).await?;
        if run_request.trigger == Trigger::Sweep {
            job.note_swept(&report).await?;
        }
        let region = job.engine.cloud.scope().region.clone();
        Ok(self.queue_again(job, QueuedWork { region, trigger: run_request.trigger, ..queued.clone() }, report).await)
    }

    pub(crate) async fn run(
        &self,
        job: &Job,
        run_request: &RunRequest,
        budget: Budget,
        preview: Option<Preview>,
    ) -> Result<Report, Error> {
        let run_request = &RunRequest { gives_way: self.gives_way(&run_request.trigger), ..run_request.clone() };
        let report = job.alerting(run_request, job.engine.carry_out(run_request, budget, preview).await).await?;
        let mut queued = QueuedWork::new(job.engine.cloud.scope().clone(), run_request.trigger.clone());
        if run_request.only_blockers || !run_request.selection.is_empty() {
            queued.only = report.open_findings().map(|finding| finding.head().to_string()).take(MOST_CHAINS).collect();
            if queued.only.is_empty() {
                return Ok(report);
            }
        }
        Ok(self.queue_again(job, QueuedWork { chains_elsewhere: run_request.chains_elsewhere, ..queued }, report).await)
    }

    /// Queues the trigger again if the report asks for that.
    pub(crate) async fn come_back(&self, job: &Job, trigger: &Trigger, report: Report) -> Report {
        self.queue_again(job, QueuedWork::new(job.engine.cloud.scope().clone(), trigger.clone()), report).await
    }

    /// A pipeline repeats a refused deletion every few seconds. A repeat is left to a message that is due soon.
    pub(crate) async fn joins_follow_up(&self, job: &Job, trigger: &Trigger) -> bool {
        let Trigger::DeletionRefused { at, .. } = trigger else { return false };
        let is_soon = |it: &FollowUp| self.platform.clock.now().duration_until(it.due) <= JOINS_WITHIN;
        let Some(follow_up) = self.awaited_follow_up(job, trigger).await.filter(is_soon) else { return false };
        if matches!(follow_up.trigger, Trigger::DeletionRefused { at: latest, .. } if latest >= *at) {
            return true;
        }
        let latest = FollowUp { trigger: trigger.clone(), ..follow_up };
        job.engine.store.set_follow_up(job.engine.cloud.scope(), &latest).await.is_ok()
    }

    /// One that cannot be read only costs a run more.
    async fn follow_up(&self, job: &Job, trigger: &Trigger) -> Option<FollowUp> {
        self.queue.as_ref()?;
        job.engine.store.follow_up(job.engine.cloud.scope(), trigger).await.ok()?
    }

    /// One that is overdue may be lost, or may have read the cloud already.
    async fn awaited_follow_up(&self, job: &Job, trigger: &Trigger) -> Option<FollowUp> {
        self.follow_up(job, trigger).await.filter(|it| it.due > self.platform.clock.now())
    }

    /// A failure to is one of the report's errors.
    async fn queue_again(&self, job: &Job, done: QueuedWork, mut report: Report) -> Report {
        let (Some(queue), store, scope) = (&self.queue, &job.engine.store, job.engine.cloud.scope()) else {
            return report;
        };
        let Some((seconds, least)) = report.resume_after_seconds.zip(DELAYS.get(done.round as usize)) else {
            if done.series.is_some() && self.awaited_follow_up(job, &done.trigger).await.is_none() {
                let _ = store.forget_follow_up(scope, &done.trigger).await;
            }
            return report;
        };
        let delay = Duration::from_secs(seconds.max(*least)).min(Letter::LONGEST_DELAY);
        // Work that an operator narrowed does not stand for the whole of its cause.
        let series =
            (done.only.is_empty() && done.trigger != Trigger::Manual).then(|| done.series.unwrap_or_else(Uuid::new_v4));
        let (due, queued) = (self.platform.clock.now() + delay, QueuedWork { round: done.round + 1, series, ..done });
        match (queue.send(&Letter { delay, ..queued.letter() }).await, series) {
            (Err(error), _) => report.errors.push(format!("the rest of the work could not be queued: {error}")),
            (Ok(()), Some(series)) => {
                drop(store.set_follow_up(scope, &FollowUp { series, due, trigger: queued.trigger }).await)
            }
            (Ok(()), None) => {}
        }
        report
    }

    /// An operator waits for the answer to a manual invoke, whose words cannot be queued.
    fn gives_way(&self, trigger: &Trigger) -> bool {
        self.queue.is_some() && *trigger != Trigger::Manual
    }
}

impl Job {
    /// Tells chat if the store has ended an unattended run, which would otherwise show only in a log.
    pub(crate) async fn alerting<T>(
        &self,
        run_request: &RunRequest,
        result: Result<T, EngineError>,
    ) -> Result<T, Error> {
        if let Err(EngineError::Store(error)) = &result {
            self.engine.alert(run_request, describe_error(error)).await;
        }
        Ok(result?)
    }
}
