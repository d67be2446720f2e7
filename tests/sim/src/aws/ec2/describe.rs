//! EC2's lists, which differ only in their names and filters.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::filters;
use super::filters::Filter;
use crate::aws::api::{Action, Api};
use crate::aws::digits;
use crate::aws::error::{Error, Result};
use crate::aws::kind::Kind;
use crate::aws::links::Link;
use crate::aws::paging::Style;
use crate::aws::region::Region;
use crate::json::Fields;

macro_rules! list {
    ($action:literal, $kind:ident, $list:literal, $parameters:literal) => {
        ($action, concat!($parameters, " Filter MaxResults NextToken"), |region, input| {
            region.describe(Kind::$kind, $list, input)
        })
    };
}

pub(super) const ACTIONS: &[Action] = &[
    list!("DescribeVpcs", Vpc, "Vpcs", "VpcId"),
    list!("DescribeSubnets", Subnet, "Subnets", "SubnetId"),
    list!("DescribeSecurityGroups", SecurityGroup, "SecurityGroups", "GroupId"),
    list!("DescribeRouteTables", RouteTable, "RouteTables", "RouteTableId"),
    list!("DescribeNetworkAcls", NetworkAcl, "NetworkAcls", "NetworkAclId"),
    list!("DescribeInternetGateways", InternetGateway, "InternetGateways", "InternetGatewayId"),
    list!("DescribeInstances", Instance, "Reservations", "InstanceId IncludeManagedResources"),
    list!("DescribeVolumes", Volume, "Volumes", "VolumeId IncludeManagedResources"),
    list!("DescribeNetworkInterfaces", Interface, "NetworkInterfaces", "NetworkInterfaceId IncludeManagedResources"),
    list!("DescribeSnapshots", Snapshot, "Snapshots", "SnapshotId Owner"),
    list!("DescribeLaunchTemplates", LaunchTemplate, "LaunchTemplates", "LaunchTemplateId"),
    list!("DescribeNatGateways", NatGateway, "NatGateways", "NatGatewayId"),
    list!("DescribeVpcEndpoints", VpcEndpoint, "VpcEndpoints", "VpcEndpointId"),
    list!("DescribeVpcEndpointServiceConfigurations", EndpointService, "ServiceConfigurations", "ServiceId"),
    list!("DescribeVpcPeeringConnections", PeeringConnection, "VpcPeeringConnections", "VpcPeeringConnectionId"),
    list!(
        "DescribeEgressOnlyInternetGateways",
        EgressOnlyGateway,
        "EgressOnlyInternetGateways",
        "EgressOnlyInternetGatewayId"
    ),
    list!("DescribeCarrierGateways", CarrierGateway, "CarrierGateways", "CarrierGatewayId"),
    list!("DescribeTransitGatewayVpcAttachments", TransitAttachment, "TransitGatewayVpcAttachments", ""),
    ("DescribeVpnGateways", "VpnGatewayId Filter", |region, input| {
        region.describe(Kind::VpnGateway, "VpnGateways", input)
    }),
    ("DescribeAddresses", "AllocationId Filter", |region, input| region.describe(Kind::Address, "Addresses", input)),
    ("DescribeSecurityGroupRules", "SecurityGroupRuleId Filter MaxResults NextToken", Region::describe_security_rules),
];

const PAGING: Style = Style {
    size: "MaxResults",
    sizes: 5..=1_000,
    default_size: None,
    token: "NextToken",
    next_token: "NextToken",
    bad_size: "InvalidParameterValue",
    bad_token: "InvalidPaginationToken",
};
const PAGING_OF_ROUTE_TABLES: Style = Style { sizes: 5..=100, ..PAGING };
pub(super) const PAGING_OF_TEMPLATES: Style = Style { sizes: 1..=200, ..PAGING };
const PAGING_OF_EGRESS_ONLY_GATEWAYS: Style = Style { sizes: 5..=255, ..PAGING };
/// Beyond this, gathering the candidates for every page costs more than reading on from the token.
const MOST_CANDIDATES: usize = 2_000;

type Resources<'a> = Box<dyn Iterator<Item = &'a Value> + 'a>;

