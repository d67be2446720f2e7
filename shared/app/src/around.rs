//! Finds the scopes in which to trace resources that are known only by their ids.

use std::collections::BTreeMap;

use unsnag_core::Blockage;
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
            let untraced = |status| BlockedReport::untraced(id.cloud, &id.id, id.kind(), status);
            let unknown =
                BlockedReport { usual_cause: Some(id.usual_cause().to_owned()), ..untraced(Blockage::Unknown) };
            if !is_traced(id) {
                around.rest.blocked.push(unknown);
                continue;
            }
            let bounded = reach == Reach::WithinScopes && scopes.iter().any(|scope| scope.place.cloud() == id.cloud);
            let place = match assign(id, &mut around.jobs).await {
                Ok(true) => continue,
                Ok(false) => self.place_of(id, &request).await,
                Err(error) => Err(error),
            };
            match place {
                Ok(None) => around.rest.blocked.push(untraced(Blockage::Gone)),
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
}

/// Gives the resource to each job that shows it, and says whether any does.
async fn assign(id: &CloudId, jobs: &mut [Job]) -> Result<bool, Error> {
    let mut shown = false;
    for job in jobs.iter_mut().filter(|job| job.engine.cloud.scope().cloud == id.cloud) {
        if job.site.shows(&id.id).await? {
            job.order.blocked.insert(id.id.as_str().into());
            shown = true;
        }
    }
    Ok(shown)
}

impl Around {
    /// Reads the cloud, and reports only what concerns the resources.
    pub async fn trace(&self) -> Report {
        let mut report = self.rest.clone();
        for job in &self.jobs {
            report
                .absorb(job.engine.survey(&job.order).await.map_or_else(|error| job.failure(&error), |it| it.report()));
        }
        report.keep_to_blocked();
        report
    }
}
