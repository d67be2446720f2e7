//! The resources, with indexes that keep every call's cost apart from the world's size.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::Value;

use super::kind::Kind;
use super::link::Link;
use super::references;
use crate::json::Fields;

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Key {
    Id(String),
    Name(String),
    /// Resources that link to this path.
    LinksTo(String),
    /// Addresses that reserve this IP, and resources that use it.
    Ip(String),
}

#[derive(Default)]
pub(super) struct Store {
    resources: BTreeMap<Link, Value>,
    index: HashMap<Key, BTreeSet<Link>>,
    /// How many resources have gone from each path, so that a namesake gets another id.
    removals: BTreeMap<Link, u64>,
}

impl Store {
    pub(super) fn get(&self, link: &Link) -> Option<&Value> {
        self.resources.get(link)
    }

    pub(super) fn put(&mut self, link: &Link, resource: Value) {
        self.take(link);
        for key in keys(link, &resource) {
            self.index.entry(key).or_default().insert(link.clone());
        }
        self.resources.insert(link.clone(), resource);
    }

    pub(super) fn change(&mut self, link: &Link, change: impl FnOnce(&mut Value)) {
        if let Some(mut resource) = self.take(link) {
            change(&mut resource);
            self.put(link, resource);
        }
    }

    pub(super) fn remove(&mut self, link: &Link) -> Option<Value> {
        *self.removals.entry(link.clone()).or_default() += 1;
        self.take(link)
    }

    pub(super) fn removals(&self, link: &Link) -> u64 {
        self.removals.get(link).copied().unwrap_or_default()
    }

    fn take(&mut self, link: &Link) -> Option<Value> {
        let resource = self.resources.remove(link)?;
        for key in keys(link, &resource) {
            self.index.entry(key).or_default().remove(link);
        }
        Some(resource)
    }

    pub(super) fn find(&self, key: Key) -> impl Iterator<Item = &Link> {
        self.index.get(&key).into_iter().flatten()
    }

    pub(super) fn referrers(&self, link: &Link) -> impl Iterator<Item = &Link> {
        self.find(Key::LinksTo(link.to_string()))
    }

    pub(super) fn all(&self) -> impl Iterator<Item = (&Link, &Value)> {
        self.resources.iter()
    }

    /// The resources of `first`'s project and kind, from `first` on.
    pub(super) fn starting_at(&self, first: Link) -> impl Iterator<Item = (&Link, &Value)> {
        let rest = self.resources.range(first.clone()..);
        rest.take_while(move |(link, _)| link.project == first.project && link.kind == first.kind)
    }

    pub(super) fn of_kind(&self, project: &str, collection: &'static str) -> impl Iterator<Item = (&Link, &Value)> {
        self.starting_at(Link::new(project, "", Kind::of(collection), ""))
    }
}

fn keys(link: &Link, resource: &Value) -> Vec<Key> {
    let links = references::targets(link, resource).into_iter().map(|target| Key::LinksTo(target.to_string()));
    let ips = ips(resource).into_iter().map(|ip| Key::Ip(ip.into()));
    [Key::Id(resource.id().into()), Key::Name(link.name.clone())].into_iter().chain(links).chain(ips).collect()
}

fn ips(resource: &Value) -> Vec<&str> {
    let own = [resource.text("address"), resource.text("IPAddress")];
    let internal = resource.items("networkInterfaces").iter().map(|interface| interface.text("networkIP"));
    own.into_iter().chain(internal).chain(nat_ips(resource)).filter(|ip| !ip.is_empty()).collect()
}

/// An instance's external IPs.
pub(super) fn nat_ips(instance: &Value) -> impl Iterator<Item = &str> {
    let configs = instance.items("networkInterfaces").iter().flat_map(|interface| interface.items("accessConfigs"));
    configs.filter_map(|config| config["natIP"].as_str())
}
