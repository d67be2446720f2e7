use serde_json::json;

use super::{call, start, start_aws};
use crate::json::Fields;
use crate::{Clock, Sim};

#[tokio::test]
async fn a_dump_loads_as_the_same_world() {
    let sim = start_aws(json!({
        "clusters": [{"name": "green", "resourcesVpcConfig": {"subnetIds": ["a", "b"]}}],
        "events": [{"eventName": "DeleteCluster", "resource": "blue"}],
        "securityGroups": [{"name": "nodes", "IpPermissions": [{"IpProtocol": "-1", "UserIdGroupPairs": [{"GroupId": "front"}]}]}],
        "instances": [{"name": "node", "SecurityGroups": ["nodes"]}],
        "volumes": [{"instance": "node"}, {"region": "eu-west-1"}],
        "addresses": [{"name": "lent"}],
        "vpcEndpoints": [{}],
        "loadBalancerDescriptions": [{"name": "old", "SecurityGroups": ["front"], "Instances": ["node"]}],
        "targetGroups": [{"name": "pods", "targets": ["10.0.0.9"]}],
        "loadBalancers": [{"name": "web", "addresses": ["lent"], "listeners": [{"rules": [{"to": "pods"}]}]}],
    }))
    .await;
    let again = start(sim.dump()).await;
    assert_eq!(again.dump(), sim.dump());
    let interfaces = |sim: &Sim| call(sim, "ec2:DescribeNetworkInterfaces", json!({}));
    assert_eq!(interfaces(&again), interfaces(&sim));
    assert_eq!(interfaces(&sim).items("NetworkInterfaces").len(), 6);
}

#[tokio::test]
async fn a_patch_takes_a_worlds_short_forms() {
    let sim =
        start_aws(json!({"instances": [{"name": "node"}], "networkInterfaces": [{"name": "pod", "Tags": {"a": "1"}}]}))
            .await;
    sim.patch("pod", json!({"Tags": {"b": "2"}, "instance": "node"}));
    let pod = sim.resource("networkInterfaces/pod").unwrap();
    assert_eq!(pod["TagSet"], json!([{"Key": "a", "Value": "1"}, {"Key": "b", "Value": "2"}]));
    assert_eq!([pod.text("Status"), pod["Attachment"].text("InstanceId")], ["in-use", &sim.aws_id("node")]);
}

#[tokio::test]
async fn a_mistake_in_a_world_says_where_it_is() {
    for (section, mistake) in [
        (json!({"balancers": []}), r#"unknown collection "balancers""#),
        (json!({"targetGroups": [{}]}), "aws.targetGroups[0]: TargetGroupName is missing"),
        (json!({"vpcs": [{"id": "vpc-1"}, {"id": "vpc-1"}]}), "aws.vpcs[1]: vpc-1 exists already"),
        (
            json!({"loadBalancers": [{"name": "web", "listeners": [{"to": "typo"}]}]}),
            r#""typo" is not among the targetGroups"#,
        ),
    ] {
        let error = Sim::start(json!({"aws": section}), Clock::system()).await.err().unwrap().to_string();
        assert!(error.contains(mistake), "{error}");
    }
}
