use serde_json::{Value, json};

use super::{Query, http, start, start_aws, wait};

#[tokio::test]
async fn a_call_must_be_signed_for_its_service_and_region_with_the_right_key() {
    let sim = start_aws(json!({})).await;
    let good = Query::new("elbv2", "DescribeLoadBalancers");
    assert_eq!(good.send(&sim).await.verdict(), "200");
    assert_eq!(Query { path: "/regions/us-east-1/".into(), ..good.clone() }.send(&sim).await.verdict(), "200");
    for (spoilt, verdict) in [
        (Query { service: "ec2", ..good.clone() }, "403 SignatureDoesNotMatch"),
        (Query { path: "/regions/eu-west-1/".into(), ..good.clone() }, "403 SignatureDoesNotMatch"),
        (Query { secret: "guess".into(), ..good.clone() }, "403 SignatureDoesNotMatch"),
        (Query { key: "AKIAUNKNOWN".into(), ..good.clone() }, "403 InvalidClientTokenId"),
    ] {
        assert_eq!(spoilt.send(&sim).await.verdict(), verdict);
    }
    let unsigned = http().get(format!("{}/?{}", sim.url(), good.form)).send().await.unwrap();
    assert!(unsigned.text().await.unwrap().contains("<Code>MissingAuthenticationToken</Code>"));
}

#[tokio::test]
async fn an_assumed_role_sees_its_own_account_until_it_expires() {
    let role = "arn:aws:iam::444455556666:role/cleaner";
    let vpcs = json!([{"id": "vpc-home"}, {"id": "vpc-other", "account": "444455556666"},
                      {"id": "vpc-far", "account": "444455556666", "region": "eu-west-1"}]);
    let sim = start_aws(json!({"vpcs": vpcs, "roles": {role: {"ExternalId": "shared"}}})).await;
    let assume = format!("AssumeRole&RoleArn={role}&RoleSessionName=test");
    assert_eq!(Query::new("sts", &assume).send(&sim).await.verdict(), "403 AccessDenied");

    let keys = Query::new("sts", &format!("{assume}&ExternalId=shared")).send(&sim).await;
    let [key, secret, token] = ["AccessKeyId", "SecretAccessKey", "SessionToken"].map(|it| keys.all(it).concat());
    let list = Query { key, secret, token: Some(token), ..Query::new("ec2", "DescribeVpcs") };
    assert_eq!(list.send(&sim).await.all("vpcId"), ["vpc-other"]);
    assert_eq!(Query { region: "eu-west-1", ..list.clone() }.send(&sim).await.all("vpcId"), ["vpc-far"]);
    assert_eq!(sim.calls().pop().unwrap().account.unwrap(), "444455556666");
    assert_eq!(Query { token: None, ..list.clone() }.send(&sim).await.verdict(), "401 AuthFailure");
    wait(&sim, 3_600);
    assert_eq!(list.send(&sim).await.verdict(), "400 RequestExpired");
}

#[tokio::test]
async fn malformed_requests_are_refused() {
    let sim = start_aws(json!({"networkInterfaces": [{"id": "eni-1"}]})).await;
    for (api, form, verdict) in [
        ("elb", "DescribeTargetGroups", "400 InvalidAction"),
        ("elbv2", "DescribeInstanceHealth&LoadBalancerName=a", "400 InvalidAction"),
        ("elb", "DeleteLoadBalancer&LoadBalancerArn=a", "400 ValidationError"),
        ("elbv2", "DeleteLoadBalancer&LoadBalancerName=a", "400 ValidationError"),
        ("elbv2", "DescribeLoadBalancers&Names.1=a", "400 ValidationError"),
        ("elbv2", "DescribeLoadBalancers&PageSize=401", "400 ValidationError"),
        ("elbv2", "DescribeLoadBalancers&Marker=invented", "400 ValidationError"),
        ("ec2", "DescribeSecurityGroups&MaxResults=4", "400 InvalidParameterValue"),
        ("ec2", "DescribeSecurityGroups&NextToken=invented", "400 InvalidPaginationToken"),
        ("ec2", "DescribeSecurityGroups&Filter.1.Name=colour&Filter.1.Value.1=red", "400 InvalidParameterValue"),
        ("ec2", "DescribeSecurityGroups&GroupId.member.1=sg-1", "400 InvalidParameterValue"),
        ("ec2", "DescribeAddresses&MaxResults=5", "400 UnknownParameter"),
        ("ec2", "DescribeNetworkInterfaces&MaxResults=5&NetworkInterfaceId.1=eni-1", "400 InvalidParameterCombination"),
        ("ec2", "DeleteNetworkInterface", "400 MissingParameter"),
        ("ec2", "DeleteNetworkInterface&NetworkInterfaceId=eni-1&DryRun=true", "412 DryRunOperation"),
    ] {
        assert_eq!(Query::new(api, form).send(&sim).await.verdict(), verdict, "{form}");
    }
    assert!(sim.resource("eni-1").is_some());
}

