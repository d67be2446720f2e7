"""boto3 works against the simulator as against AWS, and every reply fits its service model."""

import base64
import json
import ssl
from urllib.error import HTTPError
from urllib.request import HTTPSHandler, ProxyHandler, Request, build_opener

import boto3
import pytest
from botocore.exceptions import ClientError

from harness import shapes
from harness.eks import Account, Network

OTHER_ROLE = "arn:aws:iam::444455556666:role/cleaner"


@pytest.fixture
def world():
    peers = [{"from": "front", "IpProtocol": "tcp", "Description": "<&>"}, {"to": "::/0"}, {"from": "10.0.0.0/8"}]
    return {
        "settings": {"pageSize": 2, "emptyPages": True, "operationSeconds": 0, "awsThrottling": False},
        "kubernetes": {"green": {}},
        "aws": {
            "clusters": [{"name": "green", "resourcesVpcConfig": {"subnetIds": ["a"]}}, {"name": "red"}, {"name": "x"}],
            "events": [{"eventName": "DeleteCluster", "resource": name} for name in ("old", "older", "oldest")],
            "subnets": [{"name": "a"}, {"name": "b", "AvailabilityZone": "us-east-1b"}],
            "securityGroups": [{"name": "nodes", "rules": peers, "Tags": {"team": "shop"}}],
            "instances": [{"name": "node", "SecurityGroups": ["nodes"], "PublicIpAddress": "203.0.113.7"}],
            "volumes": [{"instance": "node"}],
            "addresses": [{"name": "lent"}],
            "internetGateways": [{}],
            "natGateways": [{}],
            "vpcEndpoints": [{"Groups": ["nodes"]}],
            "serviceConfigurations": [{"NetworkLoadBalancerArns": ["web"]}],
            "loadBalancerDescriptions": [{"name": "old", "Instances": ["node"], "SecurityGroups": ["front"]}],
            "targetGroups": [{"name": "pods", "targets": ["node"]}],
            "loadBalancers": [
                {"name": "web", "Type": "network", "addresses": ["lent"]},
                {"name": "shop", "listeners": [{"to": "pods", "rules": [{"to": "pods"}]}]},
            ],
        },
    }


def checked(**keys):
    session = boto3.Session(**keys)
    session.events.register("before-parse", shapes.require_modelled)
    return session


@pytest.fixture
def aws(sim):
    return Account(sim.url, checked())


def everything(client, operation, field, **parameters):
    pages = client.get_paginator(operation).paginate(**parameters, PaginationConfig={"PageSize": 5})
    return pages.build_full_result()[field]


def refusal(call, **parameters):
    with pytest.raises(ClientError) as caught:
        call(**parameters)
    return caught.value.response["Error"]["Code"]


def test_every_list_pages_to_its_end(aws):
    counts = {
        (aws.ec2, "describe_vpcs", "Vpcs"): 1,
        (aws.ec2, "describe_subnets", "Subnets"): 2,
        (aws.ec2, "describe_security_groups", "SecurityGroups"): 3,
        (aws.ec2, "describe_security_group_rules", "SecurityGroupRules"): 3,
        (aws.ec2, "describe_network_interfaces", "NetworkInterfaces"): 7,
        (aws.ec2, "describe_instances", "Reservations"): 1,
        (aws.ec2, "describe_volumes", "Volumes"): 1,
        (aws.ec2, "describe_internet_gateways", "InternetGateways"): 1,
        (aws.ec2, "describe_nat_gateways", "NatGateways"): 1,
        (aws.ec2, "describe_vpc_endpoints", "VpcEndpoints"): 1,
        (aws.ec2, "describe_vpc_endpoint_service_configurations", "ServiceConfigurations"): 1,
        (aws.ec2, "describe_route_tables", "RouteTables"): 1,
        (aws.ec2, "describe_network_acls", "NetworkAcls"): 1,
        (aws.elb, "describe_load_balancers", "LoadBalancerDescriptions"): 1,
        (aws.elbv2, "describe_load_balancers", "LoadBalancers"): 2,
        (aws.elbv2, "describe_target_groups", "TargetGroups"): 1,
        (aws.eks, "list_clusters", "clusters"): 3,
        (aws.trail, "lookup_events", "Events"): 3,
    }
    assert {key[1:]: len(everything(*key)) for key in counts} == {key[1:]: count for key, count in counts.items()}
    [group] = aws.ec2.describe_security_groups(Filters=[{"Name": "tag:team", "Values": ["sh*"]}])["SecurityGroups"]
    assert group["IpPermissions"][0]["UserIdGroupPairs"][0]["Description"] == "<&>"
    [address] = aws.ec2.describe_addresses()["Addresses"]
    assert address["AssociationId"].startswith("eipassoc-")


