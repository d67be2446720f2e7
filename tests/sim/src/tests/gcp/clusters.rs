use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;
use crate::pubsub_push;

fn gke(sim: &Sim, method: &str, path: &str, body: Option<Value>) -> Reply {
    sim.gcp_call(method, &format!("/v1/projects/sim-project/locations/{path}"), body)
}

#[tokio::test]
async fn a_cluster_takes_its_own_things_with_it_and_leaves_the_rest() {
    let sim = start_gcp(balancer()).await;
    let create =
        || gke(&sim, "POST", "us-east1/clusters", Some(json!({"cluster": {"name": "red", "initialNodeCount": 2}})));
    let remove = || gke(&sim, "DELETE", "us-east1/clusters/red", None);
    assert_eq!([create().status, create().status, remove().status], [200, 409, 400]);
    wait(&sim, 1);
    let first = gke(&sim, "GET", "us-east1/clusters/red", None).body;
    assert_eq!((first.text("status"), first.id().len(), first.get("endpoint")), ("RUNNING", 64, None));
    let tag = format!("gke-red-{}-node", &first.id()[..8]);
    sim.insert("gcp", "firewalls", json!({"name": "k8s-fw-lb", "targetTags": [tag]}));
    assert_eq!(sim.dump()["gcp"]["instances"][1]["tags"]["items"], json!([tag]));

    let operation = format!("us-east1/operations/{}", remove().body.text("name"));
    assert_eq!(gke(&sim, "GET", "-/clusters", None).body["clusters"][0]["status"], "STOPPING");
    wait(&sim, 1);
    assert_eq!(gke(&sim, "GET", &operation, None).body["status"], "DONE");
    assert_eq!(gke(&sim, "GET", "-/clusters", None).body, json!({}));
    assert_eq!(remove().body["error"]["status"], "NOT_FOUND");
    let left = &sim.dump()["gcp"];
    assert_eq!(
        ["instances", "firewalls", "targetPools"].map(|kind| names(left, kind).join(" ")),
        ["", "k8s-fw-lb", "lb"]
    );
    create();
    assert_ne!(sim.resource("red").unwrap().id(), first.id());
}

#[tokio::test]
async fn neither_entry_of_a_deletion_holds_the_clusters_id() {
    let sim = start_gcp(json!({"clusters": [{"name": "red"}]})).await;
    let id = sim.resource("red").unwrap().id().to_owned();
    let invented = sim.gcp_cluster_deleted_entries(&id);
    gke(&sim, "DELETE", "us-central1-a/clusters/red", None);
    wait(&sim, 1);
    for entries in [&invented[..], &sim.gcp_audit_entries()] {
        let [first, last] = entries else { panic!("two entries") };
        assert_eq!([&first["operation"]["first"], &last["operation"]["last"]], [true, true]);
        assert_eq!(
            first["protoPayload"]["request"]["name"],
            "projects/sim-project/locations/us-central1-a/clusters/red"
        );
        assert_eq!(last["protoPayload"]["resourceName"], "projects/sim-project/zones/us-central1-a/clusters/red");
        assert!(last["protoPayload"].get("authenticationInfo").is_none());
        assert!(!json!(entries).to_string().contains(&id));
    }
    let entry = sim.gcp_service_deleted_entry("red", "shop/web", "uid-1");
    assert_eq!(entry["protoPayload"]["resourceName"], "core/v1/namespaces/shop/services/web");
    let data = BASE64_STANDARD.decode(pubsub_push(&entry)["message"].text("data")).unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&data).unwrap(), entry);
}

#[tokio::test]
async fn a_missing_zone_hides_its_clusters() {
    let clusters = json!([{"name": "zonal"}, {"name": "regional", "location": "us-central1"}, {"name": "far", "location": "us-east1-b"}]);
    let sim = start_gcp(json!({"clusters": clusters, "missingZones": ["us-central1-a"]})).await;
    let list = gke(&sim, "GET", "-/clusters", None).body;
    assert_eq!((names(&list, "clusters"), list.texts("missingZones")), (vec!["far"], vec!["us-central1-a"]));
    assert_eq!(gke(&sim, "GET", "us-central1-a/clusters/zonal", None).status, 503);
}

#[tokio::test]
async fn a_cluster_on_another_projects_network_makes_a_shared_vpc() {
    let cluster = json!({"project": "guest", "network": "projects/sim-project/global/networks/default"});
    let sim = start_gcp(json!({"clusters": [cluster]})).await;
    assert_eq!(get(&sim, "")["xpnProjectStatus"], "HOST");
    assert_eq!(get(&sim, "getXpnResources")["resources"], json!([{"type": "PROJECT", "id": "guest"}]));
    let as_guest = |call| sim.gcp_call("GET", &format!("/compute/v1/projects/guest/{call}"), None);
    assert_eq!(as_guest("getXpnHost").body["name"], "sim-project");
    assert_eq!(as_guest("getXpnResources").status, 400);
    assert_eq!(gke(&sim, "GET", "-/clusters", None).body, json!({}));
}
