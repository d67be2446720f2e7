//! Follows a work request to its load balancer.

use unsnag_cloud::text;
use unsnag_engine::{BlockedReport, Report, RunRequest};
use unsnag_terraform::CloudId;

use crate::config::ScopeSettings;
use crate::{App, Error, Request};

impl App {
    pub(super) async fn explain_work_request(&self, id: &CloudId, request: &Request) -> Result<Report, Error> {
        let mut entry = BlockedReport::untraced(id.cloud, &id.id, "work-request");
        if !id.traits().is_followed {
            entry.omissions.push("unsnag follows only the work requests of load balancers".to_owned());
            return Ok(Report { blocked: vec![entry], ..Report::default() });
        }
        let Some(spec) = self.scope_of(id, request).await? else {
            let blocked = vec![BlockedReport::absent(id.cloud, &id.id, "work-request")];
            return Ok(Report { blocked, ..Report::default() });
        };
        let mut report = Report::default();
        for job in self.jobs_of(&ScopeSettings::of(spec.clone()), request, true).await? {
            let Some((account, balancer)) = job.connection.operation(&id.id).await? else { continue };
            entry.reason = Some(account);
            let Some(balancer) = balancer else { continue };
            entry.notes.push(format!("It is a change to {balancer}."));
            let run_request = RunRequest { trigger: self.change_to(&balancer), ..job.run_request.clone() };
            report.absorb(
                job.engine.survey(&run_request).await.map_or_else(|error| job.failure(&error), |it| it.report()),
            );
            let flag = format!("--{}", spec.cloud);
            let regions = spec.options.regions.iter().flat_map(|region| ["--region", region]);
            let scope = ["unsnag", "scan", &flag, &spec.root].into_iter().chain(regions);
            // Only the state says which listener the request was for.
            entry.next.push(text::command(scope.chain(["--terraform", "terraform.tfstate"])));
        }
        report.findings.retain(|finding| finding.verdict != unsnag_core::Verdict::Kept);
        report.steps.clear();
        report.blocked.push(entry);
        Ok(report)
    }
}
