//! What joins a blocked VPC to other networks: peerings, and VPN, egress-only, carrier and transit gateways.

use futures::future::join_all;
use serde::Deserialize;
use unsnag_cloud::{ErrorKind, Gaps};
use unsnag_core::{Presence, Resource, Role};

use crate::Aws;
use crate::marks::Marks;
use crate::observe::draft::Draft;
use crate::wire::{Api, List};

/// The kind, its list, and the largest page. The lists are short, and not all of them can filter by VPC.
const KINDS: [(&str, &str, Option<u32>); 5] = [
    ("vpc-peering-connection", "DescribeVpcPeeringConnections", Some(1000)),
    ("vpn-gateway", "DescribeVpnGateways", None),
    ("egress-only-internet-gateway", "DescribeEgressOnlyInternetGateways", Some(255)),
    ("carrier-gateway", "DescribeCarrierGateways", Some(1000)),
    ("transit-gateway-attachment", "DescribeTransitGatewayVpcAttachments", Some(1000)),
];
/// Still listed for a while, and holding nothing.
const ENDED: [&str; 5] = ["deleted", "detached", "rejected", "failed", "expired"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Connection {
    #[serde(alias = "vpcPeeringConnectionId", alias = "vpnGatewayId", alias = "egressOnlyInternetGatewayId")]
    #[serde(alias = "carrierGatewayId", alias = "transitGatewayAttachmentId")]
    id: String,
    vpc_id: String,
    state: String,
    status: Status,
    requester_vpc_info: End,
    accepter_vpc_info: End,
    #[serde(alias = "attachmentSet")]
    attachments: List<End>,
    subnet_ids: List<String>,
    tag_set: Marks,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    code: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct End {
    vpc_id: String,
    state: String,
}

impl Connection {
    fn state(&self) -> &str {
        if self.state.is_empty() { &self.status.code } else { &self.state }
    }

    fn vpcs(&self) -> impl Iterator<Item = &str> {
        let ends = self.attachments.item.iter().chain([&self.requester_vpc_info, &self.accepter_vpc_info]);
        let ends = ends.filter(|end| !ENDED.contains(&end.state.as_str())).map(|end| end.vpc_id.as_str());
        ends.chain([self.vpc_id.as_str()]).filter(|_| !ENDED.contains(&self.state()))
    }
}

#[derive(Default)]
pub(in crate::observe) struct Connections {
    /// Each with its kind, and the blocked VPCs that it holds.
    all: Vec<(&'static str, Connection, Vec<String>)>,
    pub hole: Option<String>,
    /// An older policy does not allow these reads. That must not stop the work that it does allow.
    pub omissions: Vec<String>,
}

impl Connections {
    pub(super) async fn read(aws: &Aws, vpcs: &[&str], gaps: &Gaps) -> Self {
        let mut connections = Self::default();
        if vpcs.is_empty() {
            return connections;
        }
        let lists = KINDS.map(|(_, action, page)| aws.client.list(Api::Ec2.ask(action).with_any("MaxResults", page)));
        for ((kind, ..), list) in KINDS.into_iter().zip(join_all(lists).await) {
            let plural = format!("{}s", kind.replace('-', " "));
            let list: Vec<Connection> = match list {
                Ok(list) => list,
                // A region that lacks a feature does not know its action.
                Err(error) if matches!(error.kind, ErrorKind::Forbidden | ErrorKind::Permanent) => {
                    connections.omissions.push(format!("{plural} ({error})"));
                    continue;
                }
                Err(error) => {
                    connections.hole = Some(gaps.note(format!("the {plural}"), error));
                    continue;
                }
            };
            for connection in list {
                let held = Vec::from_iter(connection.vpcs().filter(|vpc| vpcs.contains(vpc)).map(str::to_owned));
                connections.all.extend((!held.is_empty()).then_some((kind, connection, held)));
            }
        }
        connections
    }

    pub(in crate::observe) fn describe(&self, draft: &mut Draft) {
        for (kind, connection, vpcs) in &self.all {
            let Connection { id, tag_set, subnet_ids, .. } = connection;
            let is_leaving = connection.state() == "deleting";
            draft.add(Resource {
                protection: tag_set.protection(),
                presence: if is_leaving { Presence::Leaving { since: None } } else { Presence::Settled },
                ..Resource::new(id.as_str(), kind, tag_set.name.as_deref().unwrap_or(id), Role::Other)
            });
            vpcs.iter().chain(&subnet_ids.item).for_each(|held| draft.blocks(id, held));
        }
    }
}
