//! Handles a payload: an event, a batch, a schedule's tick or a manual invoke.

mod regions;
mod scopes;

use serde_json::Value;
use unsnag_cloud::{Budget, describe_error};
use unsnag_engine::{Choice, Outcome, Report, RunRequest};
use unsnag_provider::Event;

use crate::config::ScopeSettings;
use crate::discovery::{Scopes, first_problem};
use crate::payload::Work;
use crate::{Action, Answering, App, Authority, Error, Job, Request, payload, providers};

#[derive(Default)]
pub struct Answer {
    pub report: Report,
    /// For an SQS batch, the ids of the messages that are to be delivered again.
    pub redeliver: Option<Vec<String>>,
    /// Why each record that is not unsnag's business was passed over.
    pub ignored: Vec<String>,
    /// Nothing in the payload could be handled, and no operator waits for the report.
    pub failed: bool,
}

impl Answer {
    /// The report, within what a function may return.
    pub fn response(&mut self) -> &Report {
        self.report.fit_into(Report::LARGEST_RESPONSE);
        &self.report
    }

    /// For a host, where nobody reads the report.
    pub fn log(&self) {
        self.ignored.iter().for_each(|why| tracing::info!(why, "event ignored"));
        self.report.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
        self.report.errors.iter().for_each(|error| tracing::error!(error, "not handled"));
    }
}

impl App {
    /// `flags` may name the scopes that events are handled in. One bad record never stops the others.
    pub async fn handle(&self, payload: &Value, flags: &Request, budget: Budget) -> Answer {
        let mut answer = Answer::default();
        let Some(messages) = payload::queue_messages(payload) else {
            let work = payload::sort(payload);
            let (pieces, manual) = (
                work.len(),
                matches!(work[..], [Work::Manual(ref it)] if !matches!(it.action, Some(Action::Sweep | Action::Digest))),
            );
            let (report, failures) = self.do_all(work, flags, budget, &mut answer.ignored).await;
            return Answer { report, failed: !manual && failures > 0 && failures == pieces, ..answer };
        };
        let redeliver = answer.redeliver.insert(Vec::new());
        for (id, work) in messages {
            let (report, _) = self.do_all(work, flags, budget, &mut answer.ignored).await;
            let unfinished = self.queue.is_none() && report.steps.iter().any(|step| step.outcome == Outcome::Waiting);
            redeliver.extend((unfinished || !report.errors.is_empty()).then_some(id));
            answer.report.absorb(report);
        }
        answer
    }

    /// Also returns how many pieces failed outright.
    async fn do_all(
        &self,
        work: Vec<Work>,
        flags: &Request,
        budget: Budget,
        ignored: &mut Vec<String>,
    ) -> (Report, usize) {
        let (mut all, mut failures) = (Report::default(), 0);
        for piece in work {
            let result = match piece {
                Work::Event(event) => match self.on_event(&event, flags, budget).await.transpose() {
                    Some(result) => result,
                    None => {
                        ignored.push(format!("{} is outside every scope", event.trigger.cause()));
                        continue;
                    }
                },
                Work::Manual(request) => self.on_request(*request, flags, budget).await,
                Work::QueuedWork(queued) => self.on_queued(&queued, budget).await,
                Work::Press(press) => self.on_press(&press, budget).await,
                Work::Ignored(why) => {
                    ignored.push(why);
                    continue;
                }
                Work::Malformed(why) => Err(Error::Usage(why)),
            };
            let report = result.unwrap_or_else(Report::from);
            failures += usize::from(!report.errors.is_empty() && report.scopes.is_empty());
            all.absorb(report);
        }
        (all, failures)
    }

    async fn on_request(&self, request: Request, flags: &Request, budget: Budget) -> Result<Report, Error> {
        let choice = match request.action.unwrap_or(Action::Scan) {
            Action::Scan | Action::Fix | Action::Sweep => return self.on_scopes(request, flags, budget).await,
            Action::Incidents => return self.incidents(request.incident.as_deref()).await,
            Action::Pause => return self.set_paused(true).await,
            Action::Resume => return self.set_paused(false).await,
            Action::Digest => return self.digest(true).await,
            Action::Doctor => return Ok(Report { checks: self.checks(flags).await, ..Report::default() }),
            Action::Approve => Choice::Approve,
            Action::Keep => Choice::Keep,
        };
        let incident = request.incident.as_deref().ok_or(Error::Usage("the payload needs `incident`".to_owned()))?;
        let by = request.by.map_or("a manual invoke".to_owned(), |name| format!("{name} (by a manual invoke)"));
        let word = Answering { incident, plan: request.plan.as_deref(), choice, by, at: self.platform.clock.now() };
        self.answer(word, Authority::Deployment, budget).await
    }

