use super::*;
use crate::Clock;

#[tokio::test]
async fn a_dump_loads_again_as_the_same_world() {
    let mut world = balancer();
    world["addresses"] = json!([{"name": "ip", "creationTimestamp": "-10m"}]);
    world["forwardingRules"][0]["IPAddress"] = "ip".into();
    world["clusters"] = json!([{"name": "green", "nodes": 2, "subnetwork": "nodes"}]);
    world["clusterOperations"] = json!([{"cluster": "red", "endTime": "-1h"}]);
    world["instanceGroupManagers"] = json!([{}]);
    let sim = start_gcp(world).await;
    let dump = sim.dump();
    assert_eq!(dump["gcp"]["addresses"][0]["creationTimestamp"], "2026-03-04T02:50:00.000-07:00");
    let again = Sim::start(dump.clone(), sim.clock().clone()).await.unwrap();
    assert_eq!(again.dump(), dump);
    let operations = again.gcp_call("GET", "/v1/projects/sim-project/locations/-/operations", None).body;
    assert_eq!(operations["operations"][0]["endTime"], "2026-03-04T09:00:00.000Z");
    again.remove("forwardingRules/lb");
    let address = get(&again, "regions/us-central1/addresses/ip");
    assert_eq!((address.text("status"), address.get("users")), ("RESERVED", None));
}

#[tokio::test]
async fn nothing_is_needed_for_any_resource_and_a_project_is_found_where_it_is_named() {
    let url = "https://www.googleapis.com/compute/v1/projects/mine/regions/asia-east1/targetPools/pool";
    let sim = start_gcp(json!({"targetPools": [{"selfLink": url}], "forwardingRules": [{"target": "pool"}]})).await;
    assert!(sim.resource("projects/mine/regions/asia-east1/forwardingRules/forwarding-rule-1").is_some());
    for collection in ["clusters", "disks", "routers", "subnetworks", "targetSslProxies", "instanceTemplates"] {
        let path = sim.insert("gcp", collection, json!({}));
        assert!(path.starts_with("projects/mine/") && sim.resource(&path).unwrap()["id"].is_string(), "{path}");
    }
}

#[tokio::test]
async fn a_mistake_in_a_world_is_named() {
    for (section, expected) in [
        (json!({"targetpools": []}), "unknown collection gcp.targetpools"),
        (
            json!({"firewalls": [{"name": "a"}, {"name": "a"}]}),
            "gcp.firewalls[1]: projects/sim-project/global/firewalls/a is listed twice",
        ),
        (json!({"firewalls": [7]}), "expected an object"),
        (json!({"firewalls": [{"name": "A"}]}), "does not match"),
        (json!({"firewalls": [{"region": "us-east1"}]}), "cannot be in regions/us-east1"),
        (json!({"firewalls": [{"targetTags": "a"}]}), "targetTags must be an array"),
        (json!({"firewalls": [{"creationTimestamp": "yesterday"}]}), "creationTimestamp: \"yesterday\""),
        (json!({"forwardingRules": [{"target": "typo"}]}), "is called \"typo\""),
        (json!({"quotas": {"CPUS": 1}}), "no quota called CPUS"),
        (json!({"unreachables": ["us-east1"]}), "scopes such as"),
    ] {
        let error = Sim::start(json!({"gcp": section}), Clock::system()).await.err().unwrap().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
