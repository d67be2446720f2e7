//! A confirmed plan that deletes a network is intent for the leftovers there that lack nothing but proof.

use std::collections::{HashMap, HashSet};

use super::context::PlanningContext;
use super::graph::Graph;
use super::intents::unchanged_since;
use super::{Judgement, focus};
use crate::{
    Claim, ClusterState, DoomedNetwork, Finding, Plan, Presence, Reason, Relation, Resource, ResourceId, Role,
    SignKind, Verdict,
};

/// What may be a node, make one, or belong to one that cannot be seen.
const MACHINES: [&str; 9] = [
    "cluster",
    "instance",
    "instance-pool",
    "managed-instance-group",
    "network-interface",
    "private-ip",
    "resource",
    "service-vnic",
    "vnic",
];

/// Makes the listed leftovers `stuck`, once nothing is left in their network that could own them.
pub(super) fn weigh(context: PlanningContext<'_>, graph: &Graph<'_>, judgements: &mut [Judgement]) {
    let resources = &context.inventory.resources;
    for doomed in context.plan_request.doomed.iter().filter(|doomed| context.is_fresh(doomed.confirmed)) {
        let Some(network) = graph.position(&doomed.id) else { continue };
        let holds = focus::holders_of(graph, &[network]);
        if !is_deserted(context, graph, network, &holds, judgements) {
            continue;
        }
        let blocks_part_of_it = |at: usize| {
            let mut parts = graph.used[at].iter().filter(|used| holds[**used]);
            parts.any(|used| graph.users[*used].iter().any(|(user, it)| *user == at && it.relation == Relation::Blocks))
        };
        for at in doomed.listed.iter().filter_map(|id| graph.position(id)) {
            let (resource, judgement) = (&resources[at], &mut judgements[at]);
            // An address cannot be had back. Only one from the network's own range is lost with it anyway.
            let is_lost = matches!(resource.role, Role::Address { .. }) && !blocks_part_of_it(at);
            if judgement.is_only_unproven() && !is_lost && is_as_listed(resource, doomed) {
                judgement.reason = Reason::NetworkDoomed { network: resources[network].name.clone() };
                (judgement.verdict, judgement.unproven) = (Verdict::Stuck, false);
            }
        }
    }
}

fn is_as_listed(resource: &Resource, doomed: &DoomedNetwork) -> bool {
    unchanged_since(resource, doomed.confirmed) && resource.network.as_deref().is_none_or(|it| it == doomed.id.as_str())
}

/// Whether all of the network was read, and it has no cluster, and no machine but the nodes that go with the plan.
fn is_deserted(
    context: PlanningContext<'_>,
    graph: &Graph<'_>,
    network: usize,
    holds: &[bool],
    judgements: &[Judgement],
) -> bool {
    let inventory = context.inventory;
    let id = inventory.resources[network].id.as_str();
    let may_live = |state: &ClusterState| state.is_living() || matches!(state, ClusterState::Unread { .. });
    let is_in_doubt = |(at, resource): (usize, &Resource)| {
        // A deleted load balancer's interfaces linger, and so do a dead node's.
        let lingers = matches!(resource.presence, Presence::Leaving { .. }) && resource.kind != "instance"
            || matches!(resource.claim, Claim::Node { gone: true, .. })
            || judgements[at].reason == Reason::NodeDoomed;
        let is_unread = resource.unread.is_some() || !resource.omissions.is_empty() || graph.stranger[at].is_some();
        holds[at] && (is_unread || MACHINES.contains(&resource.kind.as_str()) && !lingers)
    };
    inventory.clusters_unread.is_none()
        && context.protection(&inventory.resources[network]).is_none()
        && !inventory.clusters.iter().any(|cluster| may_live(&cluster.state) && cluster.may_be_in(Some(id)))
        && !inventory.resources.iter().enumerate().any(is_in_doubt)
}

impl Plan {
    /// The controllers' resources in a blocked network that show no sign of use, and whose owner is not known. These
    /// are what a plan that deletes the network may stand in for proof of.
    pub fn unproven_in(&self, network: &ResourceId) -> Vec<&Finding> {
        let holders = self.blocked.iter().filter(|blocked| blocked.id == *network).flat_map(|it| &it.holders);
        let holders: HashSet<&ResourceId> = holders.map(|holder| &holder.id).collect();
        let is_there = |it: &Finding| holders.contains(&it.id) || it.network.as_deref() == Some(network.as_str());
        let by_id: HashMap<_, _> = self.findings.iter().map(|finding| (&finding.id, finding)).collect();
        let is_listed = |finding: &&Finding| {
            let head = by_id.get(&finding.chain).copied().unwrap_or(finding);
            let follows = matches!(finding.reason, Reason::PartOfSuspect { .. } | Reason::NeededBy { .. });
            finding.owner.is_some()
                && (is_there(finding) || is_there(head))
                && lacks_proof(&head.reason)
                && (follows || lacks_proof(&finding.reason))
        };
        self.findings.iter().filter(is_listed).collect()
    }
}

fn lacks_proof(reason: &Reason) -> bool {
    match reason {
        Reason::Unmarked { .. }
        | Reason::ClusterUnproven { .. }
        | Reason::LikelyOwner { .. }
        | Reason::MayBeLiving { .. }
        | Reason::BehindGap { .. } => true,
        Reason::NotYet(reason) => lacks_proof(reason),
        // That sign goes with the plan's own cluster.
        Reason::InUse { but_for, signs } => {
            lacks_proof(but_for) && signs.iter().all(|sign| matches!(sign.kind, SignKind::UnreadNeighbour { .. }))
        }
        _ => false,
    }
}
