//! Safety rule 5 on Google Cloud.

use serde_json::{Value, json};
use unsnag_e2e::gcp::*;
use unsnag_e2e::{Reading, Rig, assert_says, break_every_call};

use super::{GREEN, RED, fixing, sweep};

/// A dead Service's load balancer on this address.
fn on_address(number: usize, address: &str, fields: Value) -> (Parts, Parts) {
    let mut balancer = RED.balancer(&uid(number));
    balancer[0].1["IPAddress"] = address.into();
    (balancer, vec![("addresses", unsnag_e2e::oci::with(json!({"name": address}), fields))])
}

#[tokio::test]
async fn the_controllers_own_address_goes_with_its_load_balancer() {
    let (balancer, address) = on_address(1, &legacy_name(&uid(1)), json!({}));
    let rig = fixing(world(&[&balancer, &address, &RED.node_check()])).await;
    rig.sweep().await;
    assert_eq!(rig.difference(), gone(&[&balancer, &address, &RED.node_check()]));
}

/// Case 20. Gives the rig, and what must go.
async fn taken_over(by_mark: bool) -> (Rig, Parts) {
    let name = legacy_name(&uid(1));
    let (first, pinned) =
        on_address(1, &name, if by_mark { json!({"labels": {"unsnag-keep": ""}}) } else { json!({}) });
    let (second, reserved) = on_address(2, "shop-ip", json!({}));
    let successor = json!({"name": "new", "IPAddress": name, "portRange": "443-443", "target": "targetPools/new"});
    let successor =
        if by_mark { vec![] } else { vec![("forwardingRules", successor), ("targetPools", json!({"name": "new"}))] };
    let going = [first, second, RED.node_check()].concat();
    (fixing(world(&[&going, &pinned, &reserved, &successor])).await, going)
}

#[tokio::test]
async fn an_address_that_the_user_took_over_or_reserved_stays() {
    for by_mark in [true, false] {
        let (rig, going) = taken_over(by_mark).await;
        let report = rig.sweep().await;
        // An address that loses its rule changes by that alone.
        let idle = [legacy_name(&uid(1)), "shop-ip".to_owned()].into_iter();
        assert_eq!(
            rig.difference(),
            [gone(&[&going]), idle.map(|name| format!("~addresses/{name}")).collect()].concat()
        );
        assert_eq!(rig.changes().len(), going.len());
        let addresses = report.findings.iter().filter(|it| it.kind == "address");
        assert_eq!(addresses.map(|it| it.verdict.to_string()).collect::<Vec<_>>(), ["kept", "kept"]);
        assert_says!(rig.messages()[0], "Its reserved address stays, and costs about $7.30 a month");
    }
}

#[tokio::test]
async fn breaking_any_call_still_spares_the_addresses() {
    break_every_call(async || (taken_over(false).await.0, sweep())).await;
}

#[tokio::test]
async fn an_address_that_a_living_service_names_stays() {
    let (balancer, address) = on_address(1, &legacy_name(&uid(1)), json!({"address": "203.0.113.9"}));
    let mut world = world(&[&balancer, &address, &RED.node_check(), &GREEN.running(1)]);
    world["kubernetes"]["green"] =
        json!({"services": [{"metadata": {"name": "next"}, "spec": {"loadBalancerIP": "203.0.113.9"}}]});
    let rig = fixing(world).await;
    rig.sweep().await;
    let now_idle = vec![format!("~addresses/{}", legacy_name(&uid(1)))];
    assert_eq!(rig.difference(), [gone(&[&balancer, &RED.node_check()]), now_idle].concat());
}

#[tokio::test]
async fn an_idle_address_goes_only_when_opted_in_and_seen_idle_for_a_week() {
    let opted_in = json!({"unsnag-release": ""});
    let rig = fixing(json!({"gcp": {"addresses": [
        {"name": "idle"},
        {"name": "regional", "labels": opted_in},
        {"name": "global", "region": "global", "labels": opted_in},
        {"name": "peering", "region": "global", "labels": opted_in, "purpose": "VPC_PEERING", "addressType": "INTERNAL"}]}}))
    .await;
    assert_eq!(
        rig.sweep().await.verdicts(),
        ["global: suspect", "idle: suspect", "peering: kept", "regional: suspect"]
    );
    rig.wait("6d");
    rig.sweep().await;
    rig.assert_untouched();
    rig.wait("1d");
    rig.sweep().await;
    assert_eq!(rig.difference(), ["-addresses/global", "-addresses/regional"]);
}
