//! What must not be deleted on Google Cloud.

use serde_json::{Value, json};
use unsnag_e2e::gcp::*;
use unsnag_e2e::{Reading, Rig, assert_says};
use unsnag_engine::Status;

use super::{GREEN, RED, fixing};

/// Case 23. The clusters have no nodes, so only the reads keep their load balancers.
fn ten_living() -> Value {
    let mut parts = [RED.running(0), RED.node_check(), GREEN.running(0), GREEN.node_check()].concat();
    let uids: Vec<String> = (0..10).map(uid).collect();
    let mut kubernetes = json!({});
    for (cluster, uids) in [RED, GREEN].into_iter().zip(uids.chunks(5)) {
        parts.extend(uids.iter().flat_map(|uid| cluster.balancer(uid)));
        let services: Vec<_> = ["a", "b", "c", "d", "e"].into_iter().zip(uids.iter().map(String::as_str)).collect();
        kubernetes[cluster.name] = cluster.api(&services);
    }
    unsnag_e2e::oci::with(world(&[&parts]), json!({"kubernetes": kubernetes, "settings": {"pageSize": 4}}))
}

async fn assert_nothing_goes(rig: &Rig, what: &str) {
    for _ in 0..2 {
        let report = rig.sweep().await;
        assert_eq!((report.status(), report.open_findings().count()), (Status::Failed, 0), "{what}: {report:#?}");
        assert!(!report.gaps.is_empty(), "{what}");
        rig.wait("1h");
    }
    rig.assert_untouched();
}

#[tokio::test]
async fn a_failed_listing_of_owners_is_not_an_empty_one() {
    let ways = [json!({"status": 403}), json!({"status": 429}), json!({"status": 500}), json!({"drop": true})];
    let faults = ["/clusters$", "/api/v1/services"].into_iter().flat_map(|path| {
        ways.iter().map(move |way| unsnag_e2e::oci::with(json!({"match": format!("GET .*{path}")}), way.clone()))
    });
    for fault in faults.chain([json!({"match": "/api/v1/services.*continue=", "status": 500})]) {
        let rig = fixing(ten_living()).await;
        rig.sim.add_fault(fault.clone());
        assert_nothing_goes(&rig, &fault.to_string()).await;
        // The failed runs started no grace period.
        rig.sim.clear_faults();
        rig.sim.remove_object("red", "services", "shop", "a");
        assert_says!(rig.sweep().await.finding(&legacy_name(&uid(0))).reason, "still has time");
        rig.assert_untouched();
    }
}

#[tokio::test]
async fn a_listing_that_times_out_is_not_an_empty_one() {
    let mut rig = fixing(ten_living()).await;
    let impatient = unsnag_cloud::Platform::http_builder().timeout(std::time::Duration::from_millis(150));
    rig.http = impatient.tls_certs_only([]).no_proxy().build().unwrap();
    rig.sim.add_fault(json!({"match": "GET .*/clusters$", "hang": true}));
    assert_nothing_goes(&rig, "a time-out").await;
}

#[tokio::test]
async fn a_zone_that_gke_could_not_reach_hides_no_cluster_even_a_recorded_one() {
    let mut rig = fixing(ten_living()).await;
    rig.sweep().await;
    rig.sim.patch("gcp", json!({"missingZones": ["us-central1-a"]}));
    rig.mark();
    assert_nothing_goes(&rig, "missingZones").await;
}

#[tokio::test]
async fn an_unreachable_region_is_a_gap_that_keeps_the_shared_parts() {
    let mut far = RED.balancer(&uid(2));
    far[..2].iter_mut().for_each(|(_, part)| part["region"] = "us-east1".into());
    let mut world = world(&[&RED.leak(&uid(1)), &far]);
    world["gcp"]["unreachables"] = json!(["regions/us-east1"]);
    let rig = fixing(world).await;
    let report = rig.sweep().await;
    assert_says!(report.gaps[0].what, "in regions/us-east1");
    assert_eq!((report.status(), rig.difference()), (Status::Failed, gone(&[&RED.balancer(&uid(1))[..2].to_vec()])));
}

#[tokio::test]
async fn a_self_managed_cluster_is_not_taken_for_a_dead_one() {
    let worker = vec![("instances", json!({"name": "worker-0", "tags": {"items": ["openshift-worker"]}}))];
    let stopped = vec![("instances", json!({"name": "master-0", "status": "TERMINATED"}))];
    let scaled_down =
        vec![("instanceGroupManagers", json!({"name": "workers"})), ("instanceGroups", json!({"name": "workers"}))];
    for (nodes, expected) in [(worker, "kept"), (stopped, "suspect"), (scaled_down, "suspect")] {
        let mut parts = RED.leak(&uid(1));
        let firewalls = parts.iter_mut().filter(|(collection, _)| *collection == "firewalls");
        firewalls.for_each(|(_, rule)| rule["targetTags"] = json!(["openshift-worker"]));
        let rig = fixing(world(&[&parts, &nodes])).await;
        let verdict = rig.sweep().await.finding(&legacy_name(&uid(1))).verdict.to_string();
        assert_eq!(verdict, expected);
        rig.assert_untouched();
    }
}

