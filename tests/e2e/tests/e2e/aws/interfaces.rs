//! The VPC CNI's interfaces: cases 16 and 24.

use unsnag_core::Blockage;
use unsnag_e2e::{Reading, assert_says, break_every_call};

use super::*;

fn leaked(more: &Parts) -> Value {
    let node = ("instances", json!({"name": "old", "id": OLD_NODE, "State": "terminated"}));
    world(&[&nodes(json!([])), &vec![node, pod_interface("leaked", OLD_NODE, LONG_AGO)], more])
}

#[tokio::test]
async fn a_leaked_interface_is_deleted_once_however_often_the_group_is_refused() {
    let rig = fixing(leaked(&running("blue"))).await;
    let events: Vec<Value> = (0..5).map(|_| rig.refused_on_aws("nodes")).collect();
    assert_says!(
        rig.handle(&events[0]).await.findings[0].reason,
        format!("the node {OLD_NODE} that it was made for is gone")
    );
    rig.handle(&events.into()).await;
    assert_eq!(
        (rig.changes(), rig.difference()),
        (vec!["ec2:DeleteNetworkInterface".into()], vec!["-networkInterfaces/leaked".into()])
    );
    assert_eq!(rig.destroy_on_aws("nodes").status, 200);
}

#[tokio::test]
async fn it_goes_whichever_call_goes_wrong() {
    break_every_call(async || {
        let rig = fixing(leaked(&vec![])).await;
        let event = rig.refused_on_aws("nodes");
        (rig, event)
    })
    .await;
}

#[tokio::test]
async fn other_interfaces_are_named_and_left() {
    let like_leaked = |name, fields| ("networkInterfaces", with(pod_interface(name, OLD_NODE, LONG_AGO).1, fields));
    let others = vec![
        ("instances", json!({"name": "worker", "Tags": {"Name": "worker"}})),
        like_leaked("in-use", json!({"instance": "worker"})),
        like_leaked("managed", json!({"RequesterManaged": true, "hidden": true})),
        like_leaked("untagged", json!({"Tags": {}})),
        like_leaked("spare", json!({"Description": "spare"})),
        (
            "networkInterfaces",
            json!({"name": "lambda", "Description": "AWS Lambda VPC ENI-report", "Groups": ["nodes"]}),
        ),
    ];
    let rig = fixing(leaked(&others)).await;
    let report = rig.handle(&rig.refused_on_aws("nodes")).await;
    assert_eq!((report.blocked[0].status, report.blocked[0].holders.len()), (Blockage::Held, 6));
    assert_eq!(
        [&report.finding("worker").kind, &report.finding("AWS Lambda VPC ENI-report").kind],
        ["instance", "lambda-interface"]
    );
    assert_eq!(rig.difference(), ["-networkInterfaces/leaked"]);
}

#[tokio::test]
async fn one_that_is_new_or_whose_instance_exists_is_skipped_with_its_reason() {
    for (state, created, reason) in [
        ("running", "2026-03-02T08:59:55Z", "still exists"),
        ("stopped", LONG_AGO, "still exists"),
        ("terminated", "2026-03-02T08:59:55Z", "less than 5 minutes old"),
    ] {
        let node = ("instances", json!({"name": "node", "id": OLD_NODE, "State": state, "hidden": true}));
        let rig = fixing(world(&[&vec![node, pod_interface("new", OLD_NODE, created)]])).await;
        for payload in [sweep(), rig.refused_on_aws("nodes")] {
            assert_says!(rig.handle(&payload).await.finding(&rig.sim.aws_id("new")).reason, reason);
        }
        rig.assert_untouched();
    }
}

#[tokio::test]
async fn one_that_is_attached_at_the_last_moment_is_not_detached() {
    for (call, tried) in [("ec2:DescribeInstances", 0), ("ec2:DeleteNetworkInterface", 1)] {
        let rig = fixing(leaked(&vec![("instances", json!({"name": "worker"}))])).await;
        rig.sim.on_call(call, 0, |sim| sim.patch("leaked", json!({"instance": "worker"})));
        assert_says!(rig.sweep().await.outcomes()[0], "skipped");
        assert_eq!((rig.changes().len(), rig.difference()), (tried, vec!["~networkInterfaces/leaked".into()]));
    }
}

#[tokio::test]
async fn unreadable_instances_are_not_terminated_ones() {
    let rig = fixing(leaked(&vec![])).await;
    rig.sim.add_fault(json!({"match": "ec2:DescribeInstances", "status": 403}));
    assert_says!(assert_nothing_goes(&rig).await.gaps[0].hint.clone().unwrap(), "ec2:DescribeInstances");
}

#[tokio::test]
async fn a_load_balancer_that_is_still_being_put_together_is_kept() {
    let provisioning = edited(network("blue", 1), 0, json!({"State": {"Code": "provisioning"}}));
    let young = edited(network("blue", 2), 0, json!({"CreatedTime": "-1m"}));
    let rig = fixing(world(&[&provisioning, &young])).await;
    let report = rig.handle(&json!({"action": "fix", "gone": "blue"})).await;
    assert_eq!(
        [lb(1), lb(2)].map(|name| report.finding(&name).reason.clone()),
        ["it is still being created", "it is less than 5 minutes old"]
    );
    rig.assert_untouched();
}

#[tokio::test]
async fn a_node_that_is_shutting_down_is_said_to_be_going() {
    let node = vec![
        ("instances", json!({"name": "node", "State": "shutting-down"})),
        ("networkInterfaces", json!({"name": "primary", "instance": "node", "Groups": ["nodes"]})),
    ];
    let rig = fixing(world(&[&node])).await;
    let report = rig.handle(&rig.refused_on_aws("nodes")).await;
    assert_eq!((report.blocked[0].status, report.resume_after_seconds), (Blockage::Clearing, Some(60)));
    rig.assert_untouched();
}
