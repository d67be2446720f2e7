//! The `oci` section of a world: loading it, changing it from outside, and dumping it.

mod defaults;
mod derived;

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use serde_json::{Map, Value, json};

pub(super) use self::defaults::Defaults;
use super::kind::Kind;
use super::store::{Presence, Store, region_of};
use super::{DEFAULT_TENANCY, Oci, balancers};
use crate::json::{Fields, fill, without};
use crate::settings::Settings;
use crate::time;

type Collections = BTreeMap<Kind, Vec<Value>>;

impl Oci {
    pub(crate) fn load(
        section: Value,
        tenancy: Option<Value>,
        settings: Settings,
        now: Timestamp,
    ) -> Result<Self, String> {
        let Value::Object(mut section) = section else { return Err("oci must be an object".into()) };
        let tenancy = section.remove("tenancy").or(tenancy);
        let collections = read_collections(section)?;
        let tenancy = match tenancy {
            Some(Value::String(id)) => id,
            Some(_) => return Err("tenancy must be an OCID".into()),
            None => first_tenancy(&collections).unwrap_or(DEFAULT_TENANCY).into(),
        };
        let mut oci = Self {
            settings,
            tenancy,
            defaults: Defaults::new(&collections, now),
            started: now,
            now,
            store: Store::default(),
            timeline: BTreeMap::new(),
            scheduled: 0,
            ids_issued: HashMap::new(),
            tokens: Default::default(),
            traffic: Default::default(),
            audit: Default::default(),
            work: Default::default(),
            api_servers: BTreeMap::new(),
        };
        // Nothing is derived until all is listed, since what the world lists takes the place of what would be derived.
        let mut listed = Vec::new();
        for (kind, resources) in collections {
            for (index, resource) in resources.into_iter().enumerate() {
                let id = oci.add_alone(kind, resource, Presence::Listed);
                listed.push(id.map_err(|error| format!("oci.{}[{index}]: {error}", kind.collection()))?);
            }
        }
        oci.imply_compartment(&oci.tenancy.clone());
        listed.iter().for_each(|id| oci.link(id));
        listed.iter().for_each(|id| oci.derive(id));
        Ok(oci)
    }

    pub(crate) fn dump(&self) -> Value {
        let mut section = Map::new();
        if self.tenancy != DEFAULT_TENANCY {
            section.insert("tenancy".into(), self.tenancy.clone().into());
        }
        for &kind in Kind::ALL {
            let resources = match kind {
                Kind::AuditEvent => self.audit_events_of_world(),
                _ => (self.store.entries(kind).filter(|entry| entry.presence == Presence::Listed))
                    .map(|entry| entry.value.clone())
                    .collect(),
            };
            section.insert(kind.collection().into(), resources.into());
        }
        section.into()
    }

    pub(crate) fn insert(&mut self, collection: &str, resource: Value) -> Result<String, String> {
        self.add(Kind::from_collection(collection)?, resource, Presence::Listed)
    }

    pub(crate) fn patch(&mut self, id: &str, patch: &Value) -> Result<(), String> {
        let entry = self.store.entry(id).ok_or_else(|| no_such(id))?;
        let (kind, mut resource) = (entry.kind, entry.value.clone());
        json_patch::merge(&mut resource, patch);
        if resource.id() != id {
            return Err("a patch cannot change an id".into());
        }
        self.complete(kind, &mut resource)?;
        if !patch["goneAfter"].is_null() {
            self.schedule_departure(&resource)?;
        }
        self.store.change(id, |old| *old = resource);
        self.link(id);
        self.derive(id);
        Ok(())
    }

    pub(crate) fn remove(&mut self, id: &str) -> Result<(), String> {
        self.store.get(id).ok_or_else(|| no_such(id))?;
        let removed = self.store.remove(id);
        self.unassign_from(&removed);
        Ok(())
    }

