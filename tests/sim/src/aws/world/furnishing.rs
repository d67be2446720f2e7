//! What AWS makes along with a resource: a VPC's defaults, and the interfaces of whatever sits in a subnet.

use serde_json::{Value, json};

use super::Result;
use crate::aws::digits;
use crate::aws::kind::Kind;
use crate::aws::links::{Link, has_ended};
use crate::aws::region::Region;
use crate::json::{Fields, overwrite, texts_at};

impl Region {
    /// Makes what is missing, and makes it anew after a change.
    pub(super) fn furnish(&mut self, kind: Kind, id: &str) -> Result {
        for stale in self.store.linked_ids(Kind::Interface, Link::MadeFor(id.into())) {
            self.store.take(Kind::Interface, &stale);
        }
        let Some(owner) = self.store.get(kind, id).filter(|owner| !has_ended(owner)) else { return Ok(()) };
        let made = match kind {
            Kind::Vpc => self.missing_defaults(id),
            _ if !self.interfaces_of(kind, owner).is_empty() => Vec::new(),
            _ => interfaces(kind, owner).into_iter().map(|interface| (Kind::Interface, interface)).collect(),
        };
        for (index, (kind, mut resource)) in made.into_iter().enumerate() {
            let own_id = format!("{}0{}", kind.names().prefix, digits(&format!("{id} {kind:?} {index}"), 16));
            overwrite(&mut resource, json!({"id": own_id, "madeFor": id}));
            // A classic balancer's namesake can come while its interfaces linger.
            if self.store.get(kind, &own_id).is_none() {
                self.add(kind, resource)?;
            }
        }
        Ok(())
    }

    fn missing_defaults(&self, vpc: &str) -> Vec<(Kind, Value)> {
        let defaults = [
            (Kind::RouteTable, json!({"VpcId": vpc, "Associations": [{"Main": true}]})),
            (Kind::NetworkAcl, json!({"VpcId": vpc, "IsDefault": true})),
            (
                Kind::SecurityGroup,
                json!({"VpcId": vpc, "name": "default", "Description": "default VPC security group"}),
            ),
        ];
        let is_missing = |kind| self.store.linked(kind, Link::DefaultOf(vpc.into())).next().is_none();
        defaults.into_iter().filter(|(kind, _)| is_missing(*kind)).collect()
    }

    /// Listed or made.
    pub(in crate::aws) fn interfaces_of(&self, kind: Kind, owner: &Value) -> Vec<String> {
        match (kind, description(kind, owner)) {
            (_, Some(description)) => self.store.linked_ids(Kind::Interface, Link::Description(description)),
            (Kind::Instance, _) => (self.store.linked(Kind::Interface, Link::to(owner.id())))
                .filter(|interface| interface["Attachment"]["DeviceIndex"] == 0)
                .map(|interface| interface.id().to_owned())
                .collect(),
            _ => Vec::new(),
        }
    }
}

fn description(kind: Kind, owner: &Value) -> Option<String> {
    Some(match kind {
        Kind::ClassicBalancer | Kind::Balancer => format!("ELB {}", owner.id().split_once(":loadbalancer/")?.1),
        Kind::NatGateway => format!("Interface for NAT Gateway {}", owner.id()),
        Kind::VpcEndpoint => format!("VPC Endpoint Interface {}", owner.id()),
        Kind::TransitAttachment => format!("Network Interface for Transit Gateway Attachment {}", owner.id()),
        Kind::Cluster => format!("Amazon EKS {}", owner.text("name")),
        _ => return None,
    })
}

fn interfaces(kind: Kind, owner: &Value) -> Vec<Value> {
    let managed = |sort, requester, holder| {
        json!({"InterfaceType": sort, "RequesterManaged": true, "RequesterId": requester,
               "Description": description(kind, owner), "Attachment": {"InstanceOwnerId": holder}})
    };
    let (subnets, groups, template) = match kind {
        Kind::ClassicBalancer => ("Subnets", "SecurityGroups", managed("interface", "amazon-elb", "amazon-elb")),
        Kind::Balancer if owner["Type"] == "application" => {
            ("AvailabilityZones.SubnetId", "SecurityGroups", managed("interface", "amazon-elb", "amazon-elb"))
        }
        Kind::Balancer => (
            "AvailabilityZones.SubnetId",
            "SecurityGroups",
            managed("network_load_balancer", "210987654321", "amazon-aws"),
        ),
        Kind::NatGateway => ("SubnetId", "Groups", managed("nat_gateway", "210987654321", "amazon-aws")),
        Kind::VpcEndpoint => ("SubnetIds", "Groups.GroupId", managed("vpc_endpoint", "210987654321", "amazon-aws")),
        Kind::TransitAttachment => ("SubnetIds", "Groups", managed("transit_gateway", "210987654321", "amazon-aws")),
        Kind::Cluster => (
            "resourcesVpcConfig.subnetIds",
            "resourcesVpcConfig.clusterSecurityGroupId",
            managed("interface", "210987654321", "210987654321"),
        ),
        Kind::Instance => (
            "SubnetId",
            "SecurityGroups.GroupId",
            json!({"PrivateIpAddress": owner["PrivateIpAddress"], "hidden": owner["hidden"],
                   "Attachment": {"InstanceId": owner.id(), "DeviceIndex": 0, "DeleteOnTermination": true}}),
        ),
        _ => return Vec::new(),
    };
    let in_subnet = |(index, subnet): (usize, String)| {
        let mut interface = template.clone();
        overwrite(&mut interface, json!({"SubnetId": subnet, "Groups": texts_at(owner, groups)}));
        if let Some(association) = association(owner, index) {
            interface["Association"] = association;
        }
        interface
    };
    texts_at(owner, subnets).into_iter().enumerate().map(in_subnet).collect()
}

fn association(owner: &Value, index: usize) -> Option<Value> {
    let lent = [&owner["AvailabilityZones"][index]["LoadBalancerAddresses"][0], &owner["NatGatewayAddresses"][0]];
    if let Some(id) = lent.iter().find_map(|address| address["AllocationId"].as_str()) {
        Some(json!({"AllocationId": id}))
    } else if owner["Scheme"] == "internet-facing" || owner["ConnectivityType"] == "public" {
        Some(json!({}))
    } else {
        owner["PublicIpAddress"].as_str().map(|address| json!({"PublicIp": address}))
    }
}
