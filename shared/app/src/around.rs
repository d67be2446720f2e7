//! Finds the scopes in which to trace resources that are known only by their ids.

mod cited;
mod commands;
mod explain;
#[cfg(feature = "oci")]
mod oci;

use std::collections::BTreeMap;

use unsnag_engine::{BlockedReport, Report};
use unsnag_terraform::CloudId;

use crate::config::ScopeSettings;
use crate::site::{Place, is_traced};
use crate::{App, Error, Job, Request};

/// How far to look for a resource that none of its cloud's named or configured scopes shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// For reading.
    Anywhere,
    /// For changing: an operator who named scopes expects the rest to be left alone.
    WithinScopes,
}

#[derive(Default)]
pub struct Around {
    /// Each is ordered to look only at what is in the way of its own resources.
    pub jobs: Vec<Job>,
    /// The resources that no job traces, and what went wrong.
    pub rest: Report,
}

impl App {
    pub async fn around(&self, ids: &[CloudId], request: &Request, reach: Reach) -> Result<Around, Error> {
        let request = Request { only_blockers: true, ..request.clone() };
        let mut scopes = self.scopes(&request)?;
        scopes.retain(|scope| ids.iter().any(|id| id.cloud == scope.place.cloud() && is_traced(id)));
        let mut around = Around::default();
        for scope in &scopes {
            around.jobs.extend(self.jobs_of(scope, &request, true).await?);
        }

        let mut derived: BTreeMap<_, (Place, Vec<&CloudId>)> = BTreeMap::new();
        for id in ids {
            let mut unknown = BlockedReport::untraced(id.cloud, &id.id, id.kind());
            unknown.usual_cause = Some(id.usual_cause().to_owned());
            if !is_traced(id) {
                unknown.omissions.push("its holders, since unsnag does not trace this kind".to_owned());
                around.rest.blocked.push(unknown);
                continue;
            }
            let bounded = reach == Reach::WithinScopes && scopes.iter().any(|scope| scope.place.cloud() == id.cloud);
            let place = match assign(id, &mut around.jobs).await {
                Ok(true) => continue,
                Ok(false) => self.find(id, &request, &scopes).await,
                Err(error) => Err(error),
            };
            match place {
                Ok(None) => {
                    let mut absent = BlockedReport::absent(id.cloud, &id.id, id.kind());
                    if id.cloud == "aws" && id.place.is_none() {
                        let looked_in = if around.jobs.iter().any(|job| job.engine.cloud.scope().cloud == id.cloud) {
                            "the scopes that are named or configured"
                        } else {
                            "the profile's region"
                        };
                        let why = format!("regions other than {looked_in}, since the id names none; pass --aws REGION");
                        absent.omissions.push(why);
                    }
                    around.rest.blocked.push(absent);
                }
                Ok(Some(_)) if bounded => {
                    around.rest.errors.push(format!("{} is outside the scopes that are named or configured", id.id));
                    around.rest.blocked.push(unknown);
                }
                Ok(Some(place)) => {
                    derived.entry((place.root().to_owned(), place.regions())).or_insert((place, Vec::new())).1.push(id);
                }
                Err(error) => {
                    around.rest.absorb(error.into());
                    around.rest.blocked.push(unknown);
                }
            }
        }
        around.jobs.retain(|job| !job.order.blocked.is_empty());
        for (place, ids) in derived.into_values() {
            let request = Request { blocked: ids.iter().map(|it| it.id.clone()).collect(), ..request.clone() };
            around.jobs.extend(self.jobs_of(&ScopeSettings::of(place), &request, true).await?);
        }
        Ok(around)
    }

    /// The scope that shows a resource which `searched` do not. The input may say where that is.
    async fn find(&self, id: &CloudId, request: &Request, searched: &[ScopeSettings]) -> Result<Option<Place>, Error> {
        let Some(written) = &id.place else { return self.place_of(id, request).await };
        let place = Place::of(id.cloud, written, None)?.narrowed(request);
        if searched.iter().any(|scope| scope.place.root() == place.root()) {
            return Ok(None);
        }
        for site in self.sites(&ScopeSettings::of(place.clone()), request, &[]).await? {
            if site.shows(&id.id).await? {
                return Ok(Some(place));
            }
        }
        Ok(None)
    }

    /// Jobs for what the request's input names in regions that `jobs` do not read. Each looks only at that.
    pub async fn jobs_elsewhere(&self, request: &Request, jobs: &mut [Job]) -> Result<Vec<Job>, Error> {
        #[cfg(feature = "oci")]
        return self.oci_jobs_elsewhere(request, jobs).await;
        #[cfg(not(feature = "oci"))]
        {
            let _ = (request, jobs);
            Ok(Vec::new())
        }
    }
}

/// Gives the resource to each job that shows it, and says whether any does.
async fn assign(id: &CloudId, jobs: &mut [Job]) -> Result<bool, Error> {
    let mut shown = false;
    for job in jobs.iter_mut().filter(|job| job.engine.cloud.scope().cloud == id.cloud) {
        if job.site.shows(&id.id).await? {
            job.order.blocked.insert(id.id.as_str().into());
            shown = true;
            // Every region shows a compartment, and one look covers them all.
            if id.kind() == "compartment" {
                break;
            }
        }
    }
    Ok(shown)
}

impl Around {
    /// Reads the cloud, and reports only what concerns the resources.
    pub async fn trace(&self) -> Report {
        let mut report = self.rest.clone();
        for job in &self.jobs {
            report.absorb(match job.engine.survey(&job.order).await {
                Ok(survey) => commands::report_with_commands(&survey),
                Err(error) => job.failure(&error),
            });
        }
        report.keep_to_blocked();
        report
    }
}
