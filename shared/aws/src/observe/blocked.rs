//! The subnets, VPCs and gateways whose deletion was refused, and the parts of a VPC that hold it.

mod connections;

use std::collections::{HashMap, HashSet};

use futures::future::join_all;
use futures::join;
use serde::Deserialize;
use unsnag_cloud::{CloudError, Gaps, ReadRequest};
use unsnag_core::{Focus, Resource, Role};

use crate::Aws;
use crate::kinds::Kind;
use crate::marks::{CLUSTER_TAG, Marks};
use crate::model::{Group, Interface, Rule};
use crate::record::could_be_eks;
use crate::wire::{Api, List, Query};
use connections::Connections;

/// A kind of thing that must go before its VPC.
pub(crate) struct Part {
    kind: &'static str,
    action: &'static str,
    largest_page: u32,
    filter: &'static str,
}

pub(crate) const VPC_PARTS: [Part; 5] = [
    Part { kind: "subnet", action: "DescribeSubnets", largest_page: 1000, filter: "vpc-id" },
    Part {
        kind: "internet-gateway",
        action: "DescribeInternetGateways",
        largest_page: 1000,
        filter: "attachment.vpc-id",
    },
    Part { kind: "route-table", action: "DescribeRouteTables", largest_page: 100, filter: "vpc-id" },
    Part { kind: "network-acl", action: "DescribeNetworkAcls", largest_page: 1000, filter: "vpc-id" },
    Part { kind: "vpc-endpoint", action: "DescribeVpcEndpoints", largest_page: 1000, filter: "vpc-id" },
];

impl Part {
    pub(crate) fn listing(&self) -> Query {
        Api::Ec2.ask(self.action).with("MaxResults", self.largest_page)
    }
}

/// Any of those kinds, or a VPC, which has only the second id.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Item {
    #[serde(alias = "subnetId", alias = "internetGatewayId", alias = "routeTableId")]
    #[serde(alias = "networkAclId", alias = "vpcEndpointId")]
    pub id: Option<String>,
    pub vpc_id: String,
    attachment_set: List<Link>,
    pub association_set: List<Link>,
    default: bool,
    state: String,
    service_name: String,
    tag_set: Marks,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Link {
    pub vpc_id: String,
    pub subnet_id: String,
    main: bool,
}

impl Item {
    pub(super) fn id(&self) -> &str {
        self.id.as_ref().unwrap_or(&self.vpc_id)
    }

    pub(super) fn vpc(&self) -> &str {
        self.attachment_set.item.first().map_or(&self.vpc_id, |attachment| &attachment.vpc_id)
    }

    /// A VPC takes its main route table and its default ACL with it.
    pub(super) fn holds_its_vpc(&self) -> bool {
        !self.default
            && !self.association_set.item.iter().any(|link| link.main)
            && !self.state.eq_ignore_ascii_case("deleted")
    }

    pub(super) fn resource(&self, kind: &str) -> Resource {
        let name = self.tag_set.name.as_deref().unwrap_or(self.id());
        let name = match self.service_name.as_str() {
            "" => name.to_owned(),
            service if service.ends_with(".guardduty-data") => {
                format!("{name}, which GuardDuty made for the VPC's nodes")
            }
            service => format!("{name} to {service}"),
        };
        Resource { protection: self.tag_set.protection(), ..Resource::new(self.id(), kind, &name, Role::Other) }
    }
}

