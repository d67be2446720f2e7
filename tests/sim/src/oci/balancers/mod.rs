//! Load balancers and network load balancers, which differ in little but their spelling.

mod health;
mod parts;
mod work;
mod work_requests;

use serde_json::{Value, json};

pub(super) use self::health::check_health_field;
pub(super) use self::parts::complete_parts;
pub(super) use self::work::Work;
use super::error::{Error, Result};
use super::kind::Kind;
use super::routes::{Operation, Routes};
use super::{Oci, ids, resources};
use crate::json::{Fields, overwrite, without};
use crate::wire::Reply;

/// The maps, keyed by name, that a load balancer holds.
pub(super) const PART_MAPS: [&str; 8] = [
    "listeners",
    "backendSets",
    "certificates",
    "hostnames",
    "ruleSets",
    "pathRouteSets",
    "routingPolicies",
    "sslCipherSuites",
];

pub(super) fn routes(routes: &mut Routes) {
    for kind in Kind::BALANCERS {
        routes.list(kind, list);
        routes.get(kind);
        routes.writable(kind, create, update, delete);
        routes.add(kind, "PUT {id}/networkSecurityGroups", "UpdateNetworkSecurityGroups", update_groups);
        parts::routes(routes, kind);
        health::routes(routes, kind);
    }
    work_requests::routes(routes);
}

pub(super) fn subnets_of(balancer: &Value) -> Vec<&str> {
    balancer["subnetId"].as_str().map_or_else(|| balancer.texts("subnetIds"), |subnet| vec![subnet])
}

pub(super) fn reserved_ips_of(balancer: &Value) -> Vec<&str> {
    balancer.items("ipAddresses").iter().filter_map(|address| address["reservedIp"]["id"].as_str()).collect()
}

fn list(oci: &mut Oci, operation: &Operation) -> Result {
    let is_simple = operation.kind == Kind::LoadBalancer && operation.request.parameter("detail") == Some("simple");
    resources::list_without(oci, operation, if is_simple { &PART_MAPS } else { &[] })
}

fn create(oci: &mut Oci, operation: &Operation) -> Result {
    let body = &operation.body;
    let is_network = operation.kind == Kind::NetworkLoadBalancer;
    operation.require(if is_network {
        &["displayName", "subnetId"]
    } else {
        &["displayName", "shapeName", "subnetIds"]
    })?;
    if body["shapeName"] == "flexible" {
        operation.require(&["shapeDetails"])?;
    }
    let subnet = *subnets_of(body).first().ok_or_else(|| Error::missing("subnetIds"))?;
    for id in subnets_of(body) {
        oci.referenced(operation, Kind::Subnet, id)?;
    }
    check_groups(oci, operation)?;
    let reserved =
        body.items("reservedIps").first().map(|reserved| oci.referenced(operation, Kind::PublicIp, reserved.id()));
    let reserved = reserved.transpose()?.cloned();
    if let Some(address) = reserved.as_ref().filter(|address| address["lifecycleState"] != "AVAILABLE") {
        return Err(Error::conflict(format!("The public IP {} is already assigned.", address.id())));
    }

    let mut details = without(body.clone(), &["reservedIps"]);
    details["ipAddresses"] = json!([]);
    // A network load balancer is private unless it is asked not to be.
    let is_private = body["isPrivate"].as_bool().unwrap_or(is_network);
    details["isPrivate"] = is_private.into();
    let id = oci.create(operation, details)?;
    let address = match reserved {
        Some(it) => json!({"ipAddress": it["ipAddress"], "isPublic": true, "reservedIp": {"id": it["id"]}}),
        None => oci.balancer_address(&id, subnet, is_private),
    };
    let accepted = oci.submit(operation, &id, move |oci, id| {
        oci.store.change(id, |balancer| balancer["ipAddresses"] = json!([address]));
        oci.derive(id);
        Ok(())
    });
    Ok(if is_network { Reply { body: oci.show(&id)?.body, status: 200, ..accepted } } else { accepted })
}

fn update(oci: &mut Oci, operation: &Operation) -> Result {
    let fields = ["isDeleteProtectionEnabled", "isPreserveSourceDestination", "isSymmetricHashEnabled"];
    change_fields(oci, operation, resources::changes(operation, &fields)?)
}

fn update_groups(oci: &mut Oci, operation: &Operation) -> Result {
    check_groups(oci, operation)?;
    change_fields(oci, operation, json!({"networkSecurityGroupIds": operation.body.texts("networkSecurityGroupIds")}))
}

fn change_fields(oci: &mut Oci, operation: &Operation, changes: Value) -> Result {
    require_changeable(operation)?;
    Ok(oci.submit(operation, operation.id(), move |oci, id| {
        oci.store.change(id, |balancer| overwrite(balancer, changes));
        oci.derive(id);
        Ok(())
    }))
}

/// Like the real service, this does not care whether the balancer is serving.
fn delete(oci: &mut Oci, operation: &Operation) -> Result {
    if operation.state() != "FAILED" {
        require_changeable(operation)?;
    }
    if operation.resource["isDeleteProtectionEnabled"] == true {
        return Err(Error::conflict(format!("The load balancer {} has delete protection enabled.", operation.id())));
    }
    Ok(oci.submit(operation, operation.id(), |oci, id| {
        oci.vanish(id);
        Ok(())
    }))
}

fn check_groups(oci: &Oci, operation: &Operation) -> Result<()> {
    let groups = operation.body.texts("networkSecurityGroupIds");
    groups.into_iter().try_for_each(|id| oci.referenced(operation, Kind::NetworkSecurityGroup, id).map(drop))
}

/// A load balancer queues changes; a network load balancer takes one at a time, even after a failure.
fn require_changeable(operation: &Operation) -> Result<()> {
    match (operation.kind, operation.state()) {
        (_, "ACTIVE") | (Kind::NetworkLoadBalancer, "FAILED") => Ok(()),
        (Kind::NetworkLoadBalancer, state) => {
            let (first, rest) = state.split_at_checked(1).unwrap_or_default();
            let from = format!("{first}{}", rest.to_lowercase());
            Err(Error::conflict(format!("Invalid State Transition of NLB lifeCycle state from {from} to Updating")))
        }
        (_, state) => Err(Error::incorrect_state(format!("The load balancer {} is {state}.", operation.id()))),
    }
}

impl Oci {
    pub(super) fn balancer_address(&self, id: &str, subnet: &str, is_private: bool) -> Value {
        let address = if is_private { self.private_address(subnet, id) } else { ids::public_address(id) };
        json!({"ipAddress": address, "isPublic": !is_private})
    }
}
