//! The filters of EC2's lists.

use regex::Regex;
use serde_json::Value;

use crate::aws::api::Api;
use crate::aws::error::{Error, Result};
use crate::aws::kind::Kind;
use crate::aws::links::Link;
use crate::json::{Fields, texts_at};

const MOST_VALUES: usize = 200;

/// Each filter's name, and the path of what it compares.
pub(super) type Known = &'static [(&'static str, &'static str)];

pub(super) const OF_RULES: Known = &[("group-id", "GroupId"), ("security-group-rule-id", "SecurityGroupRuleId")];

pub(super) fn of(kind: Kind) -> Known {
    const VPC: (&str, &str) = ("vpc-id", "VpcId");
    const SUBNET: (&str, &str) = ("subnet-id", "SubnetId");
    const OWNER: (&str, &str) = ("owner-id", "OwnerId");
    const STATE: (&str, &str) = ("state", "State");
    match kind {
        Kind::Vpc => &[VPC, OWNER, STATE, ("cidr", "CidrBlock"), ("is-default", "IsDefault")],
        Kind::Subnet => {
            &[VPC, SUBNET, OWNER, STATE, ("availability-zone", "AvailabilityZone"), ("cidr-block", "CidrBlock")]
        }
        Kind::SecurityGroup => &[
            VPC,
            OWNER,
            ("group-id", "GroupId"),
            ("group-name", "GroupName"),
            ("description", "Description"),
            ("ip-permission.cidr", "IpPermissions.IpRanges.CidrIp"),
            ("ip-permission.group-id", "IpPermissions.UserIdGroupPairs.GroupId"),
            ("egress.ip-permission.group-id", "IpPermissionsEgress.UserIdGroupPairs.GroupId"),
        ],
        Kind::RouteTable => &[
            VPC,
            ("route-table-id", "RouteTableId"),
            ("association.main", "Associations.Main"),
            ("association.subnet-id", "Associations.SubnetId"),
        ],
        Kind::NetworkAcl => &[VPC, ("network-acl-id", "NetworkAclId"), ("default", "IsDefault")],
        Kind::InternetGateway => &[
            OWNER,
            ("internet-gateway-id", "InternetGatewayId"),
            ("attachment.vpc-id", "Attachments.VpcId"),
            ("attachment.state", "Attachments.State"),
        ],
        Kind::Instance => &[
            VPC,
            SUBNET,
            ("instance-id", "InstanceId"),
            ("instance-state-name", "State.Name"),
            ("instance.group-id", "SecurityGroups.GroupId"),
            ("private-ip-address", "PrivateIpAddress"),
        ],
        Kind::Volume => {
            &[("volume-id", "VolumeId"), ("status", "State"), ("attachment.instance-id", "Attachments.InstanceId")]
        }
        Kind::Snapshot => &[("snapshot-id", "SnapshotId"), ("volume-id", "VolumeId"), ("status", "State")],
        Kind::LaunchTemplate => &[("launch-template-name", "LaunchTemplateName")],
        Kind::Address => &[
            ("allocation-id", "AllocationId"),
            ("association-id", "AssociationId"),
            ("instance-id", "InstanceId"),
            ("network-interface-id", "NetworkInterfaceId"),
            ("public-ip", "PublicIp"),
        ],
        Kind::Interface => &[
            VPC,
            SUBNET,
            OWNER,
            ("network-interface-id", "NetworkInterfaceId"),
            ("group-id", "Groups.GroupId"),
            ("status", "Status"),
            ("description", "Description"),
            ("interface-type", "InterfaceType"),
            ("requester-id", "RequesterId"),
            ("requester-managed", "RequesterManaged"),
            ("private-ip-address", "PrivateIpAddress"),
            ("addresses.private-ip-address", "PrivateIpAddresses.PrivateIpAddress"),
            ("association.allocation-id", "Association.AllocationId"),
            ("association.public-ip", "Association.PublicIp"),
            ("attachment.attachment-id", "Attachment.AttachmentId"),
            ("attachment.instance-id", "Attachment.InstanceId"),
            ("attachment.instance-owner-id", "Attachment.InstanceOwnerId"),
        ],
        Kind::NatGateway => &[VPC, SUBNET, STATE, ("nat-gateway-id", "NatGatewayId")],
        Kind::VpcEndpoint => &[
            VPC,
            ("vpc-endpoint-id", "VpcEndpointId"),
            ("vpc-endpoint-state", "State"),
            ("vpc-endpoint-type", "VpcEndpointType"),
            ("service-name", "ServiceName"),
        ],
        Kind::EndpointService => {
            &[("service-id", "ServiceId"), ("service-name", "ServiceName"), ("service-state", "ServiceState")]
        }
        Kind::PeeringConnection => &[
            ("requester-vpc-info.vpc-id", "RequesterVpcInfo.VpcId"),
            ("accepter-vpc-info.vpc-id", "AccepterVpcInfo.VpcId"),
        ],
        Kind::VpnGateway => &[STATE, ("attachment.vpc-id", "VpcAttachments.VpcId")],
        Kind::CarrierGateway | Kind::TransitAttachment => &[VPC, STATE],
        Kind::EgressOnlyGateway
        | Kind::HostedZone
        | Kind::TargetGroup
        | Kind::ClassicBalancer
        | Kind::Balancer
        | Kind::Cluster => &[],
    }
}

