//! An application or network load balancer with its listeners and rules, and a target group.

use serde_json::{Value, json};
use unsnag_cloud::CloudError;
use unsnag_cloud::answers::found;

use super::recreation::{Recreated, Recreation, made};
use crate::wire::{Api, Query, items, text};

const OF_A_TARGET_GROUP: &str = "Protocol ProtocolVersion Port VpcId TargetType IpAddressType Matcher HealthCheckEnabled \
    HealthCheckProtocol HealthCheckPort HealthCheckPath HealthCheckIntervalSeconds HealthCheckTimeoutSeconds \
    HealthyThresholdCount UnhealthyThresholdCount";

fn ask(action: &'static str) -> Query {
    Api::ElbV2.ask(action)
}

impl Recreation<'_> {
    pub(crate) async fn target_group(&self) -> Recreated {
        let (name, mut losses) = (text(&self.resource()["TargetGroupName"]), Vec::new());
        let create = ask("CreateTargetGroup").copy(self.resource(), OF_A_TARGET_GROUP);
        let id = self.find_or_make(name, "DescribeTargetGroups", create, "TargetGroups", "TargetGroupArn").await?;
        let calls = ["DescribeTargetGroupAttributes", "ModifyTargetGroupAttributes"]
            .map(|it| ask(it).with("TargetGroupArn", &id));
        self.set_attributes(calls, &mut losses).await?;
        Ok((id, losses))
    }

    pub(crate) async fn balancer(&self) -> Recreated {
        let (old, mut losses) = (self.resource(), Vec::new());
        let mapping = |zone: &Value| {
            let address = &zone["LoadBalancerAddresses"][0];
            let private = if old["Scheme"] == "internal" { &address["PrivateIPv4Address"] } else { &Value::Null };
            json!({"SubnetId": zone["SubnetId"], "AllocationId": address["AllocationId"], "PrivateIPv4Address": private, "IPv6Address": address["IPv6Address"]})
        };
        let subnets: Value = items(&old["AvailabilityZones"]).iter().map(mapping).collect();
        let create = ask("CreateLoadBalancer")
            .copy(old, "Type Scheme IpAddressType SecurityGroups")
            .tree("SubnetMappings", &subnets);
        let name = text(&old["LoadBalancerName"]);
        let id = self.find_or_make(name, "DescribeLoadBalancers", create, "LoadBalancers", "LoadBalancerArn").await?;
        let calls = ["DescribeLoadBalancerAttributes", "ModifyLoadBalancerAttributes"]
            .map(|it| ask(it).with("LoadBalancerArn", &id));
        self.set_attributes(calls, &mut losses).await?;
        let present = self.aws.trees(ask("DescribeListeners").with("LoadBalancerArn", &id)).await?;
        for saved in items(&self.saved["listeners"]) {
            self.listener(&id, saved, &present, &mut losses).await?;
        }
        Ok((id, losses))
    }

    /// AWS answers a creation with what has that name already, and that must not then be changed.
    async fn find_or_make(
        &self,
        name: &str,
        list: &'static str,
        create: Query,
        plural: &str,
        id: &str,
    ) -> Result<String, CloudError> {
        if let Some(present) = found(self.aws.trees(ask(list).each("Names", [name])).await)?.unwrap_or_default().first()
        {
            let id = made(&present[id])?;
            return self.claim(name, &self.aws.tags_of(Api::ElbV2, &id).await?).map(|()| id);
        }
        made(&self.make(create.with("Name", name).tree("Tags", &self.tags(&self.saved["tags"]))).await?[plural][0][id])
    }

    /// Only those that differ, since some that are listed cannot be set.
    async fn set_attributes(&self, [read, write]: [Query; 2], losses: &mut Vec<String>) -> Result<(), CloudError> {
        let present = self.aws.trees(read).await?;
        let differing: Vec<Value> =
            items(&self.saved["attributes"]).iter().filter(|it| !present.contains(it)).cloned().collect();
        if !differing.is_empty() {
            self.add("its attributes", write.tree("Attributes", &differing.into()), losses).await?;
        }
        Ok(())
    }

    async fn listener(
        &self,
        balancer: &str,
        saved: &Value,
        present: &[Value],
        losses: &mut Vec<String>,
    ) -> Result<(), CloudError> {
        let (old, rules) = (&saved["listener"], items(&saved["rules"]));
        let what = format!("its listener on port {}", text(&old["Port"]));
        let mut all_actions =
            rules.iter().flat_map(|rule| items(&rule["Actions"])).chain(items(&old["DefaultActions"]));
        // Without that one rule, the others might let in what it would have stopped.
        if all_actions.any(|action| action["Type"] == "authenticate-oidc") {
            losses.push(format!("{what}, whose OIDC client secret AWS never gives out"));
            return Ok(());
        }
        let id = match present.iter().find(|it| it["Port"] == old["Port"]) {
            Some(earlier) => made(&earlier["ListenerArn"])?,
            None => {
                let create = ask("CreateListener")
                    .with("LoadBalancerArn", balancer)
                    .copy(old, "Protocol Port SslPolicy AlpnPolicy");
                let create =
                    create.copy(old, "DefaultActions").tree("Certificates", &certificates(items(&old["Certificates"])));
                let mutual = "Mode TrustStoreArn IgnoreClientCertificateExpiry AdvertiseTrustStoreCaNames".split(' ');
                let create = mutual.fold(create, |it, field| {
                    it.tree(&format!("MutualAuthentication.{field}"), &old["MutualAuthentication"][field])
                });
                let Some(answer) = self.add(&what, create, losses).await? else { return Ok(()) };
                made(&answer["Listeners"][0]["ListenerArn"])?
            }
        };
        for rule in rules.iter().filter(|rule| rule["IsDefault"] != "true") {
            let conditions: Value = items(&rule["Conditions"]).iter().map(condition).collect();
            let create = ask("CreateRule").with("ListenerArn", &id).copy(rule, "Priority Actions Transforms");
            let rule = format!("rule {} of {what}", text(&rule["Priority"]));
            self.add(&rule, create.tree("Conditions", &conditions), losses).await?;
        }
        // The call takes one at a time.
        for further in items(&saved["certificates"]).iter().filter(|it| it["IsDefault"] != "true") {
            let add = ask("AddListenerCertificates").with("ListenerArn", &id);
            let add = add.tree("Certificates", &certificates(std::slice::from_ref(further)));
            self.add(&format!("a certificate of {what}"), add, losses).await?;
        }
        Ok(())
    }
}

fn certificates(described: &[Value]) -> Value {
    described.iter().map(|it| json!({"CertificateArn": it["CertificateArn"]})).collect()
}

/// A host or a path is described in an old form and a new one, and only one may be given.
fn condition(described: &Value) -> Value {
    let mut fields = described.as_object().cloned().unwrap_or_default();
    if fields.iter().any(|(name, value)| name.ends_with("Config") && value.is_object()) {
        fields.retain(|name, _| name == "Field" || name.ends_with("Config"));
    }
    fields.into()
}
