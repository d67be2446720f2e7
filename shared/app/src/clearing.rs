//! Clears the way for a Terraform plan, doing nothing that the plan would not end in anyway.

use jiff::Timestamp;
use unsnag_core::{Action, Mode, Step, Verdict};
use unsnag_engine::{Budget, EngineError, Order, Report};

use crate::{Around, Job, TerraformPlan};

impl Around {
    /// Removes what is proven orphaned in the way. Given the time at which the plan was `confirmed`, it also makes
    /// the updates that the plan has in the wrong order, and the deletions that they were for.
    pub async fn clear(&self, plan: &TerraformPlan, confirmed: Option<Timestamp>) -> Report {
        let mut report = self.rest.clone();
        for job in &self.jobs {
            report.absorb(clear(job, plan, confirmed).await.unwrap_or_else(|error| job.failure(&error)));
        }
        report.keep_to_blocked();
        report
    }
}

async fn clear(job: &Job, plan: &TerraformPlan, confirmed: Option<Timestamp>) -> Result<Report, EngineError> {
    let mut order = Order { mode: Mode::Fix, ..job.order.clone() };
    let mut survey = job.engine.survey(&order).await?;
    if let Some(at) = confirmed {
        let released = survey.report().blocked.into_iter().filter(|blocked| plan.releases(blocked));
        released.for_each(|blocked| order.approve(blocked.id, at));
        if !order.approvals.is_empty() {
            survey = job.engine.survey(&order).await?;
            // A holder that the plan does not know may have come between the two readings.
            let approved =
                survey.report().blocked.into_iter().filter(|it| order.approvals.iter().any(|by| by.resource == it.id));
            if !approved.into_iter().all(|blocked| plan.releases(&blocked)) {
                return Ok(Report { steps: Vec::new(), ..survey.report() });
            }
        }
    }
    // What Terraform manages is Terraform's to delete or keep, whoever made it.
    let is_leftover = |step: &Step| step.verdict == Verdict::Orphaned && !plan.manages(step.remedy.target.as_str());
    let allowed =
        || survey.granted().filter(|step| step.approved || is_leftover(step) || step.remedy.action == Action::Wait);
    if allowed().all(|step| step.remedy.action == Action::Wait) {
        return Ok(Report { steps: Vec::new(), ..survey.report() });
    }
    order.confirmed = Some(allowed().map(|step| step.remedy.key()).collect());
    job.engine.handle(&order, job.patient()).await
}

impl Job {
    /// For the command line, which has no deadline.
    pub fn patient(&self) -> Budget {
        Budget { deadline: None, patience: self.engine.policy.hang_limit }
    }

    /// Removes the stand-ins that nothing uses any more, and reports those that must stay for now.
    pub async fn remove_stand_ins(&self) -> Result<Report, EngineError> {
        let mut order = Order { mode: Mode::Fix, only_blockers: false, blocked: [].into(), ..self.order.clone() };
        let survey = self.engine.survey(&order).await?;
        let stand_ins: Vec<_> = survey.stand_ins().collect();
        let removals = survey.granted().filter(|step| stand_ins.contains(&&step.finding));
        order.confirmed = Some(removals.map(|step| step.remedy.key()).collect());
        let mut report = match order.confirmed.iter().flatten().next() {
            Some(_) => self.engine.handle(&order, self.patient()).await?,
            None => survey.report(),
        };
        report.findings.retain(|finding| stand_ins.contains(&&finding.id));
        report.steps.retain(|step| stand_ins.contains(&&step.finding));
        Ok(report)
    }
}
