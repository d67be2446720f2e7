//! `explain`, `preflight`, `wait` and `run` on AWS.

use unsnag_e2e::{assert_says, binary};

use super::*;

fn refusal(subnet: &str) -> String {
    format!("Error: deleting EC2 Subnet ({subnet}): DependencyViolation: The subnet '{subnet}' has dependencies and cannot be deleted.")
}

/// With no configuration, so the region is the profile's. Another orphan is in nobody's way.
async fn held() -> (Rig, String) {
    let aside = edited(network("blue", 2), 0, json!({"Subnets": ["c"]}));
    let rig = Rig::live(world(&[&classic("blue", 1), &aside, &deleted("blue")]), "").await;
    let subnet = rig.sim.aws_id("subnets/a");
    (rig, subnet)
}

#[tokio::test]
async fn explain_traces_a_pasted_refusal_to_the_dead_cluster() {
    let (mut rig, subnet) = held().await;
    rig.environment.remove("AWS_REGION");
    assert_says!(rig.unsnag(&["explain", &subnet]).await.text(), "pass --aws REGION");
    rig.set("AWS_CONFIG_FILE", &rig.write("aws-config", "[default]\nregion = us-east-1\n"));
    let explained = rig.unsnag_with_input(&["explain"], &refusal(&subnet)).await;
    assert_says!(explained.text(), lb(1), "eni-", "its cluster blue is gone", "aws elb delete-load-balancer");
    assert_says!(rig.unsnag(&["explain", &subnet, "--aws", "eu-west-1"]).await.text(), "it is gone, or");
    rig.assert_untouched();
}

#[tokio::test]
async fn preflight_foresees_the_refusal_and_clears_only_that_way() {
    let (rig, subnet) = held().await;
    let change = json!({"address": "aws_subnet.a", "mode": "managed", "type": "aws_subnet",
        "change": {"actions": ["delete"], "before": {"id": subnet}, "after": null}});
    let plan = rig.write("plan.json", json!({"format_version": "1.2", "resource_changes": [change]}).to_string());
    let foreseen = rig.unsnag(&["preflight", &plan]).await;
    assert_says!(foreseen.text(), "Deleting aws_subnet.a will be refused", "a leftover that Terraform does not know");
    let fixed = rig.unsnag(&["preflight", &plan, "--fix"]).await;
    assert_eq!((foreseen.status, fixed.status, rig.difference()), (3, 0, gone(&[&classic("blue", 1)])), "{fixed:#?}");
}

#[tokio::test]
async fn wait_ends_when_a_deleted_load_balancers_interfaces_have_gone() {
    let (rig, subnet) = held().await;
    assert_eq!(rig.unsnag(&["wait", &subnet, "--timeout", "0s"]).await.status, 3);
    assert_eq!(rig.sim.aws_call("elb:DeleteLoadBalancer", json!({"LoadBalancerName": lb(1)})).status, 200);
    assert_eq!(rig.unsnag(&["wait", &subnet]).await.status, 0);
    assert_eq!((rig.destroy_on_aws("subnets/a").status, rig.changes()), (200, vec![]));
}

#[tokio::test]
async fn run_clears_what_the_command_says_is_in_its_way() {
    let (rig, subnet) = held().await;
    let script = format!("\"$0\" wait {subnet} --timeout 0s > /dev/null || {{ echo \"{}\"; exit 1; }}", refusal(&subnet));
    let ran = rig.unsnag(&["run", "--", "/bin/sh", "-c", &script, &binary("unsnag").display().to_string()]).await;
    assert_eq!((ran.status, rig.difference()), (0, gone(&[&classic("blue", 1)])), "{ran:#?}");
}
