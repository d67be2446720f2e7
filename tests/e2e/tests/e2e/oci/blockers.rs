//! What holds a subnet, a group, a route table or a VCN is named, and left.

use serde_json::{Value, json};
use unsnag_core::Blockage;
use unsnag_e2e::oci::*;
use unsnag_e2e::{Rig, assert_says, break_every_call};
use unsnag_engine::{Report, Status};

const FINISHING: &str = "[rules]\nfinish_deletions = true";

fn workers(state: &str, gone_after: &str) -> Value {
    let group = ocid("networksecuritygroup", "workers");
    let node = |name| {
        let node = json!({"id": ocid("instance", name), "lifecycleState": state,
                          "subnetId": ocid("subnet", "workers"), "nsgIds": [group]});
        if state == "TERMINATING" { with(node, json!({"goneAfter": gone_after})) } else { node }
    };
    json!({"oci": {"subnets": [subnet("workers")], "networkSecurityGroups": [{"id": group}],
                   "instances": [node("n1"), node("n2")]}})
}

fn targets() -> [(&'static str, String); 2] {
    [("subnets", ocid("subnet", "workers")), ("networkSecurityGroups", ocid("networksecuritygroup", "workers"))]
}

/// Each holder's kind and name, indented by its depth.
fn tree(report: &Report) -> Vec<String> {
    let holders = report.blocked[0].holders.iter();
    holders.map(|it| format!("{}{} {}", "  ".repeat(it.depth - 1), it.kind, it.name)).collect()
}

/// Case 2.
#[tokio::test]
async fn a_blocker_on_its_way_out_is_waited_for() {
    for (collection, id) in targets() {
        let rig = Rig::new(workers("TERMINATING", "3m"), &config("fix", "")).await;
        let record = rig.refused(collection, &id);
        let first = rig.handle(&record).await;
        assert_eq!(first.blocked[0].status, Blockage::Clearing);
        assert!(first.resume_after_seconds.is_some());
        assert_eq!(rig.settle(&record).await.blocked[0].status, Blockage::Free);
        assert_eq!(rig.changes(), [""; 0]);
        assert_says!(rig.messages().concat(), "going away", "deleting it will work");
        assert_eq!(rig.destroy(collection, &id).status, 204);
    }
}

#[tokio::test]
async fn a_blocker_that_never_goes_is_given_up_on_and_reported() {
    let rig = Rig::new(workers("TERMINATING", "never"), &config("fix", "")).await;
    let record = rig.refused("subnets", &ocid("subnet", "workers"));
    rig.handle(&record).await;
    rig.wait("2h");
    let report = rig.handle(&record).await;
    assert_eq!((report.resume_after_seconds, report.status()), (None, Status::FindingsRemain), "{report:#?}");
    assert_says!(rig.messages().last().unwrap(), "n1", "n2", "hanging");
    rig.assert_untouched();
}

#[tokio::test]
async fn running_instances_are_reported_at_once_even_with_intent() {
    for (collection, id) in targets() {
        let rig = Rig::new(workers("RUNNING", ""), &config("fix", FINISHING)).await;
        let report = rig.handle(&rig.refused(collection, &id)).await;
        assert_eq!((report.blocked[0].status, report.resume_after_seconds), (Blockage::Held, None));
        assert_eq!(tree(&report), ["instance n1", "instance n2"]);
        rig.handle(&json!({"action": "fix", "include": [id, ocid("instance", "n1")]})).await;
        rig.assert_untouched();
    }
}

#[tokio::test]
async fn with_intent_the_deletion_is_finished_once_the_instances_have_gone() {
    break_every_call(async || {
        let rig = Rig::new(workers("TERMINATING", "3s"), &config("fix", FINISHING)).await;
        let record = rig.refused("subnets", &ocid("subnet", "workers"));
        (rig, record)
    })
    .await;
}

#[tokio::test]
async fn every_kind_of_holder_of_a_subnet_is_named() {
    let app = ocid("subnet", "app");
    let world = json!({"oci": {"subnets": [subnet("app")],
        "instances": [{"id": ocid("instance", "vm"), "subnetId": app}],
        "mountTargets": [{"id": ocid("mounttarget", "files"), "subnetId": app}],
        "dbSystems": [{"id": ocid("dbsystem", "orders"), "subnetId": app}],
        "loadBalancers": [balancer("front", "app")],
        "networkLoadBalancers": [network_balancer("edge", "app")],
        "vnics": [{"id": ocid("vnic", "stranger"), "subnetId": app}]}});
    let rig = Rig::new(world, &config("fix", FINISHING)).await;
    let report = rig.handle(&rig.refused("subnets", &app)).await;
    rig.assert_untouched();
    let mut names: Vec<_> = report.blocked[0].holders.iter().map(|holder| holder.name.as_str()).collect();
    names.sort();
    assert_eq!(names, ["edge", "files", "front", "orders", "stranger", "vm"]);
    assert_says!(report.blocked[0].order.last().unwrap(), "subnet app");
}

/// Case 3's variant.
#[tokio::test]
async fn no_other_route_table_is_picked_for_a_subnet() {
    let table = ocid("routetable", "private");
    let world = json!({"oci": {"routeTables": [{"id": table}], "subnets": [with(subnet("app"), json!({"routeTableId": table}))]}});
    let rig = Rig::new(world, &config("fix", FINISHING)).await;
    let report = rig.handle(&rig.refused("routeTables", &table)).await;
    rig.handle(&json!({"action": "fix", "include": table})).await;
    rig.assert_untouched();
    assert_eq!(tree(&report), ["subnet app"]);
    assert_says!(rig.messages()[0], "another route table");
}

/// Case 7.
#[tokio::test]
async fn the_gateway_that_holds_a_vcn_is_found_whatever_its_kind() {
    let kinds = [
        ("internetGateways", "internetgateway"),
        ("natGateways", "natgateway"),
        ("serviceGateways", "servicegateway"),
        ("localPeeringGateways", "localpeeringgateway"),
        ("drgAttachments", "drgattachment"),
    ];
    for (collection, word) in kinds {
        let (vcn, other, table) = (ocid("vcn", "main"), ocid("vcn", "other"), ocid("routetable", "default"));
        let gateway = ocid(word, "gate");
        let rules = Vec::from_iter(
            (word != "drgattachment").then(|| json!({"destination": "0.0.0.0/0", "networkEntityId": gateway})),
        );
        let world = json!({"oci": {"vcns": [{"id": vcn, "defaultRouteTableId": table}, {"id": other}],
            "routeTables": [{"id": table, "vcnId": vcn, "routeRules": rules}],
            collection: [{"id": gateway, "vcnId": vcn}, {"id": ocid(word, "elsewhere"), "vcnId": other}]}});
        let rig = Rig::new(world, &config("fix", FINISHING)).await;
        let report = rig.handle(&rig.refused("vcns", &vcn)).await;
        rig.assert_untouched();
        let blocked = &report.blocked[0];
        assert_eq!((blocked.holders[0].id.as_str(), blocked.holders.len()), (gateway.as_str(), 1 + rules.len()));
        let expected = ["route-rule", " gate", "vcn main"];
        assert_eq!(blocked.order.len(), 2 + rules.len(), "{:?}", blocked.order);
        blocked.order.iter().zip(&expected[1 - rules.len()..]).for_each(|(step, what)| assert_says!(step, what));
        assert_eq!(rig.messages().len(), 1);
        assert_says!(rig.messages()[0], gateway);
    }
}

#[tokio::test]
async fn a_vcns_tree_goes_through_its_subnets_and_only_the_orphan_in_it_goes() {
    let mut world = workers("RUNNING", "");
    world["oci"]["clusters"] = json!([cluster("shop", "DELETED")]);
    world["oci"]["loadBalancers"] = json!([made_by("shop", balancer("orphan", "workers"))]);
    let rig = Rig::new(world, &config("fix", FINISHING)).await;
    let report = rig.handle(&rig.refused("vcns", &ocid("vcn", "sim"))).await;
    assert_eq!(rig.difference(), ["-loadBalancers/orphan"]);
    assert_says!(tree(&report).join("\n"), "subnet workers\n  ", "  instance n1", "  load-balancer orphan");
    assert_eq!(report.blocked[0].status, Blockage::Held);
}
