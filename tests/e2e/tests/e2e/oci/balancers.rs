//! Incident A: a load balancer outlives its cluster.

use serde_json::{Value, json};
use unsnag_core::Blockage;
use unsnag_e2e::oci::*;
use unsnag_e2e::{Reading, Rig, assert_says, break_every_call};
use unsnag_engine::Status;
use unsnag_sim::AuditShape;

/// Case 1. `orphan` holds subnet `lb` and NSG `lb-nsg`; two bystanders are in another subnet.
pub(crate) fn one_outlives_the_cluster() -> Value {
    let orphan = with(balancer("orphan", "lb"), serving(80, 30080));
    let orphan = with(orphan, json!({"networkSecurityGroupIds": [ocid("networksecuritygroup", "lb-nsg")]}));
    json!({"oci": {
        "clusters": [cluster("shop", "DELETED"), cluster("live", "ACTIVE")],
        "subnets": [subnet("lb"), subnet("other")],
        "networkSecurityGroups": [{"id": ocid("networksecuritygroup", "lb-nsg")}],
        "loadBalancers": [made_by("shop", orphan), balancer("by-hand", "other"),
                          made_by("live", with(balancer("serving", "other"), json!({"displayName": uid(2)})))]},
      "kubernetes": {ocid("cluster", "live"): {"services": [{"metadata": {"name": "web", "uid": uid(2)}}]}}})
}

pub(crate) async fn subnet_refused() -> (Rig, Value) {
    let rig = Rig::new(one_outlives_the_cluster(), &config("fix", "")).await;
    let record = rig.refused("subnets", &ocid("subnet", "lb"));
    (rig, record)
}

#[tokio::test]
async fn a_refused_subnet_is_freed_of_the_orphan_and_of_nothing_else() {
    let (rig, record) = subnet_refused().await;
    let report = rig.handle(&record).await;
    assert_eq!(rig.difference(), ["-loadBalancers/orphan"]);
    assert_eq!((report.status(), report.blocked[0].status), (Status::Clean, Blockage::Free), "{report:#?}");
    assert_eq!(rig.messages().len(), 1);
    assert_says!(rig.messages()[0], "orphan", "OCI shows it as DELETED", "a month", "https://cloud.oracle.com/");
    assert_eq!(rig.destroy("subnets", &ocid("subnet", "lb")).status, 204);
}

#[tokio::test]
async fn a_refused_group_is_freed_although_the_412_names_no_vnic() {
    let rig = Rig::new(one_outlives_the_cluster(), &config("fix", "")).await;
    let group = ocid("networksecuritygroup", "lb-nsg");
    rig.handle(&rig.refused("networkSecurityGroups", &group)).await;
    assert_eq!(rig.difference(), ["-loadBalancers/orphan"]);
    assert_eq!(rig.destroy("networkSecurityGroups", &group).status, 204);
}

#[tokio::test]
async fn every_trigger_and_audit_shape_leads_to_the_same_end() {
    for number in 0..6 {
        let (rig, logged) = subnet_refused().await;
        let listed = rig.sim.audit_records(AuditShape::ListEvents).pop().unwrap();
        let deleted = rig.sim.cluster_deleted_event(&ocid("cluster", "shop"));
        let payloads = [
            json!([logged]),
            json!({"data": [listed]}),
            listed,
            deleted,
            json!({"action": "sweep"}),
            json!({"action": "fix"}),
        ];
        let report = rig.handle(&payloads[number]).await;
        assert_eq!(rig.difference(), ["-loadBalancers/orphan"], "payload {number}: {report:#?}");
        let again = rig.handle(&payloads[number]).await;
        assert_eq!((again.status(), rig.changes().len(), rig.messages().len()), (Status::Clean, 1, 1), "{number}");
    }
}

