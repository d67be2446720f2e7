//! The inventory's edges, indexed by position in its list of resources.

use std::collections::HashMap;

use petgraph::graph::{DiGraph, NodeIndex};

use crate::{Edge, Inventory, Relation, ResourceId};

pub(super) struct Graph<'a> {
    positions: HashMap<&'a ResourceId, usize>,
    /// For each resource, what uses it.
    pub users: Vec<Vec<(usize, &'a Edge)>>,
    /// For each resource, what it uses.
    pub used: Vec<Vec<usize>>,
    /// For each resource, a user that is not in the inventory, and so must be taken to stay.
    pub stranger: Vec<Option<&'a ResourceId>>,
    /// Every resource, users first.
    pub order: Vec<usize>,
    /// For each resource, its place in `order`.
    pub rank: Vec<usize>,
    pub in_cycle: Vec<bool>,
}

impl<'a> Graph<'a> {
    pub(super) fn new(inventory: &'a Inventory) -> Self {
        let count = inventory.resources.len();
        let positions: HashMap<_, _> = inventory.resources.iter().enumerate().map(|(at, it)| (&it.id, at)).collect();
        let (mut users, mut used, mut stranger) = (vec![Vec::new(); count], vec![Vec::new(); count], vec![None; count]);
        let mut graph = DiGraph::<(), ()>::with_capacity(count, inventory.edges.len());
        for _ in 0..count {
            graph.add_node(());
        }
        for edge in inventory.edges.iter().filter(|edge| edge.user != edge.used) {
            match (positions.get(&edge.user), positions.get(&edge.used)) {
                (Some(&from), Some(&to)) => {
                    users[to].push((from, edge));
                    used[from].push(to);
                    // Reversed, since the components come out last first.
                    graph.add_edge(NodeIndex::new(to), NodeIndex::new(from), ());
                }
                (None, Some(&to)) if edge.relation != Relation::Precedes => stranger[to] = Some(&edge.user),
                _ => {}
            }
        }
        let (mut order, mut rank, mut in_cycle) = (Vec::with_capacity(count), vec![0; count], vec![false; count]);
        for component in petgraph::algo::kosaraju_scc(&graph) {
            for node in &component {
                in_cycle[node.index()] = component.len() > 1;
                rank[node.index()] = order.len();
                order.push(node.index());
            }
        }
        Self { positions, users, used, stranger, order, rank, in_cycle }
    }

    pub(super) fn position(&self, id: &ResourceId) -> Option<usize> {
        self.positions.get(id).copied()
    }
}
