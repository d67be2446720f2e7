//! Holds AWS's rows of `docs/assumptions.md` against the account. It only reads.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::{Value, json};
use unsnag_cloud::CloudError;
use unsnag_cloud::assumption::{Assumption, Evidence};
use unsnag_core::{ClusterState, Inventory, Remedy, WorkloadKind, Workloads};

use super::Rights;
use crate::Aws;
use crate::id::tail;
use crate::kinds::Kind;
use crate::marks::service_of;
use crate::model::Balancer;
use crate::wire::{Api, items, text};

const DELETION_RECORD: Assumption = Assumption::new(
    "aws-deletion-record",
    "A DeleteCluster record gives the cluster's VPC and creation time",
    "an EKS cluster that was deleted in the last 90 days",
);
const BALANCER_INTERFACE: Assumption = Assumption::new(
    "aws-balancer-interface",
    "An interface's description is ELB and the end of its load balancer's ARN",
    "an active load balancer",
);
const SERVICE_INTERFACE: Assumption = Assumption::new(
    "aws-service-interface",
    "Other services describe their interfaces as unsnag expects",
    "a NAT gateway, a VPC endpoint, a transit gateway's attachment or a Lambda function in a VPC",
);
const BALANCER_NAME: Assumption = Assumption::new(
    "aws-balancer-name",
    "The cloud controller names a load balancer after its Service's UID",
    "a Service with a classic load balancer, in a cluster that can be read",
);
const SELF_RULE: Assumption =
    Assumption::new("aws-self-rule", "A group's rule that names the group itself does not block it", "a deletion");
const IN_USE_CODE: Assumption = Assumption::new(
    "aws-in-use-code",
    "An interface in use is refused with InvalidParameterValue or a code that ends in InUse",
    "such a refusal in the last 90 days",
);
const RATES: Assumption = Assumption::new(
    "aws-rates",
    "AWS's token buckets refill at the published rates",
    "a run that is large enough to be throttled",
);
const CONDITIONS: Assumption = Assumption::new(
    "aws-tag-conditions",
    "EC2 honours a policy's tag conditions as IAM's simulator does",
    "a leftover group, interface or address, and iam:SimulatePrincipalPolicy",
);

/// EC2's type for a service's interface, and how its description starts.
const SERVICES: [(&str, &str); 4] = [
    ("nat_gateway", "Interface for NAT Gateway "),
    ("vpc_endpoint", "VPC Endpoint Interface "),
    ("lambda", "AWS Lambda VPC ENI"),
    ("transit_gateway", "Network Interface for Transit Gateway Attachment "),
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Interface {
    description: String,
    interface_type: String,
}

impl Aws {
    pub(crate) async fn check_assumptions(&self, inventory: &Inventory, planned: &[&Remedy]) -> Vec<Evidence> {
        let interfaces = self.client.list::<Interface>(Kind::Interface.listing()).await;
        let classic = self.client.list::<Balancer>(Kind::ClassicBalancer.listing()).await;
        let modern = self.client.list::<Balancer>(Kind::Balancer.listing()).await;
        let described = || Ok(have_interfaces(borrow(&classic)?.iter().chain(borrow(&modern)?), borrow(&interfaces)?));
        let deletions = self.records("DeleteCluster").await;
        let refusals = self.records("DeleteNetworkInterface").await;
        vec![
            DELETION_RECORD.after(deletions.map(|records| records.iter().filter_map(dates_its_cluster).collect())),
            BALANCER_INTERFACE.after(described()),
            SERVICE_INTERFACE.after(borrow(&interfaces).map(|all| all.iter().filter_map(is_described).collect())),
            BALANCER_NAME.after(borrow(&classic).map(|classic| named_after_services(classic, inventory))),
            SELF_RULE.unchecked(),
            IN_USE_CODE.after(refusals.map(|records| records.iter().filter_map(has_known_code).collect())),
            RATES.unchecked(),
            CONDITIONS.after(agreement(self.rights(planned).await)),
        ]
    }

    /// The latest 50.
    async fn records(&self, event: &str) -> Result<Vec<Value>, CloudError> {
        let input =
            json!({"LookupAttributes": [{"AttributeKey": "EventName", "AttributeValue": event}], "MaxResults": 50});
        let page: Value = self.client.invoke(Api::CloudTrail, "LookupEvents", &input).await?;
        Ok(items(&page["Events"])
            .iter()
            .filter_map(|it| serde_json::from_str(text(&it["CloudTrailEvent"])).ok())
            .collect())
    }
}

fn borrow<T>(read: &Result<Vec<T>, CloudError>) -> Result<&[T], CloudError> {
    read.as_deref().map_err(Clone::clone)
}

fn dates_its_cluster(record: &Value) -> Option<bool> {
    let cluster = &record["responseElements"]["cluster"];
    (record["eventSource"] == "eks.amazonaws.com" && record["errorCode"].is_null())
        .then(|| cluster["resourcesVpcConfig"]["vpcId"].is_string() && !cluster["createdAt"].is_null())
}

fn have_interfaces<'a>(balancers: impl Iterator<Item = &'a Balancer>, interfaces: &[Interface]) -> Vec<bool> {
    let named: HashSet<&str> = interfaces.iter().filter_map(|it| it.description.strip_prefix("ELB ")).collect();
    let active = balancers.filter(|it| it.state.as_ref().is_none_or(|state| state.code == "active"));
    active.map(|it| named.contains(if it.id.is_empty() { it.name.as_str() } else { tail(&it.id) })).collect()
}

