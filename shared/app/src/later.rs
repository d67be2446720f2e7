//! Work that is handed to a later invocation through the queue: a sweep's share, or a run that has to wait.

use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::json;
use unsnag_core::Scope;
use unsnag_engine::{Budget, Order, Report, Trigger};
use unsnag_host::{Letter, QUEUE_VARIABLE};

use crate::config::ScopeSettings;
use crate::site::Place;
use crate::{App, Error, Job, Request};

/// Lambda cuts off a function that has fed its own queue about 16 times. The next sweep takes over from here.
const MOST_ROUNDS: u32 = 12;

/// It waits in queues across upgrades, so fields are only ever added.
#[derive(Serialize, Deserialize)]
pub(crate) struct Errand {
    cloud: String,
    root: String,
    /// Without one, every region of the scope.
    region: Option<String>,
    trigger: Trigger,
    round: u32,
}

impl Errand {
    pub(crate) const KEY: &str = "continue";

    fn new(Scope { cloud, root, region, .. }: Scope, trigger: Trigger, round: u32) -> Self {
        Self { cloud, root, region, trigger, round }
    }

    fn letter(&self) -> Letter {
        Letter::new(&json!({Self::KEY: self}))
    }
}

impl App {
    /// Enqueues one message for each scope and region, and one for each unfinished incident. It reads no cloud.
    pub async fn enqueue_sweep(&self) -> Result<usize, Error> {
        let queue = self.queue.as_ref().ok_or_else(|| Error::Setup(format!("{QUEUE_VARIABLE} is not set")))?;
        let mut errands = Vec::new();
        for place in self.config.scopes.iter().map(|scope| &scope.place) {
            let (cloud, root) = (place.cloud().to_owned(), place.root().to_owned());
            let errand =
                |region| Errand { cloud: cloud.clone(), root: root.clone(), region, trigger: Trigger::Sweep, round: 0 };
            errands.extend(place.regions().into_iter().map(errand));
        }
        if errands.is_empty() {
            return Err(Error::Setup("there is nothing to sweep; add a [[scope]] to the configuration".to_owned()));
        }
        let unfinished = self.store()?.unfinished().await?.into_iter();
        let unfinished =
            unfinished.filter(|(scope, trigger)| *trigger != Trigger::Sweep && self.configured(&scope.root).is_some());
        errands.extend(unfinished.map(|(scope, trigger)| Errand::new(scope, trigger, 0)));
        let sends = stream::iter(&errands).map(|errand| async move { queue.send(&errand.letter()).await });
        sends.buffer_unordered(16).try_collect::<()>().await?;
        Ok(errands.len())
    }

    /// An errand never widens a scope: one outside the configuration is dropped.
    pub(crate) async fn on_errand(&self, errand: &Errand, budget: Budget) -> Result<Report, Error> {
        let scope = match self.configured(&errand.root) {
            Some(scope) => scope.clone(),
            None if self.config.scopes.is_empty() => {
                ScopeSettings::of(Place::of(&errand.cloud, &errand.root, errand.region.as_deref())?)
            }
            None => return Ok(Report::default()),
        };
        let mut all = Report::default();
        for job in self.jobs_of(&scope, &Request::default(), true).await? {
            if errand.region.is_none() || errand.region == job.engine.cloud.scope().region {
                let order = Order::new(errand.trigger.clone(), job.order.mode);
                all.absorb(
                    self.run(&job, &order, budget, errand.round).await.unwrap_or_else(|error| job.failure(&error)),
                );
            }
        }
        Ok(all)
    }

    pub(crate) async fn run(&self, job: &Job, order: &Order, budget: Budget, round: u32) -> Result<Report, Error> {
        let report = job.engine.handle(order, budget).await?;
        Ok(self.come_back(job, &order.trigger, report, round).await)
    }

    /// Queues the trigger again if the report asks for that. A failure to is one of the report's errors.
    pub(crate) async fn come_back(&self, job: &Job, trigger: &Trigger, mut report: Report, round: u32) -> Report {
        if let Some((queue, seconds)) = self.queue.as_ref().zip(report.resume_after_seconds)
            && round < MOST_ROUNDS
        {
            let errand = Errand::new(job.engine.cloud.scope().clone(), trigger.clone(), round + 1);
            let letter = Letter { delay: Duration::from_secs(seconds).min(Letter::LONGEST_DELAY), ..errand.letter() };
            let failure = queue.send(&letter).await.err();
            report.errors.extend(failure.map(|error| format!("the rest of the work could not be queued: {error}")));
        }
        report
    }
}