    /// Adds a resource with its defaults and with all that it implies, and returns its id.
    pub(super) fn add(&mut self, kind: Kind, resource: Value, presence: Presence) -> Result<String, String> {
        let id = self.add_alone(kind, resource, presence)?;
        self.link(&id);
        self.derive(&id);
        Ok(id)
    }

    /// For a resource that the simulator made up itself, from parts that have been checked.
    pub(super) fn add_own(&mut self, kind: Kind, resource: Value, presence: Presence) -> String {
        self.add(kind, resource, presence)
            .unwrap_or_else(|error| panic!("the simulator made a bad {}: {error}", kind.name()))
    }

    fn add_alone(&mut self, kind: Kind, mut resource: Value, presence: Presence) -> Result<String, String> {
        if kind == Kind::AuditEvent {
            return self.add_audit_event(resource);
        }
        fill(&mut resource, json!({"id": ""}))?;
        if resource.id().is_empty() {
            resource["id"] = self.new_id(kind, region_of(&resource)).into();
        }
        let id = resource.id().to_owned();
        if self.store.entry(&id).is_some_and(|entry| entry.presence == Presence::Listed) {
            return Err(format!("{id} is listed twice"));
        }
        self.complete(kind, &mut resource)?;
        self.schedule_departure(&resource)?;
        self.store.insert(kind, resource, presence);
        Ok(id)
    }

    fn schedule_departure(&mut self, resource: &Value) -> Result<(), String> {
        let wait = match &resource["goneAfter"] {
            Value::Null => return Ok(()),
            Value::String(never) if never == "never" => return Ok(()),
            _ => time::parse_duration(resource.text("goneAfter")).map_err(|error| format!("goneAfter: {error}"))?,
        };
        let state = resource["lifecycleState"].clone();
        if state != "TERMINATING" && state != "DELETING" {
            return Err("goneAfter needs the lifecycleState TERMINATING or DELETING".into());
        }
        let id = resource.id().to_owned();
        self.after(wait, move |oci| {
            if oci.store.get(&id).is_some_and(|resource| resource["lifecycleState"] == state) {
                oci.vanish(&id);
                oci.finish_deletion_requests(&id);
            }
        });
        Ok(())
    }

    /// The end of a deletion.
    pub(super) fn vanish(&mut self, id: &str) {
        let Some(entry) = self.store.entry(id) else { return };
        match entry.kind {
            Kind::Cluster => self.finish_cluster_deletion(id),
            Kind::Instance | Kind::InstancePool => {
                self.store.set_state(id, "TERMINATED");
                self.store.set_presence(id, Presence::Remembered);
                self.release_held(id);
            }
            Kind::LoadBalancer | Kind::NetworkLoadBalancer => {
                let balancer = entry.value.clone();
                balancers::reserved_ips_of(&balancer).into_iter().for_each(|address| self.unassign(address));
                self.store.remove_alone(id);
                self.after(self.settings.vnic_linger, move |oci| oci.release_held(balancer.id()));
            }
            _ => {
                let removed = self.store.remove(id);
                self.unassign_from(&removed);
            }
        }
    }

    fn release_held(&mut self, holder: &str) {
        let removed = self.store.remove_held(holder);
        self.unassign_from(&removed);
    }
}

pub(crate) fn without_history(section: Value) -> Value {
    without(without(section, &Kind::WORK_REQUESTS.map(Kind::collection)), &[Kind::AuditEvent.collection()])
}

fn read_collections(section: Map<String, Value>) -> Result<Collections, String> {
    let read = |(name, resources): (String, Value)| match (Kind::from_collection(&name)?, resources) {
        (kind, Value::Array(resources)) => Ok((kind, resources)),
        _ => Err(format!("oci.{name} must be an array")),
    };
    section.into_iter().map(read).collect()
}

fn first_tenancy(collections: &Collections) -> Option<&str> {
    let mut ids = collections.values().flatten().flat_map(|resource| [resource.text("compartmentId"), resource.id()]);
    ids.find(|id| id.starts_with("ocid1.tenancy."))
}

fn no_such(id: &str) -> String {
    format!("there is no resource {id}")
}
