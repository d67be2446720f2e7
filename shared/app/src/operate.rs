//! What operators do besides scanning and fixing: read incidents, answer plans, pause, keep, and the digest.

use jiff::Timestamp;
use serde::Deserialize;
use unsnag_cloud::{Budget, Trigger};
use unsnag_core::Scope;
use unsnag_engine::{Choice, Decision, Report, Store};

use crate::config::ScopeSettings;
use crate::providers::resource_id;
use crate::scopes::spec_of;
use crate::{App, Error, Job, Request, channels};

const CLOSED_LISTED: usize = 20;

/// Someone's word on one of an incident's plans.
pub struct Answering<'a> {
    pub incident: &'a str,
    /// It may be left out when only one plan waits.
    pub plan: Option<&'a str>,
    pub choice: Choice,
    pub by: String,
    pub at: Timestamp,
}

/// Whose credentials and configuration this process has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Authority {
    /// The deployment's: only its scopes count, in their present mode.
    Deployment,
    /// An operator's own, who may not have the deployment's configuration.
    Operator,
}

/// A button press whose signature the gate has checked.
#[derive(Deserialize)]
pub(crate) struct Press {
    user: String,
    team: String,
    action: Choice,
    value: String,
    at: Timestamp,
}

fn of_store(store: &Store) -> Report {
    Report { store: Some(store.name().to_owned()), ..Report::default() }
}

fn no_incident(id: &str, store: &Store) -> Error {
    Error::Usage(format!("the store {} has no incident {id}; `unsnag incidents` lists them", store.name()))
}

impl App {
    pub async fn incidents(&self, id: Option<&str>) -> Result<Report, Error> {
        let store = self.store()?;
        let incidents = match id.map(str::trim) {
            Some(id) => vec![store.incident(id).await?.ok_or_else(|| no_incident(id, &store))?],
            None => store.incidents(CLOSED_LISTED).await?,
        };
        Ok(Report { incidents: Some(incidents), paused: Some(store.paused().await.is_some()), ..of_store(&store) })
    }

    pub async fn set_paused(&self, paused: bool) -> Result<Report, Error> {
        let store = self.named_store()?;
        if paused {
            store.pause(self.platform.clock.now()).await?
        } else {
            store.resume().await?
        }
        Ok(Report { paused: Some(paused), ..of_store(&store) })
    }

    /// Changes the store's keep list, and gives it.
    pub async fn keep(&self, add: &[String], remove: &[String]) -> Result<Report, Error> {
        let store = self.named_store()?;
        store.keep_all(&Vec::from_iter(add.iter().map(|id| resource_id(id)))).await?;
        for id in remove {
            store.stop_keeping(&resource_id(id)).await?;
        }
        let (kept, damaged) = store.readable_keep_list().await?;
        let errors = damaged.iter().map(ToString::to_string).collect();
        Ok(Report { kept: Some(kept.into_iter().collect()), errors, ..of_store(&store) })
    }

    /// Each channel is sent the part that is about its own scopes.
    pub async fn digest(&self, post: bool) -> Result<Report, Error> {
        let (store, clock) = (self.store()?, &self.platform.clock);
        let (digest, mut report) = (store.digest(clock.now()).await?, of_store(&store));
        let discovered = if post { store.discovered().await? } else { Vec::new() };
        let finder = |root: &str| self.configured(&discovered.iter().find(|it| it.root == root)?.found_by);
        for channel in self.channels.0.iter().filter(|_| post) {
            let routes = |root: &str| self.configured(root).or_else(|| finder(root))?.channels.as_deref();
            let own = digest.narrowed(|root| channels::hears(channel.name(), routes(root)));
            let failure = store.post_digest(&own, channel.as_ref(), clock).await?.err();
            report.errors.extend(failure.map(|error| format!("the digest did not reach {}: {error}", channel.name())));
        }
        Ok(Report { digest: Some(Box::new(digest)), ..report })
    }

