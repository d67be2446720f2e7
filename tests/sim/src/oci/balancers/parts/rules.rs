//! What a balancer refuses at once, and what it accepts only to fail later.

use serde_json::Value;

use super::{Change, Place, Verb};
use crate::json::Fields;
use crate::oci::error::{Error, Result};
use crate::oci::kind::Kind;
use crate::oci::routes::require;

pub(super) fn check_fields(kind: Kind, place: &Place, part: &Value) -> Result<()> {
    match place {
        Place::Certificates => require(part, &["certificateName"]),
        Place::BackendSets => require(part, &["name", "policy", "healthChecker"]),
        Place::Backends { .. } if part["targetId"].is_null() => require(part, &["ipAddress", "port"]),
        Place::Backends { .. } => require(part, &["port"]),
        Place::Listeners => check_listener(kind, part),
    }
}

fn check_listener(kind: Kind, listener: &Value) -> Result<()> {
    require(listener, &["name", "defaultBackendSetName", "port", "protocol"])?;
    let (protocols, lowest_port): (&[&str], u64) = match kind {
        Kind::LoadBalancer => (&["HTTP", "HTTP2", "TCP", "GRPC"], 1),
        _ => (&["ANY", "TCP", "UDP", "TCP_AND_UDP", "L3IP"], 0),
    };
    if !protocols.contains(&listener.text("protocol")) {
        return Err(Error::invalid(format!("protocol must be one of {}.", protocols.join(", "))));
    }
    if listener["port"].as_u64().is_none_or(|port| !(lowest_port..=65_535).contains(&port)) {
        return Err(Error::invalid(format!("port must be a number from {lowest_port} to 65535.")));
    }
    let connection = &listener["connectionConfiguration"];
    if !connection.is_null() && !connection["idleTimeout"].is_u64() {
        return Err(Error::invalid("connectionConfiguration.idleTimeout must be a number."));
    }
    Ok(())
}

/// The parts that `part` names, each with the balancer's map that must hold it.
fn references(part: &Value) -> Vec<(&'static str, &str)> {
    let single = [
        ("backendSets", &part["defaultBackendSetName"]),
        ("certificates", &part["sslConfiguration"]["certificateName"]),
        ("pathRouteSets", &part["pathRouteSetName"]),
        ("routingPolicies", &part["routingPolicyName"]),
    ];
    (single.into_iter().filter_map(|(map, name)| Some((map, name.as_str()?))))
        .chain(part.texts("hostnameNames").into_iter().map(|name| ("hostnames", name)))
        .chain(part.texts("ruleSetNames").into_iter().map(|name| ("ruleSets", name)))
        .collect()
}

pub(super) fn check_against(change: &Change, balancer: &Value) -> Result<()> {
    let name = change.name();
    match (change.verb, change.place.find(balancer, name)) {
        (Verb::Create, Some(_)) => return Err(Error::conflict(format!("The name '{name}' is already in use."))),
        (Verb::Update | Verb::Delete, None) => return Err(Error::not_found()),
        _ => {}
    }
    if change.verb != Verb::Delete {
        let unknown = references(&change.part).into_iter().find(|(map, name)| balancer[*map].get(name).is_none());
        return unknown
            .map_or(Ok(()), |(map, name)| Err(Error::invalid(format!("The load balancer's {map} lack '{name}'."))));
    }
    let noun = match change.place {
        Place::BackendSets => "Backend set",
        Place::Certificates => "Certificate",
        _ => return Ok(()),
    };
    let mut users = [Place::Listeners, Place::BackendSets].into_iter().flat_map(|place| place.all(balancer));
    if users.any(|user| references(user).contains(&(change.place.map(), name))) {
        return Err(Error::conflict(format!("{noun} '{name}' is attached to one or more listeners/backendSets")));
    }
    Ok(())
}

pub(super) fn check_when_run(change: &Change, balancer: &Value) -> std::result::Result<(), String> {
    check_against(change, balancer).map_err(Error::into_message)?;
    let is_rival = |other: &&Value| other["name"] != change.name() && compete_for_port(other, &change.part);
    if change.place == Place::Listeners
        && change.verb != Verb::Delete
        && change.place.all(balancer).iter().any(is_rival)
    {
        return Err(format!("Port {} is already in use by another listener.", change.part["port"]));
    }
    Ok(())
}

/// Listeners can share a port if host names, transport or IP version tell them apart.
fn compete_for_port(one: &Value, other: &Value) -> bool {
    let (these, those) = (one.texts("hostnameNames"), other.texts("hostnameNames"));
    let hosts_overlap = these.is_empty() && those.is_empty() || these.iter().any(|name| those.contains(name));
    let transports_differ = matches!((one.text("protocol"), other.text("protocol")), ("TCP", "UDP") | ("UDP", "TCP"));
    one["port"] == other["port"] && one["ipVersion"] == other["ipVersion"] && hosts_overlap && !transports_differ
}
