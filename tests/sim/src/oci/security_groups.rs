//! A network security group's rules and members.

use serde_json::{Value, json};

use super::error::{Error, Result};
use super::kind::Kind;
use super::routes::{self, Operation, Routes};
use super::{Oci, ids};
use crate::json::{Fields, fill, overwrite, without};
use crate::wire::Reply;

const MAX_RULES_PER_CALL: usize = 25;

pub(super) fn routes(routes: &mut Routes) {
    let kind = Kind::NetworkSecurityGroup;
    routes.add(kind, "GET {id}/vnics", "ListNetworkSecurityGroupVnics", list_members);
    routes.add(kind, "GET {id}/securityRules", "ListNetworkSecurityGroupSecurityRules", list_rules);
    routes.add(kind, "POST {id}/actions/addSecurityRules", "AddNetworkSecurityGroupSecurityRules", add_rules);
    routes.add(kind, "POST {id}/actions/updateSecurityRules", "UpdateNetworkSecurityGroupSecurityRules", update_rules);
    routes.add(kind, "POST {id}/actions/removeSecurityRules", "RemoveNetworkSecurityGroupSecurityRules", remove_rules);
}

/// A rule's id is short, and unique only within its group.
pub(super) fn complete_rule(rule: &mut Value, seed: &str, created: &str) -> std::result::Result<(), String> {
    let (end, direction) =
        if rule["direction"] == "EGRESS" || rule["direction"].is_null() && rule["destination"].is_string() {
            ("destination", "EGRESS")
        } else {
            ("source", "INGRESS")
        };
    let end_type = if rule.text(end).starts_with("ocid1.") { "NETWORK_SECURITY_GROUP" } else { "CIDR_BLOCK" };
    let defaults = json!({
        "id": ids::hash(seed)[..6].to_uppercase(),
        "direction": direction,
        "protocol": "6",
        end: "0.0.0.0/0",
        format!("{end}Type"): end_type,
        "isStateless": false,
        "isValid": true,
        "timeCreated": created,
    });
    fill(rule, defaults)
}

fn list_members(oci: &mut Oci, operation: &Operation) -> Result {
    let members = oci.store.entries(Kind::Vnic).filter(|vnic| vnic.value.texts("nsgIds").contains(&operation.id()));
    oci.page(operation, members.map(|vnic| (vnic.position, &vnic.value)), |vnic| {
        json!({"vnicId": vnic.id(), "resourceId": oci.store.owner(vnic.id()), "timeAssociated": vnic["timeCreated"]})
    })
}

fn list_rules(oci: &mut Oci, operation: &Operation) -> Result {
    let direction = operation.request.parameter("direction");
    let rules = operation.resource.items("securityRules").iter();
    oci.page_of_values(operation, rules.filter(|rule| direction.is_none_or(|it| rule["direction"] == it)).cloned())
}

fn add_rules(oci: &mut Oci, operation: &Operation) -> Result {
    let mut added = Vec::new();
    for rule in batch(operation, "securityRules")? {
        added.push(new_rule(oci, operation, without(rule.clone(), &["id"]))?);
    }
    set_rules(oci, operation, [operation.resource.items("securityRules"), &added].concat());
    Ok(Reply::ok(json!({"securityRules": added})))
}

fn update_rules(oci: &mut Oci, operation: &Operation) -> Result {
    let mut rules = operation.resource.items("securityRules").to_vec();
    let mut updated = Vec::new();
    for rule in batch(operation, "securityRules")? {
        let old = rules.iter_mut().find(|old| old["id"] == rule["id"]).ok_or_else(|| no_such_rule(&rule["id"]))?;
        *old = new_rule(oci, operation, rule.clone())?;
        updated.push(old.clone());
    }
    set_rules(oci, operation, rules);
    Ok(Reply::ok(json!({"securityRules": updated})))
}

fn remove_rules(oci: &mut Oci, operation: &Operation) -> Result {
    let mut rules = operation.resource.items("securityRules").to_vec();
    for id in batch(operation, "securityRuleIds")? {
        rules.remove(rules.iter().position(|rule| rule["id"] == *id).ok_or_else(|| no_such_rule(id))?);
    }
    set_rules(oci, operation, rules);
    Ok(Reply::empty(204))
}

fn batch<'a>(operation: &'a Operation, field: &str) -> Result<&'a [Value]> {
    operation.require(&[field])?;
    Some(operation.body.items(field))
        .filter(|items| (1..=MAX_RULES_PER_CALL).contains(&items.len()))
        .ok_or_else(|| Error::invalid(format!("{field} must hold 1 to {MAX_RULES_PER_CALL} items.")))
}

fn new_rule(oci: &mut Oci, operation: &Operation, mut rule: Value) -> Result<Value> {
    routes::require(&rule, &["direction", "protocol"])?;
    routes::require(&rule, &[if rule["direction"] == "EGRESS" { "destination" } else { "source" }])?;
    let seed = oci.new_id(Kind::NetworkSecurityGroup, operation.region);
    complete_rule(&mut rule, &seed, &oci.timestamp()).map_err(Error::invalid)?;
    Ok(rule)
}

fn set_rules(oci: &mut Oci, operation: &Operation, rules: Vec<Value>) {
    oci.store.change(operation.id(), |group| overwrite(group, json!({"securityRules": rules})));
}

fn no_such_rule(id: &Value) -> Error {
    Error::invalid(format!("The security rule {id} does not exist in this group."))
}
