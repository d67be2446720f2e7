//! An inventory while it is put together.

use std::collections::HashSet;

use unsnag_core::{Edge, Inventory, Relation, Resource, ResourceId, Role, Usage};
use unsnag_engine::Cloud;

use crate::Aws;
use crate::id::Kind;
use crate::marks::Marks;

pub(super) struct Draft {
    inventory: Inventory,
    present: HashSet<ResourceId>,
    /// What may go or was asked about, so that every holder counts.
    traced: HashSet<ResourceId>,
}

impl Draft {
    pub(super) fn new(aws: &Aws) -> Self {
        let inventory = Inventory { arguments: aws.arguments.clone(), ..Inventory::new(aws.scope().clone()) };
        Self { inventory, present: HashSet::new(), traced: HashSet::new() }
    }

    /// The first description of a resource stands.
    pub(super) fn add(&mut self, resource: Resource) {
        if self.present.insert(resource.id.clone()) {
            self.inventory.resources.push(resource);
        }
    }

    pub(super) fn trace(&mut self, id: &str) {
        self.traced.insert(id.into());
    }

    pub(super) fn traces(&self, id: &str) -> bool {
        self.traced.contains(&id.into())
    }

    pub(super) fn link(&mut self, edge: Edge) {
        self.inventory.edges.push(edge);
    }

    pub(super) fn blocks(&mut self, user: &str, used: &str) {
        self.link(edge(user, Relation::Blocks, used));
    }

    /// Of several edges between one pair, one that names the attachment is kept.
    pub(super) fn finish(mut self) -> Inventory {
        let edges = &mut self.inventory.edges;
        edges.retain(|edge| self.present.contains(&edge.used));
        let rank = |edge: &Edge| (edge.relation == Relation::Precedes, edge.via.is_none());
        edges.sort_unstable_by(|a, b| (&a.used, &a.user, rank(a), &a.via).cmp(&(&b.used, &b.user, rank(b), &b.via)));
        edges.dedup_by(|again, first| again.used == first.used && again.user == first.user);
        self.inventory
    }
}

pub(super) fn edge(user: &str, relation: Relation, used: &str) -> Edge {
    Edge::new(user.into(), relation, used.into())
}

/// A resource that nobody claims and that unsnag does not remove, under its `Name` tag if it has one.
pub(super) fn plain(kind: Kind, id: &str, marks: &Marks) -> Resource {
    let name = marks.name.as_deref().unwrap_or(id);
    let usage = Usage { managed_by: marks.managed_by(), ..Usage::default() };
    Resource { protection: marks.protection(), usage, ..Resource::new(id, kind.word(), name, Role::Other) }
}
