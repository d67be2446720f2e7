//! VNICs, private IPs and public IPs.

use serde_json::{Value, json};

use super::error::{Error, Result};
use super::kind::Kind;
use super::routes::{Operation, Routes};
use super::{Oci, network, resources};
use crate::json::{Fields, only, overwrite, without};

pub(super) fn routes(routes: &mut Routes) {
    routes.get(Kind::Vnic);
    routes.list(Kind::PrivateIp, list_private);
    routes.get(Kind::PrivateIp);
    routes.list(Kind::PublicIp, list_public);
    routes.get(Kind::PublicIp);
    routes.writable(Kind::PublicIp, create_public, update_public, delete_public);
    routes.add(Kind::PublicIp, "POST actions/getByIpAddress", "GetPublicIpByIpAddress", |oci, operation| {
        find_public(oci, operation, "ipAddress", "ipAddress")
    });
    routes.add(Kind::PublicIp, "POST actions/getByPrivateIpId", "GetPublicIpByPrivateIpId", |oci, operation| {
        find_public(oci, operation, "privateIpId", "assignedEntityId")
    });
}

impl Oci {
    pub(super) fn assign(&mut self, public_ip: &str, private_ip: &str) {
        self.store.change(public_ip, |address| {
            let assignment = json!({
                "assignedEntityId": private_ip,
                "assignedEntityType": "PRIVATE_IP",
                "privateIpId": private_ip,
                "lifecycleState": "ASSIGNED",
            });
            overwrite(address, assignment);
        });
    }

    /// A reserved address waits for its next use; an ephemeral one is lost.
    pub(super) fn unassign(&mut self, public_ip: &str) {
        if self.store.get(public_ip).is_some_and(|address| address["lifetime"] == "EPHEMERAL") {
            return self.store.remove_alone(public_ip);
        }
        self.store.change(public_ip, |address| {
            *address = without(address.take(), &["assignedEntityId", "assignedEntityType", "privateIpId"]);
            if address["lifecycleState"] != "TERMINATING" {
                address["lifecycleState"] = "AVAILABLE".into();
            }
        });
    }

    pub(super) fn unassign_from(&mut self, entities: &[String]) {
        let is_assigned = |address: &&Value| entities.iter().any(|entity| address["assignedEntityId"] == **entity);
        let assigned: Vec<_> =
            self.store.living(Kind::PublicIp).filter(is_assigned).map(|it| it.id().to_owned()).collect();
        assigned.iter().for_each(|id| self.unassign(id));
    }
}

fn list_private(oci: &mut Oci, operation: &Operation) -> Result {
    if operation.request.parameter("vnicId").is_none() {
        operation.required_parameter("subnetId")?;
    }
    let addresses = (oci.store.entries(Kind::PrivateIp))
        .filter(|entry| resources::passes_filters(operation, &entry.value) && entry.is_in(operation.region));
    oci.page(operation, addresses.map(|entry| (entry.position, entry)), resources::shown)
}

fn list_public(oci: &mut Oci, operation: &Operation) -> Result {
    match operation.required_parameter("scope")? {
        "REGION" => {}
        "AVAILABILITY_DOMAIN" => drop(operation.required_parameter("availabilityDomain")?),
        _ => return Err(Error::invalid("scope must be REGION or AVAILABILITY_DOMAIN.")),
    }
    resources::list(oci, operation)
}

fn find_public(oci: &Oci, operation: &Operation, parameter: &str, field: &str) -> Result {
    operation.require(&[parameter])?;
    let mut addresses = oci.store.entries(Kind::PublicIp).filter(|entry| entry.is_in(operation.region));
    let found = addresses.find(|entry| entry.value[field] == operation.body[parameter]).ok_or_else(Error::not_found)?;
    oci.show(found.value.id())
}

fn create_public(oci: &mut Oci, operation: &Operation) -> Result {
    operation.require(&["lifetime"])?;
    if operation.body["lifetime"] == "EPHEMERAL" {
        operation.require(&["privateIpId"])?;
    }
    let private_ip = operation.body["privateIpId"].as_str();
    private_ip.map(|id| oci.referenced(operation, Kind::PrivateIp, id)).transpose()?;
    let details = only(&operation.body, &["compartmentId", "displayName", "lifetime", "freeformTags", "definedTags"]);
    let id = oci.create(operation, details)?;
    if let Some(private_ip) = private_ip {
        oci.assign(&id, private_ip);
    }
    oci.show(&id)
}

fn update_public(oci: &mut Oci, operation: &Operation) -> Result {
    let private_ip = operation.body["privateIpId"].as_str();
    if private_ip.is_some() && operation.resource["lifetime"] == "EPHEMERAL" {
        return Err(Error::invalid("An ephemeral public IP cannot be moved or unassigned."));
    }
    private_ip.filter(|id| !id.is_empty()).map(|id| oci.referenced(operation, Kind::PrivateIp, id)).transpose()?;
    oci.update(operation, &[])?;
    match private_ip {
        Some("") => oci.unassign(operation.id()),
        Some(private_ip) => oci.assign(operation.id(), private_ip),
        None => {}
    }
    oci.show(operation.id())
}

/// Like the real service, this releases a reserved address that is in use.
fn delete_public(oci: &mut Oci, operation: &Operation) -> Result {
    let address = &operation.resource;
    let owner = oci.store.owner(address.text("assignedEntityId")).and_then(|id| oci.store.entry(id));
    let serves_oracles_resource = address["assignedEntityType"] == "NAT_GATEWAY"
        || owner.is_some_and(|owner| Kind::BALANCERS.contains(&owner.kind));
    if address["lifetime"] == "EPHEMERAL" && serves_oracles_resource {
        return Err(Error::invalid(format!(
            "The public IP {} is managed by Oracle and cannot be deleted.",
            address.id()
        )));
    }
    network::terminate(oci, operation)
}
