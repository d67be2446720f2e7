//! The defaults of load balancers, their listeners, and target groups.

use serde_json::{Value, json};

use super::{Result, each, expand};
use crate::aws::kind::Kind;
use crate::aws::region::Region;
use crate::aws::{digits, tags};
use crate::json::{Fields, fill, take};

impl Region {
    fn complete_any_balancer(&mut self, balancer: &mut Value) -> Result {
        self.date(balancer, "CreatedTime")?;
        let host = format!("{}-{}.{}.elb.example", balancer.text("name"), digits(balancer.id(), 8), self.place.region);
        fill(balancer, json!({"Scheme": "internet-facing", "DNSName": host, "SecurityGroups": [], "attributes": {}}))?;
        let vpc = balancer["VpcId"].clone();
        each(balancer, "SecurityGroups", |link| self.imply(Kind::SecurityGroup, link, &vpc))
    }

    pub(super) fn complete_classic_balancer(&mut self, balancer: &mut Value) -> Result {
        if let vpc @ Value::String(_) = take(balancer, "VPCId") {
            balancer["VpcId"] = vpc;
        }
        let links = balancer.items("Subnets").to_vec();
        let (subnets, mut zones): (Vec<_>, Vec<_>) = self.in_subnets(balancer, &links)?.into_iter().unzip();
        zones.dedup();
        self.complete_any_balancer(balancer)?;
        (balancer["Subnets"], balancer["VPCId"]) = (subnets.into(), take(balancer, "VpcId"));
        let defaults = json!({
            "AvailabilityZones": zones, "Instances": [], "BackendServerDescriptions": [], "policies": [],
            "ListenerDescriptions": [{}],
            "HealthCheck": {"Target": "TCP:30080", "Interval": 10, "Timeout": 5, "HealthyThreshold": 2, "UnhealthyThreshold": 6},
        });
        fill(balancer, defaults)?;
        each(balancer, "ListenerDescriptions", |entry| {
            fill(entry, json!({"Listener": {}, "PolicyNames": []}))?;
            let listener = &mut entry["Listener"];
            fill(listener, json!({"Protocol": "TCP", "LoadBalancerPort": 80, "InstancePort": 30080}))?;
            fill(listener, json!({"InstanceProtocol": listener["Protocol"]}))
        })?;
        each(balancer, "Instances", |instance| {
            expand(instance, "InstanceId")?;
            self.resolve(Kind::Instance, &mut instance["InstanceId"]);
            Ok(())
        })?;
        let attributes = json!({
            "CrossZoneLoadBalancing": {"Enabled": false}, "AccessLog": {"Enabled": false},
            "ConnectionDraining": {"Enabled": false, "Timeout": 300}, "ConnectionSettings": {"IdleTimeout": 60},
        });
        fill(&mut balancer["attributes"], attributes)
    }

    pub(super) fn complete_balancer(&mut self, balancer: &mut Value) -> Result {
        self.complete_zones(balancer)?;
        self.complete_any_balancer(balancer)?;
        let by_arn = if balancer.id().contains(":loadbalancer/net/") { "network" } else { "application" };
        fill(balancer, json!({"Type": by_arn, "State": {"Code": "active"}, "IpAddressType": "ipv4", "listeners": []}))?;
        fill(
            &mut balancer["attributes"],
            json!({"deletion_protection.enabled": "false", "access_logs.s3.enabled": "false"}),
        )?;
        let (arn, protocol) =
            (balancer.id().to_owned(), if balancer["Type"] == "application" { "HTTP" } else { "TCP" });
        each(balancer, "listeners", |listener| {
            fill(listener, json!({"Port": 80, "Protocol": protocol, "LoadBalancerArn": arn, "rules": []}))?;
            let own = part_arn(&arn, ":loadbalancer/", ":listener/", &listener["Port"]);
            fill(listener, json!({"ListenerArn": own}))?;
            self.complete_actions(listener, "DefaultActions")?;
            let (parent, mut position) = (listener.text("ListenerArn").to_owned(), 0);
            each(listener, "rules", |rule| {
                position += 1;
                self.complete_listener_rule(&parent, position, rule)
            })
        })
    }

