//! The one way through: lease, survey, execute, report.

use std::time::Duration;

use jiff::SignedDuration;
use tracing::Instrument;
use unsnag_cloud::{Budget, OperationState, Trigger};
use unsnag_core::{Action, Remedy};

use crate::execute::task::Execution;
use crate::execute::{Executed, execute};
use crate::incident::{Incident, Journal};
use crate::report::summary::summarise;
use crate::run::parts::{Engine, EngineError, Progress};
use crate::store::Lease;
use crate::{Outcome, Preview, Report, RunRequest, StoreError};

/// An event's incident is closed after this long, whatever remains: the sweep reports that.
const EVENT_INCIDENT_LIFE: SignedDuration = SignedDuration::from_hours(7 * 24);
const FOLLOW_REQUEST_FOR: SignedDuration = SignedDuration::from_secs(90);
const RESUME_WORK_AFTER_SECONDS: u64 = 30;
const RESEND_AFTER_SECONDS: u64 = 300;

impl Engine {
    /// Handles one trigger.
    ///
    /// # Guarantees
    /// After any result, and after being cut off at any point, handling the same trigger again is safe, and
    /// finishes what was begun.
    pub async fn handle(&self, run_request: &RunRequest, budget: Budget) -> Result<Report, EngineError> {
        self.carry_out(run_request, budget, None).await
    }

    /// Like [`Self::handle`], and may spare a reading by going on from the preview that the order was made from.
    pub async fn carry_out(
        &self,
        run_request: &RunRequest,
        budget: Budget,
        preview: Option<Preview>,
    ) -> Result<Report, EngineError> {
        let scope = self.cloud.scope();
        let for_lease =
            if run_request.gives_way { Budget { patience: SignedDuration::ZERO, ..budget } } else { budget };
        let Some(lease) = self.lease(for_lease).await? else { return self.leave_for_later(run_request).await };
        let result = async {
            let incident = Incident::open(&self.store, scope, &run_request.trigger, self.clock.now()).await?;
            let span = tracing::info_span!("incident", incident = incident.id, %scope);
            self.work_on(&incident, run_request, &lease, budget, preview).instrument(span).await
        };
        let result = result.await;
        if let Err(error) = lease.release().await {
            tracing::warn!(%error, "the lease was not released, and will run out by itself");
        }
        result
    }

    /// The triggers of the scope's unfinished incidents, for a sweep to handle again.
    pub async fn unfinished(&self) -> Result<Vec<Trigger>, StoreError> {
        let open = Incident::all_open(&self.store, self.cloud.scope()).await?;
        Ok(open.into_iter().map(|incident| incident.trigger).collect())
    }

    pub(crate) fn tell(&self, progress: Progress<'_>) {
        if let Some(listener) = &self.listener {
            listener(progress);
        }
    }

    /// Follows the work that an event announced. Nearly all of it succeeds, and then needs no lease and no survey.
    pub async fn request_succeeds(&self, trigger: &Trigger, budget: Budget) -> bool {
        let Trigger::WorkRequested { resource, operation: Some(operation), at, .. } = trigger else { return false };
        let (wait, interval) = (Remedy::new(Action::Wait, resource.clone(), String::new()), Duration::from_secs(2));
        let budget = Budget { patience: budget.patience.min(FOLLOW_REQUEST_FOR), ..budget };
        let began = self.clock.now().min(*at);
        loop {
            match self.cloud.follow(&wait, operation).await {
                Ok(OperationState::Running) if budget.allows(began, self.clock.now(), interval) => {
                    self.clock.sleep(interval).await;
                }
                state => return matches!(state, Ok(OperationState::Succeeded)),
            }
        }
    }

