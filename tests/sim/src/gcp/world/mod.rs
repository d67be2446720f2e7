//! A world's `gcp` section: loading it, dumping it, and changing it from a test.

mod defaults;
mod placing;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::kind::Kind;
use super::link::{Link, last_segment};
use super::store::Key;
use super::{DEFAULT_PROJECT, DEFAULT_REGION, Gcp, quotas};
use crate::json::{Fields, without};
use crate::settings::Settings;

pub(super) use self::defaults::fingerprint;

const REGIONS: [&str; 4] = [DEFAULT_REGION, "us-east1", "europe-west1", "europe-west4"];
const SETUP_FIELDS: [&str; 7] = ["folders", "project", "projects", "regions", "quotas", "unreachables", "missingZones"];
const OPERATIONS: &str = "clusterOperations";
/// The id by which a test patches the [`Setup`].
const SECTION: &str = "gcp";

/// The section's fields that are not resources.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Setup {
    pub project: String,
    pub projects: Vec<Value>,
    pub folders: Vec<Value>,
    pub regions: Vec<Value>,
    pub quotas: BTreeMap<String, f64>,
    pub unreachables: Vec<String>,
    pub missing_zones: Vec<String>,
}

impl Gcp {
    pub(crate) fn load(section: Value, settings: Settings, now: Timestamp) -> Result<Self, String> {
        let named_project = first_project(&section).unwrap_or(DEFAULT_PROJECT).to_owned();
        let Value::Object(mut section) = section else { return Err("gcp must be an object".into()) };
        let mut setup: Map<_, _> = SETUP_FIELDS.iter().filter_map(|field| section.remove_entry(*field)).collect();
        setup.entry("project").or_insert(named_project.into());
        let mut gcp = Self {
            settings,
            setup: Setup::default(),
            started: now,
            now,
            store: Default::default(),
            scopes: Default::default(),
            addresses_issued: 0,
            work: Default::default(),
            cluster_operations: Vec::new(),
            tokens: Default::default(),
            traffic: Default::default(),
            audit: Vec::new(),
            api_servers: Default::default(),
        };
        gcp.set_up(setup.into()).map_err(|mistake| format!("gcp: {mistake}"))?;
        section.entry("networks").or_insert(json!([{"name": "default"}]));
        for collection in Kind::listed().map(|kind| kind.collection).chain([OPERATIONS]) {
            let Value::Array(resources) = section.remove(collection).unwrap_or(json!([])) else {
                return Err(format!("gcp.{collection} must be an array"));
            };
            for (index, resource) in resources.into_iter().enumerate() {
                gcp.insert(collection, resource).map_err(|mistake| format!("gcp.{collection}[{index}]: {mistake}"))?;
            }
        }
        gcp.forget_derived_statuses();
        section.keys().next().map_or(Ok(gcp), |unknown| Err(unknown_collection(unknown)))
    }

    fn set_up(&mut self, setup: Value) -> Result<(), String> {
        let setup: Setup = serde_json::from_value(setup).map_err(|error| error.to_string())?;
        if let Some(unknown) = setup.quotas.keys().find(|metric| !quotas::is_metric(metric)) {
            return Err(format!("no quota called {unknown} is counted"));
        }
        if setup.projects.iter().chain(&setup.regions).any(|given| given.text("name").is_empty()) {
            return Err("each of projects and regions needs a name".into());
        }
        let is_scope =
            |scope: &&String| *scope == "global" || scope.starts_with("regions/") || scope.starts_with("zones/");
        if let Some(scope) = setup.unreachables.iter().find(|scope| !is_scope(scope)) {
            return Err(format!("unreachables holds scopes such as \"regions/us-east1\", not {scope:?}"));
        }
        let projects =
            setup.projects.iter().flat_map(|project| [project["name"].as_str(), project["xpnHost"].as_str()]);
        let projects: Vec<_> = projects.flatten().chain([setup.project.as_str()]).map(String::from).collect();
        let regions = setup.regions.iter().map(|region| region.text("name"));
        let out_of_reach = setup.unreachables.iter().chain(&setup.missing_zones).map(|scope| last_segment(scope));
        for place in REGIONS.into_iter().chain(regions).chain(out_of_reach) {
            self.add_place(place);
        }
        self.setup = setup;
        for project in projects {
            self.add_project(&project);
        }
        Ok(())
    }

    /// An address that is `IN_USE` because of its users must cease to be so when they go.
    fn forget_derived_statuses(&mut self) {
        let is_derived = |(link, address): &(&Link, &Value)| {
            link.is("addresses") && address["status"] == "IN_USE" && !self.users(link, address).is_empty()
        };
        let derived: Vec<_> = self.store.all().filter(is_derived).map(|(link, _)| link.clone()).collect();
        for link in derived {
            self.store.change(&link, |address| address["status"] = "RESERVED".into());
        }
    }

