//! The defaults of EC2's resources.

use std::net::Ipv4Addr;

use serde_json::{Value, json};

use super::{Result, each, expand};
use crate::aws::digits;
use crate::aws::kind::Kind;
use crate::aws::region::Region;
use crate::json::{Fields, fill, take, without};

const INSTANCE_STATES: [(&str, u8); 6] =
    [("pending", 0), ("running", 16), ("shutting-down", 32), ("terminated", 48), ("stopping", 64), ("stopped", 80)];

/// An address in the /10 network that starts at `base`.
pub(super) fn address_in(base: Ipv4Addr, seed: &str) -> String {
    Ipv4Addr::from_bits(base.to_bits() | u32::from_str_radix(&digits(seed, 6), 16).unwrap_or_default() >> 2).to_string()
}

fn private_address(resource: &Value) -> String {
    address_in(Ipv4Addr::new(10, 0, 0, 0), resource.id())
}

impl Region {
    fn zone(&self) -> String {
        format!("{}a", self.place.region)
    }

    pub(super) fn complete_vpc(&mut self, vpc: &mut Value) -> Result {
        let defaults = json!({
            "CidrBlock": "10.0.0.0/16", "State": "available", "IsDefault": false, "InstanceTenancy": "default",
            "DhcpOptionsId": "default", "OwnerId": self.place.account, "attributes": {},
        });
        fill(vpc, defaults)?;
        let defaults =
            json!({"EnableDnsSupport": true, "EnableDnsHostnames": false, "EnableNetworkAddressUsageMetrics": false});
        fill(&mut vpc["attributes"], defaults)
    }

    pub(super) fn complete_subnet(&mut self, subnet: &mut Value) -> Result {
        self.in_vpc(subnet, None)?;
        let defaults = json!({
            "CidrBlock": "10.0.0.0/24", "State": "available", "AvailabilityZone": self.zone(),
            "MapPublicIpOnLaunch": false, "DefaultForAz": false, "OwnerId": self.place.account,
            "SubnetArn": self.place.arn("ec2", &format!("subnet/{}", subnet.id())),
        });
        fill(subnet, defaults)
    }

    pub(super) fn complete_internet_gateway(&mut self, gateway: &mut Value) -> Result {
        fill(gateway, json!({"Attachments": [self.usual_vpc()], "OwnerId": self.place.account}))?;
        each(gateway, "Attachments", |attachment| {
            expand(attachment, "VpcId")?;
            fill(attachment, json!({"State": "available"}))?;
            self.in_vpc(attachment, None)
        })
    }

    /// Settles a list of `GroupId` and `GroupName`.
    fn in_groups(&mut self, resource: &mut Value, field: &str) -> Result {
        fill(resource, json!({field: []}))?;
        let vpc = resource["VpcId"].clone();
        each(resource, field, |group| {
            expand(group, "GroupId")?;
            self.imply(Kind::SecurityGroup, &mut group["GroupId"], &vpc)?;
            let found = self.store.get(Kind::SecurityGroup, group.text("GroupId"));
            fill(group, json!({"GroupName": found.map(|it| it.text("name"))}))
        })
    }

    pub(super) fn complete_instance(&mut self, instance: &mut Value) -> Result {
        if instance["State"].is_null() {
            instance["State"] = "running".into();
        }
        expand(&mut instance["State"], "Name")?;
        let state = INSTANCE_STATES.iter().find(|(name, _)| instance["State"]["Name"] == *name);
        instance["State"]["Code"] = state.ok_or("State is none of an instance's states")?.1.into();
        self.date(instance, "LaunchTime")?;
        fill(instance, json!({"InstanceType": "m5.large", "ImageId": "ami-0a1b2c3d4e5f60001"}))?;
        if instance["State"]["Name"] == "terminated" {
            *instance = without(instance.take(), &["VpcId", "SubnetId", "SecurityGroups", "PrivateIpAddress"]);
            return Ok(());
        }
        let zone = self.in_subnet(instance)?;
        self.in_groups(instance, "SecurityGroups")?;
        let defaults = json!({"Placement": {"AvailabilityZone": zone}, "PrivateIpAddress": private_address(instance)});
        fill(instance, defaults)
    }

    pub(super) fn complete_volume(&mut self, volume: &mut Value) -> Result {
        if let mut instance @ Value::String(_) = take(volume, "instance") {
            self.resolve(Kind::Instance, &mut instance);
            volume["Attachments"] = json!([{"InstanceId": instance, "VolumeId": volume.id(), "State": "attached"}]);
            volume["State"] = "in-use".into();
        }
        let state = if volume.items("Attachments").is_empty() { "available" } else { "in-use" };
        self.date(volume, "CreateTime")?;
        fill(
            volume,
            json!({"State": state, "Attachments": [], "Size": 20, "VolumeType": "gp3", "AvailabilityZone": self.zone()}),
        )
    }

    pub(super) fn complete_snapshot(&mut self, snapshot: &mut Value) -> Result {
        self.date(snapshot, "StartTime")?;
        fill(
            snapshot,
            json!({"State": "completed", "VolumeId": "vol-ffffffff", "VolumeSize": 20, "OwnerId": self.place.account}),
        )
    }

    pub(super) fn complete_launch_template(&mut self, template: &mut Value) -> Result {
        self.date(template, "CreateTime")?;
        fill(
            template,
            json!({"DefaultVersionNumber": 1, "LatestVersionNumber": 1, "data": {"ImageId": "ami-0a1b2c3d4e5f60001"}}),
        )
    }

