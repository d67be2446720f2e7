//! Tells a cloud which resources are worth its costly reads.

use std::collections::{BTreeSet, HashSet};

use super::Treatment;
use super::context::{PlanningContext, PlanningInput};
use super::ownership::Owners;
use super::signs::Signs;
use crate::{Claim, KeepList, Presence, Resource, ResourceId, Sign};

/// The controllers' resources that a plan could delete, now or later, asked or unasked.
///
/// It needs the resources' claims and addresses, the clusters and the failures. The memory need not have learnt them.
///
/// # Guarantees
/// Whatever else is then read of these, [`super::plan`] deletes no other resource of a controller's, but for the
/// volumes that a living cluster has let go of. Nothing costly is read of those.
pub fn candidates(input: PlanningInput<'_>) -> BTreeSet<ResourceId> {
    let PlanningInput { inventory, memory, policy, plan_request, now } = input;
    let (mut memory, keep) = (memory.clone(), &KeepList::new(policy, memory));
    memory.learn(inventory, now);
    let context = PlanningContext { inventory, memory: &memory, policy, plan_request, now, keep };
    let owners = Owners::new(context);
    let signs = Signs::new(context, &owners);
    let failed: HashSet<&ResourceId> = context.inventory.failures.iter().map(|failure| &failure.subject).collect();
    let is_candidate = |resource: &&Resource| {
        let Claim::Controller { workload, .. } = &resource.claim else { return false };
        let is_in_doubt = matches!(resource.presence, Presence::Stillborn { .. })
            || failed.contains(&resource.id)
            || signs.is_replaced(resource)
            || resource.unwanted
            || owners.judge(resource, workload.as_ref()).treatment == Treatment::Remove;
        is_in_doubt && resource.unread.is_none() && !signs.of(resource).signs.iter().any(Sign::keeps)
    };
    context.inventory.resources.iter().filter(is_candidate).map(|resource| resource.id.clone()).collect()
}
