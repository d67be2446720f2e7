//! VPCs, subnets, route tables and gateways.

use serde_json::{Value, json};

use super::{done, new_tags};
use crate::aws::api::{Action, Api};
use crate::aws::error::{Error, Result};
use crate::aws::kind::Kind;
use crate::aws::links::{Link, is_default};
use crate::aws::region::Region;
use crate::json::{Fields, only, without};

pub(super) const ACTIONS: &[Action] = &[
    ("CreateVpc", "CidrBlock! InstanceTenancy AmazonProvidedIpv6CidrBlock TagSpecification", |region, input| {
        region.create_tagged(Kind::Vpc, "vpc", input, only(input, &["CidrBlock", "InstanceTenancy"]), "Vpc")
    }),
    ("DeleteVpc", "VpcId!", |region, input| region.delete_unused(Kind::Vpc, "vpc", input)),
    ("DescribeVpcAttribute", "VpcId! Attribute!", Region::describe_vpc_attribute),
    (
        "ModifyVpcAttribute",
        "VpcId! EnableDnsSupport EnableDnsHostnames EnableNetworkAddressUsageMetrics",
        |region, input| {
            region
                .update(Kind::Vpc, input.text("VpcId"), |vpc| switch(&mut vpc["attributes"], input, "VpcId"))
                .and(done())
        },
    ),
    ("CreateSubnet", "VpcId! CidrBlock! AvailabilityZone TagSpecification", |region, input| {
        region.get(Kind::Vpc, input.text("VpcId"))?;
        region.create_tagged(
            Kind::Subnet,
            "subnet",
            input,
            only(input, &["VpcId", "CidrBlock", "AvailabilityZone"]),
            "Subnet",
        )
    }),
    ("DeleteSubnet", "SubnetId!", |region, input| region.delete_unused(Kind::Subnet, "subnet", input)),
    ("ModifySubnetAttribute", "SubnetId! MapPublicIpOnLaunch", |region, input| {
        region.update(Kind::Subnet, input.text("SubnetId"), |subnet| switch(subnet, input, "SubnetId")).and(done())
    }),
    ("CreateInternetGateway", "TagSpecification", |region, input| {
        region.create_tagged(
            Kind::InternetGateway,
            "internet-gateway",
            input,
            json!({"Attachments": []}),
            "InternetGateway",
        )
    }),
    ("AttachInternetGateway", "InternetGatewayId! VpcId!", Region::attach_gateway),
    ("DetachInternetGateway", "InternetGatewayId! VpcId!", Region::detach_gateway),
    ("DeleteInternetGateway", "InternetGatewayId!", |region, input| {
        region.delete_unused(Kind::InternetGateway, "internetGateway", input)
    }),
    ("DeleteRouteTable", "RouteTableId!", |region, input| {
        region.delete_unassociated(Kind::RouteTable, "routeTable", input)
    }),
    ("DeleteNetworkAcl", "NetworkAclId!", |region, input| {
        region.delete_unassociated(Kind::NetworkAcl, "networkAcl", input)
    }),
];

fn has_dependencies(noun: &str, id: &str) -> Error {
    Error::new("DependencyViolation", format!("The {noun} '{id}' has dependencies and cannot be deleted."))
}

/// Sets each `Name.Value` of the request.
fn switch(fields: &mut Value, input: &Value, id_field: &str) -> Result<()> {
    for (name, setting) in without(input.clone(), &[id_field, "DryRun"]).as_object().into_iter().flatten() {
        fields[name] = (setting["Value"] == "true" || setting["Value"] == true).into();
    }
    Ok(())
}

impl Region {
    pub(super) fn create_tagged(
        &mut self,
        kind: Kind,
        sort: &str,
        input: &Value,
        mut resource: Value,
        field: &str,
    ) -> Result {
        resource["Tags"] = new_tags(input, sort)?;
        let id = self.create(kind, resource)?;
        Ok(json!({field: self.get(kind, &id)?}))
    }

    fn delete_unused(&mut self, kind: Kind, noun: &str, input: &Value) -> Result {
        let id = input.text(kind.names().id_field);
        let is_attached = !self.get(kind, id)?.items("Attachments").is_empty();
        if is_attached || self.store.users(id).any(|(kind, user)| !is_default(kind, user)) {
            return Err(has_dependencies(noun, id));
        }
        self.delete(kind, id);
        done()
    }

    fn delete_unassociated(&mut self, kind: Kind, noun: &str, input: &Value) -> Result {
        let resource = self.get(kind, input.text(kind.names().id_field))?;
        let is_living = |association: &Value| self.store.get(Kind::Subnet, association.text("SubnetId")).is_some();
        if is_default(kind, resource) || resource.items("Associations").iter().any(is_living) {
            return Err(has_dependencies(noun, resource.id()));
        }
        self.delete_unused(kind, noun, input)
    }

    pub(in crate::aws) fn delete_defaults(&mut self, vpc: &str) {
        for kind in [Kind::SecurityGroup, Kind::RouteTable, Kind::NetworkAcl] {
            self.store.linked_ids(kind, Link::DefaultOf(vpc.into())).iter().for_each(|id| self.delete(kind, id));
        }
    }

    pub(super) fn is_default_vpc(&self, id: &str) -> bool {
        self.store.get(Kind::Vpc, id).is_some_and(|vpc| vpc["IsDefault"] == true)
    }

    fn describe_vpc_attribute(&mut self, input: &Value) -> Result {
        let vpc = self.get(Kind::Vpc, input.text("VpcId"))?;
        let mut attributes = vpc["attributes"].as_object().into_iter().flatten();
        let found = attributes.find(|(name, _)| name.eq_ignore_ascii_case(input.text("Attribute")));
        let (name, value) = found.ok_or_else(|| Api::Ec2.invalid("The attribute is not valid"))?;
        Ok(json!({"VpcId": vpc.id(), name: {"Value": value}}))
    }

    fn attach_gateway(&mut self, input: &Value) -> Result {
        let (id, vpc) = (input.text("InternetGatewayId"), input.text("VpcId"));
        self.get(Kind::Vpc, vpc)?;
        let has_gateway = self.store.linked(Kind::InternetGateway, Link::to(vpc)).next().is_some();
        if has_gateway || !self.get(Kind::InternetGateway, id)?.items("Attachments").is_empty() {
            return Err(Error::new(
                "Resource.AlreadyAssociated",
                format!("resource {id} or {vpc} is already attached"),
            ));
        }
        self.set(Kind::InternetGateway, id, json!({"Attachments": [vpc]})).and(done())
    }

    fn detach_gateway(&mut self, input: &Value) -> Result {
        let (id, vpc) = (input.text("InternetGatewayId"), input.text("VpcId"));
        if self.get(Kind::InternetGateway, id)?["Attachments"][0]["VpcId"] != vpc {
            return Err(Error::new("Gateway.NotAttached", format!("resource {id} is not attached to network {vpc}")));
        }
        if self.store.linked(Kind::Interface, Link::PublicIn(vpc.into())).next().is_some() {
            let advice = "Please unmap those public address(es) before detaching the gateway.";
            return Err(Error::new(
                "DependencyViolation",
                format!("Network {vpc} has some mapped public address(es). {advice}"),
            ));
        }
        self.set(Kind::InternetGateway, id, json!({"Attachments": []})).and(done())
    }
}
