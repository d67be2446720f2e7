//! The defaults of what joins a VPC to other networks, and of what its subnets are associated with.

use serde_json::{Value, json};

use super::{Result, each, expand};
use crate::aws::kind::Kind;
use crate::aws::region::Region;
use crate::json::{Fields, fill};

impl Region {
    /// A route table or a network ACL.
    pub(super) fn complete_associated(&mut self, resource: &mut Value) -> Result {
        self.in_vpc(resource, None)?;
        fill(resource, json!({"Associations": []}))?;
        each(resource, "Associations", |association| {
            expand(association, "SubnetId")?;
            association.get_mut("SubnetId").into_iter().for_each(|subnet| self.resolve(Kind::Subnet, subnet));
            Ok(())
        })
    }

    pub(super) fn complete_peering(&mut self, peering: &mut Value) -> Result {
        let elsewhere = json!({"VpcId": "vpc-0fedcba9876543210", "OwnerId": "210987654321"});
        let defaults =
            json!({"RequesterVpcInfo": self.usual_vpc(), "AccepterVpcInfo": elsewhere, "Status": {"Code": "active"}});
        fill(peering, defaults)?;
        for end in ["RequesterVpcInfo", "AccepterVpcInfo"] {
            expand(&mut peering[end], "VpcId")?;
            if peering[end]["OwnerId"].is_null() {
                self.in_vpc(&mut peering[end], None)?;
            }
        }
        Ok(())
    }

    pub(super) fn complete_attached(&mut self, gateway: &mut Value, field: &str) -> Result {
        fill(gateway, json!({field: [self.usual_vpc()]}))?;
        each(gateway, field, |attachment| {
            expand(attachment, "VpcId")?;
            fill(attachment, json!({"State": "attached"}))?;
            self.in_vpc(attachment, None)
        })
    }

    pub(super) fn complete_transit_attachment(&mut self, attachment: &mut Value) -> Result {
        fill(attachment, json!({"State": "available", "TransitGatewayId": "tgw-0a1b2c3d4e5f60001"}))?;
        let links = attachment.items("SubnetIds").to_vec();
        attachment["SubnetIds"] = self.in_subnets(attachment, &links)?.into_iter().map(|(id, _)| id).collect();
        Ok(())
    }
}
