//! Judges each resource without regard to what uses it.

use std::collections::HashMap;

use super::context::PlanningContext;
use super::ownership::Owners;
use super::signs::{Seen, Signs};
use super::{Judgement, Treatment, failures, losses, signs};
use crate::planner::judgement::too_young;
use crate::{Claim, Failure, Policy, Presence, Reason, Resource, Role, Rule, Verdict, Watch};

pub(super) fn judge_all<'a>(
    context: PlanningContext<'a>,
    owners: &Owners<'a>,
    signs: &Signs<'a>,
    seen: &[Seen],
) -> Vec<Judgement> {
    let failed_deletions: HashMap<_, _> = (context.inventory.failures.iter())
        .filter(|failure| failure.subject == failure.host)
        .map(|failure| (&failure.host, failure))
        .collect();
    let judge = |(resource, seen): (&'a Resource, &Seen)| {
        judge(context, owners, signs, resource, seen, failed_deletions.get(&resource.id).copied())
    };
    context.inventory.resources.iter().zip(seen).map(judge).collect()
}

fn judge<'a>(
    context: PlanningContext<'a>,
    owners: &Owners<'a>,
    signs: &Signs<'a>,
    resource: &'a Resource,
    seen: &Seen,
    failed_deletion: Option<&Failure>,
) -> Judgement {
    let mut judgement = match &resource.claim {
        Claim::Foreign => Judgement::keep(Reason::Foreign),
        Claim::Shared { .. } => Judgement::keep(Reason::Shared),
        Claim::Node { node, gone: false, .. } => Judgement::keep(Reason::NodeAlive { node: node.as_str().into() }),
        Claim::Node { node, cluster, .. } => Judgement {
            born_by: cluster.as_ref().and_then(|id| owners.proof(id)?.at),
            ..Judgement::remove(Verdict::Orphaned, Reason::NodeGone { node: node.as_str().into() })
        },
        Claim::StandIn => Judgement::remove(Verdict::Orphaned, Reason::UnusedStandIn),
        Claim::Controller { workload, .. } => owners.judge(resource, workload.as_ref()),
    };
    if let Reason::WorkloadAlive { workload, cluster } = &judgement.reason
        && signs.is_replaced(resource)
    {
        let reason = Reason::Replaced { workload: workload.clone(), cluster: cluster.clone() };
        judgement = Judgement::remove(Verdict::Suspect, reason);
    }
    if let Reason::WorkloadAlive { cluster, .. } | Reason::ClusterAlive { cluster } = &judgement.reason
        && resource.unwanted
    {
        judgement = Judgement::remove(Verdict::Suspect, Reason::Unwanted { cluster: cluster.clone() });
    }
    match &resource.presence {
        Presence::Leaving { since } => return leaving(context, resource, *since, judgement),
        Presence::Creating => judgement.overrule(Judgement::keep(Reason::Creating)),
        Presence::Stillborn { error } if judgement.verdict != Verdict::Orphaned || judgement.hold.is_some() => {
            let allowed = context.policy.rules.contains(&Rule::RemoveFailedBalancers)
                && matches!(resource.claim, Claim::Controller { .. });
            let verdict = if allowed { Verdict::Stuck } else { Verdict::Suspect };
            judgement.overrule(Judgement::remove(verdict, Reason::Stillborn { error: error.as_str().into() }));
        }
        Presence::Stillborn { .. } | Presence::Settled => {
            if let Some(failure) = failed_deletion {
                failures::weigh_failed_deletion(context, resource, failure, &mut judgement);
            }
        }
    }
    weigh_address(context, owners, resource, &mut judgement);
    losses::weigh(context, owners, resource, &mut judgement);
    signs::weigh(seen, &mut judgement);
    guard(context, resource, &mut judgement);
    judgement
}

