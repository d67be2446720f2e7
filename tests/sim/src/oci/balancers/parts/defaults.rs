//! What the service fills in on a balancer's parts.

use serde_json::{Value, json};

use super::Place;
use crate::json::{Fields, fill};
use crate::oci::kind::Kind;

pub(in crate::oci) fn complete_parts(kind: Kind, balancer: &mut Value) -> Result<(), String> {
    // The usual health is that of nodes, which is what the cloud controller's probe shows.
    if balancer["health"].is_null() {
        let sets = balancer.get_mut("backendSets").and_then(Value::as_object_mut).into_iter().flatten();
        for (_, set) in sets.filter(|(name, set)| name.starts_with("TCP-") && set["healthChecker"].is_null()) {
            fill(set, json!({"healthChecker": {"protocol": "HTTP", "port": 10256, "urlPath": "/healthz"}}))?;
        }
    }
    for place in [Place::Listeners, Place::BackendSets, Place::Certificates] {
        for (name, part) in balancer.get_mut(place.map()).and_then(Value::as_object_mut).into_iter().flatten() {
            (fill(part, json!({place.name_field(): name})).and_then(|()| complete(kind, &place, part)))
                .map_err(|error| format!("{}.{name}: {error}", place.map()))?;
        }
    }
    Ok(())
}

pub(super) fn complete(kind: Kind, place: &Place, part: &mut Value) -> Result<(), String> {
    let is_network = kind == Kind::NetworkLoadBalancer;
    match place {
        Place::Certificates => Ok(()),
        Place::Listeners => complete_listener(is_network, part),
        Place::BackendSets => complete_backend_set(is_network, part),
        Place::Backends { .. } => complete_backend(is_network, part),
    }
}

fn complete_listener(is_network: bool, listener: &mut Value) -> Result<(), String> {
    // The cloud controller calls a listener and its backend set `TCP-443`.
    let port = listener.text("name").split('-').find_map(|word| word.parse::<u16>().ok()).unwrap_or(80);
    fill(listener, json!({"port": port, "protocol": "TCP", "defaultBackendSetName": listener["name"]}))?;
    let defaults = if is_network {
        json!({"ipVersion": "IPV4", "isPpv2Enabled": false})
    } else {
        let idle_timeout = if listener["protocol"] == "TCP" { 300 } else { 60 };
        json!({"hostnameNames": [], "ruleSetNames": [], "connectionConfiguration": {"idleTimeout": idle_timeout}})
    };
    fill(listener, defaults)
}

fn complete_backend_set(is_network: bool, set: &mut Value) -> Result<(), String> {
    let policy = if is_network { "FIVE_TUPLE" } else { "ROUND_ROBIN" };
    fill(set, json!({"policy": policy, "backends": [], "healthChecker": {}}))?;
    if is_network {
        fill(set, json!({"ipVersion": "IPV4", "isPreserveSource": true, "isFailOpen": false}))?;
    }
    let checker = json!({
        "protocol": "TCP", "port": 0, "returnCode": 200, "retries": 3, "timeoutInMillis": 3_000, "intervalInMillis": 10_000,
    });
    fill(&mut set["healthChecker"], checker)?;
    set["backends"].as_array_mut().into_iter().flatten().try_for_each(|backend| complete_backend(is_network, backend))
}

fn complete_backend(is_network: bool, backend: &mut Value) -> Result<(), String> {
    let (address, port) = backend.text("name").rsplit_once(':').unwrap_or(("10.0.10.2", "30000"));
    let address = backend["targetId"].is_null().then_some(address);
    fill(backend, json!({"ipAddress": address, "port": port.parse::<u16>().unwrap_or(30_000), "weight": 1}))?;
    let host = backend["targetId"].as_str().unwrap_or(backend.text("ipAddress"));
    let name = format!("{host}:{}", backend["port"]);
    let defaults = if is_network {
        json!({"name": name, "isDrain": false, "isBackup": false, "isOffline": false})
    } else {
        json!({"name": name, "drain": false, "backup": false, "offline": false})
    };
    fill(backend, defaults)
}
