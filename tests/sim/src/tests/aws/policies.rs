use super::*;

async fn under(documents: Value) -> Sim {
    let groups = json!([{"name": "plain"}, {"name": "made", "Tags": {"elbv2.k8s.aws/cluster": "shop"}},
        {"name": "kept", "Tags": {"elbv2.k8s.aws/cluster": "shop", "unsnag-keep": ""}}]);
    let aws = json!({"securityGroups": groups, "networkInterfaces": [{"name": "spare"}]});
    start(json!({"policies": {"aws": {"unsnag": documents}}, "aws": aws})).await
}

fn by_tags() -> Value {
    let tagged = |key: &str| json!({"Null": {format!("aws:ResourceTag/{key}"): "false"}});
    json!([{"Statement": [
        {"Effect": "Allow", "Action": ["iam:Simulate*", "ec2:DescribeVpcs"], "Resource": "*"},
        {"Effect": "Allow", "Action": "ec2:DeleteSecurityGroup", "Resource": "arn:aws:ec2:*:*:security-group/*",
         "Condition": tagged("elbv2.k8s.aws/cluster")},
        {"Effect": "Deny", "Action": "ec2:Delete*", "Resource": "*", "Condition": tagged("unsnag-keep")}]}])
}

#[tokio::test]
async fn tags_decide_a_deletion_and_its_dry_run_alike() {
    let sim = under(by_tags()).await;
    for (name, dry, real) in [
        ("plain", "403 UnauthorizedOperation", "403 UnauthorizedOperation"),
        ("kept", "403 UnauthorizedOperation", "403 UnauthorizedOperation"),
        ("made", "412 DryRunOperation", "200"),
    ] {
        let delete = format!("DeleteSecurityGroup&GroupId={}", sim.aws_id(name));
        assert_eq!(Query::new("ec2", &format!("{delete}&DryRun=true")).send(&sim).await.verdict(), dry);
        assert_eq!(Query::new("ec2", &delete).send(&sim).await.verdict(), real);
    }
    assert_eq!(sim.calls().iter().filter(|call| call.is_aws_change()).count(), 3);
    let unneeded = Vec::from_iter(sim.unneeded_grants().into_iter().map(|grant| grant.permission));
    assert_eq!(unneeded, ["iam:Simulate*", "ec2:DescribeVpcs"]);
    assert_eq!(sim.calls_allowed_by(json!({"aws": {"unsnag": []}})), []);
}

#[tokio::test]
async fn the_policy_simulator_answers_for_a_role_and_the_given_tags() {
    let sim = under(by_tags()).await;
    let ask = async |source: &str, tag: &str| {
        let form = format!(
            "SimulatePrincipalPolicy&PolicySourceArn={source}&ActionNames.member.1=ec2:DeleteSecurityGroup\
             &ResourceArns.member.1=arn:aws:ec2:us-east-1:111122223333:security-group/sg-1\
             &ContextEntries.member.1.ContextKeyName=aws:ResourceTag/{tag}\
             &ContextEntries.member.1.ContextKeyType=string&ContextEntries.member.1.ContextKeyValues.member.1=x"
        );
        Query::new("iam", &form).send(&sim).await
    };
    for (tag, expected) in
        [("elbv2.k8s.aws/cluster", "allowed"), ("Name", "implicitDeny"), ("unsnag-keep", "explicitDeny")]
    {
        assert_eq!(ask("arn:aws:iam::111122223333:role/unsnag", tag).await.all("EvalDecision"), [expected]);
    }
    assert_eq!(ask("arn:aws:sts::111122223333:assumed-role/unsnag/sim", "Name").await.verdict(), "400 ValidationError");
}

#[tokio::test]
async fn lambdas_managed_policy_for_a_vpc_lets_the_function_delete_any_interface() {
    let for_lambda_alone = json!({"Statement": {"Effect": "Allow", "Action": "ec2:DeleteNetworkInterface",
        "Resource": "*", "Condition": {"Null": {"lambda:SourceFunctionArn": "true"}}}});
    let managed = json!("arn:aws:iam::aws:policy/service-role/AWSLambdaVPCAccessExecutionRole");
    for (policy, expected) in [(managed, "200"), (for_lambda_alone, "403 UnauthorizedOperation")] {
        let sim = under(json!([policy])).await;
        let delete = format!("DeleteNetworkInterface&NetworkInterfaceId={}", sim.aws_id("spare"));
        assert_eq!(Query::new("ec2", &delete).send(&sim).await.verdict(), expected);
    }
}
