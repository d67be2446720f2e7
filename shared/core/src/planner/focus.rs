//! Narrows a run to the resources that its trigger is about.

use super::Judgement;
use super::context::PlanningContext;
use super::graph::Graph;
use super::ownership::Owners;
use crate::{Claim, Focus, Reason, Role};

/// For each resource, whether this run may report and change it.
pub(super) fn select<'a>(
    context: PlanningContext<'a>,
    graph: &Graph<'_>,
    owners: &Owners<'a>,
    targets: &[usize],
    judgements: &[Judgement],
) -> Vec<bool> {
    let resources = &context.inventory.resources;
    let mut selected = holders_of(graph, targets);
    for (at, resource) in resources.iter().enumerate() {
        selected[at] |= context.plan_request.doomed.iter().any(|network| network.listed.contains(&resource.id));
        selected[at] |= judgements[at].reason == Reason::NodeDoomed;
        selected[at] |= match &context.plan_request.focus {
            Focus::Everything => true,
            Focus::Resources(ids) => ids.contains(&resource.id),
            Focus::Cluster(word) => match owners.cluster_of(resource) {
                Some(cluster) => owners.may_be_called(cluster, word.as_str()),
                // What is tied to no cluster may have been this one's.
                None => matches!(resource.claim, Claim::Controller { .. } | Claim::Node { .. }),
            },
        };
    }
    with_parts(context, graph, selected)
}

/// A resource brings its parts and its addresses.
pub(super) fn with_parts(context: PlanningContext<'_>, graph: &Graph<'_>, mut selected: Vec<bool>) -> Vec<bool> {
    let resources = &context.inventory.resources;
    for &user in &graph.order {
        for &part in &graph.used[user] {
            let belongs =
                resources[part].claim != Claim::Foreign || matches!(resources[part].role, Role::Address { .. });
            selected[part] |= selected[user] && belongs;
        }
    }
    selected
}

/// For each resource, whether it is one of the targets or holds one, however indirectly.
pub(super) fn holders_of(graph: &Graph<'_>, targets: &[usize]) -> Vec<bool> {
    let mut reached = vec![false; graph.order.len()];
    let mut pending = targets.to_vec();
    while let Some(at) = pending.pop() {
        if !std::mem::replace(&mut reached[at], true) {
            pending.extend(graph.users[at].iter().map(|(user, _)| user));
        }
    }
    reached
}
