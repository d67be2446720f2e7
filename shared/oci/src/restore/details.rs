//! Turns a saved resource into the body that creates it again.

use serde_json::{Map, Value, json};

use crate::balancer::{Flavour, Part};
use crate::kind::Kind;
use crate::kinds;

const COMMON: &str = "compartmentId displayName freeformTags definedTags securityAttributes";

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
    let own = kind.restored_from?;
    let mut body = pick(saved, COMMON.split(' ').chain(own.split_whitespace()));
    let mut losses = vec!["its OCID: whatever named the old one must be given the new".to_owned()];
    // OCI sets these anew.
    body.get_mut("definedTags").and_then(Value::as_object_mut).map(|tags| tags.remove("Oracle-Tags"));
    if let Some(flavour) = Flavour::BOTH.into_iter().find(|flavour| flavour.kind() == kind) {
        complete_balancer(flavour, saved, &mut body, &mut losses);
    } else if *kind == kinds::INSTANCE_CONFIGURATION {
        body["source"] = "NONE".into();
    } else if *kind == kinds::VOLUME {
        body["sourceDetails"] = json!({"type": "volumeBackup", "id": saved["snapshot"].as_str()?});
    } else if *kind == kinds::MOUNT_TARGET {
        losses.push("its address and its exports".to_owned());
    } else if *kind == kinds::VCN {
        complete_vcn(saved, &mut body, &mut losses);
    } else if *kind == kinds::SUBNET {
        complete_subnet(saved, &mut body, &mut losses);
    } else if let Some(Value::Array(rules)) = body.get_mut("routeRules") {
        // OCI adds the local ones itself.
        rules.retain(|rule| rule["routeType"] != "LOCAL");
        // A read may give the destination under its old name too, and a request with both is refused.
        rules.iter_mut().filter(|rule| rule["destination"].is_string()).for_each(|rule| drop_field(rule, "cidrBlock"));
    }
    Some((body, losses))
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn complete_vcn(saved: &Value, body: &mut Value, losses: &mut Vec<String>) {
    losses.push("the rules of its default route table and default security list".to_owned());
    let count = |field: &str| texts(&saved[field]).count();
    if count("ipv6CidrBlocks") + count("ipv6PrivateCidrBlocks") > 0 {
        body["isIpv6Enabled"] = true.into();
        body["isOracleGuaAllocationEnabled"] = (count("ipv6CidrBlocks") > 0).into();
    }
    let public = texts(&saved["ipv6CidrBlocks"]).chain(texts(&saved["byoipv6CidrBlocks"]));
    losses.extend(public.map(|prefix| format!("its IPv6 prefix {prefix}")));
}

fn complete_subnet(saved: &Value, body: &mut Value, losses: &mut Vec<String>) {
    // A request may have only one of the two. The first sets the second as well.
    let is_closed = saved["prohibitInternetIngress"] == true;
    drop_field(body, if is_closed { "prohibitPublicIpOnVnic" } else { "prohibitInternetIngress" });
    let further = texts(&saved["ipv4CidrBlocks"]).filter(|range| saved["cidrBlock"] != *range);
    losses.extend(further.map(|range| format!("its further range {range}")));
}

fn complete_balancer(flavour: Flavour, saved: &Value, body: &mut Value, losses: &mut Vec<String>) {
    let mut reserved = Vec::new();
    for address in saved["ipAddresses"].as_array().into_iter().flatten() {
        match address["reservedIp"]["id"].as_str() {
            Some(id) => reserved.push(json!({"id": id})),
            None => losses.push(format!("its address {}", address["ipAddress"].as_str().unwrap_or_default())),
        }
    }
    if !reserved.is_empty() {
        body["reservedIps"] = reserved.into();
    }
    for field in ["pathRouteSets", "ruleSets"] {
        parts(body, field).into_iter().flat_map(Map::values_mut).for_each(drop_name);
    }
    for (name, set) in parts(body, "backendSets").into_iter().flatten() {
        if lacks_its_key(set) {
            set["sslConfiguration"].take();
            losses.push(format!("TLS towards backend set {name}: OCI never gives out a certificate's private key"));
        }
        *set = backend_set(flavour, set, false);
    }
    if let Some(listeners) = parts(body, "listeners") {
        listeners.retain(|name, listener| {
            let why = if lacks_its_key(listener) {
                "OCI never gives out its certificate's private key"
            } else if listener["routingPolicyName"].is_string() {
                "its routing policy is in the backup"
            } else {
                return true;
            };
            losses.push(format!("listener {name}: {why}"));
            false
        });
        listeners.values_mut().filter(|_| flavour == Flavour::Classic).for_each(drop_name);
    }
}

