//! List, get, create and update, as they work for most kinds.

use serde_json::{Value, json};

use super::error::{Error, Result};
use super::kind::Kind;
use super::routes::Operation;
use super::store::{Entry, Presence};
use super::{HOME_REGION, Oci, store};
use crate::json::{Fields, only, overwrite, without};
use crate::wire::Reply;

/// Query parameters that select by the field of the same name, for the kinds whose API has them.
fn filters(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::Cluster | Kind::Compartment => &["name", "lifecycleState"],
        Kind::InstanceConfiguration | Kind::WorkRequest | Kind::ClusterWorkRequest => &[],
        Kind::LoadBalancer | Kind::NetworkLoadBalancer | Kind::InstancePool | Kind::Vcn => {
            &["displayName", "lifecycleState"]
        }
        Kind::Zone => &["name", "scope"],
        Kind::VolumeBackup => &["volumeId", "displayName", "lifecycleState"],
        Kind::Instance | Kind::MountTarget | Kind::FileSystem | Kind::Volume | Kind::DbSystem => {
            &["displayName", "lifecycleState", "availabilityDomain"]
        }
        Kind::VnicAttachment => &["vnicId", "instanceId", "availabilityDomain"],
        Kind::PrivateIp => &["subnetId", "vnicId", "ipAddress", "lifetime", "ipState"],
        Kind::PublicIp => &["scope", "lifetime", "availabilityDomain"],
        Kind::DbNode => &["dbSystemId", "lifecycleState"],
        Kind::LocalPeeringGateway => &["vcnId"],
        Kind::DrgAttachment => &["vcnId", "drgId", "displayName", "lifecycleState"],
        _ => &["vcnId", "displayName", "lifecycleState"],
    }
}

pub(super) fn passes_filters(operation: &Operation, resource: &Value) -> bool {
    filters(operation.kind).iter().all(|field| {
        let mut wanted = operation.request.parameters.iter().filter(|(name, _)| name == field).peekable();
        wanted.peek().is_none()
            || wanted.any(|(_, value)| match *field {
                "lifecycleState" => value.eq_ignore_ascii_case(resource.text(field)),
                _ => value == resource.text(field),
            })
    })
}

pub(super) fn shown(entry: &Entry) -> Value {
    without(entry.value.clone(), entry.kind.hidden_fields())
}

pub(super) fn list(oci: &mut Oci, operation: &Operation) -> Result {
    list_without(oci, operation, &[])
}

/// For the kinds whose list items lack fields that a single read has.
pub(super) fn list_without(oci: &mut Oci, operation: &Operation, fields: &[&str]) -> Result {
    let compartment = oci.listed_compartment(operation)?;
    let is_listed = |entry: &&Entry| {
        entry.value["compartmentId"] == compartment
            && entry.is_in(operation.region)
            && passes_filters(operation, &entry.value)
    };
    let show = |entry| without(shown(entry), fields);
    if is_sorted_by_time(operation)? {
        let mut entries = Vec::from_iter(oci.store.entries(operation.kind).filter(is_listed));
        entries.sort_by(|a, b| b.value.text("timeCreated").cmp(a.value.text("timeCreated")));
        return oci.page(operation, (0..).zip(entries), show);
    }
    let entries = oci.store.entries_from(operation.kind, super::paging::first_position(operation)).filter(is_listed);
    oci.page(operation, entries.map(|entry| (entry.position, entry)), show)
}

/// Only the newest first is served. Each API has its own spelling.
fn is_sorted_by_time(operation: &Operation) -> Result<bool> {
    let word = match operation.kind {
        Kind::PublicIp | Kind::PrivateIp | Kind::VnicAttachment => None,
        Kind::NetworkLoadBalancer => Some("timeCreated"),
        _ => Some("TIMECREATED"),
    };
    match operation.request.parameter("sortBy") {
        None => Ok(false),
        given if given == word => Ok(operation.request.parameter("sortOrder") != Some("ASC")),
        Some("DISPLAYNAME" | "displayName" | "NAME") => Ok(false),
        Some(other) => Err(Error::invalid(format!("sortBy cannot be {other}."))),
    }
}

pub(super) fn get(oci: &mut Oci, operation: &Operation) -> Result {
    let mut reply = oci.show(operation.id())?;
    if operation.kind == Kind::LoadBalancer && oci.settings.omit_load_balancer_etag {
        reply.headers.remove("etag");
    }
    Ok(reply)
}

pub(super) fn update_name_and_tags(oci: &mut Oci, operation: &Operation) -> Result {
    oci.update(operation, &[])
}

/// The fields of the body that may be changed: name, tags and `fields`.
pub(super) fn changes(operation: &Operation, fields: &[&str]) -> Result<Value> {
    let changes = only(&operation.body, &[&["displayName", "freeformTags", "definedTags"], fields].concat());
    crate::json::fill(&mut changes.clone(), operation.resource.clone()).map_err(Error::invalid)?;
    Ok(changes)
}

impl Oci {
    pub(super) fn show(&self, id: &str) -> Result {
        let entry = self.store.entry(id).ok_or_else(Error::not_found)?;
        Ok(Reply::ok(shown(entry)).with("etag", entry.etag()))
    }

    pub(super) fn update(&mut self, operation: &Operation, fields: &[&str]) -> Result {
        refuse_if_going(operation)?;
        let changes = changes(operation, fields)?;
        self.store.change(operation.id(), |resource| overwrite(resource, changes));
        self.show(operation.id())
    }

    /// Adds the resource that `details` describes, and returns its id.
    pub(super) fn create(&mut self, operation: &Operation, details: Value) -> Result<String> {
        operation.require(&["compartmentId"])?;
        self.require_compartment(details.text("compartmentId"))?;
        let mut resource = without(without(details, operation.kind.hidden_fields()), &["lifecycleState", "systemTags"]);
        let id = self.new_id(operation.kind, operation.region);
        overwrite(&mut resource, json!({"id": id, "timeCreated": self.timestamp()}));
        if operation.region != HOME_REGION {
            resource["region"] = operation.region.into();
        }
        // The cloud controller asks for its system tag by way of a defined tag.
        if let Some(mark) =
            resource.get_mut("definedTags").and_then(|it| it.as_object_mut()?.remove("orcl-containerengine"))
        {
            resource["systemTags"] = json!({"orcl-containerengine": mark});
        }
        self.add(operation.kind, resource, Presence::Listed).map_err(Error::invalid)
    }

    /// The living resource that an id in a request's body names.
    pub(super) fn referenced(&self, operation: &Operation, kind: Kind, id: &str) -> Result<&Value> {
        let resource = self.store.find(kind, operation.region, id).map(|entry| &entry.value);
        resource.filter(|it| store::is_living(it) && !is_going(it)).ok_or_else(|| Error::unknown_reference(id))
    }
}

fn is_going(resource: &Value) -> bool {
    matches!(resource.text("lifecycleState"), "TERMINATING" | "DELETING" | "DETACHING")
}

pub(super) fn refuse_if_going(operation: &Operation) -> Result<()> {
    if is_going(&operation.resource) || !store::is_living(&operation.resource) {
        let (kind, id, state) = (operation.kind.name(), operation.id(), operation.state());
        return Err(Error::incorrect_state(format!("The {kind} {id} is in the {state} state.")));
    }
    Ok(())
}
