//! Reserved public IPs, which cannot be had back.

use serde_json::{Value, json};
use unsnag_e2e::oci::*;
use unsnag_e2e::{Reading, Rig, break_every_call};

fn front(tags: Value) -> Value {
    json!({"oci": {"publicIps": [{"id": ocid("publicip", "front"), "freeformTags": tags}]}})
}

fn opted_in() -> Value {
    front(json!({"unsnag-release": "true"}))
}

/// Case 8.
#[tokio::test]
async fn the_users_address_outlives_a_true_orphan_and_is_listed_as_idle() {
    let mut world = front(json!({}));
    let lent = json!({"ipAddresses": [{"reservedIp": {"id": ocid("publicip", "front")}}]});
    world["oci"]["clusters"] = json!([cluster("shop", "DELETED")]);
    world["oci"]["subnets"] = json!([subnet("lb")]);
    world["oci"]["networkLoadBalancers"] = json!([made_by("shop", with(network_balancer("orphan", "lb"), lent))]);
    let rig = Rig::new(world, &config("fix", "")).await;
    for _ in 0..3 {
        rig.sweep().await;
        rig.wait("8d");
    }
    assert_eq!(rig.changes(), [format!("DELETE {NETWORK_BALANCERS}/{}", ocid("networkloadbalancer", "orphan"))]);
    assert_eq!(rig.sweep().await.verdicts(), ["front: suspect"]);
}

#[tokio::test]
async fn an_address_opted_in_by_tag_or_list_goes_after_seven_days_seen_idle() {
    for (world, setting) in
        [(opted_in(), String::new()), (front(json!({})), format!("release = [{:?}]", ocid("publicip", "front")))]
    {
        let rig = Rig::new(world, &config("fix", &setting)).await;
        for _ in 0..7 {
            rig.sweep().await;
            rig.wait("1d");
        }
        rig.assert_untouched();
        rig.wait("1m");
        rig.sweep().await;
        assert_eq!(rig.difference(), ["-publicIps/front"]);
    }
}

async fn due_for_release() -> (Rig, Value) {
    let rig = Rig::new(opted_in(), &config("fix", "")).await;
    for _ in 0..7 {
        rig.sweep().await;
        rig.wait("25h");
        if rig.scan().await.steps.len() == 1 {
            break;
        }
    }
    (rig, json!({"action": "sweep"}))
}

fn assignment(assigned: bool) -> Value {
    let (state, entity) = if assigned { ("ASSIGNED", Some(ocid("privateip", "new"))) } else { ("AVAILABLE", None) };
    json!({"lifecycleState": state, "assignedEntityId": entity})
}

#[tokio::test]
async fn use_starts_the_seven_days_again() {
    let (rig, _) = due_for_release().await;
    for assigned in [true, false] {
        rig.sim.patch(&ocid("publicip", "front"), assignment(assigned));
        rig.sweep().await;
        rig.wait("1d");
    }
    rig.sweep().await;
    assert_eq!(rig.changes(), [""; 0]);
}

#[tokio::test]
async fn an_address_that_is_assigned_between_the_check_and_the_release_stays() {
    let (rig, sweep) = due_for_release().await;
    rig.sim.on_call("DELETE .*/publicIps/", 0, |sim| sim.patch(&ocid("publicip", "front"), assignment(true)));
    rig.handle(&sweep).await;
    assert_eq!((rig.difference(), rig.changes().len()), (vec!["~publicIps/front".to_owned()], 1));
}

#[tokio::test]
async fn breaking_any_call_still_releases_the_address() {
    break_every_call(due_for_release).await;
}