#[tokio::test]
async fn a_node_tag_that_an_instance_still_carries_proves_nothing() {
    let node = vec![("instances", json!({"name": "left-over", "tags": {"items": [RED.node_tag()]}}))];
    let rig = fixing(world(&[&RED.leak(&uid(1)), &node])).await;
    assert_says!(rig.sweep().await.finding(&legacy_name(&uid(1))).reason, "an instance still carries its node tag");
    rig.assert_untouched();
}

#[tokio::test]
async fn an_adopted_load_balancer_is_suspect_and_keeps_its_firewall_rules() {
    let mut parts = RED.leak(&uid(1));
    parts[1].1["instances"] = json!(["vm"]);
    let rig = fixing(world(&[&parts, &vec![("instances", json!({"name": "vm"}))]])).await;
    assert_says!(rig.sweep().await.finding(&legacy_name(&uid(1))).reason, "it has backends that may be serving");
    rig.assert_untouched();
}

#[tokio::test]
async fn a_kept_health_check_keeps_its_firewall_rule_after_its_service_was_restored_into_another_cluster() {
    let mut parts = RED.leak(&uid(1));
    parts[0].1["labels"] = json!({"unsnag-keep": "true"});
    let mut world = world(&[&parts, &GREEN.running(0)]);
    world["kubernetes"][GREEN.name] = GREEN.api(&[("web", &uid(1))]);
    let mut rig = fixing(world).await;
    rig.sweep().await;
    rig.sim.remove(&GREEN.id());
    rig.mark();
    for _ in 0..2 {
        rig.wait("1h");
        rig.sweep().await;
    }
    rig.assert_untouched();
}

#[tokio::test]
async fn a_list_that_was_saved_under_a_deleted_clusters_id_does_not_bring_it_back() {
    let mut world = world(&[&RED.leak(&uid(1))]);
    world["kubernetes"][RED.name] = RED.api(&[("web", &uid(1))]);
    let rig = Rig::live(world, &config("fix", "")).await;
    let list = rig.write("red.json", rig.sim.kubectl_get(RED.name, "services").to_string());
    let output = rig.unsnag(&["scan", "--services", &format!("{}={list}", RED.id()), "--json"]).await;
    assert_eq!(output.report().finding(&legacy_name(&uid(1))).verdict.to_string(), "orphaned");
}

/// Case 25.
#[tokio::test]
async fn a_keep_label_keeps_the_whole_chain_also_when_it_is_added_after_the_plan() {
    let rule = format!("forwardingRules/{}", legacy_name(&uid(1)));
    for calls_before in [0, 1] {
        let (rig, rule) = (fixing(world(&[&RED.leak(&uid(1))])).await, rule.clone());
        let mark = move |sim: &unsnag_sim::Handle| sim.patch(&rule, json!({"labels": {"unsnag-keep": "true"}}));
        rig.sim.on_call("GET .*/aggregated/forwardingRules", calls_before, mark);
        rig.sweep().await;
        assert_eq!((rig.changes().len(), rig.difference().len()), (0, 1));
    }
}

#[tokio::test]
async fn a_namesake_made_just_before_the_call_survives() {
    let rule = RED.balancer(&uid(1)).remove(2).1;
    let rig = fixing(json!({"gcp": {"firewalls": [rule]}})).await;
    let path = format!("firewalls/{}", rule["name"].as_str().unwrap());
    let replaced = path.clone();
    rig.sim.on_call("DELETE ", 0, move |sim| {
        sim.remove(&replaced);
        sim.insert("gcp", "firewalls", rule);
    });
    rig.sweep().await;
    assert_eq!(rig.changes().len(), 1);
    assert!(rig.sim.resource(&path).is_some());
}

#[tokio::test]
async fn a_backend_service_that_someones_tcp_proxy_uses_is_not_even_tried() {
    let name = format!("k8s-be-30001--{}", RED.naming_id());
    let evidence = RED.firewall(&format!("k8s-fw-l7--{}", RED.naming_id()), "GCE L7 firewall rule".into());
    let proxy = ("targetTcpProxies", json!({"name": "mine", "service": format!("backendServices/{name}")}));
    let rig = fixing(world(&[&vec![proxy, ("backendServices", json!({"name": name})), evidence]])).await;
    assert_says!(rig.sweep().await.finding(&name).reason, "target-tcp-proxy mine stays");
    rig.assert_untouched();
}
