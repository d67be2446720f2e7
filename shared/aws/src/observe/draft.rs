//! An inventory while it is put together.

use std::collections::HashSet;

use unsnag_cloud::{Cloud, InventoryBuilder};
use unsnag_core::{Edge, Inventory, Relation, Resource, ResourceId, Role};

use crate::Aws;
use crate::kinds::Kind;
use crate::kinds::spec::marked;
use crate::marks::Marks;

pub(super) struct Draft {
    inventory: InventoryBuilder,
    /// What may go or was asked about, so that every holder counts.
    traced: HashSet<ResourceId>,
}

impl Draft {
    pub(super) fn new(aws: &Aws) -> Self {
        let inventory = Inventory { arguments: aws.arguments.clone(), ..Inventory::new(aws.scope().clone()) };
        Self { inventory: InventoryBuilder::new(inventory), traced: HashSet::new() }
    }

    /// The first description of a resource stands.
    pub(super) fn add(&mut self, resource: Resource) {
        self.inventory.add(resource);
    }

    pub(super) fn trace(&mut self, id: &str) {
        self.traced.insert(id.into());
    }

    pub(super) fn traces(&self, id: &str) -> bool {
        self.traced.contains(&id.into())
    }

    /// Of several edges between one pair, one that names the attachment is kept.
    pub(super) fn link(&mut self, edge: Edge) {
        let rank = |edge: &Edge| (edge.relation == Relation::Precedes, edge.via.is_none(), edge.via.clone());
        let known = self.inventory.link(edge.clone());
        if rank(&edge) < rank(known) {
            *known = edge;
        }
    }

    pub(super) fn blocks(&mut self, user: &str, used: &str) {
        self.link(edge(user, Relation::Blocks, used));
    }

    pub(super) fn finish(mut self) -> Inventory {
        let mut edges = std::mem::take(&mut self.inventory.edges);
        edges.retain(|edge| self.inventory.get(edge.used.as_str()).is_some());
        edges.sort_unstable_by(|a, b| (&a.used, &a.user).cmp(&(&b.used, &b.user)));
        Inventory { edges, ..self.inventory.finish() }
    }
}

pub(super) fn edge(user: &str, relation: Relation, used: &str) -> Edge {
    Edge::new(user.into(), relation, used.into())
}

/// A resource that nobody claims and that unsnag does not remove, under its `Name` tag if it has one.
pub(super) fn plain(kind: Kind, id: &str, marks: &Marks) -> Resource {
    marked(kind.spec(), id, marks, Role::Other)
}

/// The first of these holes.
pub(super) fn any<const N: usize>(holes: [&Option<String>; N]) -> Option<String> {
    holes.into_iter().flatten().next().cloned()
}