    /// A record may give `values`, or an `alias`, in place of the API's nested fields.
    pub(super) fn complete_hosted_zone(&mut self, zone: &mut Value) -> Result {
        each(zone, "vpcs", |vpc| {
            self.resolve(Kind::Vpc, vpc);
            Ok(())
        })?;
        fill(zone, json!({"records": []}))?;
        each(zone, "records", |record| {
            record["Name"] = format!("{}.", record.text("Name").trim_end_matches('.')).into();
            if let Value::Array(values) = take(record, "values") {
                fill(record, json!({"TTL": "300"}))?;
                record["ResourceRecords"] = values.into_iter().map(|value| json!({"Value": value})).collect();
            }
            if let Value::String(host) = take(record, "alias") {
                record["AliasTarget"] = json!({"HostedZoneId": "Z35SXDOTRQ7X7K", "DNSName": format!("{host}."), "EvaluateTargetHealth": "true"});
            }
            Ok(())
        })
    }

    pub(super) fn complete_address(&mut self, address: &mut Value) -> Result {
        if address["PublicIp"].is_null() {
            self.naming.addresses += 1;
            let next = Ipv4Addr::new(198, 18, 0, 0).to_bits() + self.naming.addresses;
            address["PublicIp"] = Ipv4Addr::from_bits(next).to_string().into();
        }
        for (field, kind) in [("NetworkInterfaceId", Kind::Interface), ("InstanceId", Kind::Instance)] {
            if address[field].is_string() {
                self.resolve(kind, &mut address[field]);
                fill(address, json!({"AssociationId": format!("eipassoc-0{}", digits(address.id(), 16))}))?;
            }
        }
        fill(address, json!({"Domain": "vpc", "PublicIpv4Pool": "amazon", "NetworkBorderGroup": self.place.region}))
    }

    pub(super) fn complete_interface(&mut self, interface: &mut Value) -> Result {
        let zone = self.in_subnet(interface)?;
        self.in_groups(interface, "Groups")?;
        let defaults = json!({
            "AvailabilityZone": zone, "Description": "", "InterfaceType": "interface", "OwnerId": self.place.account,
            "RequesterManaged": false, "PrivateIpAddress": private_address(interface), "Status": "available",
        });
        fill(interface, defaults)?;
        let primary = json!([{"Primary": true, "PrivateIpAddress": interface["PrivateIpAddress"]}]);
        fill(interface, json!({"PrivateIpAddresses": primary}))?;
        if let instance @ Value::String(_) = take(interface, "instance") {
            interface["Attachment"] = json!({"InstanceId": instance});
        }
        if interface["Status"] == "in-use" {
            fill(interface, json!({"Attachment": {}}))?;
        }
        let hash = digits(interface.id(), 16);
        if let Some(attachment) = interface.get_mut("Attachment") {
            fill(attachment, json!({"Status": "attached", "DeviceIndex": 1, "DeleteOnTermination": false}))?;
            let prefix = attachment.get_mut("InstanceId").map_or("ela", |instance| {
                self.resolve(Kind::Instance, instance);
                "eni"
            });
            fill(attachment, json!({"AttachmentId": format!("{prefix}-attach-0{hash}")}))?;
            if interface["Status"] == "available" {
                interface["Status"] = "in-use".into();
            }
        }
        let Some(association) = interface.get_mut("Association") else { return Ok(()) };
        if let Some(link) = association.get_mut("AllocationId") {
            self.resolve(Kind::Address, link);
            let lent = self.store.get(Kind::Address, association.text("AllocationId")).map(|it| &it["PublicIp"]);
            let id = format!("eipassoc-0{hash}");
            fill(association, json!({"PublicIp": lent, "AssociationId": id, "IpOwnerId": self.place.account}))?;
        }
        fill(association, json!({"PublicIp": address_in(Ipv4Addr::new(100, 64, 0, 0), &hash), "IpOwnerId": "amazon"}))
    }

    pub(super) fn complete_nat_gateway(&mut self, gateway: &mut Value) -> Result {
        self.in_subnet(gateway)?;
        self.date(gateway, "CreateTime")?;
        fill(gateway, json!({"State": "available", "ConnectivityType": "public", "NatGatewayAddresses": []}))?;
        each(gateway, "NatGatewayAddresses", |address| {
            expand(address, "AllocationId")?;
            self.resolve(Kind::Address, &mut address["AllocationId"]);
            Ok(())
        })
    }

    pub(super) fn complete_vpc_endpoint(&mut self, endpoint: &mut Value) -> Result {
        let service = format!("com.amazonaws.{}.sts", self.place.region);
        fill(endpoint, json!({"VpcEndpointType": "Interface", "State": "available", "ServiceName": service}))?;
        if endpoint["VpcEndpointType"] == "Gateway" {
            return self.in_vpc(endpoint, None);
        }
        let links = endpoint.items("SubnetIds").to_vec();
        endpoint["SubnetIds"] = self.in_subnets(endpoint, &links)?.into_iter().map(|(id, _)| id).collect();
        self.in_groups(endpoint, "Groups")
    }

    pub(super) fn complete_endpoint_service(&mut self, service: &mut Value) -> Result {
        let name = format!("com.amazonaws.vpce.{}.{}", self.place.region, service.id());
        fill(service, json!({"ServiceName": name, "ServiceState": "Available", "NetworkLoadBalancerArns": []}))?;
        each(service, "NetworkLoadBalancerArns", |link| {
            self.resolve(Kind::Balancer, link);
            Ok(())
        })
    }
}
