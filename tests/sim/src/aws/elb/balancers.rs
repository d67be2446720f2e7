//! Application and network load balancers.

use serde_json::{Value, json};

use super::classic::is_repeat;
use super::{check_name, invalid, new_tags, shown};
use crate::aws::api::Action;
use crate::aws::error::{Error, Result};
use crate::aws::kind::Kind;
use crate::aws::links::{self, Link};
use crate::aws::region::{Due, Region};
use crate::json::{Fields, only, overwrite};
use crate::time;

pub(super) const ACTIONS: &[Action] = &[
    ("DescribeLoadBalancers", "LoadBalancerArns Names Marker PageSize", |region, input| {
        region.describe_balancing(Kind::Balancer, "LoadBalancers", input, "LoadBalancerArns", "Names")
    }),
    ("DescribeLoadBalancerAttributes", "LoadBalancerArn!", |region, input| region.attributes(Kind::Balancer, input)),
    ("ModifyLoadBalancerAttributes", "LoadBalancerArn! Attributes!", |region, input| {
        region.modify_attributes(Kind::Balancer, input)
    }),
    (
        "CreateLoadBalancer",
        "Name! Subnets SubnetMappings SecurityGroups Scheme Tags Type IpAddressType",
        Region::create_balancer,
    ),
    ("DeleteLoadBalancer", "LoadBalancerArn!", Region::delete_balancer),
];

impl Region {
    fn create_balancer(&mut self, input: &Value) -> Result {
        check_name(input.text("Name"))?;
        if !input["Subnets"].is_null() && !input["SubnetMappings"].is_null() {
            return Err(invalid("You can specify either subnets or subnet mappings, not both"));
        }
        let plain = input.items("Subnets").iter().map(|id| json!({"SubnetId": id}));
        let mappings: Vec<_> = plain.chain(input.items("SubnetMappings").iter().cloned()).collect();
        self.check_network(&mappings.iter().map(|it| it.text("SubnetId")).collect::<Vec<_>>(), input)?;
        let mut balancer = only(input, &["SecurityGroups", "Scheme", "Type", "IpAddressType"]);
        if let Some(existing) = self.store.named(Kind::Balancer, input.text("Name")) {
            return match is_repeat(&balancer, existing) {
                true => Ok(json!({"LoadBalancers": [shown(existing)]})),
                false => Err(Error::new("DuplicateLoadBalancerName", "The name is in use with other settings")),
            };
        }
        let zones = mappings.iter().map(|mapping| self.zone_for(mapping)).collect::<Result>()?;
        let fields = json!({"name": input["Name"], "AvailabilityZones": zones, "Tags": new_tags(input)?,
                            "CreatedTime": "now", "State": {"Code": "provisioning"}});
        overwrite(&mut balancer, fields);
        let arn = self.create(Kind::Balancer, balancer)?;
        self.schedule(
            self.settings.operation_time,
            Kind::Balancer,
            &arn,
            Due::Turn("/State/Code", "provisioning", "active"),
        );
        Ok(json!({"LoadBalancers": [shown(self.get(Kind::Balancer, &arn)?)]}))
    }

    fn zone_for(&self, mapping: &Value) -> Result {
        if let Some(id) = mapping["AllocationId"].as_str() {
            let missing = || Error::new("AllocationIdNotFound", format!("The allocation ID '{id}' does not exist"));
            let address = self.store.get(Kind::Address, id).ok_or_else(missing)?;
            if self.view(Kind::Address, address)["AssociationId"].is_string() {
                return Err(Error::new("ResourceInUse", "The allocation IDs are not available for use"));
            }
        }
        let address = Some(only(mapping, &["AllocationId", "PrivateIPv4Address"])).filter(|it| *it != json!({}));
        Ok(json!({"SubnetId": mapping["SubnetId"], "LoadBalancerAddresses": Vec::from_iter(address)}))
    }

    fn delete_balancer(&mut self, input: &Value) -> Result {
        let arn = input.text("LoadBalancerArn");
        if !["app", "net", "gwy"]
            .iter()
            .any(|sort| arn.starts_with(&self.place.arn("elasticloadbalancing", &format!("loadbalancer/{sort}/"))))
        {
            return Err(invalid(format!("'{arn}' is not a valid load balancer ARN")));
        }
        let Some(balancer) = self.store.get(Kind::Balancer, arn) else { return Ok(json!({})) };
        if balancer["attributes"]["deletion_protection.enabled"] == "true" {
            let message = format!("Load balancer '{arn}' cannot be deleted because deletion protection is enabled");
            return Err(Error::new("OperationNotPermitted", message));
        } else if self.store.users(arn).next().is_some() {
            let message = format!(
                "Load balancer '{arn}' cannot be deleted because it is currently associated with another service"
            );
            return Err(Error::new("ResourceInUse", message));
        }
        self.delete(Kind::Balancer, arn);
        Ok(json!({}))
    }

    pub(in crate::aws) fn let_go_of_target_groups(&mut self, balancer: &Value) {
        let until = time::after(self.now, self.settings.target_group_linger);
        for link in links::of(Kind::Balancer, balancer) {
            if let Link::To(arn) = link
                && self.store.get(Kind::TargetGroup, &arn).is_some()
            {
                self.in_use_until.insert(arn, until);
            }
        }
    }
}