    async fn on_scopes(&self, mut request: Request, flags: &Request, budget: Budget) -> Result<Report, Error> {
        let known = self.written_scopes(flags)?;
        let named = request.named_scopes()?;
        for spec in named.iter().filter(|spec| !known.is_empty() && known.iter().all(|it| it.spec.root != spec.root)) {
            let is_found = flags.named_scopes()?.is_empty()
                && self.known_scope(spec, None).await?.is_some_and(|it| it.spec.root == spec.root);
            if !is_found {
                return Err(Error::Usage(format!("{} is not one of the configured scopes", spec.root)));
            }
        }
        request.only_narrows = !request.regions.is_empty() && flags.named_scopes()?.is_empty();
        if named.is_empty() {
            request.take_scopes_from(flags);
        }
        request.clusters.clone_from(&flags.clusters);
        match request.action {
            Some(Action::Fix) => self.fix(&request, budget).await,
            Some(Action::Sweep) => self.sweep(&request, budget).await,
            _ => {
                let (jobs, mut report) = self.open(&request).await?;
                report.absorb(self.scan(&jobs).await?);
                Ok(report)
            }
        }
    }

    /// Nothing if it is outside every scope.
    async fn on_event(&self, event: &Event, flags: &Request, budget: Budget) -> Result<Option<Report>, Error> {
        let mut scopes = self.named_or_configured(flags).await?;
        if scopes.is_empty() {
            let own = providers::of(event.cloud)?.scope(&event.origin, &flags.flags());
            scopes.push(ScopeSettings::of(own.map_err(Error::Usage)?));
        }
        let trigger = &event.trigger;
        scopes.retain(|scope| scope.spec.cloud == event.cloud);
        let Scopes { all, problems } = self.discover(scopes, Some(&event.origin), flags).await?;
        let Some((scope, mut job)) = self.scene_of(event, &all, flags).await? else {
            return first_problem(&problems).map_or(Ok(None), Err);
        };
        if job.engine.request_succeeds(trigger, budget).await || self.joins_follow_up(&job, trigger).await {
            return Ok(Some(Report::default()));
        }
        if !flags.terraform.is_empty() || self.config.scopes.iter().any(|it| !it.terraform.is_empty()) {
            let mut with_specs = self.jobs_of(scope, flags, true).await?.into_iter();
            let lost = || Error::Setup("the event's scope could not be opened again".to_owned());
            job = with_specs.find(|other| other.engine.cloud.scope() == job.engine.cloud.scope()).ok_or_else(lost)?;
        }
        let warning = job.heed_probation().await;
        let mut report = self.run(&job, &RunRequest::new(trigger.clone(), job.run_request.mode), budget, None).await?;
        report.warnings.extend(warning);
        Ok(Some(report))
    }

    /// The first scope that holds the event's resource. One that cannot be read fails only events that no other holds.
    async fn scene_of<'a>(
        &self,
        event: &Event,
        scopes: &'a [ScopeSettings],
        flags: &Request,
    ) -> Result<Option<(&'a ScopeSettings, Job)>, Error> {
        let (mut covering, mut failure) = (Vec::new(), None);
        let provider = providers::of(event.cloud)?;
        let may_cover = |spec| provider.may_cover(spec, &event.origin);
        for scope in scopes.iter().filter(|scope| may_cover(&scope.spec)) {
            let jobs = self.jobs_of(scope, flags, false).await.map_err(|error| failure = Some(error));
            for job in jobs.unwrap_or_default() {
                match job.connection.covers(&event.origin).await {
                    Ok(covers) => covering.extend(covers.then_some((scope, job))),
                    Err(error) => failure = Some(error.into()),
                }
            }
        }
        if covering.len() > 1 {
            let Some(resource) = &event.resource else { return Ok(Some(covering.swap_remove(0))) };
            for at in 0..covering.len() {
                match covering[at].1.connection.has(resource).await {
                    Ok(true) => return Ok(Some(covering.swap_remove(at))),
                    Ok(false) => {}
                    Err(error) => failure = Some(error.into()),
                }
            }
            covering.truncate(usize::from(failure.is_none()));
        }
        covering.pop().map_or(failure.map_or(Ok(None), Err), |scene| Ok(Some(scene)))
    }
}

impl Job {
    /// An error, with the scope that it is about.
    pub fn failure(&self, error: &dyn std::error::Error) -> Report {
        Report::of_error(format!("{}: {}", self.engine.cloud.scope(), describe_error(error)))
    }
}