fn is_described(interface: &Interface) -> Option<bool> {
    let (_, start) = SERVICES.iter().find(|(kind, _)| *kind == interface.interface_type)?;
    Some(interface.description.starts_with(start))
}

/// Each Service that shows a classic load balancer's DNS name as its own.
fn named_after_services(classic: &[Balancer], inventory: &Inventory) -> Vec<bool> {
    let lists = inventory.clusters.iter().filter_map(|cluster| match &cluster.state {
        ClusterState::Alive(Workloads::Listed(list)) => Some(&list.items),
        _ => None,
    });
    let services = lists.flatten().filter(|workload| workload.kind == WorkloadKind::Service);
    let by_host: HashMap<_, _> = classic.iter().map(|it| (it.host.to_lowercase(), &it.name)).collect();
    let agrees = services.filter_map(|service| {
        let name = service.shown.iter().find_map(|address| by_host.get(&address.to_lowercase()))?;
        Some(service_of(name).as_ref() == Some(&service.uid))
    });
    agrees.collect()
}

fn has_known_code(record: &Value) -> Option<bool> {
    let code = text(&record["errorCode"]);
    text(&record["errorMessage"])
        .contains("in use")
        .then(|| code.ends_with("InvalidParameterValue") || code.ends_with(".InUse"))
}

fn agreement(Rights { simulated, dry_runs }: Rights) -> Result<Vec<bool>, CloudError> {
    let denied = simulated?;
    Ok(dry_runs.iter().map(|run| run.allowed != denied.contains(&run.action)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_accepted_eks_deletion_is_a_case() {
        let record = |source, cluster| json!({"eventSource": source, "responseElements": {"cluster": cluster}});
        let whole = json!({"createdAt": 1.7e9, "resourcesVpcConfig": {"vpcId": "vpc-1"}});
        assert_eq!(dates_its_cluster(&record("eks.amazonaws.com", whole)), Some(true));
        assert_eq!(dates_its_cluster(&record("eks.amazonaws.com", json!({"createdAt": 1.7e9}))), Some(false));
        assert_eq!(dates_its_cluster(&record("ecs.amazonaws.com", json!({}))), None);
    }

    #[test]
    fn a_new_code_for_an_interface_in_use_is_a_contrary_case() {
        let refusal =
            |code| json!({"errorCode": code, "errorMessage": "Network interface 'eni-1' is currently in use."});
        let cases =
            ["Client.InvalidParameterValue", "Client.OperationNotPermitted"].map(|it| has_known_code(&refusal(it)));
        assert_eq!((cases, has_known_code(&json!({}))), ([Some(true), Some(false)], None));
    }
}