impl Region {
    fn describe(&mut self, kind: Kind, list: &str, input: &Value) -> Result {
        let ids = requested_ids(input, kind.names().id_field)?;
        let filters = filters::parse(filters::of(kind), input)?;
        let style = match kind {
            Kind::LaunchTemplate => &PAGING_OF_TEMPLATES,
            Kind::RouteTable => &PAGING_OF_ROUTE_TABLES,
            Kind::EgressOnlyGateway => &PAGING_OF_EGRESS_ONLY_GATEWAYS,
            _ => &PAGING,
        };
        let page = self.page(style, list, input)?;
        ids.iter().try_for_each(|id| self.get(kind, id).map(drop))?;
        let shows_hidden = input["IncludeManagedResources"] == true || !ids.is_empty();
        let found = (self.candidates(kind, ids, &filters, &page.after))
            .filter(|resource| shows_hidden || resource["hidden"] != true)
            .map(|resource| (resource.id().to_owned(), self.view(kind, resource)))
            .filter(|(_, view)| filters.iter().all(|filter| filter.passes(view)));
        Ok(page.fill(found, |view| match kind {
            Kind::Instance => {
                let id = format!("r-0{}", digits(view.id(), 16));
                json!({"ReservationId": id, "OwnerId": self.place.account, "Instances": [view]})
            }
            _ => view.into_owned(),
        }))
    }

    /// In order, and at least those that pass.
    fn candidates(&self, kind: Kind, ids: Vec<&str>, filters: &[Filter], from: &str) -> Resources<'_> {
        let by_id =
            (!ids.is_empty()).then_some(ids).or_else(|| filters.iter().find_map(|it| it.ids(kind.names().id_field)));
        let by_link = || {
            let links = filters.iter().find_map(|filter| filter.links(kind))?;
            let linked = links.into_iter().flat_map(|link| self.store.linked(kind, link));
            Some(linked.map(Fields::id).take(MOST_CANDIDATES).collect::<Vec<_>>())
                .filter(|it| it.len() < MOST_CANDIDATES)
        };
        let Some(ids) = by_id.or_else(by_link) else { return Box::new(self.store.listed(kind, from)) };
        let found: Vec<_> = BTreeSet::from_iter(ids).into_iter().filter_map(|id| self.store.get(kind, id)).collect();
        Box::new(found.into_iter())
    }

    fn describe_security_rules(&mut self, input: &Value) -> Result {
        let ids = requested_ids(input, "SecurityGroupRuleId")?;
        let filters = filters::parse(filters::OF_RULES, input)?;
        let page = self.page(&PAGING, "SecurityGroupRules", input)?;
        let holder =
            |id: &&str| self.store.linked(Kind::SecurityGroup, Link::to(id)).next().ok_or_else(|| rule_not_found(id));
        let holders = ids.iter().map(|id| holder(id).map(Fields::id)).collect::<Result<_>>()?;
        let from = page.after.split(' ').next().unwrap_or_default();
        let rules = self.candidates(Kind::SecurityGroup, holders, &filters, from).flat_map(|group| {
            let key = |rule: &Value| format!("{} {}", group.id(), rule.text("SecurityGroupRuleId"));
            let mut rules: Vec<_> = group.items("rules").iter().map(|rule| (key(rule), rule)).collect();
            rules.sort_by(|left, right| left.0.cmp(&right.0));
            rules
        });
        let found = rules
            .filter(|(_, rule)| ids.is_empty() || ids.contains(&rule.text("SecurityGroupRuleId")))
            .filter(|(_, rule)| filters.iter().all(|filter| filter.passes(rule)));
        Ok(page.fill(found, Value::clone))
    }
}

pub(super) fn rule_not_found(id: &str) -> Error {
    Error::new("InvalidSecurityGroupRuleId.NotFound", format!("The security group rule ID '{id}' does not exist"))
}

fn requested_ids<'a>(input: &'a Value, field: &str) -> Result<Vec<&'a str>> {
    match &input[field] {
        Value::Null => Ok(Vec::new()),
        Value::Array(_) if input["MaxResults"].is_null() => Ok(input.texts(field)),
        Value::Array(_) => Err(Error::new(
            "InvalidParameterCombination",
            format!("The parameter {field} cannot be used with the parameter maxResults"),
        )),
        _ => Err(Api::Ec2.invalid(format!("{field} must be a list"))),
    }
}
