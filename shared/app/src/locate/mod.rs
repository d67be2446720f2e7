//! Finds the scopes in which to trace resources that are known only by their ids.

mod cited;
mod commands;
mod explain;
mod regions;
mod work_requests;

use std::collections::BTreeMap;

use unsnag_engine::{BlockedReport, Report};
use unsnag_provider::ScopeSpec;
use unsnag_terraform::CloudId;

use crate::config::ScopeSettings;
use crate::providers::is_traced;
use crate::scopes::spec_of;
use crate::{App, Error, Job, Request, providers};

/// How far to look for a resource that none of its cloud's named or configured scopes shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// For reading.
    Anywhere,
    /// For changing: an operator who named scopes expects the rest to be left alone.
    WithinScopes,
}

#[derive(Default)]
pub struct Located {
    /// Each is ordered to look only at what is in the way of its own resources.
    pub jobs: Vec<Job>,
    /// The resources that no job traces, and what went wrong.
    pub rest: Report,
}

impl App {
    pub async fn locate(&self, ids: &[CloudId], request: &Request, reach: Reach) -> Result<Located, Error> {
        let request = Request { only_blockers: true, ..request.clone() };
        let mut written = self.named_or_configured(&request).await?;
        written.retain(|scope| ids.iter().any(|id| id.cloud == scope.spec.cloud && is_traced(id)));
        let scopes = self.discover(written.clone(), None, &request).await?;
        let searched = scopes.all.clone();
        let (jobs, rest) = self.open_all(scopes, &request).await?;
        if let Some(error) = rest.errors.first() {
            return Err(Error::Setup(error.clone()));
        }
        let mut located = Located { jobs, rest };

        let mut derived: BTreeMap<_, (ScopeSpec, Vec<&CloudId>)> = BTreeMap::new();
        for id in ids {
            let mut unknown = BlockedReport::untraced(id.cloud, &id.id, id.kind());
            unknown.usual_cause = Some(id.usual_cause().to_owned());
            if !is_traced(id) {
                unknown.omissions.push("its holders, since unsnag does not trace this kind".to_owned());
                located.rest.blocked.push(unknown);
                continue;
            }
            let bounded = reach == Reach::WithinScopes && written.iter().any(|scope| scope.spec.cloud == id.cloud);
            let spec = match self.assign(id, &mut located.jobs).await {
                Ok(true) => continue,
                Ok(false) => self.find(id, &request, &searched).await,
                Err(error) => Err(error),
            };
            match spec {
                Ok(None) => {
                    let mut absent = BlockedReport::absent(id.cloud, &id.id, id.kind());
                    if id.place.is_none() {
                        let in_scopes = located.jobs.iter().any(|job| job.engine.cloud.scope().cloud == id.cloud);
                        absent.omissions.extend(providers::of(id.cloud)?.not_searched(in_scopes));
                    }
                    absent.omissions.extend(located.rest.gaps.iter().map(|gap| gap.what.clone()));
                    located.rest.blocked.push(absent);
                }
                Ok(Some(_)) if bounded => {
                    located.rest.errors.push(format!("{} is outside the scopes that are named or configured", id.id));
                    located.rest.blocked.push(unknown);
                }
                Ok(Some(spec)) => {
                    derived.entry((spec.root.clone(), spec.regions())).or_insert((spec, Vec::new())).1.push(id);
                }
                Err(error) => {
                    located.rest.absorb(error.into());
                    located.rest.blocked.push(unknown);
                }
            }
        }
        located.jobs.retain(|job| !job.run_request.blocked.is_empty());
        for (spec, ids) in derived.into_values() {
            let request = Request { blocked: ids.iter().map(|it| it.id.clone()).collect(), ..request.clone() };
            located.jobs.extend(self.jobs_of(&ScopeSettings::of(spec), &request, true).await?);
        }
        Ok(located)
    }

    /// The scope that shows a resource which `searched` do not. The input may say where that is.
    async fn find(
        &self,
        id: &CloudId,
        request: &Request,
        searched: &[ScopeSettings],
    ) -> Result<Option<ScopeSpec>, Error> {
        let Some(written) = &id.place else { return self.scope_of(id, request).await };
        let spec = request.apply_to(&spec_of(id.cloud, written, None)?);
        if searched.iter().any(|scope| scope.spec.root == spec.root) {
            return Ok(None);
        }
        for connection in self.connect(&ScopeSettings::of(spec.clone()), request, &[]).await? {
            if connection.has(&id.id).await? {
                return Ok(Some(spec));
            }
        }
        Ok(None)
    }

    /// Gives the resource to each job that shows it, and says whether any does.
    async fn assign(&self, id: &CloudId, jobs: &mut [Job]) -> Result<bool, Error> {
        let has = async |job: &Job| {
            Ok::<_, Error>(job.engine.cloud.scope().cloud == id.cloud && job.connection.has(&id.id).await?)
        };
        let (answers, mut shown, mut failure) = (self.each(jobs, has).await, false, None);
        for (job, answer) in jobs.iter_mut().zip(answers) {
            match answer {
                // One reading covers all regions.
                Ok(true) if shown && id.traits().is_global_container => {}
                Ok(true) => {
                    job.run_request.blocked.insert(id.id.as_str().into());
                    shown = true;
                }
                Ok(false) => {}
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        failure.filter(|_| !shown).map_or(Ok(shown), Err)
    }
}

impl Located {
    /// Reads the cloud, and reports only what concerns the resources.
    pub async fn trace(&self) -> Report {
        let mut report = self.rest.clone();
        for job in &self.jobs {
            report.absorb(match job.engine.survey(&job.run_request).await {
                Ok(survey) => commands::report_with_commands(&survey),
                Err(error) => job.failure(&error),
            });
        }
        report.keep_to_blocked();
        report
    }
}
