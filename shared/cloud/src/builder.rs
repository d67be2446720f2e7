//! An inventory while it is put together: one entry for each resource, and one edge for each pair.

use std::collections::HashMap;
use std::ops::{Deref, DerefMut};

use unsnag_core::{Edge, Inventory, Resource, ResourceId};

pub struct InventoryBuilder {
    inventory: Inventory,
    resources: HashMap<ResourceId, usize>,
    edges: HashMap<(ResourceId, ResourceId), usize>,
}

impl InventoryBuilder {
    /// `inventory` has no resources or edges yet.
    pub fn new(inventory: Inventory) -> Self {
        Self { inventory, resources: HashMap::new(), edges: HashMap::new() }
    }

    /// The first description of a resource stands.
    pub fn add(&mut self, resource: Resource) -> &mut Resource {
        let all = &mut self.inventory.resources;
        let at = *self.resources.entry(resource.id.clone()).or_insert(all.len());
        if at == all.len() {
            all.push(resource);
        }
        &mut all[at]
    }

    pub fn get(&self, id: &str) -> Option<&Resource> {
        self.inventory.resources.get(*self.resources.get(&id.into())?)
    }

    pub fn get_mut(&mut self, id: &str) -> Option<&mut Resource> {
        self.inventory.resources.get_mut(*self.resources.get(&id.into())?)
    }

    /// The first edge between two resources stands.
    pub fn link(&mut self, mut edge: Edge) -> &mut Edge {
        // One copy of each id serves all its edges.
        for id in [&mut edge.user, &mut edge.used] {
            if let Some((known, _)) = self.resources.get_key_value(id) {
                id.clone_from(known);
            }
        }
        let all = &mut self.inventory.edges;
        let at = *self.edges.entry((edge.user.clone(), edge.used.clone())).or_insert(all.len());
        if at == all.len() {
            all.push(edge);
        }
        &mut all[at]
    }

    pub fn finish(self) -> Inventory {
        self.inventory
    }
}

impl Deref for InventoryBuilder {
    type Target = Inventory;

    fn deref(&self) -> &Inventory {
        &self.inventory
    }
}

/// For the other fields. Resources and edges go through [`InventoryBuilder::add`] and [`InventoryBuilder::link`].
impl DerefMut for InventoryBuilder {
    fn deref_mut(&mut self) -> &mut Inventory {
        &mut self.inventory
    }
}