def test_what_boto3_creates_it_reads_back(sim, aws):
    vpc, a, b, nodes = (sim.control("GET", f"aws/id/{it}") for it in ("vpc-0a1b2c3d4e5f60001", "a", "b", "nodes"))
    classic, _, balancer = aws.create_load_balancers("blue", Network(vpc, [a, b], nodes))
    name = {"LoadBalancerName": classic}
    aws.elb.modify_load_balancer_attributes(**name, LoadBalancerAttributes={"ConnectionSettings": {"IdleTimeout": 9}})
    assert aws.elb.describe_load_balancer_attributes(**name)["LoadBalancerAttributes"]["ConnectionSettings"] == {
        "IdleTimeout": 9
    }
    [described] = aws.elb.describe_tags(LoadBalancerNames=[classic])["TagDescriptions"]
    assert {"Key": "kubernetes.io/cluster/blue", "Value": "owned"} in described["Tags"]
    assert aws.elb.describe_instance_health(LoadBalancerName="old")["InstanceStates"][0]["State"] == "InService"

    [listener] = everything(aws.elbv2, "describe_listeners", "Listeners", LoadBalancerArn=balancer)
    redirect = {"Type": "redirect", "RedirectConfig": {"Port": "443", "Protocol": "HTTPS", "StatusCode": "HTTP_301"}}
    host = {"Field": "host-header", "HostHeaderConfig": {"Values": ["shop.example"]}}
    aws.elbv2.create_rule(ListenerArn=listener["ListenerArn"], Priority=7, Conditions=[host], Actions=[redirect])
    rule, default = everything(aws.elbv2, "describe_rules", "Rules", ListenerArn=listener["ListenerArn"])
    assert (rule["Priority"], rule["Actions"], default["IsDefault"]) == ("7", [redirect], True)
    assert rule["Conditions"] == [host | {"Values": ["shop.example"]}]
    [health] = aws.elbv2.describe_target_health(TargetGroupArn=sim.control("GET", "aws/id/pods"))[
        "TargetHealthDescriptions"
    ]
    assert health["TargetHealth"]["State"] == "healthy"


def test_each_protocol_carries_its_refusals(sim, aws):
    assert refusal(aws.ec2.delete_subnet, SubnetId=sim.control("GET", "aws/id/a")) == "DependencyViolation"
    assert refusal(aws.elb.describe_tags, LoadBalancerNames=["absent"]) == "LoadBalancerNotFound"
    assert refusal(aws.eks.describe_cluster, name="absent") == "ResourceNotFoundException"
    assert refusal(aws.trail.lookup_events, NextToken="invented") == "InvalidNextTokenException"
    with pytest.raises(aws.elbv2.exceptions.ResourceInUseException):
        aws.elbv2.delete_target_group(TargetGroupArn=sim.control("GET", "aws/id/pods"))

    by_name = [{"AttributeKey": "EventName", "AttributeValue": "DeleteSubnet"}]
    [event] = everything(aws.trail, "lookup_events", "Events", LookupAttributes=by_name)
    assert json.loads(event["CloudTrailEvent"])["errorCode"] == "Client.DependencyViolation"


def test_boto3_knows_each_services_throttling_and_tries_again(sim, aws):
    calls = [aws.ec2.describe_addresses, aws.elbv2.describe_target_groups, aws.eks.list_clusters]
    for call in [*calls, aws.trail.lookup_events]:
        sim.add_fault({"match": ".", "service": "aws", "status": 429, "times": 1})
        assert call()["ResponseMetadata"]["RetryAttempts"] == 1


def test_an_assumed_role_is_in_its_own_account(sim, aws):
    keys = aws.sts.assume_role(RoleArn=OTHER_ROLE, RoleSessionName="test")["Credentials"]
    session = checked(
        aws_access_key_id=keys["AccessKeyId"],
        aws_secret_access_key=keys["SecretAccessKey"],
        aws_session_token=keys["SessionToken"],
    )
    other = Account(sim.url, session)
    assert (other.sts.get_caller_identity()["Account"], other.contents()) == ("444455556666", set())


def test_an_api_server_takes_a_token_that_boto3_signed_for_it(aws):
    cluster = aws.eks.describe_cluster(name="green")["cluster"]
    trust = ssl.create_default_context(cadata=base64.b64decode(cluster["certificateAuthority"]["data"]).decode())

    def list_services(signed_for):
        def name_the_cluster(request, **_):
            request.headers["x-k8s-aws-id"] = signed_for

        aws.sts.meta.events.register("before-sign", name_the_cluster)
        url = aws.sts.generate_presigned_url("get_caller_identity", ExpiresIn=60, HttpMethod="GET")
        aws.sts.meta.events.unregister("before-sign", name_the_cluster)
        token = "k8s-aws-v1." + base64.urlsafe_b64encode(url.encode()).decode().rstrip("=")
        request = Request(f"{cluster['endpoint']}/api/v1/services", headers={"Authorization": f"Bearer {token}"})
        with build_opener(ProxyHandler({}), HTTPSHandler(context=trust)).open(request) as response:
            return json.load(response)["kind"]

    assert list_services("green") == "ServiceList"
    with pytest.raises(HTTPError, match="401"):
        list_services("red")