fn parts<'a>(body: &'a mut Value, field: &str) -> Option<&'a mut Map<String, Value>> {
    body.get_mut(field)?.as_object_mut()
}

fn lacks_its_key(part: &Value) -> bool {
    part["sslConfiguration"]["certificateName"].is_string()
}

fn drop_name(part: &mut Value) {
    drop_field(part, "name");
}

fn drop_field(object: &mut Value, name: &str) {
    object.as_object_mut().map(|fields| fields.remove(name));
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

#[cfg(test)]
mod tests {
    use super::*;

    fn body(kind: &Kind, saved: Value) -> Value {
        of(kind, &saved).unwrap().0
    }

    #[test]
    fn a_route_rule_gives_its_destination_once_and_a_local_one_is_left_to_oci() {
        let rules = json!([{"cidrBlock": "0.0.0.0/0", "destination": "0.0.0.0/0"}, {"cidrBlock": "10.1.0.0/16"},
            {"destination": "10.0.0.0/16", "routeType": "LOCAL"}]);
        let expected = json!({"routeRules": [{"destination": "0.0.0.0/0"}, {"cidrBlock": "10.1.0.0/16"}]});
        assert_eq!(body(&kinds::ROUTE_TABLE, json!({"routeRules": rules})), expected);
    }

    #[test]
    fn a_private_subnet_stays_private_by_one_flag() {
        let sent =
            |ingress| body(&kinds::SUBNET, json!({"prohibitInternetIngress": ingress, "prohibitPublicIpOnVnic": true}));
        assert_eq!(sent(true), json!({"prohibitInternetIngress": true}));
        assert_eq!(sent(false), json!({"prohibitPublicIpOnVnic": true}));
    }

    #[test]
    fn ranges_that_do_not_come_back_are_named() {
        let lost = |kind, saved| of(kind, &saved).unwrap().1.pop().unwrap();
        let subnet = json!({"cidrBlock": "10.0.1.0/24", "ipv4CidrBlocks": ["10.0.2.0/24", "10.0.1.0/24"]});
        assert_eq!(lost(&kinds::SUBNET, subnet), "its further range 10.0.2.0/24");
        assert_eq!(lost(&kinds::VCN, json!({"ipv6CidrBlocks": ["2001:db8::/56"]})), "its IPv6 prefix 2001:db8::/56");
    }

    #[test]
    fn a_vcn_with_only_private_ipv6_gets_no_public_prefix() {
        let sent = body(&kinds::VCN, json!({"ipv6PrivateCidrBlocks": ["fd00::/48"], "ipv6CidrBlocks": null}));
        assert_eq!((&sent["isIpv6Enabled"], &sent["isOracleGuaAllocationEnabled"]), (&json!(true), &json!(false)));
    }

    #[test]
    fn every_reserved_address_goes_back_on_a_load_balancer() {
        let saved = json!({"ipAddresses": [{"reservedIp": {"id": "public"}}, {"reservedIp": {"id": "private"}}]});
        assert_eq!(
            body(&kinds::NETWORK_LOAD_BALANCER, saved)["reservedIps"],
            json!([{"id": "public"}, {"id": "private"}])
        );
    }

    #[test]
    fn rule_sets_and_path_route_sets_are_named_by_their_keys_alone() {
        let saved = json!({"ruleSets": {"a": {"name": "a", "items": []}}, "pathRouteSets": {"b": {"name": "b"}}});
        assert_eq!(
            body(&kinds::LOAD_BALANCER, saved),
            json!({"ruleSets": {"a": {"items": []}}, "pathRouteSets": {"b": {}}})
        );
    }
}
