//! Incident E: what a deleted cluster leaves goes, in order.

use serde_json::{Value, json};
use unsnag_e2e::gcp::*;
use unsnag_e2e::{Reading, Rig, assert_says, break_every_call, sample};
use unsnag_engine::Status;
use unsnag_sim::pubsub_push;

use super::{GREEN, RED, fixing, sweep};

/// Case 9. Gives the world, and what must go.
fn five_dead_clusters() -> (Value, Parts) {
    let mut dead = Parts::new();
    for (number, region) in (11..).zip(["us-central1", "us-east1", "europe-west4", "asia-east1", "us-central1"]) {
        let mut leak = Cluster::new("ci", number).leak(&uid(number));
        leak[..2].iter_mut().for_each(|(_, part)| part["region"] = region.into());
        dead.extend(leak);
    }
    let sixth = Cluster::new("ci", 16);
    let by_hand = vec![("targetPools", json!({"name": "by-hand"}))];
    let mut world = world(&[&dead, &sixth.running(2), &sixth.leak(&uid(16)), &by_hand]);
    world["kubernetes"][sixth.id()] = sixth.api(&[("web", &uid(16))]);
    (world, dead)
}

#[tokio::test]
async fn the_first_scan_of_an_old_project_proves_every_dead_set_in_every_region_and_page() {
    let (mut world, dead) = five_dead_clusters();
    world["settings"] = json!({"pageSize": 2, "emptyPages": true});
    let rig = fixing(world).await;
    let scan = rig.scan().await;
    rig.assert_untouched();
    assert_eq!((scan.open_findings().count(), scan.steps.len(), scan.status()), (25, 25, Status::FindingsRemain));

    assert_eq!(rig.sweep().await.status(), Status::Clean);
    assert_eq!((rig.difference(), rig.changes().len(), rig.messages().len()), (gone(&[&dead]), 25, 1));
}

#[tokio::test]
async fn a_deletion_of_a_cluster_takes_all_its_dead_namesakes_and_spares_the_living_one() {
    let (world, dead) = five_dead_clusters();
    let rig = fixing(world).await;
    rig.handle(&rig.sim.gcp_cluster_deleted_entries("ci")[1]).await;
    assert_eq!(rig.difference(), gone(&[&dead]));
}

#[tokio::test]
async fn firewall_rules_go_last() {
    let rig = fixing(world(&[&RED.leak(&uid(1))])).await;
    rig.sweep().await;
    let order = rig.deleted_collections();
    assert_eq!(order[..2], ["forwardingRules", "targetPools"]);
    assert_eq!(order.last().unwrap(), "firewalls");
}

#[tokio::test]
async fn the_entries_of_a_deletion_work_in_either_order_alone_or_pushed() {
    let leak = RED.leak(&uid(1));
    for delivered in [&[0, 1][..], &[1, 0], &[0], &[1], &[2, 2]] {
        let rig = fixing(world(&[&leak])).await;
        let [first, last] = rig.sim.gcp_cluster_deleted_entries("red");
        let entries = [first, last.clone(), pubsub_push(&last)];
        for &at in delivered {
            assert_eq!(rig.handle(&entries[at]).await.status(), Status::Clean, "{delivered:?}");
        }
        assert_eq!((rig.difference(), rig.messages().len()), (gone(&[&leak]), 1), "{delivered:?}");
    }
}

#[tokio::test]
async fn the_first_entry_waits_for_the_cluster_to_go() {
    let leak = RED.leak(&uid(1));
    let mut world = world(&[&RED.running(2), &leak]);
    world["kubernetes"]["red"] = RED.api(&[("web", &uid(1))]);
    world["settings"] = json!({"operationSeconds": 20});
    let rig = fixing(world).await;
    rig.sim.gcp_call("DELETE", &format!("/v1/projects/{PROJECT}/locations/us-central1-a/clusters/red"), None);
    let first = rig.sim.gcp_audit_entries().pop().unwrap();
    let report = rig.handle(&first).await;
    assert_eq!((rig.changes().len(), report.resume_after_seconds), (0, Some(60)));
    rig.settle(&first).await;
    assert!(gone(&[&leak]).iter().all(|line| rig.difference().contains(line)), "{:#?}", rig.difference());
    assert_eq!(rig.changes().len(), leak.len());
}

