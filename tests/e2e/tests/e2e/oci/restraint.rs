//! Clean-ups that did harm elsewhere: cases in which nothing, or not all, may go.

use std::time::Duration;

use serde_json::{Value, json};
use unsnag_cloud::Platform;
use unsnag_core::Blockage;
use unsnag_e2e::oci::*;
use unsnag_e2e::{Reading, Rig, assert_says};
use unsnag_engine::Status;

use super::{one_outlives_the_cluster, subnet_refused};

fn three_triggers(rig: &Rig) -> [Value; 3] {
    let deleted = rig.sim.cluster_deleted_event(&ocid("cluster", "shop"));
    [json!({"action": "sweep"}), deleted, rig.refused("subnets", &ocid("subnet", "lb"))]
}

/// Case 17.
#[tokio::test]
async fn a_load_balancer_that_a_dead_cluster_only_borrowed_is_reported() {
    let mut world = one_outlives_the_cluster();
    let lent = &mut world["oci"]["loadBalancers"][0];
    *lent = with(lent.take(), json!({"systemTags": {}, "health": "CRITICAL", "displayName": "lent"}));
    let rig = Rig::new(world, &config("fix", "[rules]\nfinish_deletions = true")).await;
    let [sweep, deleted, refused] = three_triggers(&rig);
    rig.handle(&sweep).await;
    rig.handle(&deleted).await;
    let report = rig.handle(&refused).await;
    rig.assert_untouched();
    let blocked = &report.blocked[0];
    assert_eq!((blocked.status, blocked.holders[0].name.as_str()), (Blockage::Held, "lent"));
    assert_says!(rig.messages().concat(), "lent");
}

/// Case 18.
#[tokio::test]
async fn rules_in_a_security_list_stay_and_the_orphans_own_is_reported() {
    let rule = |port: u16| json!({"protocol": "6", "source": "10.0.0.0/16", "tcpOptions": {"destinationPortRange": {"min": port, "max": port}}});
    let mut world = one_outlives_the_cluster();
    let list = ocid("securitylist", "workers");
    world["oci"]["securityLists"] = json!([{"id": list, "ingressSecurityRules": ([80, 10256, 30080].map(rule))}]);
    let live = &mut world["oci"]["loadBalancers"][2];
    *live = with(with(live.take(), serving(80, 30999)), json!({"subnetIds": [ocid("subnet", "lb")]}));
    let rig = Rig::new(world, &config("fix", "")).await;
    let report = rig.sweep().await;
    assert_eq!((rig.difference(), rig.changes().len()), (vec!["-loadBalancers/orphan".to_owned()], 1));
    let advice = &report.finding("orphan").advice;
    assert_eq!(advice.len(), 1, "{advice:?}");
    assert_says!(advice[0], "workers", "TCP 30080");
    assert_says!(rig.messages()[0], "TCP 30080");
}

/// Case 23.
#[tokio::test]
async fn owners_that_cannot_be_read_are_not_taken_for_gone() {
    let names: Vec<String> = (0..10).map(|number| format!("c{number}")).collect();
    let balancers = names.iter().map(|name| made_by(name, with(balancer(name, "lb"), json!({"health": "CRITICAL"}))));
    let world = json!({"settings": {"pageSize": 4},
        "oci": {"clusters": Vec::from_iter(names.iter().map(|name| cluster(name, "ACTIVE"))),
                "subnets": [subnet("lb")], "loadBalancers": Vec::from_iter(balancers)}});
    let faults = [
        json!({"status": 403}),
        json!({"status": 404}),
        json!({"status": 429}),
        json!({"status": 500}),
        json!({"hang": true}),
        json!({"status": 500, "skip": 1}),
    ];
    for fault in faults {
        let mut rig = Rig::new(world.clone(), &config("fix", "grace = \"0s\"")).await;
        if fault["hang"] == true {
            let impatient = Platform::http_builder().timeout(Duration::from_millis(150));
            rig.http = impatient.tls_certs_only([]).no_proxy().build().unwrap();
        }
        rig.sim.add_fault(with(fault.clone(), json!({"match": "GET .*/clusters"})));
        for _ in 0..2 {
            let report = rig.sweep().await;
            assert_eq!(report.status(), Status::Failed, "{fault}");
            assert!(report.gaps.iter().any(|gap| gap.what.contains("clusters")), "{fault}: {:#?}", report.gaps);
            assert!(report.verdicts().iter().all(|it| !it.ends_with("orphaned")), "{fault}: {:?}", report.verdicts());
            rig.wait("1h");
        }
        rig.sim.clear_faults();
        rig.sweep().await;
        rig.assert_untouched();
    }
}

#[tokio::test]
async fn a_cluster_that_oci_does_not_show_is_gone_only_on_the_operators_word() {
    let mut world = one_outlives_the_cluster();
    world["oci"]["clusters"] = json!([cluster("live", "ACTIVE")]);
    let rig = Rig::new(world, &config("fix", "")).await;
    for trigger in three_triggers(&rig) {
        let report = rig.handle(&trigger).await;
        assert_says!(report.finding("orphan").reason, "404", "--gone");
    }
    rig.assert_untouched();
    rig.handle(&json!({"action": "fix", "gone": [ocid("cluster", "shop"), ocid("cluster", "live")]})).await;
    assert_eq!(rig.difference(), ["-loadBalancers/orphan"]);
}

