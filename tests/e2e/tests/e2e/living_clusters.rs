//! A Service is deleted, and its cluster lives on.

use serde_json::{Value, json};
use unsnag_e2e::gcp::{self, Parts, gone, legacy_name};
use unsnag_e2e::oci::{self, ocid};
use unsnag_e2e::{Reading, Rig, assert_says, break_every_call};
use unsnag_engine::Status;

use crate::gcp::{GREEN, RED, fixing};

/// `shop/web` has had this many load balancers, and the last one's Service lives. Gives the dead ones too.
fn recreated(times: usize) -> (Value, Parts) {
    let dead: Parts = (1..times).flat_map(|number| GREEN.balancer(&gcp::uid(number))).collect();
    let mut world = gcp::world(&[&GREEN.running(2), &dead, &GREEN.leak(&gcp::uid(times))]);
    world["kubernetes"]["green"] = GREEN.api(&[("web", &gcp::uid(times))]);
    (world, dead)
}

#[tokio::test]
async fn of_eight_with_one_name_the_seven_dead_go_after_the_grace_period() {
    let (world, dead) = recreated(8);
    let rig = fixing(world).await;
    assert_eq!(rig.sweep().await.resume_after_seconds, Some(600));
    rig.wait("9m");
    rig.sweep().await;
    rig.assert_untouched();
    rig.wait("1m");
    rig.sweep().await;
    assert_eq!(rig.difference(), gone(&[&dead]));
    let to_the_cluster = rig.sim.calls().into_iter().filter(|call| call.cluster.is_some());
    assert_eq!(
        to_the_cluster.map(|call| call.method).collect::<std::collections::BTreeSet<_>>(),
        ["GET".into()].into()
    );
}

async fn service_deleted() -> (Rig, Value) {
    let rig = fixing(recreated(2).0).await;
    let entry = rig.sim.gcp_service_deleted_entry("green", "shop/web", &gcp::uid(1));
    rig.wait("7m");
    (rig, entry)
}

#[tokio::test]
async fn the_grace_period_runs_from_the_services_deletion() {
    let (rig, entry) = service_deleted().await;
    assert_eq!((rig.handle(&entry).await.resume_after_seconds, rig.changes().len()), (Some(180), 0));
    rig.settle(&entry).await;
    assert_eq!((rig.difference(), rig.messages().len()), (gone(&[&recreated(2).1]), 1));
}

#[tokio::test]
async fn breaking_any_call_still_removes_only_the_deleted_services_load_balancer() {
    break_every_call(async || {
        let (rig, entry) = service_deleted().await;
        rig.wait("3m");
        (rig, entry)
    })
    .await;
}

#[tokio::test]
async fn a_service_behind_its_finalizer_is_reported_and_not_raced() {
    let (mut world, _) = recreated(1);
    let service = &mut world["kubernetes"]["green"]["services"][0]["metadata"];
    service["deletionTimestamp"] = "2026-03-02T07:00:00Z".into();
    service["finalizers"] = json!(["service.kubernetes.io/load-balancer-cleanup"]);
    let rig = fixing(world).await;
    let rule = rig.sweep().await.finding(&legacy_name(&gcp::uid(1))).clone();
    assert_says!(format!("{}: {}", rule.verdict, rule.reason), "suspect: Service shop/web is terminating");
    rig.handle(&json!({"action": "fix", "include": rule.id})).await;
    rig.assert_untouched();
}

#[tokio::test]
async fn a_cluster_that_is_out_of_reach_or_answered_by_another_holds_back_only_its_own() {
    for trouble in [json!({"stopped": true}), json!({"answeredBy": "green"})] {
        let (world, dead) = recreated(2);
        let mut rig = fixing(world).await;
        rig.add_on_gcp(&[RED.leak(&gcp::uid(9)), RED.running(1)].concat());
        rig.sim.patch_kubernetes(&RED.id(), trouble.clone());
        rig.mark();
        let report = rig.handle(&json!({"action": "fix", "grace": "0s"})).await;
        assert_eq!(
            (report.status(), report.gaps.len(), rig.difference()),
            (Status::Failed, 1, gone(&[&dead])),
            "{trouble}"
        );
    }
}

/// Incident A: a Helm release is removed, and the cluster stays. The three load balancers are in subnets 1 to 3.
fn helm_release_removed() -> Value {
    let balancer = |number: usize| {
        let balancer = oci::balancer(&format!("web-{number}"), &number.to_string());
        oci::made_by("shop", oci::with(balancer, json!({"displayName": gcp::uid(number)})))
    };
    let service = |number: usize| json!({"metadata": {"namespace": "shop", "name": format!("web-{number}"), "uid": gcp::uid(number)}});
    json!({"oci": {"clusters": [oci::cluster("shop", "ACTIVE")], "subnets": (["1", "2", "3"].map(oci::subnet)),
                   "loadBalancers": ([1, 2, 3].map(balancer))},
           "kubernetes": {ocid("cluster", "shop"): {"services": ([2, 3].map(service))}}})
}

#[tokio::test]
async fn on_oke_the_load_balancer_of_a_removed_release_goes_although_it_is_healthy() {
    let rig = Rig::new(helm_release_removed(), &oci::config("fix", "")).await;
    let record = rig.refused("subnets", &ocid("subnet", "1"));
    assert_eq!((rig.handle(&record).await.resume_after_seconds, rig.changes().len()), (Some(600), 0));
    rig.settle(&record).await;
    assert_eq!(rig.difference(), [format!("-loadBalancers/{}", gcp::uid(1))]);
    assert_eq!(rig.destroy("subnets", &ocid("subnet", "1")).status, 204);
}

#[tokio::test]
async fn a_saved_list_only_suspects_and_only_load_balancers_older_than_it() {
    let (shop, mut world) = (ocid("cluster", "shop"), helm_release_removed());
    world["kubernetes"][&shop]["stopped"] = true.into();
    let mut rig = Rig::live(world, &oci::config("fix", "")).await;
    let list = rig.write("shop.json", rig.sim.kubectl_get(&shop, "services").to_string());
    let newer = oci::with(oci::balancer("newer", "1"), json!({"displayName": gcp::uid(4), "timeCreated": "now"}));
    rig.sim.insert("oci", "loadBalancers", oci::made_by("shop", newer));
    rig.mark();
    let output = rig.unsnag(&["fix", "--yes", "--grace", "0s", "--services", &format!("shop={list}"), "--json"]).await;
    rig.assert_untouched();
    assert_eq!(output.report().finding(&gcp::uid(1)).verdict.to_string(), "suspect");
    assert_says!(output.report().finding(&gcp::uid(4)).reason, "the saved list is older than it");
}
