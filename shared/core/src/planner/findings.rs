//! Puts the final judgements into the words and figures that reports show.

use super::Judgement;
use super::context::PlanningContext;
use super::ownership::Owners;
use crate::{Claim, Finding, Resource, Role, ThinVec, Verdict};

pub(super) fn is_listed(
    context: PlanningContext<'_>,
    resource: &Resource,
    judgement: &Judgement,
    in_focus: bool,
) -> bool {
    let kept = judgement.verdict == Verdict::Kept;
    match resource.role {
        Role::Balancer => in_focus || kept && context.plan_request.selection.is_empty(),
        Role::Address { .. } => in_focus,
        Role::Data { in_use: true, .. } => false,
        Role::Machine { .. } | Role::Data { .. } | Role::Other => {
            in_focus && (!kept || resource.claim != Claim::Foreign || judgement.blocks)
        }
    }
}

/// As the head of its own chain.
pub(super) fn describe<'a>(owners: &Owners<'a>, resource: &'a Resource, judgement: &Judgement) -> Finding {
    // Advice on something that stays is noise.
    let own_advice = resource.advice.iter().filter(|_| judgement.verdict != Verdict::Kept);
    Finding {
        id: resource.id.clone(),
        aliases: ThinVec::new(),
        kind: resource.kind.clone(),
        name: resource.name.clone(),
        verdict: judgement.verdict,
        reason: judgement.reason.clone(),
        signs: judgement.signs.clone(),
        until: judgement.hold.as_ref().map(|hold| hold.until),
        unproven: judgement.is_only_unproven(),
        chain: resource.id.clone(),
        owner: owners.describe(resource),
        cluster: owners.cluster_ref(resource),
        workload_name: owners.workload_name(resource),
        network: resource.network.clone(),
        created: resource.created,
        monthly_usd: resource.monthly_usd,
        link: resource.link.clone(),
        advice: judgement.advice.iter().chain(own_advice).cloned().collect(),
    }
}