#[tokio::test]
async fn the_sample_events_are_understood() {
    for name in ["delete-cluster-first", "delete-cluster-last", "delete-cluster-last-push", "service-delete"] {
        let event = sample(&format!("events/gcp-{name}.json"));
        let project = sample("events/gcp-delete-cluster-last.json")["resource"]["labels"]["project_id"].clone();
        let rig = Rig::new(json!({"gcp": {"project": project}}), "").await;
        let report = rig.handle(&event).await;
        assert_eq!((report.status(), json!(report.scopes[0].id)), (Status::Clean, project), "{name}");
    }
}

/// Case 10's remains, with or without the firewall rule that proves whose they are.
fn headless_ingress(cluster: Cluster, with_firewall: bool) -> Parts {
    let id = cluster.naming_id();
    let backend = |port: usize| format!("k8s-be-{port}--{id}");
    let (group, link) = (format!("k8s-ig--{id}"), |port| format!("backendServices/{}", backend(port)));
    let rules = json!([{"pathRules": [{"service": link(30002)}], "defaultService": link(30003)}]);
    let map = json!({"name": format!("k8s-um-shop-web--{id}"), "defaultService": link(30001), "pathMatchers": rules});
    let mut parts = vec![("urlMaps", map), ("instanceGroups", json!({"name": group}))];
    for name in (30001..=30003).map(backend) {
        let (checks, backends) =
            ([format!("healthChecks/{name}")], [json!({"group": format!("instanceGroups/{group}")})]);
        parts.push(("backendServices", json!({"name": name, "healthChecks": checks, "backends": backends})));
        parts.push(("healthChecks", json!({"name": name})));
    }
    parts.extend(with_firewall.then(|| cluster.firewall(&format!("k8s-fw-l7--{id}"), "GCE L7 firewall rule".into())));
    parts
}

async fn ingress_deleted_just_before_its_cluster(with_firewall: bool) -> Rig {
    let uploaded = vec![("sslCertificates", json!({"name": "shop-example-com"}))];
    let (dead, living) = (headless_ingress(RED, with_firewall), headless_ingress(GREEN, true));
    let mut world = world(&[&dead, &GREEN.running(1), &living, &uploaded]);
    world["kubernetes"]["green"] = GREEN.api(&[]);
    world["kubernetes"]["green"]["ingresses"] = json!([{"metadata": {"namespace": "shop", "name": "web"}}]);
    fixing(world).await
}

#[tokio::test]
async fn a_chain_without_its_head_is_found() {
    let rig = ingress_deleted_just_before_its_cluster(true).await;
    rig.handle(&rig.sim.gcp_cluster_deleted_entries("red")[1]).await;
    assert_eq!(rig.difference(), gone(&[&headless_ingress(RED, true)]));
    assert_eq!(rig.deleted_collections()[..2], ["urlMaps", "backendServices"]);
    assert_eq!(rig.deleted_collections().last().unwrap(), "firewalls");
}

#[tokio::test]
async fn without_proof_that_chain_is_suspect_until_the_operator_vouches() {
    let mut rig = ingress_deleted_just_before_its_cluster(false).await;
    rig.add_on_gcp(&machine("vm", "default"));
    let report = rig.sweep().await;
    rig.assert_untouched();
    assert_eq!(report.open_findings().map(|it| it.verdict.to_string()).collect::<Vec<_>>(), ["suspect"; 8]);
    let map = report.finding(&format!("k8s-um-shop-web--{}", RED.naming_id()));
    assert_says!(map.reason, format!("--gone {}", RED.naming_id()));
    rig.handle(&json!({"action": "fix", "gone": RED.naming_id()})).await;
    assert_eq!(rig.difference(), gone(&[&headless_ingress(RED, false)]));
}

