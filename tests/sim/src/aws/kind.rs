//! The kinds of resource, and what the APIs call them.

/// In the order in which a world's defaults are worked out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Kind {
    Vpc,
    Subnet,
    SecurityGroup,
    RouteTable,
    NetworkAcl,
    InternetGateway,
    Instance,
    Volume,
    Snapshot,
    LaunchTemplate,
    HostedZone,
    Address,
    Interface,
    NatGateway,
    VpcEndpoint,
    PeeringConnection,
    VpnGateway,
    EgressOnlyGateway,
    CarrierGateway,
    TransitAttachment,
    TargetGroup,
    ClassicBalancer,
    Balancer,
    EndpointService,
    Cluster,
}

pub(super) struct Names {
    pub collection: &'static str,
    pub id_field: &'static str,
    /// Of its ids; empty if they are ARNs.
    pub prefix: &'static str,
    pub not_found: &'static str,
}

impl Kind {
    pub(super) const ALL: [Self; 25] = [
        Self::Vpc,
        Self::Subnet,
        Self::SecurityGroup,
        Self::RouteTable,
        Self::NetworkAcl,
        Self::InternetGateway,
        Self::Instance,
        Self::Volume,
        Self::Snapshot,
        Self::LaunchTemplate,
        Self::HostedZone,
        Self::Address,
        Self::Interface,
        Self::NatGateway,
        Self::VpcEndpoint,
        Self::PeeringConnection,
        Self::VpnGateway,
        Self::EgressOnlyGateway,
        Self::CarrierGateway,
        Self::TransitAttachment,
        Self::TargetGroup,
        Self::ClassicBalancer,
        Self::Balancer,
        Self::EndpointService,
        Self::Cluster,
    ];

    pub(super) fn names(self) -> Names {
        let (collection, id_field, prefix, not_found) = match self {
            Self::Vpc => ("vpcs", "VpcId", "vpc-", "InvalidVpcID.NotFound"),
            Self::Subnet => ("subnets", "SubnetId", "subnet-", "InvalidSubnetID.NotFound"),
            Self::SecurityGroup => ("securityGroups", "GroupId", "sg-", "InvalidGroup.NotFound"),
            Self::RouteTable => ("routeTables", "RouteTableId", "rtb-", "InvalidRouteTableID.NotFound"),
            Self::NetworkAcl => ("networkAcls", "NetworkAclId", "acl-", "InvalidNetworkAclID.NotFound"),
            Self::InternetGateway => {
                ("internetGateways", "InternetGatewayId", "igw-", "InvalidInternetGatewayID.NotFound")
            }
            Self::Instance => ("instances", "InstanceId", "i-", "InvalidInstanceID.NotFound"),
            Self::Volume => ("volumes", "VolumeId", "vol-", "InvalidVolume.NotFound"),
            Self::Snapshot => ("snapshots", "SnapshotId", "snap-", "InvalidSnapshot.NotFound"),
            Self::LaunchTemplate => ("launchTemplates", "LaunchTemplateId", "lt-", "InvalidLaunchTemplateId.NotFound"),
            Self::HostedZone => ("hostedZones", "Id", "Z", "NoSuchHostedZone"),
            Self::Address => ("addresses", "AllocationId", "eipalloc-", "InvalidAllocationID.NotFound"),
            Self::Interface => {
                ("networkInterfaces", "NetworkInterfaceId", "eni-", "InvalidNetworkInterfaceID.NotFound")
            }
            Self::NatGateway => ("natGateways", "NatGatewayId", "nat-", "NatGatewayNotFound"),
            Self::VpcEndpoint => ("vpcEndpoints", "VpcEndpointId", "vpce-", "InvalidVpcEndpointId.NotFound"),
            Self::PeeringConnection => {
                ("vpcPeeringConnections", "VpcPeeringConnectionId", "pcx-", "InvalidVpcPeeringConnectionID.NotFound")
            }
            Self::VpnGateway => ("vpnGateways", "VpnGatewayId", "vgw-", "InvalidVpnGatewayID.NotFound"),
            Self::EgressOnlyGateway => {
                ("egressOnlyInternetGateways", "EgressOnlyInternetGatewayId", "eigw-", "InvalidGatewayID.NotFound")
            }
            Self::CarrierGateway => {
                ("carrierGateways", "CarrierGatewayId", "cagw-", "InvalidCarrierGatewayID.NotFound")
            }
            Self::TransitAttachment => (
                "transitGatewayVpcAttachments",
                "TransitGatewayAttachmentId",
                "tgw-attach-",
                "InvalidTransitGatewayAttachmentID.NotFound",
            ),
            Self::TargetGroup => ("targetGroups", "TargetGroupArn", "", "TargetGroupNotFound"),
            Self::ClassicBalancer => ("loadBalancerDescriptions", "id", "", "LoadBalancerNotFound"),
            Self::Balancer => ("loadBalancers", "LoadBalancerArn", "", "LoadBalancerNotFound"),
            Self::EndpointService => {
                ("serviceConfigurations", "ServiceId", "vpce-svc-", "InvalidVpcEndpointServiceId.NotFound")
            }
            Self::Cluster => ("clusters", "arn", "", "ResourceNotFoundException"),
        };
        Names { collection, id_field, prefix, not_found }
    }

    pub(super) fn of_collection(name: &str) -> Result<Self, String> {
        Self::ALL.into_iter().find(|kind| kind.names().collection == name).ok_or_else(|| {
            let known = Self::ALL.map(|kind| kind.names().collection).join(", ");
            format!("unknown collection {name:?}; known are {known}, events")
        })
    }

    pub(super) fn name_field(self) -> &'static str {
        match self {
            Self::SecurityGroup => "GroupName",
            Self::TargetGroup => "TargetGroupName",
            Self::LaunchTemplate => "LaunchTemplateName",
            Self::ClassicBalancer | Self::Balancer => "LoadBalancerName",
            _ => "name",
        }
    }

    pub(super) fn tags_field(self) -> &'static str {
        if self == Self::Interface { "TagSet" } else { "Tags" }
    }
}
