//! VCNs, subnets, security lists, route tables and gateways, and what keeps each from being deleted.

use serde_json::{Value, json};

use super::Oci;
use super::error::{Error, Result};
use super::kind::Kind;
use super::resources::refuse_if_going;
use super::routes::{self, Operation, Routes};
use crate::json::{Fields, fill};
use crate::wire::Reply;

const MAX_SECURITY_LISTS: usize = 5;

/// What a VCN comes with, and the field that names it.
pub(super) const VCN_DEFAULTS: [(Kind, &str); 3] = [
    (Kind::SecurityList, "defaultSecurityListId"),
    (Kind::RouteTable, "defaultRouteTableId"),
    (Kind::DhcpOptions, "defaultDhcpOptionsId"),
];

const IN_A_VCN: [Kind; 6] =
    [Kind::Subnet, Kind::SecurityList, Kind::RouteTable, Kind::DhcpOptions, Kind::NetworkSecurityGroup, Kind::Vlan];

pub(super) fn routes(routes: &mut Routes) {
    for kind in [Kind::Vcn].into_iter().chain(IN_A_VCN).chain(Kind::GATEWAYS) {
        routes.readable(kind);
        routes.writable(kind, create, update, delete);
    }
}

fn create(oci: &mut Oci, operation: &Operation) -> Result {
    let body = &operation.body;
    match operation.kind {
        Kind::Vcn if body["cidrBlock"].is_null() => operation.require(&["cidrBlocks"])?,
        Kind::Vcn => {}
        kind => {
            operation.require(match kind {
                Kind::Subnet => &["vcnId", "cidrBlock"],
                Kind::SecurityList => &["vcnId", "ingressSecurityRules", "egressSecurityRules"],
                _ => &["vcnId"],
            })?;
            oci.referenced(operation, Kind::Vcn, body.text("vcnId"))?;
        }
    }
    let mut details = checked(oci, operation, body.text("vcnId"))?;
    if details.items("securityListIds").is_empty() {
        details = crate::json::without(details, &["securityListIds"]);
    }
    let id = oci.create(operation, details)?;
    let ready = operation.kind.ready_state();
    let passing = if operation.kind == Kind::DrgAttachment { "ATTACHING" } else { "PROVISIONING" };
    oci.pass_through(&id, passing, move |oci, id| oci.store.set_state(id, ready));
    oci.show(&id)
}

fn update(oci: &mut Oci, operation: &Operation) -> Result {
    let is_emptied = operation.body["securityListIds"] == json!([]);
    if operation.kind == Kind::Subnet && is_emptied && !oci.settings.allow_empty_security_lists {
        return Err(Error::invalid("securityListIds must hold at least one security list."));
    }
    let body = checked(oci, operation, operation.resource.text("vcnId"))?;
    let fields: &[&str] = match operation.kind {
        Kind::Subnet => &["securityListIds", "routeTableId", "dhcpOptionsId", "cidrBlock"],
        Kind::SecurityList => &["ingressSecurityRules", "egressSecurityRules"],
        Kind::RouteTable => &["routeRules"],
        Kind::DhcpOptions => &["options"],
        Kind::InternetGateway => &["isEnabled"],
        Kind::NatGateway | Kind::ServiceGateway => &["blockTraffic"],
        _ => &[],
    };
    oci.update(&Operation { body, resource: operation.resource.clone(), ..*operation }, fields)
}

/// The body, with its references checked and its rules completed.
fn checked(oci: &Oci, operation: &Operation, vcn: &str) -> Result<Value> {
    let mut body = operation.body.clone();
    let lists = body.texts("securityListIds");
    if lists.len() > MAX_SECURITY_LISTS {
        return Err(Error::invalid(format!("A subnet can have at most {MAX_SECURITY_LISTS} security lists.")));
    }
    let references = (lists.into_iter().map(|id| (Kind::SecurityList, id)))
        .chain(body["routeTableId"].as_str().map(|id| (Kind::RouteTable, id)))
        .chain(body["dhcpOptionsId"].as_str().map(|id| (Kind::DhcpOptions, id)));
    // Those that it has already need not be listed in the world.
    for (kind, id) in references.filter(|(_, id)| !uses(&operation.resource, id)) {
        if oci.referenced(operation, kind, id)?["vcnId"] != vcn {
            return Err(Error::invalid(format!("The {} {id} belongs to another VCN.", kind.name())));
        }
    }
    for rule in body.items("routeRules") {
        let target = rule.text("networkEntityId");
        if oci.store.get(target).is_none() && !target.starts_with("ocid1.drg.") {
            return Err(Error::unknown_reference(target));
        }
    }
    for (rules, end) in [("ingressSecurityRules", "source"), ("egressSecurityRules", "destination")] {
        for rule in body.get_mut(rules).and_then(Value::as_array_mut).into_iter().flatten() {
            routes::require(rule, &["protocol", end])?;
            fill(rule, json!({"isStateless": false, format!("{end}Type"): "CIDR_BLOCK"})).map_err(Error::invalid)?;
        }
    }
    Ok(body)
}