#[tokio::test]
async fn one_run_clears_every_orphan_in_the_subnet_of_either_kind() {
    let (mut rig, record) = subnet_refused().await;
    rig.sim.insert("oci", "loadBalancers", made_by("shop", balancer("second", "lb")));
    rig.sim.insert("oci", "networkLoadBalancers", made_by("shop", network_balancer("third", "lb")));
    rig.mark();
    rig.handle(&record).await;
    assert_eq!(rig.difference(), ["-loadBalancers/orphan", "-loadBalancers/second", "-networkLoadBalancers/third"]);
    assert_eq!(rig.destroy("subnets", &ocid("subnet", "lb")).status, 204);
}

#[tokio::test]
async fn report_and_ask_list_the_step_and_do_not_take_it() {
    for (mode, outcome) in [("report", "planned"), ("ask", "needs approval")] {
        let (rig, record) = subnet_refused().await;
        rig.configure(&config(mode, ""));
        let report = rig.handle(&record).await;
        rig.assert_untouched();
        assert_eq!(report.finding("orphan").verdict.to_string(), "orphaned");
        assert_eq!(report.steps.iter().map(|step| step.outcome.word()).collect::<Vec<_>>(), [outcome]);
        assert_eq!((report.status(), rig.messages().len()), (Status::FindingsRemain, 1));
    }
}

#[tokio::test]
async fn a_manual_fix_is_the_approval_in_ask_mode_and_never_lifts_report_mode() {
    let (rig, _) = subnet_refused().await;
    rig.configure(&config("report", ""));
    rig.handle(&json!({"action": "fix"})).await;
    rig.assert_untouched();
    rig.configure(&config("ask", ""));
    rig.handle(&json!({"action": "fix"})).await;
    assert_eq!(rig.difference(), ["-loadBalancers/orphan"]);
}

#[tokio::test]
async fn a_refusal_that_terraform_repeats_is_one_incident_and_one_message() {
    let (rig, _) = subnet_refused().await;
    rig.configure(&config("report", ""));
    let mut incidents = std::collections::BTreeSet::new();
    for _ in 0..8 {
        let report = rig.handle(&rig.refused("subnets", &ocid("subnet", "lb"))).await;
        incidents.insert(report.scopes[0].incident.clone().unwrap());
        rig.wait("20s");
    }
    assert_eq!((incidents.len(), rig.messages().len()), (1, 1));
}

#[tokio::test]
async fn the_refused_deletion_is_finished_only_under_its_rule_and_while_fresh() {
    let finishing = config("fix", "[rules]\nfinish_deletions = true");
    let (rig, record) = subnet_refused().await;
    rig.configure(&finishing);
    rig.handle(&record).await;
    rig.wait("1m");
    assert_eq!(rig.difference(), ["-loadBalancers/orphan", "-subnets/lb"]);

    let (rig, record) = subnet_refused().await;
    rig.configure(&finishing);
    rig.wait("61m");
    rig.handle(&record).await;
    assert_eq!(rig.difference(), ["-loadBalancers/orphan"]);
}

#[tokio::test]
async fn a_load_balancer_whose_deletion_failed_is_deleted_again() {
    let (rig, _) = subnet_refused().await;
    rig.sim.add_fault(json!({"match": "DeleteLoadBalancer", "outcome": "INTERNAL_ERROR", "times": 1}));
    rig.terraform("DELETE", &format!("{BALANCERS}/{}", ocid("loadbalancer", "orphan")), None);
    rig.wait("2d");
    rig.sweep().await;
    assert_eq!(rig.difference(), ["-loadBalancers/orphan"]);
}

#[tokio::test]
async fn a_deletion_that_hangs_is_reported_and_not_sent_again() {
    let (rig, _) = subnet_refused().await;
    rig.sim.add_fault(json!({"match": "DeleteLoadBalancer", "outcome": "HANG"}));
    rig.terraform("DELETE", &format!("{BALANCERS}/{}", ocid("loadbalancer", "orphan")), None);
    rig.wait("3h");
    let report = rig.sweep().await;
    assert_says!(report.finding("orphan").reason, "hanging");
    assert_eq!((report.status(), rig.changes(), rig.messages().len()), (Status::FindingsRemain, vec![], 1));
}