#[derive(Default)]
pub(super) struct Blocked {
    pub asked: HashSet<String>,
    /// Each with its kind.
    pub items: Vec<(&'static str, Item)>,
    pub hole: Option<String>,
    /// The subnets that are tagged for the cluster that the run is about.
    pub shared: Vec<Item>,
    pub connections: Connections,
    /// The rules by which the groups of a blocked VPC name each other.
    rules: Vec<Rule>,
    /// By id, so that an interface in a blocked subnet or group is named by its service.
    endpoints: HashMap<String, Item>,
}

impl Blocked {
    /// No step rests on these, so they are read only once.
    pub(super) async fn read(aws: &Aws, read_request: ReadRequest<'_>, gaps: &Gaps) -> Self {
        if read_request.earlier.is_some() {
            return Self::default();
        }
        let asked = |kind| {
            Vec::from_iter(
                read_request.plan_request.blocked.iter().map(|id| id.as_str()).filter(|id| Kind::of(id) == Some(kind)),
            )
        };
        let themselves = [(Kind::Vpc, "vpc-id"), (Kind::Subnet, "subnet-id"), (Kind::Gateway, "internet-gateway-id")];
        let themselves = themselves.map(|(kind, filter)| (kind.word(), kind.listing(), filter, asked(kind)));
        let parts = VPC_PARTS.iter().map(|part| (part.kind, part.listing(), part.filter, asked(Kind::Vpc)));
        let reads: Vec<_> = (themselves.into_iter().chain(parts))
            .map(|(kind, query, filter, ids)| async move {
                (
                    kind,
                    gaps.list(
                        &format!("the {}s", kind.replace('-', " ")),
                        aws.client.matching::<Item>(query, filter, &ids).await,
                    ),
                )
            })
            .collect();
        let tag = match &read_request.plan_request.focus {
            Focus::Cluster(name) if could_be_eks(name.as_str()) => Some(format!("{CLUSTER_TAG}{name}")),
            _ => None,
        };
        let tag = Vec::from_iter(tag.as_deref());
        let vpcs = asked(Kind::Vpc);
        let (lists, shared, connections, rules, endpoints) = join!(
            join_all(reads),
            aws.client.matching(Kind::Subnet.listing(), "tag-key", &tag),
            Connections::read(aws, &vpcs, gaps),
            rules_between_groups(aws, &vpcs),
            endpoints(aws, !asked(Kind::Subnet).is_empty() || !asked(Kind::Group).is_empty()),
        );
        let asked = read_request.plan_request.blocked.iter().map(ToString::to_string).collect();
        let (shared, rules) = (gaps.list("the subnets", shared).all, gaps.list("the security groups' rules", rules));
        let (hole, rules) = (rules.hole, rules.all);
        let mut blocked = Self { asked, items: Vec::new(), hole, shared, connections, rules, endpoints };
        for (kind, listed) in lists {
            blocked.items.extend(listed.all.into_iter().map(|item| (kind, item)));
            blocked.hole = blocked.hole.or(listed.hole);
        }
        blocked
    }

    pub(super) fn has(&self, id: &str) -> bool {
        self.asked.contains(id)
    }

    pub(super) fn endpoint(&self, id: &str) -> Option<Resource> {
        self.endpoints.get(id).map(|endpoint| endpoint.resource("vpc-endpoint"))
    }

    pub(super) fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// A gateway cannot be detached while anything in its VPC has a public address.
    pub(super) fn gateways_of<'a>(&'a self, vpc: &'a str) -> impl Iterator<Item = &'a str> {
        let gateways = self.items.iter().filter(|(kind, _)| *kind == Kind::Gateway.word()).map(|(_, item)| item);
        gateways.filter(move |gateway| !vpc.is_empty() && gateway.vpc() == vpc).map(Item::id)
    }

    pub(super) fn is_held_by(&self, interface: &Interface) -> bool {
        interface.groups().chain([&*interface.subnet, &*interface.vpc]).any(|id| self.has(id))
            || interface.is_public() && self.gateways_of(&interface.vpc).next().is_some()
    }
}

async fn rules_between_groups(aws: &Aws, vpcs: &[&str]) -> Result<Vec<Rule>, CloudError> {
    let groups = aws.client.matching::<Group>(Kind::Group.listing(), "vpc-id", vpcs).await?;
    let hosts = Vec::from_iter(groups.iter().filter(|group| !group.names.is_empty()).map(|group| group.id.as_str()));
    aws.client.matching(Kind::Rule.listing(), "group-id", &hosts).await
}

/// Only names rest on these, so a failure is no gap.
async fn endpoints(aws: &Aws, wanted: bool) -> HashMap<String, Item> {
    let listing = Api::Ec2.ask("DescribeVpcEndpoints").with("MaxResults", 1000);
    let all: Vec<Item> = if wanted { aws.client.list(listing).await.unwrap_or_default() } else { Vec::new() };
    all.into_iter().map(|endpoint| (endpoint.id().to_owned(), endpoint)).collect()
}
