//! The verbs for Terraform and CI.

mod explain;
mod files;
mod holders;
mod logs;
mod managed;
mod pasted;
mod preflight;
mod regions;
pub(crate) mod run;
mod truth;

use serde_json::{Value, json};
use unsnag_e2e::oci::*;

/// Subnet `lb` holds the load balancer of a deleted cluster. Another of them is in nobody's way.
fn orphan_in_the_subnet() -> Value {
    json!({"oci": {"clusters": [cluster("shop", "DELETED")], "subnets": [subnet("lb"), subnet("other")],
        "loadBalancers": [made_by("shop", balancer("orphan", "lb")), made_by("shop", balancer("aside", "other"))]}})
}

/// Subnet `lb` holds the load balancer of a living Service.
fn service_in_the_subnet() -> Value {
    let web = with(made_by("shop", balancer("web", "lb")), json!({"displayName": uid(1)}));
    json!({"oci": {"clusters": [cluster("shop", "ACTIVE")], "subnets": [subnet("lb")], "loadBalancers": [web]},
        "kubernetes": {ocid("cluster", "shop"): {"services": [{"metadata": {"namespace": "shop", "name": "web", "uid": uid(1)}}]}}})
}

fn list(name: &str) -> String {
    ocid("securitylist", name)
}

/// Each of these subnets uses the lists `base` and `extra`.
fn subnets_with_two_lists(names: &[&str]) -> Value {
    let using = |name: &&str| with(subnet(name), json!({"securityListIds": [list("base"), list("extra")]}));
    json!({"oci": {"securityLists": [{"id": list("base")}, {"id": list("extra")}], "subnets": Vec::from_iter(names.iter().map(using))}})
}

fn change(address: &str, actions: &[&str], before: Value, after: Value) -> Value {
    json!({"address": address, "mode": "managed", "type": address.split('.').next(),
        "change": {"actions": actions, "before": before, "after": after}})
}

pub(crate) fn deletion(address: &str, id: &str) -> Value {
    change(address, &["delete"], json!({"id": id}), Value::Null)
}

/// Deletes the list `extra`, and takes it off subnet `app`.
fn dropping_extra() -> Vec<Value> {
    let app = |lists: &[String]| json!({"id": ocid("subnet", "app"), "security_list_ids": lists});
    vec![
        deletion("oci_core_security_list.extra", &list("extra")),
        change("oci_core_subnet.app", &["update"], app(&[list("base"), list("extra")]), app(&[list("base")])),
    ]
}

pub(crate) fn plan(changes: &[Value]) -> Value {
    json!({"format_version": "1.2", "timestamp": jiff::Timestamp::now(), "resource_changes": changes})
}

fn subnet_refusal(name: &str) -> String {
    format!("Error: 409-Conflict, The Subnet {} references the VNIC {}.", ocid("subnet", name), ocid("vnic", "a"))
}
