//! Incident E, in every naming scheme and in each place that a part can be.

use serde_json::{Value, json};
use unsnag_e2e::Rig;
use unsnag_e2e::gcp::*;
use unsnag_e2e::oci::with;

use super::Incident;
use crate::gcp::{GREEN, RED};

/// That of the cluster whose hashes are in the schemes' names.
const SYSTEM_NAMESPACE: &str = "9d1b6e42-0c7f-4b53-a8e9-3f25c4d7106b";

/// A group that still lists a node's endpoint, and goes on the operator's word.
async fn endpoints() -> Incident {
    let mut parts = crate::gcp::naming::schemes().pop().unwrap();
    parts.retain(|(collection, _)| ["networkEndpointGroups", "firewalls"].contains(collection));
    parts[0].1["members"] = json!(["gone"]);
    let group = format!(
        "projects/{PROJECT}/zones/us-central1-a/networkEndpointGroups/{}",
        parts[0].1["name"].as_str().unwrap()
    );
    Incident::new("endpoints", Rig::new(world(&[&parts]), "").await, json!({"action": "fix", "include": group}))
}

/// The load balancers of Services that a living cluster has lost, whose backends are asked for their health.
async fn in_a_living_cluster(mut parts: Parts) -> Incident {
    for (collection, part) in &mut parts {
        match *collection {
            "targetPools" => *part = with(part.take(), json!({"instances": ["node"], "health": "UNHEALTHY"})),
            "httpHealthChecks" => part["port"] = 32_000.into(),
            "networkEndpointGroups" => part["members"] = json!(["node"]),
            "backendServices" => part["health"] = "UNHEALTHY".into(),
            _ => {}
        }
    }
    let node = vec![("instances", json!({"name": "node", "tags": {"items": [RED.node_tag()]}}))];
    let mut world = world(&[&parts, &node, &RED.running(1)]);
    world["kubernetes"][RED.name] = RED.api(&[]);
    world["kubernetes"][RED.name]["namespaces"][0]["metadata"]["uid"] = SYSTEM_NAMESPACE.into();
    Incident::new(
        &format!("living {}", parts[0].1["name"]),
        Rig::new(world, "").await,
        json!({"action": "fix", "grace": "0s"}),
    )
}

fn leaks() -> Vec<Parts> {
    let mut leaks = crate::gcp::naming::schemes();
    let mut ingress = leaks.last().unwrap().clone();
    let map = format!("urlMaps/{}", ingress[2].1["name"].as_str().unwrap());
    ingress.extend([
        ("targetHttpProxies", json!({"name": "k8s2-tp-iqvrbh6q-shop-web-el5nzdue", "urlMap": map})),
        ("addresses", json!({"name": "k8s2-fr-iqvrbh6q-shop-web-el5nzdue", "region": "global"})),
    ]);
    let mut regional = ingress.clone();
    let has_regions =
        |(collection, _): &&mut (&str, Value)| !["firewalls", "networkEndpointGroups"].contains(collection);
    regional.iter_mut().filter(has_regions).for_each(|(_, part)| part["region"] = "us-central1".into());
    regional.last_mut().unwrap().1["addressType"] = "INTERNAL".into();
    let name = format!("gke-red-{}-0b7e4c1a-93d2-4f60-8a15-6c2e9d0f7b34", &RED.id()[..8]);
    let route = vec![("routes", json!({"name": name, "description": "k8s-node-route", "nextHopInstance": "gone"}))];
    leaks.extend([ingress, regional, [RED.leak(&uid(2)), route].concat()]);
    leaks
}

pub(super) async fn incidents() -> Vec<Incident> {
    let blocked = ["global/networks/default", "regions/us-central1/subnetworks/default"]
        .map(|it| format!("projects/{PROJECT}/{it}"));
    let mut all = vec![endpoints().await];
    all.push(super::leftovers(crate::leftovers::scenes::Cloud::Gcp, |gcp| {
  let description = json!({"k8sResource": "/namespaces/shop/gateways/back", "k8sCluster": "/projects/sim-project/locations/us-central1-a/clusters/green"});
  gcp["backendServices"].as_array_mut().unwrap().push(json!({"name": "gkegw1-cd34-shop-back-80-q1w2e3r4t5y6", "description": description}));
}).await);
    for scheme in [1, 2, 5] {
        all.push(in_a_living_cluster(crate::gcp::naming::schemes().swap_remove(scheme)).await);
    }
    for (number, parts) in leaks().iter().enumerate() {
        let mut world = world(&[parts, &GREEN.running(1)]);
        world["kubernetes"][GREEN.name] = GREEN.api(&[]);
        let payload = json!({"action": "fix", "blocked": blocked});
        all.push(Incident::new(&format!("leak {number}"), Rig::new(world, "").await, payload));
    }
    all
}
