"""What EKS and its controllers make, made with boto3 at any endpoint."""

import time
import uuid
from dataclasses import dataclass
from typing import Any

import boto3
from botocore.config import Config

from harness import process
from harness.simulator import Json


@dataclass(frozen=True)
class Network:
    vpc: str
    subnets: list[str]
    #: The user's security group for nodes, to which the controllers add rules.
    nodes: str


def tags(marks: dict[str, str]) -> list[Json]:
    return [{"Key": key, "Value": value} for key, value in marks.items()]


def owned_by(cluster: str) -> dict[str, str]:
    return {f"kubernetes.io/cluster/{cluster}": "owned"}


def tagged(kind: str, marks: dict[str, str]) -> list[Json]:
    return [{"ResourceType": kind, "Tags": tags(marks)}]


class Account:
    def __init__(self, endpoint: str, session: Any = None) -> None:
        session = session or boto3.Session()
        config = Config(retries={"mode": "standard", "max_attempts": 8})
        self.ec2, self.elb, self.elbv2, self.eks, self.sts, self.trail, self.route53 = (
            session.client(name, endpoint_url=endpoint, config=config)
            for name in ("ec2", "elb", "elbv2", "eks", "sts", "cloudtrail", "route53")
        )

    def create_network(self) -> Network:
        vpc = self.ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
        subnets = [
            self.ec2.create_subnet(VpcId=vpc, CidrBlock=f"10.0.{number}.0/24", AvailabilityZone=f"us-east-1{zone}")
            for number, zone in enumerate("ab")
        ]
        return Network(vpc, [it["Subnet"]["SubnetId"] for it in subnets], self.create_group(vpc, "nodes", "Nodes", {}))

    def create_group(self, vpc: str, name: str, description: str, marks: dict[str, str]) -> str:
        tagging = tagged("security-group", marks) if marks else []
        group = self.ec2.create_security_group(
            VpcId=vpc, GroupName=name, Description=description, TagSpecifications=tagging
        )
        return str(group["GroupId"])

    def admit(self, group: str, source: str) -> None:
        rule = {"IpProtocol": "tcp", "FromPort": 30000, "ToPort": 32767, "UserIdGroupPairs": [{"GroupId": source}]}
        self.ec2.authorize_security_group_ingress(GroupId=group, IpPermissions=[rule])

    def create_cluster(self, name: str, network: Network) -> str:
        role = "arn:aws:iam::111122223333:role/eks-cluster"
        created = self.eks.create_cluster(name=name, roleArn=role, resourcesVpcConfig={"subnetIds": network.subnets})
        return str(created["cluster"]["arn"])

    def delete_cluster(self, name: str) -> None:
        # CloudTrail's times are whole seconds, so what was made in this one would pass for a successor's.
        time.sleep(1)
        self.eks.delete_cluster(name=name)
        process.wait_until(f"{name} is gone", lambda: name not in self.eks.list_clusters()["clusters"])

    def create_classic(self, cluster: str, network: Network, service: str) -> str:
        """The cloud controller's load balancer, its group, and the rule that lets that reach the nodes."""
        name = f"a{uuid.uuid5(uuid.NAMESPACE_URL, f'{cluster} {service}').hex[:31]}"
        description = f"Security group for Kubernetes ELB {name} ({service})"
        group = self.create_group(network.vpc, f"k8s-elb-{name}", description, owned_by(cluster))
        self.admit(network.nodes, group)
        self.elb.create_load_balancer(
            LoadBalancerName=name,
            Listeners=[{"Protocol": "TCP", "LoadBalancerPort": 80, "InstanceProtocol": "TCP", "InstancePort": 30080}],
            Subnets=network.subnets,
            SecurityGroups=[group],
            Tags=tags(owned_by(cluster) | {"kubernetes.io/service-name": service}),
        )
        return name

    def create_for_service(self, cluster: str, network: Network, service: str) -> str:
        """The cloud controller's network load balancer."""
        name = f"a{uuid.uuid5(uuid.NAMESPACE_URL, f'{cluster} {service}').hex[:31]}"
        marks = owned_by(cluster) | {"kubernetes.io/service-name": service}
        return self.create_balancer(name, network, marks, "TCP", Type="network")

    def create_for_ingress(self, cluster: str, network: Network, ingress: str) -> str:
        """The AWS Load Balancer Controller's application load balancer, with its group."""
        name = f"k8s-{ingress.replace('/', '-')}-{uuid.uuid5(uuid.NAMESPACE_URL, cluster).hex[:10]}"
        marks = {"elbv2.k8s.aws/cluster": cluster, "ingress.k8s.aws/stack": ingress}
        group = self.create_group(network.vpc, name, "[k8s] Managed SecurityGroup for LoadBalancer", marks)
        self.admit(network.nodes, group)
        return self.create_balancer(name, network, marks, "HTTP", Type="application", SecurityGroups=[group])

    def create_balancer(self, name: str, network: Network, marks: dict[str, str], protocol: str, **more: object) -> str:
        tagging = {"Tags": tags(marks)} if marks else {}
        created = self.elbv2.create_load_balancer(Name=name, Subnets=network.subnets, **tagging, **more)
        group = f"k8s-shop-web-{uuid.uuid5(uuid.NAMESPACE_URL, name).hex[:10]}"
        targets = self.elbv2.create_target_group(
            Name=group, Protocol=protocol, Port=30080, VpcId=network.vpc, **tagging
        )
        arn = str(created["LoadBalancers"][0]["LoadBalancerArn"])
        forward = {"Type": "forward", "TargetGroupArn": targets["TargetGroups"][0]["TargetGroupArn"]}
        self.elbv2.create_listener(LoadBalancerArn=arn, Protocol=protocol, Port=80, DefaultActions=[forward])
        return arn

    def create_load_balancers(self, cluster: str, network: Network) -> list[str]:
        return [
            self.create_classic(cluster, network, "shop/web"),
            self.create_for_service(cluster, network, "shop/api"),
            self.create_for_ingress(cluster, network, "shop/front"),
        ]

    def launch_node(self, cluster: str, subnet: str, group: str) -> str:
        """One of Karpenter's."""
        launched = self.ec2.run_instances(
            ImageId="ami-12c6146b",
            InstanceType="g5.2xlarge",
            MinCount=1,
            MaxCount=1,
            SubnetId=subnet,
            SecurityGroupIds=[group],
            TagSpecifications=tagged("instance", owned_by(cluster) | {"karpenter.sh/nodepool": "default"}),
        )
        return str(launched["Instances"][0]["InstanceId"])

    def create_launch_template(self, cluster: str, *groups: str) -> str:
        disk = {"DeviceName": "/dev/xvda", "Ebs": {"VolumeSize": 20, "VolumeType": "gp3"}}
        created = self.ec2.create_launch_template(
            LaunchTemplateName="karpenter.k8s.aws/1234567890",
            LaunchTemplateData={
                "ImageId": "ami-12c6146b",
                "BlockDeviceMappings": [disk],
                "NetworkInterfaces": [{"DeviceIndex": 0, "Groups": list(groups)}],
            },
            TagSpecifications=tagged("launch-template", {"karpenter.k8s.aws/cluster": cluster}),
        )
        return str(created["LaunchTemplate"]["LaunchTemplateId"])

    def create_volume(self, cluster: str) -> str:
        """One of the CSI driver's."""
        tagging = tagged("volume", owned_by(cluster) | {"CSIVolumeName": "pvc-1"})
        created = self.ec2.create_volume(
            AvailabilityZone="us-east-1a", Size=100, VolumeType="gp3", TagSpecifications=tagging
        )
        return str(created["VolumeId"])

    def create_zone(self, host: str) -> str:
        """With external-dns's alias of the host, and a record that has nothing to do with it."""
        zone = self.route53.create_hosted_zone(Name="shop.example.", CallerReference="shop")["HostedZone"]["Id"]
        alias = {"HostedZoneId": "Z26RNL4JYFTOTI", "DNSName": f"{host}.", "EvaluateTargetHealth": True}
        registry = '"heritage=external-dns,external-dns/owner=shop,external-dns/resource=service/shop/api"'
        records = [
            {"Name": "api.shop.example.", "Type": "A", "AliasTarget": alias},
            {"Name": "cname-api.shop.example.", "Type": "TXT", "TTL": 300, "ResourceRecords": [{"Value": registry}]},
            {"Name": "mail.shop.example.", "Type": "A", "TTL": 300, "ResourceRecords": [{"Value": "192.0.2.1"}]},
        ]
        changes = [{"Action": "CREATE", "ResourceRecordSet": record} for record in records]
        self.route53.change_resource_record_sets(HostedZoneId=zone, ChangeBatch={"Changes": changes})
        return str(zone)

    def record_names(self, zone: str) -> set[str]:
        records = self.route53.list_resource_record_sets(HostedZoneId=zone)["ResourceRecordSets"]
        return {it["Name"] for it in records if it["Type"] not in ("NS", "SOA")}

    def leftovers(self) -> set[str]:
        """The id of each running instance, launch template and volume of the CSI driver's."""
        running = self.ec2.describe_instances(Filters=[{"Name": "instance-state-name", "Values": ["running"]}])
        volumes = self.ec2.describe_volumes(Filters=[{"Name": "tag-key", "Values": ["CSIVolumeName"]}])
        return (
            {it["InstanceId"] for reservation in running["Reservations"] for it in reservation["Instances"]}
            | {it["LaunchTemplateId"] for it in self.ec2.describe_launch_templates()["LaunchTemplates"]}
            | {it["VolumeId"] for it in volumes["Volumes"]}
        )

    def contents(self) -> set[str]:
        """The id of each load balancer, target group, security group, rule, subnet and address."""
        lists = [
            (self.elb.describe_load_balancers, "LoadBalancerDescriptions", "LoadBalancerName"),
            (self.elbv2.describe_load_balancers, "LoadBalancers", "LoadBalancerArn"),
            (self.elbv2.describe_target_groups, "TargetGroups", "TargetGroupArn"),
            (self.ec2.describe_security_groups, "SecurityGroups", "GroupId"),
            (self.ec2.describe_security_group_rules, "SecurityGroupRules", "SecurityGroupRuleId"),
            (self.ec2.describe_subnets, "Subnets", "SubnetId"),
            (self.ec2.describe_addresses, "Addresses", "AllocationId"),
        ]
        return {resource[field] for describe, entries, field in lists for resource in describe()[entries]}