enum Subject<'a> {
    Path(&'static str),
    TagKey,
    Tag(&'a str),
}

pub(super) struct Filter<'a> {
    name: &'a str,
    subject: Subject<'a>,
    values: Vec<&'a str>,
    /// Only if a value has a wildcard.
    pattern: Option<Regex>,
}

pub(super) fn parse(known: Known, input: &Value) -> Result<Vec<Filter<'_>>> {
    input.items("Filter").iter().map(|filter| Filter::parse(known, filter)).collect()
}

impl<'a> Filter<'a> {
    fn parse(known: Known, filter: &'a Value) -> Result<Self> {
        let (name, values) = (filter.text("Name"), filter.texts("Value"));
        let subject = match (known.iter().find(|(it, _)| *it == name), name.strip_prefix("tag:")) {
            (Some((_, path)), _) => Subject::Path(path),
            (_, Some(key)) => Subject::Tag(key),
            _ if name == "tag-key" => Subject::TagKey,
            _ => return Err(Api::Ec2.invalid(format!("The filter '{name}' is invalid"))),
        };
        if values.len() > MOST_VALUES {
            return Err(Error::new(
                "FilterLimitExceeded",
                "The maximum number of filter values in a single call is 200",
            ));
        }
        let pattern = values.iter().any(|value| value.contains(['*', '?', '\\'])).then(|| {
            let choices: Vec<_> = values.iter().map(|value| as_regex(value)).collect();
            Regex::new(&format!("(?s)^(?:{})$", choices.join("|")))
                .map_err(|_| Api::Ec2.invalid("A filter is too large"))
        });
        Ok(Self { name, subject, values, pattern: pattern.transpose()? })
    }

    pub(super) fn passes(&self, resource: &Value) -> bool {
        let matches =
            |text: &str| self.pattern.as_ref().map_or_else(|| self.values.contains(&text), |it| it.is_match(text));
        let mut tags = resource.items("Tags").iter().chain(resource.items("TagSet"));
        match self.subject {
            Subject::Path(path) => texts_at(resource, path).iter().any(|text| matches(text)),
            Subject::TagKey => tags.any(|tag| matches(tag.text("Key"))),
            Subject::Tag(key) => tags.any(|tag| tag["Key"] == key && matches(tag.text("Value"))),
        }
    }

    /// The only ids that can pass, if it compares `id_field`.
    pub(super) fn ids(&self, id_field: &str) -> Option<Vec<&'a str>> {
        let is_exact = self.pattern.is_none() && matches!(self.subject, Subject::Path(path) if path == id_field);
        is_exact.then(|| self.values.clone())
    }

    /// The links of which whatever passes has one, if the store has an index for it.
    pub(super) fn links(&self, kind: Kind) -> Option<Vec<Link>> {
        let link: fn(String) -> Link = match (kind, self.name) {
            _ if self.pattern.is_some() => return None,
            (Kind::Interface, "description") => Link::Description,
            (Kind::Interface, "group-id" | "subnet-id" | "attachment.instance-id" | "association.allocation-id")
            | (Kind::SecurityGroup, "ip-permission.group-id" | "egress.ip-permission.group-id") => Link::To,
            _ => return None,
        };
        Some(self.values.iter().map(|value| link((*value).to_owned())).collect())
    }
}

fn as_regex(value: &str) -> String {
    let (mut pattern, mut letters) = (String::new(), value.chars());
    while let Some(letter) = letters.next() {
        pattern += &match letter {
            '*' => ".*".into(),
            '?' => ".".into(),
            '\\' => regex::escape(&letters.next().unwrap_or('\\').to_string()),
            other => regex::escape(&other.to_string()),
        };
    }
    pattern
}
