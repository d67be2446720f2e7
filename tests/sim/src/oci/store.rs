//! The resources that exist, in the order of their arrival.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::kind::Kind;
use super::{HOME_REGION, ids};
use crate::json::Fields;

/// Whether a resource belongs in the dump.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Presence {
    Listed,
    /// Implied by another resource, so that loading the dump makes it again.
    Derived,
    /// Gone, though the API still shows it.
    Remembered,
}

pub(super) struct Entry {
    pub kind: Kind,
    pub position: u64,
    pub presence: Presence,
    pub value: Value,
    version: u64,
}

impl Entry {
    pub(super) fn etag(&self) -> String {
        ids::hash(&format!("{} {}", self.version, self.value))[..16].into()
    }

    pub(super) fn is_in(&self, region: &str) -> bool {
        self.kind == Kind::Compartment || region_of(&self.value) == region
    }
}

pub(super) fn region_of(resource: &Value) -> &str {
    resource["region"].as_str().map_or(HOME_REGION, ids::full_region)
}

#[derive(Default)]
pub(super) struct Store {
    entries: BTreeMap<(Kind, u64), Entry>,
    keys: HashMap<String, (Kind, u64)>,
    /// What goes when its holder goes: a balancer's VNICs, a VNIC's addresses, a VCN's defaults.
    held: HashMap<String, Vec<String>>,
    holders: HashMap<String, String>,
    arrivals: u64,
}

impl Store {
    pub(super) fn insert(&mut self, kind: Kind, value: Value, presence: Presence) {
        self.arrivals += 1;
        let key = (kind, self.arrivals);
        if let Some(replaced) = self.keys.insert(value.id().into(), key) {
            self.entries.remove(&replaced);
        }
        self.entries.insert(key, Entry { kind, position: self.arrivals, presence, value, version: 0 });
    }

    pub(super) fn entry(&self, id: &str) -> Option<&Entry> {
        self.entries.get(self.keys.get(id)?)
    }

    pub(super) fn get(&self, id: &str) -> Option<&Value> {
        self.entry(id).map(|entry| &entry.value)
    }

    pub(super) fn find(&self, kind: Kind, region: &str, id: &str) -> Option<&Entry> {
        self.entry(id).filter(|entry| entry.kind == kind && entry.is_in(region))
    }

    pub(super) fn entries(&self, kind: Kind) -> impl Iterator<Item = &Entry> {
        self.entries_from(kind, 0)
    }

    pub(super) fn entries_from(&self, kind: Kind, position: u64) -> impl Iterator<Item = &Entry> {
        self.entries.range((kind, position)..=(kind, u64::MAX)).map(|(_, entry)| entry)
    }

    /// Those not yet terminated or deleted, which are the ones that block a deletion.
    pub(super) fn living(&self, kind: Kind) -> impl Iterator<Item = &Value> {
        self.entries(kind).map(|entry| &entry.value).filter(|resource| is_living(resource))
    }

    /// Does nothing if the resource has gone meanwhile.
    pub(super) fn change(&mut self, id: &str, change: impl FnOnce(&mut Value)) {
        if let Some(entry) = self.entry_mut(id) {
            change(&mut entry.value);
            entry.version += 1;
            if entry.presence == Presence::Derived {
                entry.presence = Presence::Listed;
            }
        }
    }

    pub(super) fn set_state(&mut self, id: &str, state: &str) {
        self.change(id, |resource| resource["lifecycleState"] = state.into());
    }

    pub(super) fn set_presence(&mut self, id: &str, presence: Presence) {
        if let Some(entry) = self.entry_mut(id) {
            entry.presence = presence;
        }
    }

    pub(super) fn hold(&mut self, holder: &str, id: &str) {
        if self.holders.insert(id.into(), holder.into()).is_none_or(|earlier| earlier != holder) {
            self.held.entry(holder.into()).or_default().push(id.into());
        }
    }

    /// The outermost holder: a VNIC's instance rather than its attachment.
    pub(super) fn owner<'a>(&'a self, id: &'a str) -> Option<&'a str> {
        // The bound guards against a world whose references form a ring.
        std::iter::successors(Some(id), |id| self.holders.get(*id).map(String::as_str)).skip(1).take(4).last()
    }

    pub(super) fn held_by(&self, holder: &str) -> impl Iterator<Item = &Entry> + use<'_> {
        self.held.get(holder).into_iter().flatten().filter_map(|id| self.entry(id))
    }

    /// Removes a resource and all that it holds, and returns their ids.
    pub(super) fn remove(&mut self, id: &str) -> Vec<String> {
        self.remove_alone(id);
        let mut removed = self.remove_held(id);
        removed.push(id.into());
        removed
    }

    pub(super) fn remove_alone(&mut self, id: &str) {
        if let Some(key) = self.keys.remove(id) {
            self.entries.remove(&key);
        }
        if let Some(siblings) = self.holders.remove(id).and_then(|holder| self.held.get_mut(&holder)) {
            siblings.retain(|sibling| sibling != id);
        }
    }

    pub(super) fn remove_held(&mut self, holder: &str) -> Vec<String> {
        self.held.remove(holder).unwrap_or_default().iter().flat_map(|id| self.remove(id)).collect()
    }

    fn entry_mut(&mut self, id: &str) -> Option<&mut Entry> {
        self.entries.get_mut(self.keys.get(id)?)
    }
}

pub(super) fn is_living(resource: &Value) -> bool {
    !matches!(resource.text("lifecycleState"), "TERMINATED" | "DELETED" | "DETACHED")
}
