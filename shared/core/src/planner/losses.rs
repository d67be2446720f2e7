//! Machines and data cannot be made again from a backup, so both keys are not enough for them.

use super::context::PlanningContext;
use super::ownership::Owners;
use super::{Judgement, Treatment};
use crate::{Caution, Claim, Policy, Reason, Resource, ResourceId, Role, Rule, Source, Verdict, Watch};

pub(super) fn weigh<'a>(
    context: PlanningContext<'a>,
    owners: &Owners<'a>,
    resource: &'a Resource,
    judgement: &mut Judgement,
) {
    if !matches!(resource.claim, Claim::Controller { .. }) {
        return;
    }
    match &resource.role {
        Role::Machine { subnet } => weigh_machine(context, owners, resource, subnet.as_ref(), judgement),
        Role::Data { in_use: true, .. } => judgement.overrule(Judgement::keep(Reason::Attached)),
        Role::Data { handle, .. } => weigh_data(context, owners, resource, handle, judgement),
        Role::Balancer | Role::Address { .. } | Role::Other => {}
    }
}

fn weigh_machine<'a>(
    context: PlanningContext<'a>,
    owners: &Owners<'a>,
    machine: &'a Resource,
    subnet: Option<&ResourceId>,
    judgement: &mut Judgement,
) {
    if judgement.treatment != Treatment::Remove {
        return;
    }
    let is_proven = judgement.verdict == Verdict::Orphaned;
    if is_proven && context.policy.rules.contains(&Rule::RemoveNodes) {
        return;
    }
    let is_doomed = context.plan_request.doomed_nodes.as_ref().is_some_and(|doomed| {
        let is_of_the_plan = |id| doomed.clusters.iter().any(|word| owners.answers_to(id, word));
        context.is_fresh(doomed.confirmed)
            && subnet.is_some_and(|subnet| doomed.subnets.contains(subnet))
            && owners.cluster_of(machine).is_some_and(is_of_the_plan)
    });
    if is_proven && is_doomed {
        (judgement.verdict, judgement.reason) = (Verdict::Stuck, Reason::NodeDoomed);
    } else {
        ask(judgement, Caution::Machine);
    }
}

fn weigh_data<'a>(
    context: PlanningContext<'a>,
    owners: &Owners<'a>,
    volume: &'a Resource,
    handle: &str,
    judgement: &mut Judgement,
) {
    if let Some(cluster) = owners.holder_of_volume(handle) {
        return judgement.overrule(Judgement::keep(Reason::VolumeHeld { cluster: cluster.name.as_str().into() }));
    }
    let record = context.memory.volumes.get(handle);
    let hiding = owners.hiding_volumes().map(|cluster| cluster.name.clone());
    let mut was_never_seen_there = false;
    match (&judgement.reason, &hiding) {
        (Reason::ClusterAlive { .. } | Reason::Unmarked { .. }, Some(cluster)) => {
            return judgement.overrule(Judgement::keep(Reason::VolumesUnread { cluster: cluster.as_str().into() }));
        }
        (Reason::ClusterAlive { cluster }, None) => {
            // Under `Delete` it would have gone with its PersistentVolume, so it may well have been retained.
            was_never_seen_there = record.is_none_or(|record| Some(&record.cluster) != owners.cluster_of(volume));
            let reason = Reason::VolumeReleased { cluster: cluster.clone() };
            judgement.overrule(Judgement::remove(Verdict::Orphaned, reason));
        }
        _ => {}
    }
    if judgement.treatment != Treatment::Remove {
        return;
    }
    if let Some(why) = &context.inventory.clusters_unread {
        return judgement.overrule(Judgement::keep(Reason::BehindGap { why: why.as_str().into() }));
    }
    judgement.watches.push(Watch::Idle);
    let is_allowed = judgement.verdict == Verdict::Orphaned && context.policy.rules.contains(&Rule::RemoveVolumes);
    let is_named =
        || context.plan_request.intents.iter().any(|it| it.source == Source::Operator && it.resource == volume.id);
    let idle_until = context.running_until(context.seen_since(Watch::Idle, volume), Policy::IDLE_BEFORE_RELEASE);
    match (hiding, idle_until) {
        _ if record.is_some_and(|record| record.retained) => ask(judgement, Caution::Retained),
        (Some(cluster), _) => ask(judgement, Caution::MayBeHeld { cluster }),
        _ if !is_allowed || was_never_seen_there => ask(judgement, Caution::Data),
        (None, Some(_)) if is_named() => ask(judgement, Caution::Data),
        (None, Some(until)) => judgement.hold_until(until, Reason::NotIdleForLong),
        (None, None) => {}
    }
}

/// No word for many suspects, and no plan, stands in for this one's approval.
fn ask(judgement: &mut Judgement, caution: Caution) {
    let reason = Reason::NeedsApproval { but_for: Box::new(judgement.reason.clone()), caution };
    (judgement.verdict, judgement.reason, judgement.unproven) = (Verdict::Suspect, reason, false);
}
