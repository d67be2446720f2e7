//! Rights to delete on AWS, asked without deleting.

use serde_json::{Value, json};
use unsnag_e2e::aws::*;
use unsnag_e2e::{Rig, assert_says};
use unsnag_engine::CheckReport;

const READS: [&str; 4] = ["ec2:Describe*", "elasticloadbalancing:Describe*", "eks:*", "cloudtrail:*"];

/// The check in a world with a leftover group, under a policy with these further statements.
async fn rights(statements: &[Value]) -> CheckReport {
    let rig = Rig::new(world(&[&deleted("blue"), &application("blue", "web")]), &config("fix", "")).await;
    let all = [&[allow(&READS)], statements].concat();
    rig.sim.enforce(json!({"aws": {"unsnag": [{"Statement": all}]}}));
    let checks = rig.handle(&json!({"action": "doctor"})).await.checks;
    rig.assert_untouched();
    checks.into_iter().find(|check| check.what.ends_with("rights to delete")).unwrap()
}

fn allow(actions: &[&str]) -> Value {
    json!({"Effect": "Allow", "Action": actions, "Resource": "*"})
}

fn only_tagged(key: &str, statement: Value) -> Value {
    with(statement, json!({"Condition": {"Null": {format!("aws:ResourceTag/{key}"): "false"}}}))
}

#[tokio::test]
async fn the_simulator_names_each_missing_right_and_allows_for_tag_conditions() {
    let for_controllers = |actions| [allow(&["iam:Simulate*"]), only_tagged("elbv2.k8s.aws/cluster", allow(actions))];
    let all = rights(&for_controllers(&["ec2:*", "elasticloadbalancing:*"])).await;
    assert_eq!((all.ok, &*all.found), (true, "IAM's simulator grants them all, and EC2 allowed 1 dry run"));
    let some = rights(&for_controllers(&[
        "ec2:Re*",
        "ec2:DeleteNetwork*",
        "ec2:*Volume",
        "ec2:*Snapshot",
        "ec2:*Template",
        "elasticloadbalancing:DeleteLoad*",
    ]))
    .await;
    assert_eq!(
        some.hint.unwrap(),
        "Grant elasticloadbalancing:DeleteTargetGroup, ec2:DeleteSecurityGroup, ec2:TerminateInstances"
    );
}

#[tokio::test]
async fn a_dry_run_speaks_where_the_simulator_may_not_be_asked_or_is_too_hopeful() {
    let unasked = rights(&[allow(&["ec2:*"])]).await;
    assert_says!(unasked.found, "EC2 allowed 1 dry run. The rest were not checked", "iam:SimulatePrincipalPolicy");
    let hopeful = rights(&[allow(&["iam:*"]), only_tagged("unsnag-release", allow(&["*"]))]).await;
    assert_says!(hopeful.hint.unwrap(), "Grant ec2:DeleteSecurityGroup on sg-");
    assert_eq!((unasked.ok, hopeful.ok), (true, false));
}
