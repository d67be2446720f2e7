use serde_json::{Value, json};

use super::{call, outcome, start, start_aws, wait};
use crate::json::{Fields, texts_at};

fn web() -> Value {
    json!({
        "instances": [{"name": "node"}, {"name": "dead", "State": "terminated"}],
        "addresses": [{"name": "lent"}],
        "internetGateways": [{"name": "gate"}],
        "targetGroups": [{"name": "pods", "targets": ["node", "dead"]}],
        "loadBalancers": [{"name": "web", "Type": "network", "Subnets": ["edge"], "addresses": ["lent"],
                           "SecurityGroups": ["front"], "listeners": [{"to": "pods"}]}],
    })
}

#[tokio::test]
async fn a_deleted_balancer_holds_its_parts_for_a_while() {
    let sim = start(json!({"aws": web(), "settings": {"vnicLingerSeconds": 60, "targetGroupLingerSeconds": 10}})).await;
    let attempts = [
        ("elbv2:DeleteTargetGroup", json!({"TargetGroupArn": sim.aws_id("pods")})),
        ("ec2:DeleteSecurityGroup", json!({"GroupId": sim.aws_id("front")})),
        ("ec2:ReleaseAddress", json!({"AllocationId": sim.aws_id("lent")})),
        ("ec2:DetachInternetGateway", json!({"InternetGatewayId": sim.aws_id("gate"), "VpcId": crate::AWS_VPC})),
    ];
    let try_all = || attempts.clone().map(|(operation, parameters)| outcome(&sim, operation, parameters));
    let held = ["ResourceInUse", "DependencyViolation", "InvalidIPAddress.InUse", "DependencyViolation"];
    assert_eq!(try_all(), held);

    let balancer = json!({"LoadBalancerArn": sim.aws_id("web")});
    call(&sim, "elbv2:DeleteLoadBalancer", balancer.clone());
    assert_eq!(try_all(), held);
    wait(&sim, 10);
    assert_eq!(try_all(), ["ok", held[1], held[2], held[3]]);
    wait(&sim, 50);
    assert_eq!(try_all(), ["ok"; 4]);
    assert_eq!(try_all(), ["ok", "InvalidGroup.NotFound", "InvalidAllocationID.NotFound", "Gateway.NotAttached"]);
    assert_eq!(outcome(&sim, "elbv2:DeleteLoadBalancer", balancer), "ok");
}

#[tokio::test]
async fn protection_and_endpoint_services_refuse_a_deletion() {
    let sim = start_aws(web()).await;
    let delete = || outcome(&sim, "elbv2:DeleteLoadBalancer", json!({"LoadBalancerArn": sim.aws_id("web")}));
    let service = sim.insert("aws", "serviceConfigurations", json!({"NetworkLoadBalancerArns": ["web"]}));
    assert_eq!(delete(), "ResourceInUse");
    sim.remove(&service);
    sim.patch("web", json!({"attributes": {"deletion_protection.enabled": "true"}}));
    assert_eq!(delete(), "OperationNotPermitted");
}

#[tokio::test]
async fn a_batch_of_tags_fails_when_too_large_or_when_one_member_is_gone() {
    let sim = start_aws(web()).await;
    let (web, pods) = (sim.aws_id("web"), sim.aws_id("pods"));
    let describe = |arns: &[&String]| outcome(&sim, "elbv2:DescribeTags", json!({"ResourceArns": arns}));
    assert_eq!([describe(&[&web; 20]), describe(&[&web; 21])], ["ok", "ValidationError"]);
    sim.remove("web");
    assert_eq!([describe(&[&pods]), describe(&[&pods, &web])], ["ok", "LoadBalancerNotFound"]);
    assert_eq!(outcome(&sim, "elb:DescribeTags", json!({"LoadBalancerNames": ["web"]})), "LoadBalancerNotFound");
}

#[tokio::test]
async fn health_follows_the_instances() {
    let sim = start_aws(web()).await;
    sim.insert("aws", "loadBalancerDescriptions", json!({"name": "old", "Instances": ["node", "dead"]}));
    let health = || {
        let targets = call(&sim, "elbv2:DescribeTargetHealth", json!({"TargetGroupArn": sim.aws_id("pods")}));
        let instances = call(&sim, "elb:DescribeInstanceHealth", json!({"LoadBalancerName": "old"}));
        [
            texts_at(&targets, "TargetHealthDescriptions.TargetHealth.State"),
            texts_at(&instances, "InstanceStates.State"),
        ]
        .concat()
    };
    assert_eq!(health(), ["healthy", "unused", "InService"]);
    sim.patch("node", json!({"State": "terminated"}));
    assert_eq!(health(), ["unused", "unused"]);
}

#[tokio::test]
async fn a_stale_list_shows_what_a_read_by_name_does_not_find() {
    let sim = start(json!({"aws": web(), "settings": {"staleSeconds": 5}})).await;
    call(&sim, "elbv2:DeleteLoadBalancer", json!({"LoadBalancerArn": sim.aws_id("web")}));
    let listed = || call(&sim, "elbv2:DescribeLoadBalancers", json!({})).items("LoadBalancers").len();
    assert_eq!(listed(), 1);
    assert_eq!(outcome(&sim, "elbv2:DescribeLoadBalancers", json!({"Names": ["web"]})), "LoadBalancerNotFound");
    wait(&sim, 5);
    assert_eq!(listed(), 0);
}

#[tokio::test]
async fn a_namesake_gets_another_arn_and_cannot_take_a_used_target_group() {
    let sim = start_aws(web()).await;
    let create = |name| {
        let request = json!({"Name": name, "Type": "network", "Subnets": [sim.aws_id("edge")]});
        call(&sim, "elbv2:CreateLoadBalancer", request)["LoadBalancers"][0]["LoadBalancerArn"].clone()
    };
    let listen = |arn: &Value| {
        let actions = json!([{"Type": "forward", "TargetGroupArn": sim.aws_id("pods")}]);
        let request = json!({"LoadBalancerArn": arn, "Protocol": "TCP", "Port": 80, "DefaultActions": actions});
        outcome(&sim, "elbv2:CreateListener", request)
    };
    let first = sim.aws_id("web");
    assert_eq!(create("web"), first);
    assert_eq!(listen(&create("other")), "TargetGroupAssociationLimit");
    sim.remove("web");
    let second = create("web");
    assert_ne!(second, first);
    assert_eq!(listen(&second), "ok");
    assert_eq!(sim.resource("pods").unwrap()["LoadBalancerArns"], json!([second]));
}
