//! Which chain each resource is in: a load balancer with its parts, or a part that is left without one.

use super::Judgement;
use super::context::PlanningContext;
use super::graph::Graph;
use crate::{Claim, Relation, Verdict};

pub(super) struct Chains {
    /// For each resource, the head of its chain. A part that several chains share is shown under the first.
    pub head: Vec<usize>,
    pub is_shared: Vec<bool>,
}

impl Chains {
    pub(super) fn new(context: PlanningContext<'_>, graph: &Graph<'_>, judgements: &[Judgement]) -> Self {
        let resources = &context.inventory.resources;
        let mut chains = Self { head: (0..resources.len()).collect(), is_shared: vec![false; resources.len()] };
        for &at in &graph.order {
            if resources[at].role.is_head() || resources[at].claim == Claim::Foreign || graph.in_cycle[at] {
                continue;
            }
            let users = graph.users[at].iter().filter(|(_, edge)| edge.relation != Relation::Precedes);
            let users: Vec<usize> =
                users.map(|(user, _)| *user).filter(|&user| judgements[user].verdict != Verdict::Kept).collect();
            let Some(&first) = users.first() else { continue };
            chains.head[at] = chains.head[first];
            chains.is_shared[at] = users.iter().any(|&it| chains.is_shared[it] || chains.head[it] != chains.head[at]);
        }
        chains
    }
}