    pub(crate) async fn lease(&self, budget: Budget) -> Result<Option<Lease<'_>>, StoreError> {
        let (began, interval) = (self.clock.now(), Duration::from_secs(1));
        loop {
            let lease = Lease::take(&self.store, self.cloud.scope(), self.clock.as_ref()).await?;
            if lease.is_some() || !budget.allows(began, self.clock.now(), interval) {
                return Ok(lease);
            }
            self.tell(Progress::WaitingForLease);
            self.clock.sleep(interval).await;
        }
    }

    /// Records the trigger, so that a sweep handles it even if this host never comes back.
    async fn leave_for_later(&self, run_request: &RunRequest) -> Result<Report, EngineError> {
        let (scope, now) = (self.cloud.scope(), self.clock.now());
        self.store.remember(scope, |known| run_request.trigger.teach(&mut known.memory, now)).await?;
        Incident::open(&self.store, scope, &run_request.trigger, now).await?;
        Ok(Report {
            stopped: vec![format!("another run is working on {scope}")],
            resume_after_seconds: Some(Lease::TERM.as_secs().unsigned_abs()),
            ..Report::default()
        })
    }

    async fn work_on(
        &self,
        incident: &Incident,
        run_request: &RunRequest,
        lease: &Lease<'_>,
        budget: Budget,
        preview: Option<Preview>,
    ) -> Result<Report, EngineError> {
        let journal = Journal::load(&self.store, &incident.id).await?;
        let execution = Execution { engine: self, run_request, incident, journal: &journal, lease, budget };
        let rulings = self.rule_on_claims(execution).await?;
        let approved = self.as_approved(run_request, &rulings);
        let survey = self.survey_under(lease, &approved, preview.filter(|_| rulings.is_empty())).await?;
        let mut executed = Executed::default();
        if lease.hold().await? {
            self.acknowledge(execution, &survey, &rulings).await?;
            executed = execute(Execution { run_request: &approved, ..execution }, &survey).await?;
        }
        let mut report = summarise(&survey, run_request.mode, &journal.steps, &executed.endings);
        report.stopped.extend(executed.stopped);
        report.store = Some(self.store.name().to_owned());
        report.decisions = rulings.iter().map(|ruling| ruling.shown.clone()).collect();

        // From here on an error goes into the report, which must still show what was done.
        let mut failures = Vec::from_iter(executed.unsaved);
        let waiting = executed.endings.values().any(|ending| ending.outcome == Outcome::Waiting);
        let is_held = lease.hold().await.unwrap_or_else(|error| {
            failures.push(error);
            // Telling twice is better than not at all.
            true
        });
        if !is_held {
            report.resume_within(Some(RESUME_WORK_AFTER_SECONDS));
        } else if waiting {
            // One message tells the whole story, so a channel that cannot edit waits for the end.
            report.resume_within(Some(RESUME_WORK_AFTER_SECONDS));
            failures.extend(self.tell_progress(execution, &rulings, report.abridged()).await.err());
        } else {
            failures.extend(self.tell_outcome(execution, &survey, &rulings, &mut report).await.err());
            if failures.is_empty() {
                failures.extend(self.conclude(incident, &journal, &report).await.err());
            }
        }
        if journal.len() > 0 {
            report.scopes.iter_mut().for_each(|scope| scope.incident = Some(incident.id.clone()));
        }
        match self.deliver().await {
            Ok(unsent) => report.unsent_messages = unsent,
            Err(error) => failures.push(error),
        }
        report.resume_within((!failures.is_empty()).then_some(RESEND_AFTER_SECONDS));
        report.errors.extend(failures.iter().map(|error| unsnag_cloud::describe_error(error)));
        report.errors.dedup();
        report.resume_within((report.unsent_messages > 0).then_some(RESEND_AFTER_SECONDS));
        tracing::info!(
            open_findings = report.open_findings().count(),
            steps = report.steps.len(),
            gaps = report.gaps.len(),
            "run ended"
        );
        Ok(report)
    }

    /// Closes the incident if nothing remains.
    async fn conclude(&self, incident: &Incident, journal: &Journal<'_>, report: &Report) -> Result<(), StoreError> {
        let (scope, now) = (self.cloud.scope(), self.clock.now());
        let blocked = report.blocked.iter().any(|it| !it.is_clear());
        let remains = report.status() != crate::Status::Clean || blocked || report.resume_after_seconds.is_some();
        let stays_open = match incident.trigger {
            Trigger::Manual => false,
            Trigger::Sweep => remains,
            _ => remains && now.duration_since(incident.opened) < EVENT_INCIDENT_LIFE,
        };
        if !stays_open {
            incident.close(&self.store, scope, journal.len() > 0, now).await?;
        }
        if incident.trigger == Trigger::Sweep {
            Incident::expire_closed(&self.store, scope, now).await?;
            self.store.forget_deleted_snapshots(self.cloud.as_ref()).await?;
        }
        Ok(())
    }
}
