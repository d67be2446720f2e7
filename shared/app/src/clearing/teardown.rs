//! The work of one `unsnag run`, which has one cap and may or may not have a plan.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use jiff::Timestamp;
use unsnag_cloud::{Trigger, describe_error};
use unsnag_core::{Blockage, Mode, Step, Verdict};
use unsnag_engine::{EngineError, Report, RunRequest};
use unsnag_provider::Overlap;
use unsnag_terraform::CloudId;

use super::only_seen;
use crate::{App, Job, Located, Reach, Request, TerraformPlan};

pub struct Teardown<'a> {
    pub(super) app: &'a App,
    request: Request,
    /// Those that it has changed.
    pub chains: BTreeSet<String>,
    /// The folder with the plans of Terragrunt's units. What any of them manages is spared.
    pub unit_plans: Option<PathBuf>,
}

impl<'a> Teardown<'a> {
    pub fn new(app: &'a App, request: Request) -> Self {
        Self { app, request, chains: BTreeSet::new(), unit_plans: None }
    }

    /// Whether the flags or the configuration name any.
    pub fn has_scopes(&self) -> bool {
        self.app.written_scopes(&self.request).is_ok_and(|scopes| !scopes.is_empty())
    }

    pub async fn locate(&self, ids: &[CloudId], terraform_file: Option<&str>) -> Located {
        let located = self.app.locate(ids, &self.request(terraform_file), Reach::WithinScopes).await;
        located.unwrap_or_else(|error| Located { rest: Report::of_error(describe_error(&error)), jobs: Vec::new() })
    }

    pub(super) fn request(&self, terraform_file: Option<&str>) -> Request {
        let terraform = self.plans_of_units().into_iter().chain(terraform_file.map(str::to_owned)).collect();
        Request { terraform, ..self.request.clone() }
    }

    pub fn plans_of_units(&self) -> Vec<String> {
        let files = self.unit_plans.iter().filter_map(|folder| std::fs::read_dir(folder).ok()).flatten().flatten();
        files.map(|file| file.path().to_string_lossy().into_owned()).collect()
    }

    /// Like [`Located::clear`], for a plan and the time at which it was confirmed. Without one only the orphaned go.
    pub async fn clear(&mut self, located: &Located, confirmed: Option<(&TerraformPlan, Timestamp)>) -> Report {
        let mut report = located.rest.clone();
        for job in &located.jobs {
            let cleared = match confirmed {
                Some((plan, at)) => job.clear_for(plan, Some(at), &mut self.chains).await,
                None => self.clear_orphans(job).await,
            };
            report.absorb(cleared.unwrap_or_else(|error| job.failure(&error)));
        }
        report.keep_to_blocked();
        report
    }

    async fn clear_orphans(&mut self, job: &Job) -> Result<Report, EngineError> {
        let survey = job.engine.survey(&job.run_request).await?;
        let is_orphaned = |step: &Step| step.verdict == Verdict::Orphaned;
        if self.may_act_without_plan(job).await {
            return job.take_steps(job.run_request.clone(), &survey, is_orphaned, &mut self.chains).await;
        }
        let mut report = only_seen(&survey);
        report.stopped.extend(survey.granted().any(is_orphaned).then(|| held_back(job)));
        Ok(report)
    }

    pub async fn may_act_without_plan(&self, job: &Job) -> bool {
        self.mode_without_plan(job).await == Mode::Fix
    }

    /// Running the command is the operator's word, unless a mode is set for the scope or for one that overlaps it.
    /// It says nothing of a scope that was discovered, where other people's clusters come and go.
    pub(super) async fn mode_without_plan(&self, job: &Job) -> Mode {
        if job.settings.found_by.is_some() {
            return Mode::Report;
        } else if job.run_request.mode == Mode::Fix {
            return Mode::Fix;
        }
        let config = &self.app.config;
        let own = config.scopes.iter().find(|scope| scope.spec.names(job.engine.cloud.scope()));
        let mut mode = config.mode_of(own).unwrap_or(Mode::Fix);
        for other in &config.scopes {
            let Some(stricter) = config.mode_of(Some(other)).filter(|theirs| *theirs < mode) else { continue };
            if other.spec.cloud != job.engine.cloud.scope().cloud {
                continue;
            }
            match self.app.overlap(job.connection.as_ref(), other, &self.request).await {
                Ok(Overlap::None) => {}
                Ok(Overlap::Around) if own.is_some() => {}
                _ => mode = stricter,
            }
        }
        mode
    }

    /// Opens an incident for what is still held, so that chat gets its tree and a request for approval. It changes
    /// nothing. A resource whose holders have all been told of with another gets no message of its own.
    pub async fn tell_blocked(&self, located: &Located, seen: &Report) -> Report {
        let mut held = Vec::from_iter(seen.blocked.iter().filter(|it| it.status != Blockage::Clearing));
        held.sort_by_key(|blocked| Reverse(blocked.holders.len()));
        let (mut report, mut told) = (Report::default(), HashSet::new());
        for blocked in held {
            let job = located.jobs.iter().find(|job| job.run_request.blocked.contains(&blocked.id));
            let Some(job) = job.filter(|job| !job.engine.channels.is_empty()) else { continue };
            if !blocked.holders.is_empty() && blocked.holders.iter().all(|holder| told.contains(&holder.id)) {
                continue;
            }
            told.extend(blocked.holders.iter().map(|holder| &holder.id));
            let run_request = RunRequest {
                // A line of output is not the cloud's record of a request, so it must never count as a fresh one.
                trigger: Trigger::DeletionRefused { resource: blocked.id.clone(), at: Timestamp::UNIX_EPOCH },
                mode: self.mode_without_plan(job).await.min(Mode::Ask),
                blocked: BTreeSet::new(),
                confirmed: Some(BTreeSet::new()),
                ..job.run_request.clone()
            };
            report.absorb(
                job.engine.handle(&run_request, job.patient()).await.unwrap_or_else(|error| job.failure(&error)),
            );
        }
        report
    }
}

pub(super) fn held_back(job: &Job) -> String {
    let why = if job.settings.found_by.is_some() { "was discovered" } else { "is not in fix mode" };
    format!("{} {why}, and without a confirmed plan nothing is changed there", job.engine.cloud.scope())
}
