//! A world's `aws` section: loading it, changing it from a test, and dumping it.

mod balancers;
mod connections;
mod events;
mod furnishing;
mod naming;
mod network;
mod security_groups;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::error::Error;
use super::kind::Kind;
use super::links::Link;
use super::region::{Due, Place, Region};
use super::{Aws, error, tags};
use crate::json::{Fields, fill, take};
use crate::settings::Settings;
use crate::time;

pub(super) use self::naming::Naming;
pub(super) use self::security_groups::{PEERS, rules_of};

type Result<T = ()> = std::result::Result<T, String>;

const EVENTS: &str = "events";

pub(super) struct Found {
    place: Place,
    kind: Kind,
    pub id: String,
}

impl Aws {
    pub(crate) fn load(section: Value, settings: Settings, now: Timestamp) -> Result<Self> {
        let Value::Object(mut collections) = section else { return Err("aws must be an object".into()) };
        let roles = collections.remove("roles").unwrap_or_default();
        let accounts = array("accounts", collections.remove("accounts").unwrap_or_else(|| json!([])))?;
        let (regions, sessions, records, throttled, api_servers) = Default::default();
        let mut aws =
            Self { settings, started: now, now, regions, roles, accounts, sessions, records, throttled, api_servers };
        let events = collections.remove(EVENTS).unwrap_or_else(|| json!([]));
        let by_kind = collections.into_iter().map(|(name, items)| Ok((Kind::of_collection(&name)?, items)));
        let by_kind = by_kind.collect::<Result<BTreeMap<_, _>>>().map_err(|error| format!("aws: {error}"))?;

        // Every name is known before any link is followed, and every listed interface before any is derived.
        let mut listed = Vec::new();
        for (kind, items) in by_kind {
            let collection = kind.names().collection;
            for (index, mut resource) in array(collection, items)?.into_iter().enumerate() {
                let place = place_of(&mut resource);
                aws.enrol(&place);
                aws.region(&place).reserve(kind, &mut resource).map_err(at(collection, index))?;
                listed.push((place, kind, index, resource));
            }
        }
        let mut added = Vec::new();
        for (place, kind, index, resource) in listed {
            let id = aws.region(&place).settle(kind, resource).map_err(at(kind.names().collection, index))?;
            added.push(Found { place, kind, id });
        }
        added.iter().try_for_each(|it| aws.region(&it.place).furnish(it.kind, &it.id))?;
        aws.enrol(&Place::home());
        for (index, event) in array(EVENTS, events)?.into_iter().enumerate() {
            aws.insert(EVENTS, event).map_err(at(EVENTS, index))?;
        }
        Ok(aws)
    }

    pub(crate) fn insert(&mut self, collection: &str, mut resource: Value) -> Result<String> {
        if collection == "accounts" {
            self.accounts.push(resource.clone());
            return Ok(resource.text("Id").to_owned());
        }
        let place = place_of(&mut resource);
        self.enrol(&place);
        let region = self.region(&place);
        if collection == EVENTS {
            region.add_event(resource)
        } else {
            region.add(Kind::of_collection(collection)?, resource)
        }
    }

    /// Takes an id, an ARN, `COLLECTION/NAME` or a name.
    fn called(&self, text: &str) -> Vec<Found> {
        let narrowed = text.split_once('/').and_then(|(head, name)| Some((Kind::of_collection(head).ok()?, name)));
        let (kinds, name) = narrowed.map_or((Kind::ALL.to_vec(), text), |(kind, name)| (vec![kind], name));
        let mut found = Vec::new();
        for (place, Region { store, .. }) in &self.regions {
            for &kind in &kinds {
                let named = || store.linked_ids(kind, Link::Name(name.into()));
                let ids = store.get(kind, name).map_or_else(named, |_| vec![name.to_owned()]);
                found.extend(ids.into_iter().map(|id| Found { place: place.clone(), kind, id }));
            }
        }
        found
    }

    pub(super) fn locate(&self, text: &str) -> Result<Found> {
        let mut found = self.called(text);
        match (found.pop(), found.is_empty()) {
            (Some(only), true) => Ok(only),
            (Some(_), false) => Err(format!("several resources are called {text:?}; use COLLECTION/NAME or an id")),
            (None, _) => Err(format!("no resource is called {text:?}")),
        }
    }

    pub(crate) fn knows(&self, text: &str) -> bool {
        !self.called(text).is_empty()
    }

    pub(crate) fn resource(&self, text: &str) -> Option<Value> {
        let Found { place, kind, id } = self.locate(text).ok()?;
        let region = self.regions.get(&place)?;
        Some(region.view(kind, region.store.get(kind, &id)?).into_owned())
    }

    pub(crate) fn patch(&mut self, text: &str, patch: &Value) -> Result {
        let Found { place, kind, id } = self.locate(text)?;
        let region = self.region(&place);
        let merge = |resource: &mut Value| {
            if patch["Tags"].is_object() {
                resource["Tags"] = tags::as_map(&take(resource, kind.tags_field())).into();
            }
            json_patch::merge(resource, patch);
            Ok(())
        };
        region.update(kind, &id, merge).map_err(|error| error.message)?;
        region.schedule_end(kind, &id, patch)?;
        region.furnish(kind, &id)
    }

    pub(crate) fn remove(&mut self, text: &str) -> Result {
        let Found { place, kind, id } = self.locate(text)?;
        let region = self.region(&place);
        let resource = region.store.take(kind, &id).unwrap_or_default();
        for interface in region.interfaces_of(kind, &resource) {
            region.store.take(Kind::Interface, &interface);
        }
        Ok(())
    }