#[tokio::test]
async fn its_own_deletion_is_tried_a_bounded_number_of_times() {
    let (rig, record) = subnet_refused().await;
    rig.sim.add_fault(json!({"match": "DeleteLoadBalancer", "outcome": "INTERNAL_ERROR"}));
    assert_eq!(rig.handle(&record).await.status(), Status::Failed);
    for _ in 0..3 {
        rig.wait("10m");
        rig.sweep().await;
    }
    assert_eq!(rig.changes().len(), unsnag_core::Policy::ATTEMPTS);
}

#[tokio::test]
async fn an_unmarked_uid_name_is_suspect_and_goes_only_when_included() {
    let old = with(balancer("old", "lb"), json!({"displayName": uid(7)}));
    let rig = Rig::new(json!({"oci": {"subnets": [subnet("lb")], "loadBalancers": [old]}}), &config("fix", "")).await;
    let report = rig.sweep().await;
    rig.assert_untouched();
    assert_eq!(report.verdicts(), [format!("{}: suspect", uid(7))]);
    let command = report.findings[0].command.clone().unwrap();
    assert_says!(command, "unsnag fix --oci ", format!("--include {}", ocid("loadbalancer", "old")));
    rig.handle(&json!({"action": "fix", "include": ocid("loadbalancer", "old")})).await;
    assert_eq!(rig.difference(), [format!("-loadBalancers/{}", uid(7))]);
}

#[tokio::test]
async fn the_controllers_group_and_rules_go_with_the_orphan_and_the_users_stay() {
    let (front, nodes) = (ocid("networksecuritygroup", "front"), ocid("networksecuritygroup", "nodes"));
    let rule = |description: &str| json!({"direction": "INGRESS", "protocol": "6", "description": description, "source": "10.0.0.0/16"});
    let from_front = with(
        rule(&format!("service-uid-{}", uid(1))),
        json!({"source": front, "sourceType": "NETWORK_SECURITY_GROUP"}),
    );
    let orphan = with(balancer("orphan", "lb"), json!({"displayName": uid(1), "networkSecurityGroupIds": [front]}));
    let world = json!({"oci": {"clusters": [cluster("shop", "DELETED")], "subnets": [subnet("lb")],
        "loadBalancers": [made_by("shop", orphan)],
        "networkSecurityGroups": [
            {"id": front, "displayName": format!("shop/web/{}/nsg", uid(1)), "freeformTags": {"CreatedBy": "CCM", "ServiceUid": uid(1)}},
            {"id": nodes, "freeformTags": {"ManagedBy": "terraform"},
             "securityRules": [from_front, rule("ssh"), rule(&uid(1))]}]}});
    let scenario = async || (Rig::new(world.clone(), &config("fix", "")).await, json!({"action": "sweep"}));
    let (rig, sweep) = scenario().await;
    rig.handle(&sweep).await;
    let orphan = format!("-loadBalancers/{}", uid(1));
    assert_eq!(
        rig.difference(),
        [&*orphan, &format!("-networkSecurityGroups/shop/web/{}/nsg", uid(1)), "~networkSecurityGroups/nodes"]
    );
    assert_eq!(rig.sim.resource(&nodes).unwrap()["securityRules"].as_array().unwrap().len(), 2);
    break_every_call(scenario).await;
}

#[tokio::test]
async fn breaking_any_call_still_frees_the_subnet() {
    break_every_call(subnet_refused).await;
}

#[tokio::test]
async fn breaking_any_call_to_the_store_or_the_cloud_still_finishes_the_deletion() {
    break_every_call(async || {
        let world = json!({"settings": {"operationSeconds": 0, "vnicLingerSeconds": 0}, "oci": {
            "clusters": [cluster("shop", "DELETED")], "subnets": [subnet("lb")],
            "loadBalancers": [made_by("shop", balancer("orphan", "lb"))]}});
        let mut rig = Rig::new(world, &config("fix", "[rules]\nfinish_deletions = true")).await;
        rig.set("UNSNAG_STATE", "s3://journal/unsnag");
        let record = rig.refused("subnets", &ocid("subnet", "lb"));
        (rig, record)
    })
    .await;
}
