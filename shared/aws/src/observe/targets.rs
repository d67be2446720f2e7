//! A load balancer's targets: their health, what probes them, and whose machines they are.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::try_join_all;
use serde_json::Value;
use unsnag_cloud::CloudError;
use unsnag_cloud::answers::found;
use unsnag_core::{Backends, Health, Hosts, Probe};

use crate::Aws;
use crate::model::target::Target;
use crate::model::{Balancer, TargetGroup};
use crate::wire::{Api, text};

/// In any other state a target answers, is about to, or is not checked at all.
const DEAD: [&str; 5] = ["unhealthy", "unhealthy.draining", "unused", "draining", "OutOfService"];

pub(super) async fn read(aws: &Aws, balancer: &Balancer, groups: &[&TargetGroup]) -> Result<Vec<Target>, CloudError> {
    let mut targets = Vec::new();
    if !balancer.instances.item.is_empty() {
        let query = Api::Elb.ask("DescribeInstanceHealth").with("LoadBalancerName", &balancer.name);
        let states = found(aws.trees(query).await)?.unwrap_or_default();
        targets.extend(states.iter().map(|state| Target {
            id: text(&state["InstanceId"]).to_owned(),
            // One that is registering will soon get traffic.
            health: health(text(&state["State"]), state["ReasonCode"] == "ELB"),
            probe: balancer.probe_port().map_or(Probe::Workload, Probe::of_port),
            ports: balancer.instance_ports().collect(),
        }));
    }
    let reads: Vec<_> = groups.iter().map(|group| of_group(aws, group)).collect();
    targets.extend(try_join_all(reads).await?.into_iter().flatten());
    Ok(targets)
}

pub(super) async fn of_group(aws: &Aws, group: &TargetGroup) -> Result<Vec<Target>, CloudError> {
    let query = Api::ElbV2.ask("DescribeTargetHealth").with("TargetGroupArn", &group.id);
    let target = |entry: &Value| {
        let (id, state) = (text(&entry["Target"]["Id"]), &entry["TargetHealth"]);
        let port = entry["Target"]["Port"].as_str().or(group.port.as_deref()).and_then(|port| port.parse().ok());
        let probe_port = group.health_check_port.as_deref().and_then(|port| port.parse().ok()).or(port);
        Target {
            id: id.to_owned(),
            // A server that answers the probe wrongly still gets traffic.
            health: health(text(&state["State"]), state["Reason"] == "Target.ResponseCodeMismatch"),
            probe: probe_port.map_or(Probe::Workload, Probe::of_port),
            ports: Vec::from_iter(port.filter(|_| id.starts_with("i-"))),
        }
    };
    Ok(found(aws.trees(query).await)?.iter().flatten().map(target).collect())
}

fn health(state: &str, is_there: bool) -> Health {
    match state {
        "healthy" | "InService" => Health::Passing,
        _ if DEAD.contains(&state) && !is_there => Health::Failing,
        _ => Health::Unknown,
    }
}

pub(super) fn backends(targets: &[Target], hosts_of: impl Fn(&str) -> Hosts) -> Vec<Backends> {
    let mut alike: BTreeMap<_, BTreeSet<u16>> = BTreeMap::new();
    for target in targets {
        alike
            .entry((target.health, target.probe, hosts_of(&target.id), target.id.starts_with("i-")))
            .or_default()
            .extend(&target.ports);
    }
    alike
        .into_iter()
        .map(|((health, probe, hosts, by_id), ports)| Backends { health, probe, hosts, by_id, ports })
        .collect()
}