fn uses(subnet: &Value, id: &str) -> bool {
    subnet["routeTableId"] == id || subnet["dhcpOptionsId"] == id || subnet.texts("securityListIds").contains(&id)
}

fn is_a_default_of(vcn: &Value, id: &str) -> bool {
    VCN_DEFAULTS.iter().any(|(_, field)| vcn[*field] == id)
}

fn delete(oci: &mut Oci, operation: &Operation) -> Result {
    refuse_if_going(operation)?;
    let obstacle = match operation.kind {
        Kind::Subnet => vnic_in_subnet(oci, operation.id()),
        Kind::Vcn => part_of_vcn(oci, &operation.resource),
        Kind::NetworkSecurityGroup => member_of_group(oci, operation.id()),
        Kind::SecurityList | Kind::RouteTable | Kind::DhcpOptions => user_of_subnet_setting(oci, operation),
        _ => route_to_gateway(oci, operation),
    };
    obstacle.map_or_else(|| terminate(oci, operation), Err)
}

pub(super) fn terminate(oci: &mut Oci, operation: &Operation) -> Result {
    refuse_if_going(operation)?;
    let passing = if operation.kind == Kind::DrgAttachment { "DETACHING" } else { "TERMINATING" };
    oci.pass_through(operation.id(), passing, Oci::vanish);
    Ok(Reply::empty(204))
}

fn vnic_in_subnet(oci: &Oci, id: &str) -> Option<Error> {
    let vnic = oci.store.living(Kind::Vnic).find(|vnic| vnic["subnetId"] == id)?.id();
    Some(Error::conflict(format!(
        "The Subnet {id} references the VNIC {vnic}. You must remove the reference to proceed with this operation."
    )))
}

fn member_of_group(oci: &Oci, id: &str) -> Option<Error> {
    oci.store.living(Kind::Vnic).any(|vnic| vnic.texts("nsgIds").contains(&id)).then(|| {
        let message = format!("NetworkSecurityGroup {id} cannot be deleted since it still has vnics attached to it");
        Error::new(412, "PreconditionFailed", message)
    })
}

fn user_of_subnet_setting(oci: &Oci, operation: &Operation) -> Option<Error> {
    let id = operation.id();
    if oci.store.living(Kind::Vcn).any(|vcn| is_a_default_of(vcn, id)) {
        return Some(Error::incorrect_state(format!("{id} is the default for a VCN that is in use")));
    }
    let mut kinds = [Kind::Subnet, Kind::Vlan].into_iter();
    kinds.find(|kind| oci.store.living(*kind).any(|user| uses(user, id))).map(|kind| associated(id, kind.name()))
}

fn part_of_vcn(oci: &Oci, vcn: &Value) -> Option<Error> {
    let remains =
        |kind: &Kind| oci.store.living(*kind).any(|it| it["vcnId"] == vcn.id() && !is_a_default_of(vcn, it.id()));
    let kind = IN_A_VCN.into_iter().chain(Kind::GATEWAYS).find(remains)?;
    Some(associated(vcn.id(), if Kind::GATEWAYS.contains(&kind) { "Gateway" } else { kind.name() }))
}

fn route_to_gateway(oci: &Oci, operation: &Operation) -> Option<Error> {
    let id = operation.id();
    let leads_here = |table: &&Value| table.items("routeRules").iter().any(|rule| rule["networkEntityId"] == id);
    let table = oci.store.living(Kind::RouteTable).find(leads_here)?.id();
    let kind = operation.kind.name().replace("Gateway", " Gateway");
    Some(Error::conflict(format!(
        "The Route Table {table} references the {kind} {id}. You must remove the reference to proceed with this operation."
    )))
}

fn associated(id: &str, kind: &str) -> Error {
    Error::incorrect_state(format!("{id} is associated with {kind} that is in use"))
}