#[tokio::test]
async fn a_sweeps_record_proves_what_has_no_firewall_rule() {
    let (unmarked, check) = (RED.balancer(&uid(1))[..2].to_vec(), RED.node_check()[..1].to_vec());
    let mut world = world(&[&RED.running(0), &unmarked, &check]);
    world["kubernetes"]["red"] = RED.api(&[("web", &uid(1))]);
    let mut rig = fixing(world).await;
    rig.sweep().await;
    rig.assert_untouched();
    rig.sim.remove("clusters/red");
    rig.mark();
    assert_says!(rig.sweep().await.finding(&legacy_name(&uid(1))).reason, "it was recorded in us-central1-a");
    assert_eq!(rig.difference(), gone(&[&unmarked, &check]));
}

/// Case 13. The second pool is also the target of a rule that someone made.
async fn slow_rule() -> (Rig, Parts) {
    let (first, second) = (RED.balancer(&uid(1)), RED.balancer(&uid(2)));
    let live = vec![(
        "forwardingRules",
        json!({"name": "by-hand", "target": format!("targetPools/{}", legacy_name(&uid(2)))}),
    )];
    let mut world = world(&[&first, &second, &RED.node_check(), &live]);
    world["operationFaults"] =
        json!([{"service": "gcp", "match": "delete .*/forwardingRules/", "outcome": "SLOW", "seconds": 20}]);
    (fixing(world).await, [&first, &second[..1]].concat())
}

#[tokio::test]
async fn a_pool_is_deleted_only_once_its_rules_operation_is_done() {
    let (rig, going) = slow_rule().await;
    assert_eq!(rig.sweep().await.status(), Status::Clean);
    assert_eq!((rig.difference(), rig.changes().len()), (gone(&[&going]), going.len()));
}

#[tokio::test]
async fn a_run_that_cannot_wait_leaves_the_pool_to_the_next() {
    let (mut rig, going) = slow_rule().await;
    rig.patience = "5s".parse().unwrap();
    assert!(rig.sweep().await.resume_after_seconds.is_some());
    assert_eq!((rig.deleted_collections(), rig.messages().len()), (vec!["forwardingRules".to_owned()], 0));
    rig.settle(&sweep()).await;
    assert_eq!((rig.difference(), rig.changes().len(), rig.messages().len()), (gone(&[&going]), going.len(), 1));
}

#[tokio::test]
async fn an_operation_that_is_done_with_an_error_is_a_failure() {
    let rig = fixing(world(&[&RED.leak(&uid(1))])).await;
    rig.sim.add_fault(json!({"service": "gcp", "match": "delete .*/forwardingRules/", "outcome": "BAD_INPUT"}));
    let report = rig.sweep().await;
    assert_eq!((report.status(), rig.difference().len(), rig.changes().len()), (Status::Failed, 0, 1));
    let outcomes: Vec<_> = report.steps.iter().map(|step| step.outcome.word()).collect();
    assert_eq!(outcomes, ["failed", "skipped", "skipped", "skipped", "skipped"]);
}

#[tokio::test]
async fn a_pool_that_is_not_ready_yet_is_tried_again() {
    let leak = RED.leak(&uid(1));
    let mut world = world(&[&leak]);
    world["settings"] = json!({"notReadySeconds": 3, "inUseFoundLate": true});
    let rig = fixing(world).await;
    assert_eq!((rig.sweep().await.status(), rig.difference()), (Status::Clean, gone(&[&leak])));
}

#[tokio::test]
async fn breaking_any_call_still_clears_a_dead_cluster() {
    break_every_call(async || {
        let mut world = world(&[&RED.leak(&uid(1)), &GREEN.running(1), &GREEN.leak(&uid(2))]);
        world["kubernetes"]["green"] = GREEN.api(&[("web", &uid(2))]);
        let rig = fixing(world).await;
        let [_, last] = rig.sim.gcp_cluster_deleted_entries("red");
        (rig, last)
    })
    .await;
}

#[tokio::test]
async fn breaking_any_call_still_clears_a_headless_chain() {
    break_every_call(async || (fixing(world(&[&headless_ingress(RED, true)])).await, sweep())).await;
}

#[tokio::test]
async fn breaking_any_call_still_spares_the_shared_pool() {
    break_every_call(async || (slow_rule().await.0, sweep())).await;
}