    pub(crate) fn dump(&self) -> Value {
        let mut collections: BTreeMap<_, _> = Kind::listed().map(|kind| (kind.collection, Vec::new())).collect();
        for (link, resource) in self.store.all() {
            if let Some(collection) = collections.get_mut(link.kind.collection) {
                collection.push(self.with_users(link, resource));
            }
        }
        collections.insert(OPERATIONS, self.cluster_operations.clone());
        let mut section = json!(self.setup);
        crate::json::overwrite(&mut section, json!(collections));
        section
    }

    /// Adds a resource, and returns its path.
    pub(crate) fn insert(&mut self, collection: &str, resource: Value) -> Result<String, String> {
        if !resource.is_object() {
            return Err(format!("expected an object, found {resource}"));
        }
        if collection == OPERATIONS {
            return self.add_cluster_operation(resource);
        }
        let kind = Kind::listed().find(|kind| kind.collection == collection);
        let link = self.place(kind.ok_or_else(|| unknown_collection(collection))?, &resource)?;
        if self.store.get(&link).is_some() {
            return Err(format!("{link} is listed twice"));
        }
        let derived = if link.is("networks") { "subnetworks" } else { "usedBy" };
        self.add(&link, without(resource, &["project", derived]))?;
        Ok(link.to_string())
    }

    /// Puts a resource in its place, with its defaults and whatever it implies.
    pub(super) fn add(&mut self, link: &Link, resource: Value) -> Result<(), String> {
        self.add_project(&link.project);
        self.add_place(link.place());
        let nodes = resource["nodes"].as_u64().unwrap_or_default();
        let resource = self.complete(link, without(resource, &["nodes"]))?;
        self.add_implied(link, &resource)?;
        self.store.put(link, resource);
        self.add_nodes(link, nodes)
    }

    fn matches(&self, id: &str) -> Vec<Link> {
        if let Some(link) = Link::parse(id) {
            return self.store.get(&link).map(|_| link).into_iter().collect();
        }
        let (collection, name) = id.split_once('/').map_or((None, id), |(collection, name)| (Some(collection), name));
        let found = self.store.find(Key::Id(name.into())).chain(self.store.find(Key::Name(name.into())));
        found.filter(|link| collection.is_none_or(|collection| link.is(collection))).cloned().collect()
    }

    pub(super) fn only_match(&self, id: &str) -> Result<Link, String> {
        match &self.matches(id)[..] {
            [link] => Ok(link.clone()),
            [] => Err(format!("there is no resource {id}")),
            [first, second, ..] => Err(format!("{id} could be {first} or {second}")),
        }
    }

    pub(crate) fn knows(&self, id: &str) -> bool {
        id == SECTION || !self.matches(id).is_empty()
    }

    /// Of several that share a name, the first: a test that expects none must not pass by an ambiguity.
    pub(crate) fn resource(&self, id: &str) -> Option<Value> {
        let link = self.matches(id).into_iter().next()?;
        Some(self.with_users(&link, self.store.get(&link)?))
    }

    pub(crate) fn patch(&mut self, id: &str, patch: &Value) -> Result<(), String> {
        if id == SECTION {
            let mut setup = json!(self.setup);
            json_patch::merge(&mut setup, patch);
            return self.set_up(setup);
        }
        let link = self.only_match(id)?;
        let mut resource = self.store.get(&link).cloned().unwrap_or_default();
        json_patch::merge(&mut resource, patch);
        if resource["name"] != link.name {
            return Err("a resource cannot be renamed".into());
        }
        self.add(&link, resource)
    }

    pub(crate) fn remove(&mut self, id: &str) -> Result<(), String> {
        self.store.remove(&self.only_match(id)?);
        Ok(())
    }
}

fn unknown_collection(name: &str) -> String {
    let known: Vec<_> = Kind::listed().map(|kind| kind.collection).chain([OPERATIONS]).chain(SETUP_FIELDS).collect();
    format!("unknown collection gcp.{name}; known are {}", known.join(", "))
}

/// The project of the first `selfLink`, else of the first link to a place.
fn first_project(section: &Value) -> Option<&str> {
    let resources = || section.as_object().into_iter().flat_map(Map::values).filter_map(Value::as_array).flatten();
    ["selfLink", "region", "zone"].into_iter().find_map(|field| {
        resources().find_map(|resource| resource.text(field).split_once("projects/")?.1.split('/').next())
    })
}
