//! Turns a saved resource into the body that creates it again.

use serde_json::{Map, Value, json};

use crate::balancer::{Flavour, Part};
use crate::kind::{self, Kind};

const COMMON: &str = "compartmentId displayName freeformTags definedTags securityAttributes";

/// The fields of each kind's create call that a read gives back. A kind that is missing cannot come back.
const FIELDS: [(&Kind, &str); 8] = [
    (
        &kind::LOAD_BALANCER,
        "shapeName shapeDetails isPrivate ipMode isRequestIdEnabled requestIdHeader subnetIds networkSecurityGroupIds \
         listeners backendSets hostnames pathRouteSets ruleSets sslCipherSuites",
    ),
    (
        &kind::NETWORK_LOAD_BALANCER,
        "isPrivate isPreserveSourceDestination isSymmetricHashEnabled nlbIpVersion subnetId networkSecurityGroupIds \
         listeners backendSets",
    ),
    (&kind::NSG, "vcnId"),
    (&kind::SECURITY_LIST, "vcnId ingressSecurityRules egressSecurityRules"),
    (&kind::ROUTE_TABLE, "vcnId routeRules"),
    (
        &kind::SUBNET,
        "vcnId availabilityDomain cidrBlock ipv6CidrBlocks dhcpOptionsId dnsLabel prohibitInternetIngress \
         prohibitPublicIpOnVnic routeTableId securityListIds",
    ),
    (&kind::VCN, "cidrBlocks dnsLabel ipv6PrivateCidrBlocks"),
    (&kind::INSTANCE_CONFIGURATION, "instanceDetails"),
];

const RULE: &str = "description destination destinationType direction icmpOptions isStateless protocol source sourceType tcpOptions udpOptions";

fn pick<'a>(saved: &Value, names: impl Iterator<Item = &'a str>) -> Value {
    let fields = names.filter(|name| !saved[name].is_null()).map(|name| (name.to_owned(), saved[name].clone()));
    Value::Object(fields.collect())
}

pub(super) fn rule(saved: &Value) -> Value {
    pick(saved, RULE.split(' '))
}

/// The body, and what it leaves out.
pub(super) fn of(kind: &Kind, saved: &Value) -> Option<(Value, Vec<String>)> {
    let (_, own) = FIELDS.iter().find(|(it, _)| *it == kind)?;
    let mut body = pick(saved, COMMON.split(' ').chain(own.split_whitespace()));
    let mut losses = vec!["its OCID: whatever named the old one must be given the new".to_owned()];
    // OCI sets these anew.
    body.get_mut("definedTags").and_then(Value::as_object_mut).map(|tags| tags.remove("Oracle-Tags"));
    if let Some(flavour) = Flavour::BOTH.into_iter().find(|flavour| flavour.kind() == kind) {
        complete_balancer(flavour, saved, &mut body, &mut losses);
    } else if *kind == kind::INSTANCE_CONFIGURATION {
        body["source"] = "NONE".into();
    } else if *kind == kind::VCN {
        losses.push("the rules of its default route table and default security list".to_owned());
    }
    Some((body, losses))
}

fn complete_balancer(flavour: Flavour, saved: &Value, body: &mut Value, losses: &mut Vec<String>) {
    for address in saved["ipAddresses"].as_array().into_iter().flatten() {
        match address["reservedIp"]["id"].as_str() {
            Some(id) => body["reservedIps"] = json!([{"id": id}]),
            None => losses.push(format!("its address {}", address["ipAddress"].as_str().unwrap_or_default())),
        }
    }
    for (name, set) in parts(body, "backendSets").into_iter().flatten() {
        if lacks_its_key(set) {
            set["sslConfiguration"].take();
            losses.push(format!("TLS towards backend set {name}: OCI never gives out a certificate's private key"));
        }
        *set = backend_set(flavour, set, false);
    }
    parts(body, "listeners").into_iter().for_each(|listeners| {
        listeners.retain(|name, listener| {
            let why = match () {
                () if lacks_its_key(listener) => "OCI never gives out its certificate's private key",
                () if listener["routingPolicyName"].is_string() => "its routing policy is in the backup",
                () => return true,
            };
            losses.push(format!("listener {name}: {why}"));
            false
        });
        listeners.values_mut().filter(|_| flavour == Flavour::Classic).for_each(drop_name);
    });
}

fn parts<'a>(body: &'a mut Value, field: &str) -> Option<&'a mut Map<String, Value>> {
    body.get_mut(field)?.as_object_mut()
}

fn lacks_its_key(part: &Value) -> bool {
    part["sslConfiguration"]["certificateName"].is_string()
}

fn drop_name(part: &mut Value) {
    part.as_object_mut().map(|fields| fields.remove("name"));
}

fn backend_set(flavour: Flavour, saved: &Value, named: bool) -> Value {
    let mut set = saved.clone();
    if !named {
        drop_name(&mut set);
    }
    let backends = set.get_mut("backends").and_then(Value::as_array_mut).filter(|_| flavour == Flavour::Classic);
    backends.into_iter().flatten().for_each(drop_name);
    set
}

/// The body that gives one part back to a load balancer that has stayed.
pub(super) fn of_part(flavour: Flavour, part: &Part, balancer: &Value) -> Option<Value> {
    match part {
        Part::Listener(name) => balancer["listeners"].get(name).cloned(),
        Part::BackendSet(name) => Some(backend_set(flavour, balancer["backendSets"].get(name)?, true)),
        Part::Backend { set, name } => {
            let mut backend =
                balancer["backendSets"][set]["backends"].as_array()?.iter().find(|it| it["name"] == **name)?.clone();
            if flavour == Flavour::Classic {
                drop_name(&mut backend);
            }
            Some(backend)
        }
    }
}
