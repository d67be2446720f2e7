use serde_json::json;

use super::{call, names, outcome, start_aws};
use crate::AWS_VPC;

#[tokio::test]
async fn a_group_is_held_by_rules_in_other_groups_and_not_by_its_own() {
    let groups = json!([{"name": "in", "rules": [{"from": "front"}]}, {"name": "out", "rules": [{"to": "front"}]},
                        {"name": "front", "rules": [{"from": "front"}]}]);
    let sim = start_aws(json!({"securityGroups": groups})).await;
    let delete = |name| outcome(&sim, "ec2:DeleteSecurityGroup", json!({"GroupId": sim.aws_id(name)}));
    let revoke = |name, direction| {
        let rule = sim.resource(name).unwrap()["rules"][0]["SecurityGroupRuleId"].clone();
        let request = json!({"GroupId": sim.aws_id(name), "SecurityGroupRuleId": [rule]});
        outcome(&sim, &format!("ec2:RevokeSecurityGroup{direction}"), request)
    };
    let filter = json!({"Filter": [{"Name": "egress.ip-permission.group-id", "Value": [sim.aws_id("front")]}]});
    assert_eq!(names(&call(&sim, "ec2:DescribeSecurityGroups", filter), "SecurityGroups"), ["out"]);

    assert_eq!(revoke("in", "Ingress"), "ok");
    assert_eq!(delete("front"), "DependencyViolation");
    assert_eq!([revoke("out", "Ingress"), revoke("out", "Egress")], ["InvalidSecurityGroupRuleId.NotFound", "ok"]);
    assert_eq!([delete("front"), delete("default")], ["ok", "CannotDelete"]);
}

#[tokio::test]
async fn a_default_vpc_forgives_what_others_refuse() {
    for (is_default, revoked, released) in
        [(false, "InvalidPermission.NotFound", "InvalidIPAddress.InUse"), (true, "ok", "ok")]
    {
        let sim = start_aws(json!({
            "vpcs": [{"IsDefault": is_default}],
            "securityGroups": [{"id": "sg-1", "rules": [{"from": "10.0.0.0/8"}]}],
            "addresses": [{"id": "eipalloc-1"}],
            "networkInterfaces": [{"Association": {"AllocationId": "eipalloc-1"}}],
        }))
        .await;
        let inexact = json!([{"IpProtocol": "-1", "IpRanges": [{"CidrIp": "10.0.0.0/16"}]}]);
        assert_eq!(
            outcome(&sim, "ec2:RevokeSecurityGroupIngress", json!({"GroupId": "sg-1", "IpPermissions": inexact})),
            revoked
        );
        assert_eq!(sim.resource("sg-1").unwrap()["rules"][0]["CidrIpv4"], "10.0.0.0/8");
        assert_eq!(outcome(&sim, "ec2:ReleaseAddress", json!({"AllocationId": "eipalloc-1"})), released);
    }
}

#[tokio::test]
async fn a_network_comes_apart_only_from_the_inside_and_each_refusal_is_an_event() {
    let sim = start_aws(json!({
        "instances": [{"name": "node", "SubnetId": "elsewhere"}],
        "networkInterfaces": [{"id": "eni-1", "SubnetId": "subnet-1", "Groups": ["sg-1"], "instance": "node"}],
    }))
    .await;
    let attachment = sim.resource("eni-1").unwrap()["Attachment"]["AttachmentId"].clone();
    let vpc = || outcome(&sim, "ec2:DeleteVpc", json!({"VpcId": AWS_VPC}));
    let subnet = |id: &str| outcome(&sim, "ec2:DeleteSubnet", json!({"SubnetId": id}));
    let interface = || outcome(&sim, "ec2:DeleteNetworkInterface", json!({"NetworkInterfaceId": "eni-1"}));
    assert_eq!([subnet("subnet-1"), interface()], ["DependencyViolation", "InvalidParameterValue"]);
    let event = sim.aws_events().remove(0);
    assert_eq!([&event["source"], &event["detail"]["errorCode"]], ["aws.ec2", "Client.DependencyViolation"]);
    assert_eq!(event["detail"]["requestParameters"], json!({"subnetId": "subnet-1"}));

    call(&sim, "ec2:DetachNetworkInterface", json!({"AttachmentId": attachment}));
    assert_eq!([interface(), interface(), subnet("subnet-1")], ["ok", "InvalidNetworkInterfaceID.NotFound", "ok"]);
    assert_eq!(subnet(&sim.aws_id("elsewhere")), "DependencyViolation");
    sim.patch("node", json!({"State": "terminated"}));
    assert_eq!([subnet(&sim.aws_id("elsewhere")), vpc()], ["ok", "DependencyViolation"]);
    call(&sim, "ec2:DeleteSecurityGroup", json!({"GroupId": "sg-1"}));
    assert_eq!([vpc(), vpc()], ["ok", "InvalidVpcID.NotFound"]);
    assert_eq!(sim.resource("securityGroups/default"), None);
}

#[tokio::test]
async fn a_services_interface_cannot_be_detached() {
    let sim = start_aws(json!({"natGateways": [{"id": "nat-1"}]})).await;
    let interface = call(&sim, "ec2:DescribeNetworkInterfaces", json!({}))["NetworkInterfaces"][0].clone();
    assert_eq!(interface["Description"], "Interface for NAT Gateway nat-1");
    let request = json!({"AttachmentId": interface["Attachment"]["AttachmentId"], "Force": true});
    assert_eq!(outcome(&sim, "ec2:DetachNetworkInterface", request), "OperationNotPermitted");
}

#[tokio::test]
async fn lists_hide_managed_resources_and_take_wildcards() {
    let tagged = |name, value, hidden| json!({"name": name, "Tags": {"cluster": value}, "hidden": hidden});
    let interfaces = [tagged("a", "prod", false), tagged("b", "prod-2", false), tagged("c", "prod", true)];
    let sim = start_aws(json!({"networkInterfaces": interfaces})).await;
    for (value, all, found) in
        [("prod", false, "a"), ("prod", true, "a c"), ("prod*", false, "a b"), (r"prod\*", true, "")]
    {
        let request = json!({"Filter": [{"Name": "tag:cluster", "Value": [value]}], "IncludeManagedResources": all});
        assert_eq!(names(&call(&sim, "ec2:DescribeNetworkInterfaces", request), "NetworkInterfaces").join(" "), found);
    }
}
