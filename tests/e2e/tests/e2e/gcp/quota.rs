//! Quota and money.

use serde_json::json;
use unsnag_e2e::gcp::*;
use unsnag_e2e::{Rig, assert_says};

use super::{GREEN, RED, fixing};

fn with_rules(dead: usize, living: usize) -> serde_json::Value {
    let uids: Vec<String> = (0..dead + living).map(uid).collect();
    let balancers = uids.iter().enumerate().flat_map(|(at, uid)| if at < dead { RED } else { GREEN }.balancer(uid));
    let mut world = world(&[&balancers.collect(), &RED.node_check(), &GREEN.node_check(), &GREEN.running(1)]);
    let services: Vec<_> = uids[dead..].iter().map(|uid| (uid.as_str(), uid.as_str())).collect();
    world["kubernetes"]["green"] = GREEN.api(&services);
    world["gcp"]["quotas"] = json!({"IN_USE_ADDRESSES": 24});
    world
}

#[tokio::test]
async fn leaks_that_hold_a_quota_near_its_limit_are_warned_of_until_they_go() {
    let rig = Rig::new(with_rules(14, 9), &config("report", "")).await;
    rig.sweep().await;
    assert_says!(rig.messages()[0], "IN_USE_ADDRESSES 23/24 → 9/24", "near its limit, and leaks hold 14");
    rig.configure(&config("fix", ""));
    let report = rig.sweep().await;
    assert_eq!(report.quotas[0].to_string(), "IN_USE_ADDRESSES 23/24 → 9/24 in sim-project/us-central1");
}

#[tokio::test]
async fn the_first_five_rules_share_one_price() {
    for (dead, living, saved) in [(3, 0, "18.25"), (3, 1, "0.00"), (3, 4, "14.60"), (7, 0, "32.85")] {
        let report = fixing(with_rules(dead, living)).await.sweep().await;
        assert_eq!(format!("{:.2}", report.monthly_usd_saved()), saved, "{dead} dead and {living} living");
    }
}

/// Creates and deletes a cluster with one Service. Gives the round in which the quota refused its rule, if any.
async fn churn(mode: &str) -> Option<usize> {
    let rig = Rig::new(json!({"gcp": {"quotas": {"IN_USE_ADDRESSES": 8}}}), &config(mode, "")).await;
    let clusters = format!("/v1/projects/{PROJECT}/locations/us-central1-a/clusters");
    let call = |method: &str, path: &str, body| {
        let reply = rig.sim.gcp_call(method, path, body);
        assert_eq!(reply.status, 200, "{method} {path}: {}", reply.body);
        rig.wait("5m");
        reply.body
    };
    for round in 1..=50 {
        call("POST", &clusters, Some(json!({"cluster": {"name": "ci", "initialNodeCount": 1}})));
        let tag = format!("gke-ci-{}-node", &call("GET", &format!("{clusters}/ci"), None)["id"].as_str().unwrap()[..8]);
        let (name, region) = (legacy_name(&uid(round)), format!("projects/{PROJECT}/regions/us-central1"));
        let firewall =
            json!({"name": format!("k8s-fw-{name}"), "targetTags": [tag], "allowed": [{"IPProtocol": "tcp"}]});
        call("POST", &format!("/compute/v1/projects/{PROJECT}/global/firewalls"), Some(firewall));
        call("POST", &format!("/compute/v1/{region}/targetPools"), Some(json!({"name": name})));
        let rule = json!({"name": name, "target": format!("{region}/targetPools/{name}")});
        let operation = call("POST", &format!("/compute/v1/{region}/forwardingRules"), Some(rule));
        let ended =
            call("GET", &format!("/compute/v1/{region}/operations/{}", operation["name"].as_str().unwrap()), None);
        if ended["error"]["errors"][0]["code"] == "QUOTA_EXCEEDED" {
            return Some(round);
        }
        call("DELETE", &format!("{clusters}/ci"), None);
        rig.handle(&rig.sim.gcp_audit_entries().pop().unwrap()).await;
    }
    assert_eq!(rig.difference(), [""; 0]);
    None
}

#[tokio::test]
async fn fifty_short_lived_clusters_reach_a_quota_of_eight_only_with_unsnag_off() {
    assert_eq!((churn("fix").await, churn("report").await), (None, Some(9)));
}
