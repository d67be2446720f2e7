use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};

use super::{Query, call, outcome, start, start_aws, wait};
use crate::json::{Fields, texts_at};
use crate::{Sim, s3};

#[tokio::test]
async fn a_cluster_is_deleting_for_a_while_and_then_tries_to_take_its_group_along() {
    let network = json!({"subnetIds": ["a"], "clusterSecurityGroupId": "own"});
    let aws = json!({"clusters": [{"name": "blue", "nodegroups": ["general"], "resourcesVpcConfig": network}],
                     "networkInterfaces": [{"SubnetId": "b", "Groups": ["own"]}]});
    let sim = start(json!({"aws": aws, "settings": {"operationSeconds": 600}})).await;
    let blue = json!({"name": "blue"});
    assert_eq!(outcome(&sim, "eks:DeleteCluster", blue.clone()), "ResourceInUseException");
    sim.patch("blue", json!({"nodegroups": []}));
    call(&sim, "eks:DeleteCluster", blue.clone());
    wait(&sim, 599);
    assert_eq!(call(&sim, "eks:DescribeCluster", blue.clone())["cluster"]["status"], "DELETING");
    assert_eq!(outcome(&sim, "ec2:DeleteSubnet", json!({"SubnetId": sim.aws_id("a")})), "DependencyViolation");
    wait(&sim, 1);
    assert_eq!(sim.aws_call("eks:DescribeCluster", blue).status, 404);

    let last = sim.aws_events().pop().unwrap()["detail"].take();
    assert_eq!([&last["eventName"], &last["errorCode"]], ["DeleteSecurityGroup", "Client.DependencyViolation"]);
    assert!(last["userIdentity"].text("arn").contains("AWSServiceRoleForAmazonEKS"));
    assert_eq!(outcome(&sim, "ec2:DeleteSubnet", json!({"SubnetId": sim.aws_id("a")})), "ok");
}

#[tokio::test]
async fn history_is_newest_first_arrives_late_and_reaches_back_ninety_days() {
    let deleted = |name, time| json!({"eventName": "DeleteCluster", "resource": name, "eventTime": time});
    let events = [
        deleted("older", "-89d"),
        deleted("forgotten", "-91d"),
        deleted("recent", "-1m"),
        json!({"eventName": "DeleteVpc", "resource": "vpc-1", "eventTime": "-1h"}),
    ];
    let sim = start(json!({"aws": {"events": events}, "settings": {"auditDelaySeconds": 300}})).await;
    let by_name = json!({"AttributeKey": "EventName", "AttributeValue": "DeleteCluster"});
    let clusters = || {
        let found = call(&sim, "cloudtrail:LookupEvents", json!({"LookupAttributes": [by_name]}));
        let records = texts_at(&found, "Events.CloudTrailEvent");
        let records = records.iter().map(|text| serde_json::from_str::<Value>(text).unwrap());
        texts_at(&records.collect(), "responseElements.cluster.name")
    };
    assert_eq!(clusters(), ["older"]);
    wait(&sim, 240);
    assert_eq!(clusters(), ["recent", "older"]);
    let two = json!({"LookupAttributes": [by_name, by_name]});
    assert_eq!(outcome(&sim, "cloudtrail:LookupEvents", two), "InvalidLookupAttributesException");
}

fn token(sim: &Sim, cluster: &str) -> String {
    let (date, scope) = Query::new("sts", "").date_and_scope(sim);
    let query = format!(
        "Action=GetCallerIdentity&Version=2011-06-15&X-Amz-Algorithm=AWS4-HMAC-SHA256&X-Amz-Credential={}%2F{}\
         &X-Amz-Date={date}&X-Amz-Expires=60&X-Amz-SignedHeaders=host%3Bx-k8s-aws-id",
        s3::ACCESS_KEY_ID,
        scope.replace('/', "%2F")
    );
    let canonical =
        format!("GET\n/\n{query}\nhost:sts.example\nx-k8s-aws-id:{cluster}\n\nhost;x-k8s-aws-id\n{}", s3::sha256(b""));
    let url = format!("https://sts.example/?{query}&X-Amz-Signature={}", s3::sign(&date, &scope, &canonical));
    format!("k8s-aws-v1.{}", BASE64_URL_SAFE_NO_PAD.encode(url))
}

#[tokio::test]
async fn a_token_is_good_for_one_cluster_of_its_account_for_fifteen_minutes() {
    let sim = start_aws(
        json!({"clusters": [{"name": "blue"}, {"name": "green"}, {"name": "far", "account": "444455556666"}]}),
    )
    .await;
    let is_accepted = |cluster, token: &str| sim.state().world.aws.cluster_user(cluster, token).is_some();
    let for_blue = token(&sim, "blue");
    assert!(is_accepted("blue", &for_blue));
    assert!(!is_accepted("green", &for_blue));
    assert!(!is_accepted("far", &token(&sim, "far")));
    wait(&sim, 901);
    assert!(!is_accepted("blue", &for_blue));
}