    pub async fn answer(&self, word: Answering<'_>, authority: Authority, budget: Budget) -> Result<Report, Error> {
        let (store, incident) = (self.named_store()?, word.incident.trim());
        let plan = match word.plan {
            Some(plan) => plan.trim().to_lowercase(),
            None => only_plan(&store, incident).await?,
        };
        let (job, trigger) = self.job_of_incident(incident, authority).await?;
        let knows_mode = authority == Authority::Deployment || self.config.mode_of(Some(&job.settings)).is_some();
        let decision = Decision { plan, choice: word.choice, by: word.by, at: word.at, refused: None };
        let report = job.engine.decide(incident, decision, knows_mode.then_some(job.run_request.mode), budget).await?;
        Ok(self.come_back(&job, &trigger, report).await)
    }

    /// Slack's signature shows who pressed. Whether they may is decided here.
    pub(crate) async fn on_press(&self, press: &Press, budget: Budget) -> Result<Report, Error> {
        let who = format!("{}/{}", press.team, press.user);
        if !self.config.approvers.iter().any(|approver| approver.0.eq_ignore_ascii_case(&who)) {
            tracing::warn!(who, "a button was pressed by someone who is not in `approvers`");
            return Ok(Report { stopped: vec![format!("{who} is not in `approvers`")], ..Report::default() });
        }
        let (incident, plan) = press.value.split_once('/').unwrap_or((&press.value, ""));
        let word = Answering {
            incident,
            plan: Some(plan),
            choice: press.action,
            by: format!("Slack user {who}"),
            at: press.at,
        };
        let report = match self.answer(word, Authority::Deployment, budget).await {
            // An old message's button will not work the next time either.
            Err(Error::Usage(why)) => Report { stopped: vec![why], ..Report::default() },
            result => result?,
        };
        report.stopped.iter().for_each(|why| tracing::warn!(who, why, "a button changed nothing"));
        Ok(report)
    }

    /// The work on the incident's scope, and what caused the incident.
    pub async fn job_of_incident(&self, id: &str, authority: Authority) -> Result<(Job, Trigger), Error> {
        let store = self.store()?;
        let (scope, trigger) = store.origin_of(id).await?.ok_or_else(|| no_incident(id, &store))?;
        let Scope { cloud, root, region, .. } = &scope;
        let (spec, by_operator) = (spec_of(cloud, root, region.as_deref())?, authority == Authority::Operator);
        let known = self.known_scope(&spec, region.as_deref()).await?.filter(|it| it.spec.root == *root);
        let settings = match known.or(self.configured(root).filter(|it| by_operator || !it.needs_discovery()).cloned())
        {
            Some(known) if by_operator => {
                let in_region = Request { regions: Vec::from_iter(region.clone()), ..Request::default() };
                Some(ScopeSettings { spec: in_region.apply_to(&known.spec), ..known })
            }
            None if by_operator || self.config.scopes.is_empty() => Some(ScopeSettings::of(spec)),
            known => known,
        };
        let elsewhere =
            || Error::Usage(format!("incident {id} is in {scope}, which these settings and credentials do not reach"));
        let jobs = self.jobs_of(&settings.ok_or_else(elsewhere)?, &Request::default(), true).await?;
        Ok((jobs.into_iter().find(|job| *job.engine.cloud.scope() == scope).ok_or_else(elsewhere)?, trigger))
    }
}

async fn only_plan(store: &Store, incident: &str) -> Result<String, Error> {
    let shown = store.incident(incident).await?.ok_or_else(|| no_incident(incident, store))?;
    match shown.report.as_ref().map_or(&[][..], |report| &report.approvals) {
        [only] => Ok(only.plan.clone()),
        [] => Err(Error::Usage(format!("nothing in incident {incident} waits for approval"))),
        _ => {
            Err(Error::Usage(format!("several plans wait; `unsnag incidents {incident}` shows each with its command")))
        }
    }
}