    pub(crate) fn dump(&self) -> Value {
        let mut collections = BTreeMap::<_, Vec<_>>::new();
        for (place, region) in &self.regions {
            let resources = Kind::ALL.into_iter().flat_map(|kind| {
                let listed = region.store.all(kind).filter(|resource| resource["madeFor"].is_null());
                listed.map(move |resource| (kind.names().collection, resource))
            });
            for (collection, resource) in resources.chain(region.listed_events.iter().map(|event| (EVENTS, event))) {
                let mut resource = resource.clone();
                if *place != Place::home() {
                    (resource["account"], resource["region"]) = (json!(place.account), json!(place.region));
                }
                collections.entry(collection).or_default().push(resource);
            }
        }
        let mut section: Map<_, _> = collections.into_iter().map(|(name, items)| (name.into(), items.into())).collect();
        section.extend(self.roles.is_object().then(|| ("roles".into(), self.roles.clone())));
        section.into()
    }
}

impl Region {
    pub(super) fn create(&mut self, kind: Kind, resource: Value) -> error::Result<String> {
        self.add(kind, resource).map_err(|mistake| Error::invalid(kind, mistake))
    }

    fn add(&mut self, kind: Kind, mut resource: Value) -> Result<String> {
        self.reserve(kind, &mut resource)?;
        let id = resource.id().to_owned();
        self.settle(kind, resource).inspect_err(|_| drop(self.store.take(kind, &id)))?;
        self.furnish(kind, &id)?;
        Ok(id)
    }

    fn settle(&mut self, kind: Kind, mut resource: Value) -> Result<String> {
        self.complete(kind, &mut resource)?;
        let id = resource.id().to_owned();
        self.schedule_end(kind, &id, &resource)?;
        self.naming.note(kind, &resource);
        self.store.put(kind, resource);
        Ok(id)
    }

    fn schedule_end(&mut self, kind: Kind, id: &str, fields: &Value) -> Result {
        if let Some(wait) = fields["goneAfter"].as_str().filter(|wait| *wait != "never") {
            self.schedule(time::parse_duration(wait)?, kind, id, Due::Delete);
        }
        Ok(())
    }

    /// Fills in defaults and spells out short forms. Doing it again changes nothing.
    pub(super) fn complete(&mut self, kind: Kind, resource: &mut Value) -> Result {
        if kind != Kind::Cluster {
            let given = ["Tags", "TagSet"].map(|field| take(resource, field)).into_iter().find(|it| !it.is_null());
            resource[kind.tags_field()] = tags::as_list(&given.unwrap_or_default());
        }
        match kind {
            Kind::Vpc => self.complete_vpc(resource),
            Kind::Subnet => self.complete_subnet(resource),
            Kind::SecurityGroup => self.complete_security_group(resource),
            Kind::RouteTable | Kind::NetworkAcl => self.complete_associated(resource),
            Kind::InternetGateway => self.complete_internet_gateway(resource),
            Kind::Instance => self.complete_instance(resource),
            Kind::Volume => self.complete_volume(resource),
            Kind::Snapshot => self.complete_snapshot(resource),
            Kind::LaunchTemplate => self.complete_launch_template(resource),
            Kind::HostedZone => self.complete_hosted_zone(resource),
            Kind::Address => self.complete_address(resource),
            Kind::Interface => self.complete_interface(resource),
            Kind::NatGateway => self.complete_nat_gateway(resource),
            Kind::VpcEndpoint => self.complete_vpc_endpoint(resource),
            Kind::PeeringConnection => self.complete_peering(resource),
            Kind::VpnGateway => self.complete_attached(resource, "VpcAttachments"),
            Kind::EgressOnlyGateway => self.complete_attached(resource, "Attachments"),
            Kind::CarrierGateway => self.in_vpc(resource, None).and(fill(resource, json!({"State": "available"}))),
            Kind::TransitAttachment => self.complete_transit_attachment(resource),
            Kind::TargetGroup => self.complete_target_group(resource),
            Kind::ClassicBalancer => self.complete_classic_balancer(resource),
            Kind::Balancer => self.complete_balancer(resource),
            Kind::EndpointService => self.complete_endpoint_service(resource),
            Kind::Cluster => self.complete_cluster(resource),
        }
    }
}

fn place_of(resource: &mut Value) -> Place {
    let home = Place::home();
    let mut field = |name, usual| take(resource, name).as_str().map_or(usual, str::to_owned);
    Place { account: field("account", home.account), region: field("region", home.region) }
}

fn array(collection: &str, items: Value) -> Result<Vec<Value>> {
    if let Value::Array(items) = items { Ok(items) } else { Err(format!("aws.{collection} must be an array")) }
}

fn at(collection: &str, index: usize) -> impl Fn(String) -> String {
    move |error| format!("aws.{collection}[{index}]: {error}")
}

/// Applies `change` to each entry of a list, if there is one.
fn each(resource: &mut Value, field: &str, change: impl FnMut(&mut Value) -> Result) -> Result {
    match resource.get_mut(field) {
        None | Some(Value::Null) => Ok(()),
        Some(Value::Array(items)) => items.iter_mut().try_for_each(change),
        Some(_) => Err(format!("{field} must be an array")),
    }
}

/// Takes text in place of an object, as the value of its `field`.
fn expand(entry: &mut Value, field: &str) -> Result {
    if entry.is_string() {
        *entry = json!({field: entry.take()});
    }
    fill(entry, json!({}))
}
