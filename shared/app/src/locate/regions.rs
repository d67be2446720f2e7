//! Follows an id to its region, where a scope spans regions.

use std::collections::{BTreeMap, BTreeSet};

use unsnag_cloud::Trigger;
use unsnag_core::ResourceId;
use unsnag_engine::RunRequest;

use crate::config::ScopeSettings;
use crate::{App, Error, Job, Request, providers};

impl App {
    /// Jobs for what the request's input names in regions that `jobs` do not read. Each looks only at that.
    ///
    /// Only for a scope that names no region: whoever names one expects the rest to be left alone.
    pub async fn jobs_elsewhere(&self, request: &Request, jobs: &mut [Job]) -> Result<Vec<Job>, Error> {
        let mut further = Vec::new();
        for scope in self.written_scopes(request)?.iter().filter(|it| it.spec.regions() == [None]) {
            let Some(home) = jobs.iter_mut().find(|job| job.engine.cloud.scope().root == scope.spec.root) else {
                continue;
            };
            let (provider, desired) = (providers::of(scope.spec.cloud)?, home.connection.desired_resources());
            let home_region = home.engine.cloud.scope().region.clone();
            let elsewhere =
                |id: &str| provider.region_of(id).filter(|it| home_region.as_deref() != Some(it)).map(str::to_owned);

            // For each region, its blocked resources and the load balancers of its listeners.
            let mut regions: BTreeMap<String, (BTreeSet<ResourceId>, BTreeSet<&str>)> = BTreeMap::new();
            for (id, region) in home.run_request.blocked.iter().filter_map(|id| Some((id, elsewhere(id.as_str())?))) {
                regions.entry(region).or_default().0.insert(id.clone());
            }
            for (id, region) in desired.iter().filter_map(|id| Some((id.as_str(), elsewhere(id)?))) {
                regions.entry(region).or_default().1.insert(id);
            }
            home.run_request.blocked.retain(|id| elsewhere(id.as_str()).is_none());

            for (region, (blocked, balancers)) in regions {
                let spec = Request { regions: vec![region], ..request.clone() }.apply_to(&scope.spec);
                for job in self.jobs_of(&ScopeSettings { spec, ..scope.clone() }, request, true).await? {
                    let narrowed = |run_request| Job { run_request, ..job.clone() };
                    let rest = RunRequest { blocked: BTreeSet::new(), ..job.run_request.clone() };
                    let about = |id: &&str| narrowed(RunRequest { trigger: self.change_to(id), ..rest.clone() });
                    further.extend(balancers.iter().map(about));
                    if !blocked.is_empty() {
                        further.push(narrowed(RunRequest { blocked: blocked.clone(), only_blockers: true, ..rest }));
                    }
                }
            }
        }
        Ok(further)
    }

    /// Narrows a run to one load balancer and its work requests.
    pub(super) fn change_to(&self, balancer: &str) -> Trigger {
        let (resource, at) = (balancer.into(), self.platform.clock.now());
        Trigger::WorkRequested { resource, operation: None, request: String::new(), at }
    }
}
