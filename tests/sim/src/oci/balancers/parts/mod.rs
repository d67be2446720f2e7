//! Listeners, backend sets, backends and certificates.

mod defaults;
mod rules;

use serde_json::{Value, json};

pub(in crate::oci) use self::defaults::complete_parts;
use crate::json::{Fields, fill, only, without};
use crate::oci::Oci;
use crate::oci::error::{Error, Result};
use crate::oci::kind::Kind;
use crate::oci::routes::{Operation, Routes};
use crate::wire::Reply;

pub(super) fn routes(routes: &mut Routes, kind: Kind) {
    routes.add(kind, "POST {id}/listeners", "CreateListener", create);
    routes.add(kind, "PUT {id}/listeners/{name}", "UpdateListener", update);
    routes.add(kind, "DELETE {id}/listeners/{name}", "DeleteListener", delete);
    routes.add(kind, "GET {id}/backendSets", "ListBackendSets", list);
    routes.add(kind, "POST {id}/backendSets", "CreateBackendSet", create);
    routes.add(kind, "GET {id}/backendSets/{name}", "GetBackendSet", get);
    routes.add(kind, "PUT {id}/backendSets/{name}", "UpdateBackendSet", update);
    routes.add(kind, "DELETE {id}/backendSets/{name}", "DeleteBackendSet", delete);
    routes.add(kind, "GET {id}/backendSets/{set}/backends", "ListBackends", list);
    routes.add(kind, "POST {id}/backendSets/{set}/backends", "CreateBackend", create);
    routes.add(kind, "GET {id}/backendSets/{set}/backends/{name}", "GetBackend", get);
    routes.add(kind, "PUT {id}/backendSets/{set}/backends/{name}", "UpdateBackend", update);
    routes.add(kind, "DELETE {id}/backendSets/{set}/backends/{name}", "DeleteBackend", delete);
    if kind == Kind::NetworkLoadBalancer {
        routes.add(kind, "GET {id}/listeners", "ListListeners", list);
        routes.add(kind, "GET {id}/listeners/{name}", "GetListener", get);
    } else {
        routes.add(kind, "GET {id}/certificates", "ListCertificates", list);
        routes.add(kind, "POST {id}/certificates", "CreateCertificate", create);
        routes.add(kind, "DELETE {id}/certificates/{name}", "DeleteCertificate", delete);
    }
}

/// One of a balancer's collections of named parts.
#[derive(Clone, PartialEq)]
enum Place {
    Listeners,
    BackendSets,
    Certificates,
    Backends { set: String },
}

impl Place {
    fn of(operation: &Operation) -> Result<Self> {
        Ok(match operation.name.trim_end_matches('s') {
            name if name.ends_with("Listener") => Self::Listeners,
            name if name.ends_with("BackendSet") => Self::BackendSets,
            name if name.ends_with("Certificate") => Self::Certificates,
            _ => {
                let set = operation.parts[0].clone();
                Self::BackendSets.find(&operation.resource, &set).ok_or_else(Error::not_found)?;
                Self::Backends { set }
            }
        })
    }

    fn map(&self) -> &'static str {
        match self {
            Self::Listeners => "listeners",
            Self::Certificates => "certificates",
            Self::BackendSets | Self::Backends { .. } => "backendSets",
        }
    }

    fn name_field(&self) -> &'static str {
        if *self == Self::Certificates { "certificateName" } else { "name" }
    }

    fn all<'a>(&self, balancer: &'a Value) -> Vec<&'a Value> {
        match self {
            Self::Backends { set } => balancer[self.map()][set].items("backends").iter().collect(),
            _ => balancer[self.map()].as_object().into_iter().flat_map(|map| map.values()).collect(),
        }
    }

    fn find<'a>(&self, balancer: &'a Value, name: &str) -> Option<&'a Value> {
        self.all(balancer).into_iter().find(|part| part[self.name_field()] == name)
    }

    /// Adds, replaces or, given `None`, removes a part.
    fn put(&self, balancer: &mut Value, name: &str, part: Option<Value>) {
        let Some(map) = balancer[self.map()].as_object_mut() else { return };
        match (self, part) {
            (Self::Backends { set }, part) => {
                let Some(backends) = map.get_mut(set).and_then(|set| set["backends"].as_array_mut()) else { return };
                let at = backends.iter().position(|backend| backend["name"] == name);
                backends.splice(at.map_or(backends.len()..backends.len(), |at| at..at + 1), part);
            }
            (_, Some(part)) => drop(map.insert(name.into(), part)),
            (_, None) => drop(map.remove(name)),
        }
    }
}

fn list(oci: &mut Oci, operation: &Operation) -> Result {
    let parts = Place::of(operation)?.all(&operation.resource).into_iter().cloned();
    if operation.kind == Kind::LoadBalancer {
        Ok(Reply::ok(parts.collect()))
    } else {
        oci.page_of_values(operation, parts)
    }
}

fn get(oci: &mut Oci, operation: &Operation) -> Result {
    let (_, part) = named_in_path(operation)?;
    Ok(Reply { body: part.clone(), ..crate::oci::resources::get(oci, operation)? })
}

fn named_in_path<'a>(operation: &'a Operation) -> Result<(Place, &'a Value)> {
    let place = Place::of(operation)?;
    let part =
        operation.parts.last().and_then(|name| place.find(&operation.resource, name)).ok_or_else(Error::not_found)?;
    Ok((place, part))
}

fn create(oci: &mut Oci, operation: &Operation) -> Result {
    let place = Place::of(operation)?;
    let part = without(operation.body.clone(), &["privateKey", "passphrase"]);
    submit(oci, operation, place, part, Verb::Create)
}

fn update(oci: &mut Oci, operation: &Operation) -> Result {
    let (place, old) = named_in_path(operation)?;
    let mut part = without(operation.body.clone(), &["name"]);
    // A network load balancer keeps what is left out. A load balancer replaces the whole part.
    let is_merged = operation.kind == Kind::NetworkLoadBalancer || matches!(place, Place::Backends { .. });
    if !is_merged && place == Place::BackendSets {
        operation.require(&["backends"])?;
    }
    fill(&mut part, if is_merged { old.clone() } else { only(old, &["name"]) }).map_err(Error::invalid)?;
    submit(oci, operation, place, part, Verb::Update)
}

fn delete(oci: &mut Oci, operation: &Operation) -> Result {
    let (place, part) = named_in_path(operation)?;
    submit(oci, operation, place, part.clone(), Verb::Delete)
}

#[derive(Clone, Copy, PartialEq)]
enum Verb {
    Create,
    Update,
    Delete,
}

struct Change {
    place: Place,
    verb: Verb,
    part: Value,
}

impl Change {
    fn name(&self) -> &str {
        self.part.text(self.place.name_field())
    }
}

fn submit(oci: &mut Oci, operation: &Operation, place: Place, mut part: Value, verb: Verb) -> Result {
    super::require_changeable(operation)?;
    if verb != Verb::Delete {
        rules::check_fields(operation.kind, &place, &part)?;
        defaults::complete(operation.kind, &place, &mut part).map_err(Error::invalid)?;
    }
    let change = Change { place, verb, part };
    rules::check_against(&change, &operation.resource)?;
    Ok(oci.submit(operation, operation.id(), move |oci, id| {
        // Changes that were queued before this one have run by now.
        let balancer = oci.store.get(id).cloned().unwrap_or_else(|| json!({}));
        rules::check_when_run(&change, &balancer)?;
        let part = (verb != Verb::Delete).then(|| change.part.clone());
        oci.store.change(id, |balancer| change.place.put(balancer, change.name(), part));
        Ok(())
    }))
}
