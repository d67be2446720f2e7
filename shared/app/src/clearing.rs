//! Clears the way for a teardown. With a plan, it does nothing that the plan would not end in anyway.

mod clusters;
mod networks;
mod teardown;

use std::collections::BTreeSet;

use jiff::Timestamp;
use unsnag_cloud::Budget;
use unsnag_core::{Action, Mode, Reason, Step, Verdict};
use unsnag_engine::{EngineError, Report, RunRequest, Survey};

use crate::{Job, Located, TerraformPlan};

pub use clusters::{Aftermath, RecordedClusters, SavedClusters};
pub use networks::DoomedNetworks;
pub use teardown::Teardown;

impl Located {
    /// Removes what is proven orphaned in the way. Given the time at which the plan was `confirmed`, it also makes
    /// the updates that the plan has in the wrong order, and the deletions that they were for.
    pub async fn clear(&self, plan: &TerraformPlan, confirmed: Option<Timestamp>) -> Report {
        let (mut report, mut chains) = (self.rest.clone(), BTreeSet::new());
        for job in &self.jobs {
            let cleared = job.clear_for(plan, confirmed, &mut chains).await;
            report.absorb(cleared.unwrap_or_else(|error| job.failure(&error)));
        }
        report.keep_to_blocked();
        report
    }
}

impl Job {
    /// For the command line, which has no deadline.
    pub fn patient(&self) -> Budget {
        Budget { deadline: None, patience: self.engine.policy.hang_limit }
    }

    async fn clear_for(
        &self,
        plan: &TerraformPlan,
        confirmed: Option<Timestamp>,
        chains: &mut BTreeSet<String>,
    ) -> Result<Report, EngineError> {
        let doomed_nodes = confirmed.and_then(|at| plan.doomed_nodes(at));
        let mut run_request = RunRequest { doomed_nodes, ..self.run_request.clone() };
        let mut survey = self.engine.survey(&run_request).await?;
        if let Some(at) = confirmed {
            let released = survey.report().blocked.into_iter().filter(|blocked| plan.releases(blocked));
            released.for_each(|blocked| run_request.approve(blocked.id, at));
            if !run_request.approvals.is_empty() {
                survey = self.engine.survey(&run_request).await?;
                // A holder that the plan does not know may have come between the two readings.
                let blocked = survey.report().blocked.into_iter();
                let mut approved = blocked.filter(|it| run_request.approvals.iter().any(|by| by.resource == it.id));
                if !approved.all(|blocked| plan.releases(&blocked)) {
                    return Ok(only_seen(&survey));
                }
            }
        }
        // What Terraform manages is Terraform's to delete or keep, whoever made it.
        let nodes = survey.plan().findings.iter().filter(|it| it.reason == Reason::NodeDoomed);
        let nodes: BTreeSet<_> = nodes.map(|it| &it.id).collect();
        let is_leftover = |step: &Step| {
            (step.verdict == Verdict::Orphaned || nodes.contains(&step.finding))
                && !plan.manages(step.remedy.target.as_str())
        };
        self.take_steps(run_request, &survey, |step| step.approved || is_leftover(step), chains).await
    }

    /// Carries out those of the survey's steps that are `allowed`, if there are any.
    async fn take_steps(
        &self,
        run_request: RunRequest,
        survey: &Survey,
        allowed: impl Fn(&Step) -> bool,
        chains: &mut BTreeSet<String>,
    ) -> Result<Report, EngineError> {
        if !survey.granted().any(|step| step.remedy.action != Action::Wait && allowed(step)) {
            return Ok(only_seen(survey));
        }
        self.handle_within(RunRequest { mode: Mode::Fix, ..run_request }, survey, allowed, chains).await
    }

    /// `chains` are those that the run has changed so far, in any scope. They count against its cap.
    async fn handle_within(
        &self,
        mut run_request: RunRequest,
        survey: &Survey,
        allowed: impl Fn(&Step) -> bool,
        chains: &mut BTreeSet<String>,
    ) -> Result<Report, EngineError> {
        let steps = Vec::from_iter(survey.granted().filter(|step| step.remedy.action == Action::Wait || allowed(step)));
        run_request.confirmed = Some(steps.iter().map(|step| step.remedy.key()).collect());
        let heads = survey.plan().chains();
        let own = BTreeSet::from_iter(steps.iter().map(|step| step.chain.as_str()).filter(|it| heads.contains(it)));
        run_request.chains_elsewhere = chains.iter().filter(|chain| !own.contains(chain.as_str())).count();
        let report = self.engine.handle(&run_request, self.patient()).await?;
        if run_request.mode == Mode::Fix && report.stopped.is_empty() {
            chains.extend(own.into_iter().map(str::to_owned));
        }
        Ok(report)
    }

    /// Removes the stand-ins that nothing uses any more, and reports those that must stay for now.
    pub async fn remove_stand_ins(&self) -> Result<Report, EngineError> {
        let run_request = RunRequest { only_blockers: false, blocked: [].into(), ..self.run_request.clone() };
        let survey = self.engine.survey(&run_request).await?;
        let stand_ins: Vec<_> = survey.stand_ins().collect();
        let is_removal = |step: &Step| stand_ins.contains(&&step.finding);
        let mut report = self.take_steps(run_request, &survey, is_removal, &mut BTreeSet::new()).await?;
        report.findings.retain(|finding| stand_ins.contains(&&finding.id));
        report.steps.retain(|step| stand_ins.contains(&&step.finding));
        Ok(report)
    }
}

fn only_seen(survey: &Survey) -> Report {
    Report { steps: Vec::new(), ..survey.report() }
}