#[tokio::test]
async fn proof_is_stored_and_outlasts_the_clusters_record() {
    let mut rig = Rig::new(one_outlives_the_cluster(), &config("report", "")).await;
    rig.sweep().await;
    rig.sim.remove(&ocid("cluster", "shop"));
    rig.mark();
    rig.configure(&config("fix", ""));
    rig.sweep().await;
    assert_eq!(rig.difference(), ["-loadBalancers/orphan"]);
}

#[tokio::test]
async fn an_event_is_not_believed_while_the_cluster_lives() {
    let rig = Rig::new(one_outlives_the_cluster(), &config("fix", "")).await;
    rig.handle(&rig.sim.cluster_deleted_event(&ocid("cluster", "live"))).await;
    rig.assert_untouched();
}

/// Case 25, and the other ways to protect.
#[tokio::test]
async fn protection_wins_under_every_trigger_and_even_over_include() {
    let orphan = ocid("loadbalancer", "orphan");
    let protections = [
        (json!({"freeformTags": {"unsnag-keep": ""}}), String::new()),
        (json!({"freeformTags": {"Unsnag-Keep": "false"}}), String::new()),
        (json!({"definedTags": {"ops": {"unsnag-keep": "yes"}}}), String::new()),
        (json!({"isDeleteProtectionEnabled": true}), String::new()),
        (json!({}), format!("keep = [{orphan:?}]")),
        (json!({}), "keep = [\"orphan\"]".to_owned()),
    ];
    for (mark, setting) in protections {
        let mut world = one_outlives_the_cluster();
        let tags = json!({"freeformTags": {"CreatedBy": "CCM", "ServiceUid": uid(1)}});
        world["oci"]["networkSecurityGroups"][0] =
            made_by("shop", with(world["oci"]["networkSecurityGroups"][0].take(), tags));
        world["oci"]["loadBalancers"][0] = with(world["oci"]["loadBalancers"][0].take(), mark.clone());
        let rig = Rig::new(world, &config("fix", &setting)).await;
        for trigger in three_triggers(&rig).into_iter().chain([json!({"action": "fix", "include": orphan})]) {
            let report = rig.handle(&trigger).await;
            assert_eq!(report.finding("orphan").verdict.to_string(), "kept", "{mark} {setting}");
            assert!(report.blocked.iter().all(|subnet| subnet.status == Blockage::Held));
        }
        rig.assert_untouched();
        assert_says!(rig.messages().concat(), "blocked by load-balancer orphan, which is kept");
    }
}

/// Case 25's variant: the mark comes at any moment before the deletion is sent.
#[tokio::test]
async fn a_keep_mark_that_comes_after_the_plan_stops_the_step() {
    let (clean, record) = subnet_refused().await;
    clean.handle(&record).await;
    let calls = clean.sim.calls();
    let deletion = calls.iter().position(|call| call.method == "DELETE").unwrap();
    for number in 0..=deletion {
        let (rig, record) = subnet_refused().await;
        rig.sim.on_call("", number, |sim| {
            sim.patch(&ocid("loadbalancer", "orphan"), json!({"freeformTags": {"unsnag-keep": "yes"}}));
        });
        let report = rig.handle(&record).await;
        assert_eq!(rig.difference(), ["~loadBalancers/orphan"], "marked before call {number}");
        assert!(report.outcomes().iter().all(|step| !step.starts_with("done")), "{number}: {:?}", report.outcomes());
    }
}

#[tokio::test]
async fn an_adopted_a_young_and_an_unfinished_load_balancer_stay() {
    let states = [
        (json!({"health": "OK"}), "suspect"),
        (json!({"health": "WARNING"}), "suspect"),
        (json!({"health": "UNKNOWN"}), "suspect"),
        (json!({"timeCreated": "-1m"}), "waiting"),
        (json!({"lifecycleState": "CREATING", "timeCreated": "-6m"}), "kept"),
    ];
    for (state, verdict) in states {
        let mut world = one_outlives_the_cluster();
        world["oci"]["loadBalancers"][0] = with(world["oci"]["loadBalancers"][0].take(), state.clone());
        let rig = Rig::new(world, &config("fix", "")).await;
        assert_eq!(rig.sweep().await.finding("orphan").verdict.to_string(), verdict, "{state}");
        rig.assert_untouched();
    }
}

#[tokio::test]
async fn unknown_health_does_not_keep_a_load_balancer_that_has_no_listener() {
    let mut world = one_outlives_the_cluster();
    let orphan = &mut world["oci"]["loadBalancers"][0];
    *orphan = with(orphan.take(), json!({"health": "UNKNOWN", "listeners": {}}));
    let rig = Rig::new(world, &config("report", "")).await;
    assert_eq!(rig.sweep().await.finding("orphan").verdict.to_string(), "orphaned");
}

#[tokio::test]
async fn rights_that_are_lost_at_the_deletion_do_not_make_it_look_done() {
    for last_answered in ["DELETE .*/loadBalancers/", "GET .*/loadBalancerWorkRequests/"] {
        let mut world = crate::oci::one_outlives_the_cluster();
        world["operationFaults"] = json!([{"match": "DeleteLoadBalancer", "outcome": "HANG"}]);
        let rig = Rig::new(world, &config("fix", "")).await;
        rig.sim.on_call(last_answered, 0, |sim| sim.add_fault(json!({"service": "oci", "match": ".", "status": 404})));
        let report = rig.sweep().await;
        assert!(!report.finding("orphan").resolved && report.steps.len() == 1, "{report:#?}");
    }
}
