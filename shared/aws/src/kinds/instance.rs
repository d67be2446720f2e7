//! Instances. Only Karpenter's can outlive their cluster: any other node has a group that ends it.

use std::collections::HashSet;

use async_trait::async_trait;
use serde_json::Value;
use unsnag_cloud::{CloudError, Described, ResourceKind, Reversal};
use unsnag_core::{OperationId, Presence, Protection, Remedy, Resource, Role, Text, ThinVec};

use super::spec::{Calls, Spec, marked, paged, recreation};
use super::volume::Volume;
use crate::Aws;
use crate::change::Detail;
use crate::id::ec2_prefix;
use crate::marks::{KARPENTER_TAGS, Marks};
use crate::model::{Instance, Reservation};
use crate::wire::Api;

const HOURS_A_MONTH: f64 = 730.0;
/// us-east-1's price for an hour of Linux on demand, in the size `xlarge`. Within these families it grows with the size.
const FAMILIES: [(&str, f64); 24] = [
    ("t3", 0.1664),
    ("t3a", 0.1504),
    ("t4g", 0.1344),
    ("m5", 0.192),
    ("m5a", 0.172),
    ("m6i", 0.192),
    ("m6a", 0.1728),
    ("m6g", 0.154),
    ("m7i", 0.2016),
    ("m7g", 0.1632),
    ("c5", 0.17),
    ("c5a", 0.154),
    ("c6i", 0.17),
    ("c6a", 0.153),
    ("c6g", 0.136),
    ("c7i", 0.1785),
    ("c7g", 0.145),
    ("r5", 0.252),
    ("r5a", 0.226),
    ("r6i", 0.252),
    ("r6a", 0.2268),
    ("r6g", 0.2016),
    ("r7i", 0.2646),
    ("r7g", 0.2142),
];
const WITH_GPUS: [(&str, f64); 9] = [
    ("g4dn.xlarge", 0.526),
    ("g4dn.2xlarge", 0.752),
    ("g4dn.12xlarge", 3.912),
    ("g5.xlarge", 1.006),
    ("g5.2xlarge", 1.212),
    ("g5.4xlarge", 1.624),
    ("g5.12xlarge", 5.672),
    ("g6.xlarge", 0.8048),
    ("g6.2xlarge", 0.9776),
];

pub(super) struct Instances;

pub(super) static SPEC: Spec = Spec {
    name: "instance",
    plural: "instances",
    has_id: |id| ec2_prefix(id) == Some("i"),
    is_optional: false,
    api: Calls {
        reads: &["DescribeInstances"],
        changes: &[("TerminateInstances", &KARPENTER_TAGS)],

        command: Some(|id| vec!["ec2", "terminate-instances", "--instance-ids", id]),
        verb: "terminate",
        if_refused: Some("If its termination protection is on, only you can turn that off"),
        ..Calls::ec2(|| paged("DescribeInstances").with("IncludeManagedResources", true), "instanceId", "instance-id")
    },
};

#[async_trait]
impl ResourceKind<Aws> for Instances {
    fn spec(&self) -> &Spec {
        &SPEC
    }

    async fn list(&self, aws: &Aws) -> Result<Vec<Described<Marks>>, CloudError> {
        let all = aws.client.list::<Reservation>(SPEC.api.listing().filter("tag-key", KARPENTER_TAGS)).await?;
        let nodes = all.into_iter().flat_map(|it| it.instances.item).filter(|it| it.is_karpenters() && !it.is_gone());
        let nodes = Vec::from_iter(nodes);
        let own = Vec::from_iter(nodes.iter().flat_map(Instance::own_volumes));
        let volumes: Vec<Volume> = aws.client.matching(super::volume::SPEC.api.listing(), "volume-id", &own).await?;
        let kept = volumes.into_iter().filter(|it| it.marks.protection().is_some()).map(|it| it.id).collect();
        Ok(nodes.into_iter().map(|node| describe(aws, node, &kept)).collect())
    }

    async fn delete(&self, aws: &Aws, remedy: &Remedy, _: &Value) -> Result<Option<OperationId>, CloudError> {
        aws.client.change(&Api::Ec2.ask("TerminateInstances").each("InstanceId", [&remedy.target])).await.map(|()| None)
    }

    fn reversal(&self, remedy: &Remedy, _: &Value) -> Option<Reversal> {
        let losses = vec!["the machine, and what was on its own disks".to_owned()];
        Some(Reversal { possible: false, ..recreation(&SPEC, remedy.target.as_str(), losses) })
    }
}

fn describe(aws: &Aws, node: Instance, kept_volumes: &HashSet<String>) -> Described<Marks> {
    let hourly = hourly_usd(&node.size);
    let role = Role::Machine { subnet: node.subnet.as_deref().map(Into::into) };
    let mut resource = Resource {
        network: Some(node.vpc.clone()).filter(|vpc| !vpc.is_empty()).map(Into::into),
        created: node.launched,
        presence: if node.is_leaving() { Presence::Leaving { since: None } } else { Presence::Settled },
        monthly_usd: hourly.filter(|_| !node.is_stopped()).unwrap_or_default() * HOURS_A_MONTH,
        advice: ThinVec::from_iter(
            hourly.is_none().then(|| format!("Its type is {}, whose price unsnag does not know", node.size)),
        ),
        ..marked(&SPEC, &node.id, &node.marks, role)
    };
    if node.own_volumes().any(|id| kept_volumes.contains(id)) {
        resource.protection = Some(Protection::KeepMark);
    }
    resource.usage.other_addresses = node.other_addresses().into();
    resource.usage.addresses.extend(node.public_address.map(Text::from));
    resource.removal = aws.offer(&resource, Detail::default()).map(Box::new);
    Described { resource, marks: Some(node.marks) }
}

fn hourly_usd(instance_type: &str) -> Option<f64> {
    let find = |table: &[(&str, f64)], word| table.iter().find(|(name, _)| *name == word).map(|(_, usd)| *usd);
    let (family, size) = instance_type.split_once('.')?;
    let xlarges = match size {
        "small" => Some(0.125),
        "medium" => Some(0.25),
        "large" => Some(0.5),
        "xlarge" => Some(1.0),
        _ => size.strip_suffix("xlarge").and_then(|times| times.parse().ok()),
    };
    find(&WITH_GPUS, instance_type).or(find(&FAMILIES, family).zip(xlarges).map(|(usd, times)| usd * times))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_price_follows_the_size_unless_there_are_gpus() {
        let prices = ["m5.large", "c5.4xlarge", "g5.2xlarge", "g5.48xlarge", "m5.metal", ""].map(hourly_usd);
        assert_eq!(prices, [Some(0.096), Some(0.68), Some(1.212), None, None, None]);
    }
}
