//! One region's resources, indexed by what they link to, so that no call has to search the whole world.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;

use serde_json::Value;

use super::kind::Kind;
use super::links::{self, Link};
use crate::json::Fields;

#[derive(Default)]
pub(super) struct Store {
    resources: BTreeMap<Kind, BTreeMap<String, Entry>>,
    holders: HashMap<Link, BTreeSet<(Kind, String)>>,
}

struct Entry {
    resource: Value,
    /// Deleted, and still listed.
    is_stale: bool,
}

impl Store {
    pub(super) fn get(&self, kind: Kind, id: &str) -> Option<&Value> {
        self.resources.get(&kind)?.get(id).filter(|entry| !entry.is_stale).map(|entry| &entry.resource)
    }

    pub(super) fn named(&self, kind: Kind, name: &str) -> Option<&Value> {
        self.linked(kind, Link::Name(name.into())).next()
    }

    pub(super) fn all(&self, kind: Kind) -> impl Iterator<Item = &Value> {
        let entries = self.resources.get(&kind).into_iter().flat_map(BTreeMap::values);
        entries.filter(|entry| !entry.is_stale).map(|entry| &entry.resource)
    }

    /// What a list shows, from `id` on.
    pub(super) fn listed<'a>(&'a self, kind: Kind, id: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
        let range = self.resources.get(&kind).map(|all| all.range::<str, _>((Bound::Included(id), Bound::Unbounded)));
        range.into_iter().flatten().map(|(_, entry)| &entry.resource)
    }

    pub(super) fn linked(&self, kind: Kind, link: Link) -> impl Iterator<Item = &Value> {
        let keys = self.holders.get(&link).into_iter().flat_map(move |keys| keys.range((kind, String::new())..));
        keys.take_while(move |(found, _)| *found == kind).filter_map(move |(_, id)| self.get(kind, id))
    }

    pub(super) fn linked_ids(&self, kind: Kind, link: Link) -> Vec<String> {
        self.linked(kind, link).map(|resource| resource.id().to_owned()).collect()
    }

    /// Whatever uses the resource `id`.
    pub(super) fn users(&self, id: &str) -> impl Iterator<Item = (Kind, &Value)> {
        let keys = self.holders.get(&Link::to(id)).into_iter().flatten();
        keys.filter_map(|(kind, id)| Some((*kind, self.get(*kind, id)?)))
    }

    pub(super) fn put(&mut self, kind: Kind, resource: Value) {
        let id = resource.id().to_owned();
        self.take(kind, &id);
        for link in links::of(kind, &resource) {
            self.holders.entry(link).or_default().insert((kind, id.clone()));
        }
        self.resources.entry(kind).or_default().insert(id, Entry { resource, is_stale: false });
    }

    pub(super) fn take(&mut self, kind: Kind, id: &str) -> Option<Value> {
        self.get(kind, id)?;
        let resource = self.resources.get_mut(&kind)?.remove(id)?.resource;
        let key = (kind, id.to_owned());
        for link in links::of(kind, &resource) {
            if let Some(keys) = self.holders.get_mut(&link) {
                keys.remove(&key);
            }
        }
        Some(resource)
    }

    pub(super) fn keep_listing(&mut self, kind: Kind, resource: Value) {
        self.resources.entry(kind).or_default().insert(resource.id().into(), Entry { resource, is_stale: true });
    }

    pub(super) fn stop_listing(&mut self, kind: Kind, id: &str) {
        if self.get(kind, id).is_none() {
            self.resources.entry(kind).or_default().remove(id);
        }
    }
}
