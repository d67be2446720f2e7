//! A VCN with some of all that can be in one.

use fastrand::Rng;
use serde_json::{Value, json};
use unsnag_e2e::Rig;
use unsnag_e2e::oci::*;

use super::{Ground, section, some};

const COLLECTIONS: [&str; 9] = [
    "vcns",
    "subnets",
    "securityLists",
    "routeTables",
    "networkSecurityGroups",
    "natGateways",
    "internetGateways",
    "vlans",
    "loadBalancers",
];

pub(super) struct Oci;

impl Ground for Oci {
    const READS: &[&str] = &["privateIps", "vnics", "GET /20160918/subnets$", "routeTables", "vlans", "loadBalancers"];

    fn world(chance: &mut Rng) -> (Value, Vec<String>) {
        let part = |collection: &'static str, name: &str, more| {
            let id = ocid(&collection.trim_end_matches('s').to_lowercase(), name);
            (collection, with(json!({"id": id}), more))
        };
        let (likelihood, group, table) =
            (chance.f64().powi(2) * 0.8, ocid("networksecuritygroup", "web"), ocid("routetable", "out"));
        let route = json!({"routeRules": [{"destination": "0.0.0.0/0", "networkEntityId": ocid("natgateway", "out")}]});
        let mut parts = vec![part("vcns", "main", json!({})), ("clusters", cluster("shop", "DELETED"))];
        parts.extend(some(chance, likelihood, vec![vec![part("internetGateways", "in", json!({}))]]));
        if chance.u8(..4) > 0 {
            let uses = if chance.bool() {
                json!({"routeTableId": table, "securityListIds": [ocid("securitylist", "web")]})
            } else {
                json!({})
            };
            parts.extend([
                part("subnets", "apps", uses),
                part("securityLists", "web", json!({})),
                part("networkSecurityGroups", "web", json!({})),
                part("natGateways", "out", json!({})),
                part("routeTables", "out", if chance.bool() { route } else { json!({}) }),
            ]);
            let in_the_subnet = json!({"subnetId": ocid("subnet", "apps"), "nsgIds": [group]});
            let holders = vec![
                vec![part("instances", "web", in_the_subnet.clone())],
                vec![part("mountTargets", "files", in_the_subnet)],
                vec![part("vlans", "vmware", json!({"vcnId": ocid("vcn", "main"), "routeTableId": table}))],
                vec![("loadBalancers", with(balancer("hand", "apps"), json!({"networkSecurityGroupIds": [group]})))],
                vec![("loadBalancers", made_by("shop", balancer("orphan", "apps")))],
            ];
            parts.extend(some(chance, likelihood, holders));
        }
        let traced = parts.iter().filter(|(collection, _)| COLLECTIONS.contains(collection) && *collection != "vlans");
        (json!({"oci": section(&parts)}), traced.map(|(_, part)| part["id"].as_str().unwrap().to_owned()).collect())
    }

    async fn delete(rig: &Rig, id: &str, command: Option<&str>) -> bool {
        let (whole, kind) = (id.split('/').next().unwrap(), id.split('.').nth(1).unwrap());
        assert!(command.is_none_or(|command| command.contains(whole)), "{command:?}");
        let status = match COLLECTIONS.iter().find(|it| it.to_lowercase() == format!("{kind}s")) {
            _ if whole != id => {
                rig.sim.oci_call("PUT", &format!("{CORE}/routeTables/{whole}"), Some(json!({"routeRules": []}))).status
            }
            Some(&"loadBalancers") => rig.sim.oci_call("DELETE", &format!("{BALANCERS}/{id}"), None).status,
            Some(collection) => rig.destroy(collection, id).status,
            // The simulator has no call for these, and nothing in it can hold them.
            None => {
                assert!(["instance", "mounttarget"].contains(&kind), "{id}");
                rig.sim.remove(id);
                204
            }
        };
        rig.wait("20m");
        status < 300
    }
}
