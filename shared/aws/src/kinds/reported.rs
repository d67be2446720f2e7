//! The kinds that unsnag names as holding or held, and never changes.

use unsnag_cloud::ResourceKind;

use super::spec::{Calls, Spec, paged};
use crate::Aws;
use crate::id::ec2_prefix;

pub(super) struct Reported(Spec);

impl ResourceKind<Aws> for Reported {
    fn spec(&self) -> &Spec {
        &self.0
    }
}

pub(super) const SUBNETS: Reported = Reported(Spec {
    name: "subnet",
    plural: "subnets",
    has_id: |id| ec2_prefix(id) == Some("subnet"),
    is_optional: false,
    api: Calls {
        is_traced: true,
        reads: &["DescribeSubnets"],
        ..Calls::ec2(|| paged("DescribeSubnets"), "subnetId", "subnet-id")
    },
});

pub(super) const VPCS: Reported = Reported(Spec {
    name: "vpc",
    plural: "VPCs",
    has_id: |id| ec2_prefix(id) == Some("vpc"),
    is_optional: false,
    api: Calls { is_traced: true, reads: &["DescribeVpcs"], ..Calls::ec2(|| paged("DescribeVpcs"), "vpcId", "vpc-id") },
});

pub(super) const GATEWAYS: Reported = Reported(Spec {
    name: "internet-gateway",
    plural: "internet gateways",
    has_id: |id| ec2_prefix(id) == Some("igw"),
    is_optional: false,
    api: Calls {
        is_traced: true,
        reads: &["DescribeInternetGateways"],
        ..Calls::ec2(|| paged("DescribeInternetGateways"), "internetGatewayId", "internet-gateway-id")
    },
});