/// The checks that every removal passes, whatever argued for it: safety rules 1, 4, 6 and 9.
pub(super) fn guard(context: PlanningContext<'_>, resource: &Resource, judgement: &mut Judgement) {
    if resource.unread.is_some() {
        // What a failed run saw starts no clock.
        judgement.watches.clear();
    }
    if let Some(protection) = context.protection(resource) {
        return judgement.overrule(Judgement::keep(Reason::Protected(protection)));
    }
    if judgement.treatment != Treatment::Remove {
        return;
    }
    if let Some(why) = &resource.unread {
        return judgement.overrule(Judgement::keep(Reason::BehindGap { why: why.as_str().into() }));
    }
    if resource.created.is_none() || resource.dated_by_user {
        judgement.watches.push(Watch::Exists);
    }
    let Some(removal) = &resource.removal else {
        let reason = Reason::ReportOnly(Box::new(judgement.reason.clone()));
        let signs = std::mem::take(&mut judgement.signs);
        return judgement.overrule(match resource.created.and_then(|born| context.too_young_until(born)) {
            Some(of_age) => Judgement::keep(Reason::TooYoung).until(Some(of_age)),
            None => Judgement { signs, ..Judgement::report(Verdict::Suspect, reason) },
        });
    };
    if context.gave_up_on(&removal.key()) {
        judgement.doubt(Reason::GaveUp);
    }
    let first_seen = || context.seen_since(Watch::Exists, resource).min(judgement.born_by.unwrap_or(context.now));
    match context.too_young_until(resource.created.unwrap_or_else(first_seen)) {
        Some(of_age) if resource.created.is_none() => judgement.hold_until(of_age, Reason::AgeUnknown),
        Some(of_age) => too_young(of_age, judgement),
        None => {}
    }
}

fn leaving(
    context: PlanningContext<'_>,
    resource: &Resource,
    since: Option<jiff::Timestamp>,
    by_owner: Judgement,
) -> Judgement {
    let since = since.unwrap_or_else(|| context.seen_since(Watch::Leaving, resource));
    let judgement = if context.running_until(since, context.policy.hang_limit).is_none() {
        Judgement::report(Verdict::Stuck, Reason::Hanging { account: "its deletion".into() })
    } else if by_owner.verdict == Verdict::Orphaned && by_owner.hold.is_none() && context.protection(resource).is_none()
    {
        Judgement { treatment: Treatment::Await, ..by_owner }.until(context.soon())
    } else {
        Judgement { treatment: Treatment::Await, ..Judgement::keep(Reason::Leaving) }.until(context.soon())
    };
    judgement.watching(Watch::Leaving)
}

/// Safety rule 5: reserved addresses cannot be had back.
fn weigh_address(context: PlanningContext<'_>, owners: &Owners<'_>, resource: &Resource, judgement: &mut Judgement) {
    let Role::Address { known_as, in_use, opted_in } = &resource.role else { return };
    if let Some(workload) = owners.naming_address(known_as) {
        return judgement.overrule(Judgement::keep(Reason::AddressNamed { workload: workload.into() }));
    }
    if judgement.reason == Reason::Foreign {
        let opted_in = *opted_in || context.policy.release.contains(resource.id.as_str());
        *judgement = if *in_use { Judgement::keep(Reason::AddressInUse) } else { idle(context, resource, opted_in) };
    }
    if let Some(cluster) = owners.hiding_workloads {
        let cluster = if cluster.name.is_empty() { cluster.id.to_string() } else { cluster.name.clone() };
        judgement.doubt(Reason::AddressMayBeNamed { cluster: cluster.into() });
    }
    if let Some(why) = &context.inventory.clusters_unread
        && judgement.treatment == Treatment::Remove
    {
        judgement.overrule(Judgement::keep(Reason::BehindGap { why: why.as_str().into() }));
    }
}

fn idle(context: PlanningContext<'_>, address: &Resource, opted_in: bool) -> Judgement {
    let idle_since = context.seen_since(Watch::Idle, address);
    let idle_long_enough = context.running_until(idle_since, Policy::IDLE_BEFORE_RELEASE).is_none();
    if opted_in && idle_long_enough {
        Judgement::remove(Verdict::Orphaned, Reason::IdleAndOptedIn)
    } else {
        Judgement::remove(Verdict::Suspect, Reason::IdleAddress { opted_in })
    }
    .watching(Watch::Idle)
}