    fn complete_zones(&mut self, balancer: &mut Value) -> Result {
        if let Value::Array(subnets) = take(balancer, "Subnets") {
            balancer["AvailabilityZones"] = subnets.into();
        }
        each(balancer, "AvailabilityZones", |zone| expand(zone, "SubnetId"))?;
        let mut zones = balancer.items("AvailabilityZones").to_vec();
        let links: Vec<_> = zones.iter().map(|zone| zone["SubnetId"].clone()).collect();
        let subnets = self.in_subnets(balancer, &links)?;
        zones.resize(subnets.len(), json!({}));
        let lent = take(balancer, "addresses");
        if lent.as_array().is_some_and(|lent| lent.len() > zones.len()) {
            return Err("there are more addresses than subnets".into());
        }
        for (index, (zone, (subnet, name))) in zones.iter_mut().zip(subnets).enumerate() {
            zone["SubnetId"] = subnet;
            fill(zone, json!({"ZoneName": name, "LoadBalancerAddresses": Vec::from_iter(lent.get(index))}))?;
            each(zone, "LoadBalancerAddresses", |address| {
                expand(address, "AllocationId")?;
                let Some(link) = address.get_mut("AllocationId") else { return Ok(()) };
                self.resolve(Kind::Address, link);
                let found = self.store.get(Kind::Address, address.text("AllocationId"));
                fill(address, json!({"IpAddress": found.map(|it| &it["PublicIp"])}))
            })?;
        }
        balancer["AvailabilityZones"] = zones.into();
        Ok(())
    }

    fn complete_listener_rule(&self, listener: &str, position: usize, rule: &mut Value) -> Result {
        let everything = json!([{"Field": "path-pattern", "Values": ["/*"]}]);
        fill(rule, json!({"Priority": position.to_string(), "IsDefault": false, "Conditions": everything}))?;
        fill(rule, json!({"RuleArn": part_arn(listener, ":listener/", ":listener-rule/", &rule["Priority"])}))?;
        each(rule, "Conditions", |condition| {
            // These two are described in both their old form and their new.
            let config = match condition.text("Field") {
                "host-header" => "HostHeaderConfig",
                "path-pattern" => "PathPatternConfig",
                _ => return Ok(()),
            };
            fill(condition, json!({"Values": condition[config]["Values"], config: {"Values": condition["Values"]}}))
        })?;
        self.complete_actions(rule, "Actions")
    }

    /// A forward to one group is described in both its forms.
    fn complete_actions(&self, part: &mut Value, field: &str) -> Result {
        part["Tags"] = tags::as_list(&part["Tags"]);
        if let group @ Value::String(_) = take(part, "to") {
            part[field] = json!([{"Type": "forward", "TargetGroupArn": group}]);
        }
        fill(part, json!({field: [{"Type": "fixed-response", "FixedResponseConfig": {"StatusCode": "404"}}]}))?;
        each(part, field, |action| {
            fill(action, json!({"Type": "forward"}))?;
            if action["Type"] != "forward" {
                return Ok(());
            }
            let single = json!({"TargetGroups": [{"TargetGroupArn": action["TargetGroupArn"]}]});
            fill(action, json!({"ForwardConfig": single}))?;
            each(&mut action["ForwardConfig"], "TargetGroups", |entry| {
                fill(entry, json!({"Weight": 1}))?;
                self.require(Kind::TargetGroup, &mut entry["TargetGroupArn"])
            })?;
            if let [only] = action["ForwardConfig"].items("TargetGroups") {
                action["TargetGroupArn"] = only["TargetGroupArn"].clone();
            }
            Ok(())
        })
    }

    pub(super) fn complete_target_group(&mut self, group: &mut Value) -> Result {
        take(group, "LoadBalancerArns");
        // A target group does not hold its VPC, and outlives it.
        if !group.text("VpcId").starts_with(Kind::Vpc.names().prefix) {
            self.in_vpc(group, None)?;
        }
        let has_addresses = group.texts("targets").iter().any(|target| target.parse::<std::net::IpAddr>().is_ok());
        let defaults = json!({
            "Protocol": "TCP", "Port": 30080, "TargetType": if has_addresses { "ip" } else { "instance" },
            "HealthCheckEnabled": true, "HealthCheckPort": "traffic-port", "HealthCheckIntervalSeconds": 30,
            "HealthCheckTimeoutSeconds": 10, "HealthyThresholdCount": 5, "UnhealthyThresholdCount": 2,
            "IpAddressType": "ipv4", "targets": [], "attributes": {},
        });
        fill(group, defaults)?;
        fill(group, json!({"HealthCheckProtocol": group["Protocol"]}))?;
        fill(
            &mut group["attributes"],
            json!({"deregistration_delay.timeout_seconds": "300", "stickiness.enabled": "false"}),
        )?;
        let port = group["Port"].clone();
        each(group, "targets", |entry| {
            expand(entry, "Target")?;
            expand(&mut entry["Target"], "Id")?;
            self.resolve(Kind::Instance, &mut entry["Target"]["Id"]);
            fill(&mut entry["Target"], json!({"Port": port}))
        })
    }
}

fn part_arn(parent: &str, from: &str, to: &str, key: &Value) -> String {
    format!("{}/{}", parent.replacen(from, to, 1), digits(&format!("{parent} {key}"), 16))
}
