//! A network in either mode, with some of all that can hold it or its load balancers' parts.

use fastrand::Rng;
use serde_json::{Value, json};
use unsnag_e2e::Rig;
use unsnag_e2e::gcp::*;

use super::{Ground, section, some};
use crate::gcp::RED;

const NETWORK: &str = "projects/sim-project/global/networks/vpc";

pub(super) struct Gcp;

impl Ground for Gcp {
    const READS: &[&str] =
        &["firewalls", "aggregated/addresses", "aggregated/routers", "serviceAttachments", "vpnGateways", "connectors"];

    fn world(chance: &mut Rng) -> (Value, Vec<String>) {
        let one = |collection, part| vec![(collection, part)];
        let (likelihood, is_automatic) = (chance.f64().powi(2) * 0.5, chance.bool());
        // An automatic network takes along the subnetworks that have its name.
        let subnet = if is_automatic && chance.bool() { "vpc" } else { "apps" };
        let rule = json!({"name": "inner", "backendService": "inner", "loadBalancingScheme": "INTERNAL", "network": "vpc", "subnetwork": subnet});
        let check = ("healthChecks", json!({"name": "alive"}));
        let holders = vec![
            one("firewalls", json!({"name": "ssh", "network": "vpc"})),
            one("routes", json!({"name": "out", "network": "vpc"})),
            one("addresses", json!({"name": "inside", "addressType": "INTERNAL", "subnetwork": subnet})),
            one("instances", json!({"name": "jump", "networkInterfaces": [{"network": "vpc", "subnetwork": subnet}]})),
            one("networkAttachments", json!({"name": "in", "subnetworks": [subnet]})),
            one("connectors", json!({"name": "run", "network": "vpc", "subnetwork": subnet})),
            one("targetInstances", json!({"name": "solo", "network": "vpc"})),
            vec![
                ("instanceGroups", json!({"name": "web", "network": "vpc"})),
                ("instanceGroupManagers", json!({"name": "web", "autoHealingPolicies": [{"healthCheck": "alive"}]})),
            ],
            vec![
                ("routers", json!({"name": "bgp", "network": "vpc"})),
                ("vpnGateways", json!({"name": "ha", "network": "vpc"})),
                ("vpnTunnels", json!({"name": "office", "vpnGateway": "ha", "router": "bgp"})),
                ("routes", json!({"name": "office", "network": "vpc", "nextHopVpnTunnel": "office"})),
            ],
            vec![
                ("targetVpnGateways", json!({"name": "classic", "network": "vpc"})),
                ("forwardingRules", json!({"name": "esp", "target": "targetVpnGateways/classic"})),
            ],
            vec![
                (
                    "backendServices",
                    json!({"name": "inner", "loadBalancingScheme": "INTERNAL", "network": "vpc", "healthChecks": ["alive"]}),
                ),
                ("forwardingRules", rule),
                ("serviceAttachments", json!({"name": "db", "targetService": "inner", "natSubnets": [subnet]})),
            ],
            Cluster { network: "vpc", ..RED }.leak(&uid(1)),
        ];
        let peerings = if chance.f64() < likelihood { json!([{"name": "peer"}]) } else { json!([]) };
        let network = ("networks", json!({"name": "vpc", "autoCreateSubnetworks": is_automatic, "peerings": peerings}));
        let parts = [
            vec![network, ("subnetworks", json!({"name": subnet, "network": "vpc"})), check],
            some(chance, likelihood, holders),
        ]
        .concat();
        let path = |(collection, part): &(&str, Value)| {
            let place = match (*collection, part["name"].as_str()?) {
                ("firewalls" | "healthChecks", _) => "global",
                ("subnetworks", "apps") | ("forwardingRules" | "backendServices", "inner") => "regions/us-central1",
                ("instanceGroups", _) => "zones/us-central1-a",
                _ => return None,
            };
            Some(format!("projects/{PROJECT}/{place}/{collection}/{}", part["name"].as_str()?))
        };
        (
            json!({"gcp": section(&parts)}),
            [NETWORK.to_owned()].into_iter().chain(parts.iter().filter_map(path)).collect(),
        )
    }

    async fn delete(rig: &Rig, id: &str, command: Option<&str>) -> bool {
        assert!(
            command.is_none_or(|it| it.contains(&format!(" delete {} ", id.rsplit('/').next().unwrap()))),
            "{command:?}"
        );
        if id.contains("/peerings/") {
            rig.sim.patch(NETWORK, json!({"peerings": null}));
        } else if id.contains("/connectors/") {
            rig.sim.remove(&id.replace("locations", "regions"));
        } else if rig.destroy_on_gcp(id.splitn(3, '/').nth(2).unwrap()).await.status != 200 {
            return false;
        }
        rig.wait("20m");
        true
    }
}
