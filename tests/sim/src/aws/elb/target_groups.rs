//! Target groups and the health of their targets.

use serde_json::{Value, json};

use super::classic::is_repeat;
use super::{PAGING, check_name, invalid, new_tags, shown};
use crate::aws::api::Action;
use crate::aws::error::{Error, Result};
use crate::aws::kind::Kind;
use crate::aws::links::Link;
use crate::aws::region::Region;
use crate::json::{Fields, overwrite, texts_at, without};

const KIND: Kind = Kind::TargetGroup;

pub(super) const ACTIONS: &[Action] = &[
    ("DescribeTargetGroups", "LoadBalancerArn TargetGroupArns Names Marker PageSize", Region::describe_target_groups),
    ("DescribeTargetGroupAttributes", "TargetGroupArn!", |region, input| region.attributes(KIND, input)),
    ("ModifyTargetGroupAttributes", "TargetGroupArn! Attributes!", |region, input| {
        region.modify_attributes(KIND, input)
    }),
    ("DescribeTargetHealth", "TargetGroupArn! Include", Region::describe_target_health),
    (
        "CreateTargetGroup",
        "Name! Protocol! Port! VpcId! ProtocolVersion HealthCheckProtocol HealthCheckPort HealthCheckEnabled \
         HealthCheckPath HealthCheckIntervalSeconds HealthCheckTimeoutSeconds HealthyThresholdCount \
         UnhealthyThresholdCount Matcher TargetType Tags IpAddressType",
        Region::create_target_group,
    ),
    ("RegisterTargets", "TargetGroupArn! Targets!", Region::register_targets),
    ("DeleteTargetGroup", "TargetGroupArn!", Region::delete_target_group),
];

impl Region {
    fn describe_target_groups(&mut self, input: &Value) -> Result {
        let Some(arn) = input["LoadBalancerArn"].as_str() else {
            return self.describe_balancing(KIND, "TargetGroups", input, "TargetGroupArns", "Names");
        };
        let paths = ["listeners.DefaultActions", "listeners.rules.Actions"];
        let balancer = self.get(Kind::Balancer, arn)?;
        let arns = paths
            .iter()
            .flat_map(|path| texts_at(balancer, &format!("{path}.ForwardConfig.TargetGroups.TargetGroupArn")));
        let groups = std::collections::BTreeSet::from_iter(arns).into_iter();
        let groups = groups.filter_map(|arn| self.store.get(KIND, &arn).map(|group| (arn, group)));
        Ok(self.page(&PAGING, "TargetGroups", input)?.fill(groups, |group| shown(&self.view(KIND, group))))
    }

    fn describe_target_health(&mut self, input: &Value) -> Result {
        let group = self.get(KIND, input.text("TargetGroupArn"))?;
        let is_used = self.store.users(group.id()).next().is_some();
        let describe = |entry: &Value| {
            let given = entry["TargetHealth"]["State"].as_str().or(group["health"].as_str());
            let state =
                if is_used { given.unwrap_or_else(|| self.health_of(entry["Target"].text("Id"))) } else { "unused" };
            let mut health = json!({"State": state});
            entry["TargetHealth"].get("Reason").into_iter().for_each(|reason| health["Reason"] = reason.clone());
            json!({"Target": entry["Target"], "TargetHealth": health})
        };
        Ok(json!({"TargetHealthDescriptions": group.items("targets").iter().map(describe).collect::<Value>()}))
    }

    fn health_of(&self, target: &str) -> &'static str {
        let mut interfaces = self.store.linked(Kind::Interface, Link::PrivateAddress(target.into()));
        match self.instance_state(target) {
            Some("running") => "healthy",
            Some(_) => "unused",
            None if interfaces.any(|interface| interface["Status"] == "in-use") => "healthy",
            None => "unhealthy",
        }
    }

    fn create_target_group(&mut self, input: &Value) -> Result {
        check_name(input.text("Name"))?;
        self.get(Kind::Vpc, input.text("VpcId")).map_err(|error| invalid(error.message))?;
        let mut group = without(input.clone(), &["Name", "Tags"]);
        let arn = match self.store.named(KIND, input.text("Name")) {
            Some(existing) if is_repeat(&group, existing) => existing.id().to_owned(),
            Some(_) => return Err(Error::new("DuplicateTargetGroupName", "The name is in use with other settings")),
            None => {
                overwrite(&mut group, json!({"name": input["Name"], "Tags": new_tags(input)?}));
                self.create(KIND, group)?
            }
        };
        Ok(json!({"TargetGroups": [shown(self.get(KIND, &arn)?)]}))
    }

    fn register_targets(&mut self, input: &Value) -> Result {
        let group = self.get(KIND, input.text("TargetGroupArn"))?;
        let mut targets = group.items("targets").to_vec();
        for target in input.items("Targets") {
            if group["TargetType"] == "instance" && self.instance_state(target.text("Id")) != Some("running") {
                return Err(Error::new(
                    "InvalidTarget",
                    format!("The target {} is not in a running state", target["Id"]),
                ));
            }
            let entry = json!({"Target": {"Id": target["Id"], "Port": target.get("Port").unwrap_or(&group["Port"])}});
            targets.extend((!targets.contains(&entry)).then_some(entry));
        }
        self.set(KIND, input.text("TargetGroupArn"), json!({"targets": targets})).map(|()| json!({}))
    }

    fn delete_target_group(&mut self, input: &Value) -> Result {
        let arn = input.text("TargetGroupArn");
        if !arn.starts_with(&self.place.arn("elasticloadbalancing", "targetgroup/")) {
            return Err(invalid(format!("'{arn}' is not a valid target group ARN")));
        }
        if self.store.users(arn).next().is_some() || self.in_use_until.get(arn).is_some_and(|until| self.now < *until) {
            return Err(Error::new(
                "ResourceInUse",
                format!("Target group '{arn}' is currently in use by a listener or a rule"),
            ));
        }
        self.delete(KIND, arn);
        Ok(json!({}))
    }
}
