//! The rights that unsnag needs on AWS: each kind's own, and those of the calls that are about no kind.

use unsnag_cloud::{Permission, Tier};

use crate::kinds::ALL;
use crate::wire::Api;

const GENERAL: &[Permission] = &[
    Permission::report("POST / sts:GetCallerIdentity", ""),
    Permission::report("GET /clusters eks:ListClusters", "eks:ListClusters"),
    Permission::report("GET /clusters/* eks:DescribeCluster", "eks:DescribeCluster"),
    Permission::report("POST / cloudtrail:LookupEvents", "cloudtrail:LookupEvents"),
    Permission::report("GET /2013-04-01/hostedzone route53:ListHostedZones", "route53:ListHostedZones"),
    Permission::report("GET /2013-04-01/hostedzone/* route53:GetHostedZone", "route53:GetHostedZone"),
    Permission::report("GET /2013-04-01/.+ route53:ListResourceRecordSets", "route53:ListResourceRecordSets"),
    Permission::fix("POST /2013-04-01/.+ route53:ChangeResourceRecordSets", "route53:ChangeResourceRecordSets"),
    Permission::report("POST / tagging:GetResources", "tag:GetResources"),
    Permission::new(Tier::Discovery, "POST / ec2:DescribeRegions", "ec2:DescribeRegions"),
    Permission::new(Tier::Discovery, "POST / organizations:ListAccounts", "organizations:ListAccounts"),
    Permission::new(Tier::Discovery, "POST / organizations:DescribeAccount", "organizations:DescribeAccount"),
    // It tags the snapshot that it takes.
    Permission::fix("POST / ec2:CreateSnapshot", "ec2:CreateTags"),
];

/// What else can hold a VPC or a load balancer.
const HOLDERS: [&str; 9] = [
    "DescribeRouteTables",
    "DescribeNetworkAcls",
    "DescribeVpcEndpoints",
    "DescribeVpcEndpointServiceConfigurations",
    "DescribeVpcPeeringConnections",
    "DescribeVpnGateways",
    "DescribeEgressOnlyInternetGateways",
    "DescribeTransitGatewayVpcAttachments",
    "DescribeCarrierGateways",
];

pub fn permissions() -> Vec<Permission> {
    let mut all = GENERAL.to_vec();
    for calls in ALL.iter().map(|kind| &kind.spec().api) {
        all.extend(calls.reads.iter().map(|action| of_action(Tier::Report, calls.api, action, &[])));
        all.extend(calls.changes.iter().map(|(action, tags)| of_action(Tier::Fix, calls.api, action, tags)));
    }
    all.extend(HOLDERS.map(|action| of_action(Tier::Report, Api::Ec2, action, &[])));
    all
}

fn of_action(tier: Tier, api: Api, action: &str, tags: &'static [&'static str]) -> Permission {
    let service = if api == Api::Ec2 { "ec2" } else { "elb(v2)?" };
    let (call, grants) = (format!("POST / {service}:{action}"), format!("{}:{action}", api.name()));
    Permission { tier, call: call.into(), grants: grants.into(), tags }
}
