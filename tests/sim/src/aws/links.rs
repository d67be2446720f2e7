//! What each resource uses, and what else it can be found by.

use serde_json::Value;

use super::kind::Kind;
use crate::json::{Fields, texts_at};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Link {
    /// Uses the resource with this id, or holds the rule with it.
    To(String),
    Name(String),
    Description(String),
    PrivateAddress(String),
    /// An interface that the simulator made for this resource.
    MadeFor(String),
    /// The default group, main route table or default ACL of this VPC.
    DefaultOf(String),
    /// An interface with a public address in this VPC.
    PublicIn(String),
}

impl Link {
    pub(super) fn to(id: &str) -> Self {
        Self::To(id.into())
    }
}

pub(super) fn of(kind: Kind, resource: &Value) -> Vec<Link> {
    let used = paths(kind, resource).iter().flat_map(|path| texts_at(resource, path));
    let mut links: Vec<_> = used.map(|id| Link::to(&id)).collect();
    links.push(Link::Name(resource.text("name").into()));
    let vpc = || resource.text("VpcId").to_owned();
    if is_default(kind, resource) {
        links.push(Link::DefaultOf(vpc()));
    }
    if kind == Kind::Interface {
        links.push(Link::Description(resource.text("Description").into()));
        links.extend(texts_at(resource, "PrivateIpAddresses.PrivateIpAddress").into_iter().map(Link::PrivateAddress));
        links.extend(resource["madeFor"].as_str().map(|owner| Link::MadeFor(owner.into())));
        links.extend(resource["Association"].is_object().then(|| Link::PublicIn(vpc())));
    }
    links
}

/// Whether it comes and goes with its VPC.
pub(super) fn is_default(kind: Kind, resource: &Value) -> bool {
    match kind {
        Kind::SecurityGroup => resource["GroupName"] == "default",
        Kind::RouteTable => resource.items("Associations").iter().any(|it| it["Main"] == true),
        Kind::NetworkAcl => resource["IsDefault"] == true,
        _ => false,
    }
}

/// Listed for a while, but holding nothing.
pub(super) fn has_ended(resource: &Value) -> bool {
    resource["State"]["Name"] == "terminated"
        || resource["State"] == "deleted"
        || resource["Status"]["Code"] == "deleted"
}

fn paths(kind: Kind, resource: &Value) -> &'static [&'static str] {
    match kind {
        _ if has_ended(resource) => &[],
        Kind::Vpc | Kind::TargetGroup | Kind::Cluster | Kind::Volume => &[],
        Kind::Snapshot | Kind::LaunchTemplate | Kind::HostedZone => &[],
        Kind::Subnet | Kind::RouteTable | Kind::NetworkAcl => &["VpcId"],
        Kind::SecurityGroup => &["VpcId", "rules.SecurityGroupRuleId", "rules.ReferencedGroupInfo.GroupId"],
        Kind::InternetGateway | Kind::EgressOnlyGateway => &["Attachments.VpcId"],
        Kind::PeeringConnection => &["RequesterVpcInfo.VpcId", "AccepterVpcInfo.VpcId"],
        Kind::VpnGateway if resource["VpcAttachments"][0]["State"] == "detached" => &[],
        Kind::VpnGateway => &["VpcAttachments.VpcId"],
        Kind::CarrierGateway => &["VpcId"],
        Kind::TransitAttachment => &["VpcId", "SubnetIds"],
        Kind::Instance => &["SubnetId", "SecurityGroups.GroupId"],
        Kind::Address => &["NetworkInterfaceId"],
        Kind::Interface => &[
            "VpcId",
            "SubnetId",
            "Groups.GroupId",
            "Attachment.InstanceId",
            "Attachment.AttachmentId",
            "Association.AllocationId",
        ],
        Kind::NatGateway => &["SubnetId"],
        Kind::VpcEndpoint => &["VpcId", "SubnetIds", "Groups.GroupId"],
        Kind::ClassicBalancer => &["Subnets", "SecurityGroups"],
        Kind::Balancer => &[
            "AvailabilityZones.SubnetId",
            "SecurityGroups",
            "listeners.ListenerArn",
            "listeners.rules.RuleArn",
            "listeners.DefaultActions.ForwardConfig.TargetGroups.TargetGroupArn",
            "listeners.rules.Actions.ForwardConfig.TargetGroups.TargetGroupArn",
        ],
        Kind::EndpointService => &["NetworkLoadBalancerArns", "GatewayLoadBalancerArns"],
    }
}
