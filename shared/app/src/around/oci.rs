//! Follows an OCID to its region, and a work request to its load balancer.

use std::collections::{BTreeMap, BTreeSet};

use unsnag_core::ResourceId;
use unsnag_engine::{BlockedReport, Order, Report, Trigger, text};
use unsnag_oci::{CLOUD, region_of};
use unsnag_terraform::CloudId;

use crate::config::ScopeSettings;
use crate::site::{Place, Site};
use crate::{App, Error, Job, Request};

impl App {
    /// Only for a scope that names no region: whoever names one expects the rest to be left alone.
    pub(super) async fn oci_jobs_elsewhere(&self, request: &Request, jobs: &mut [Job]) -> Result<Vec<Job>, Error> {
        let mut further = Vec::new();
        for scope in self.scopes(request)?.iter().filter(|it| it.place.cloud() == CLOUD && it.place.regions() == [None])
        {
            let Some(home) = jobs.iter_mut().find(|job| job.engine.cloud.scope().root == scope.place.root()) else {
                continue;
            };
            let Site::Oci(oci) = home.site.clone() else { continue };
            let home_region = home.engine.cloud.scope().region.clone();
            let elsewhere = |id: &str| region_of(id).filter(|it| home_region.as_deref() != Some(it)).map(str::to_owned);

            // For each region, its blocked resources and the load balancers of its listeners.
            let mut regions: BTreeMap<String, (BTreeSet<ResourceId>, BTreeSet<&str>)> = BTreeMap::new();
            for (id, region) in home.order.blocked.iter().filter_map(|id| Some((id, elsewhere(id.as_str())?))) {
                regions.entry(region).or_default().0.insert(id.clone());
            }
            for (id, region) in oci.listener_hosts().filter_map(|id| Some((id, elsewhere(id)?))) {
                regions.entry(region).or_default().1.insert(id);
            }
            home.order.blocked.retain(|id| elsewhere(id.as_str()).is_none());

            for (region, (blocked, balancers)) in regions {
                let place = scope.place.narrowed(&Request { regions: vec![region], ..request.clone() });
                for job in self.jobs_of(&ScopeSettings { place, ..scope.clone() }, request, true).await? {
                    let narrowed = |order| Job { engine: job.engine.clone(), order, site: job.site.clone() };
                    let rest = Order { blocked: BTreeSet::new(), ..job.order.clone() };
                    let about = |id: &&str| narrowed(Order { trigger: self.change_to(id), ..rest.clone() });
                    further.extend(balancers.iter().map(about));
                    if !blocked.is_empty() {
                        further.push(narrowed(Order { blocked: blocked.clone(), only_blockers: true, ..rest }));
                    }
                }
            }
        }
        Ok(further)
    }

    /// Narrows a run to one load balancer and its work requests.
    fn change_to(&self, balancer: &str) -> Trigger {
        let (resource, at) = (balancer.into(), self.platform.clock.now());
        Trigger::WorkRequested { resource, operation: None, request: String::new(), at }
    }

    pub(super) async fn explain_work_request(&self, id: &CloudId, request: &Request) -> Result<Report, Error> {
        let mut entry = BlockedReport::untraced(CLOUD, &id.id, "work-request");
        if !is_followed(id) {
            entry.omissions.push("unsnag follows only the work requests of load balancers".to_owned());
            return Ok(Report { blocked: vec![entry], ..Report::default() });
        }
        let Some(Place::Oci(tree)) = self.place_of(id, request).await? else {
            let blocked = vec![BlockedReport::absent(CLOUD, &id.id, "work-request")];
            return Ok(Report { blocked, ..Report::default() });
        };
        let mut report = Report::default();
        for job in self.jobs_of(&ScopeSettings::of(Place::Oci(tree.clone())), request, true).await? {
            let Site::Oci(oci) = &job.site else { continue };
            let Some((account, balancer)) = oci.work_request(&id.id).await? else { continue };
            entry.reason = Some(account);
            let Some(balancer) = balancer else { continue };
            entry.notes.push(format!("It is a change to {balancer}."));
            let order = Order { trigger: self.change_to(&balancer), ..job.order.clone() };
            report.absorb(job.engine.survey(&order).await.map_or_else(|error| job.failure(&error), |it| it.report()));
            let regions = tree.regions.iter().flat_map(|region| ["--region", region]);
            let scope = ["unsnag", "scan", "--oci", &tree.compartment].into_iter().chain(regions);
            // Only the state says which listener the request was for.
            entry.next.push(text::command(scope.chain(["--terraform", "terraform.tfstate"])));
        }
        report.findings.retain(|finding| finding.verdict != unsnag_core::Verdict::Kept);
        report.steps.clear();
        report.blocked.push(entry);
        Ok(report)
    }
}

fn is_followed(work_request: &CloudId) -> bool {
    work_request.kind().contains("loadbalancer") || work_request.kind().starts_with("nlb")
}
