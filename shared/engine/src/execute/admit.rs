//! Which steps this run takes on: the mode, the operator's confirmation, and safety rule 8.

use std::collections::{HashMap, HashSet};

use unsnag_cloud::Trigger;
use unsnag_core::{Action, Mode, Permission, Plan, Step, Verdict, permit};

use super::task::{Execution, Task, Urgency};
use crate::run::survey::DAY;
use crate::{FindingReport, StoreError, Survey};

/// The plan with only those steps granted that may run now, and why none may, if so.
pub(super) async fn admit(run: Execution<'_>, survey: &Survey) -> Result<(Plan, Option<String>), StoreError> {
    let Execution { engine, run_request, .. } = run;
    let mut plan = permit(survey.plan.clone(), run_request.mode);
    for index in 0..plan.steps.len() {
        let step = &plan.steps[index];
        let unconfirmed =
            run_request.confirmed.as_ref().is_some_and(|confirmed| !confirmed.contains(&step.remedy.key()));
        if unconfirmed || step.after.iter().any(|&before| plan.steps[before].permission != Permission::Granted) {
            plan.steps[index].permission = Permission::NeedsApproval;
        }
    }

    let chains: Vec<String> = plan.chains().into_iter().map(str::to_owned).collect();
    if chains.is_empty() {
        // An event's run does not sit out other people's deletions: it says so, and comes back.
        let own_work = plan.steps.iter().any(|step| step.verdict != Verdict::Kept);
        let waits = own_work || run_request.trigger == Trigger::Manual;
        return Ok((if waits { plan } else { permit(plan, Mode::Report) }, None));
    }
    let capped = crate::run::cap::exceeded(&plan, engine.policy.caps, &survey.begun, run_request.chains_elsewhere)
        .filter(|_| !run_request.past_caps);
    let stopped = match capped {
        Some(cap) => Some(format!("{cap}, so nothing was changed; confirm it in `unsnag fix`, or raise the cap")),
        None => match engine.cloud.skew().gap() {
            Some(gap) => Some(format!("{}, so nothing was changed", gap.error)),
            None => engine.store.paused().await,
        },
    };
    if stopped.is_some() {
        return Ok((permit(plan, Mode::Report), stopped));
    }
    let now = engine.clock.now();
    let count = engine.store.remember(engine.cloud.scope(), |known| {
        known.chains.retain(|_, begun| now.duration_since(*begun) < DAY);
        for chain in &chains {
            known.chains.entry(chain.clone()).or_insert(now);
        }
    });
    count.await?;
    Ok((plan, None))
}

/// The granted steps, and those that an earlier run began and did not see to the end.
pub(super) fn tasks<'a>(run: Execution<'a>, survey: &Survey, plan: &'a Plan) -> Vec<Task<'a>> {
    let unfinished = run.journal.steps.iter().filter(|step| step.ending.is_none());
    let mut on_record: HashMap<_, _> = unfinished.map(|step| (step.remedy.key(), step)).collect();
    let findings: HashMap<_, _> = plan.findings.iter().map(|finding| (&finding.id, finding)).collect();
    let holders = plan.blocked.iter().flat_map(|blocked| &blocked.holders);
    let holders: HashSet<_> = holders.map(|holder| &holder.id).collect();
    let urgency = |step: &Step| match findings.get(&step.finding) {
        _ if holders.contains(&step.finding) => Urgency::HoldsRefusedDeletion,
        Some(finding) if finding.network.is_some() => Urgency::HoldsNetwork,
        _ => Urgency::Other,
    };
    let mut tasks = Vec::new();
    let mut task_of = HashMap::new();
    for (index, step) in plan.steps.iter().enumerate().filter(|(_, step)| step.permission == Permission::Granted) {
        let on_record = on_record.remove(&step.remedy.key());
        task_of.insert(index, tasks.len());
        tasks.push(Task {
            remedy: &step.remedy,
            attachments: on_record.map_or(&step.attachments, |earlier| &earlier.attachments),
            finding: findings
                .get(&step.finding)
                .map(|finding| FindingReport::new(finding, &survey.inventory.scope, survey.at)),
            after: step.after.iter().filter_map(|before| task_of.get(before).copied()).collect(),
            may_start: step.remedy.action != Action::Wait,
            on_record,
            urgency: urgency(step),
        });
    }
    tasks.extend(on_record.into_values().map(|step| Task {
        remedy: &step.remedy,
        attachments: &step.attachments,
        finding: None,
        after: Vec::new(),
        may_start: false,
        on_record: Some(step),
        urgency: Urgency::Other,
    }));
    tasks
}