#[tokio::test]
async fn short_and_empty_pages_together_hold_everything_once() {
    let volumes: Value = (1..=5).map(|number| json!({"id": format!("vol-{number}")})).collect();
    let sim = start(json!({"aws": {"volumes": volumes}, "settings": {"pageSize": 2, "emptyPages": true}})).await;
    let (mut pages, mut token) = (Vec::new(), Some(String::new()));
    while let Some(text) = token {
        let encoded: String = url::form_urlencoded::byte_serialize(text.as_bytes()).collect();
        let page = Query::new("ec2", &format!("DescribeVolumes&MaxResults=500&NextToken={encoded}")).send(&sim).await;
        pages.push(page.all("volumeId").join(" "));
        token = page.all("nextToken").pop();
    }
    assert_eq!(pages, ["", "vol-1 vol-2", "", "vol-3 vol-4", "", "vol-5"]);
}

#[tokio::test]
async fn a_bucket_empties_and_refills_unless_throttling_is_off() {
    let read = Query::new("elbv2", "DescribeLoadBalancers");
    let served = async |sim, query: &Query| {
        let mut count = 0;
        while count < 50 && query.send(sim).await.status == 200 {
            count += 1;
        }
        count
    };
    let sim = start_aws(json!({})).await;
    assert_eq!(served(&sim, &read).await, 40);
    assert_eq!(read.send(&sim).await.verdict(), "400 Throttling");
    assert_eq!(served(&sim, &Query::new("elb", "DeleteLoadBalancer&LoadBalancerName=absent")).await, 20);
    wait(&sim, 1);
    assert_eq!(served(&sim, &read).await, 10);
    let unlimited = start(json!({"settings": {"awsThrottling": false}})).await;
    assert_eq!(served(&unlimited, &read).await, 50);
}

#[tokio::test]
async fn a_fault_finds_an_operation_and_speaks_its_services_language() {
    let sim = start_aws(json!({"volumes": [{"id": "vol-1"}]})).await;
    sim.add_fault(json!({"match": "ec2:DescribeVpcs", "status": 429}));
    sim.add_fault(json!({"match": "^elb:", "status": 403}));
    sim.add_fault(json!({"match": "DeleteVolume.*vol-1", "status": 500, "applied": true}));
    assert_eq!(Query::new("ec2", "DescribeVpcs").send(&sim).await.verdict(), "503 RequestLimitExceeded");
    assert_eq!(Query::new("elb", "DescribeLoadBalancers").send(&sim).await.verdict(), "403 AccessDenied");
    assert_eq!(Query::new("elbv2", "DescribeLoadBalancers").send(&sim).await.verdict(), "200");
    assert_eq!(Query::new("ec2", "DeleteVolume&VolumeId=vol-1").send(&sim).await.verdict(), "500 InternalError");
    assert_eq!(sim.resource("vol-1"), None);
    assert_eq!(sim.calls().iter().map(|call| call.is_aws_change()).collect::<Vec<_>>(), [false, false, false, true]);
    assert_eq!(
        sim.aws_events()[0]["detail"]["userIdentity"]["arn"],
        "arn:aws:sts::111122223333:assumed-role/unsnag/sim"
    );
}
