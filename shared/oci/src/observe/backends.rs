//! The backends of the load balancers that may go: their health, what probes them, and whose nodes they are.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use unsnag_core::{Backends, Claim, ClusterId, Health, Hosts, Presence, ResourceId};
use unsnag_engine::answers::found;

use super::reading::{Reading, side_by_side};
use crate::balancer::{BackendSet, BackendSetHealth, Part};
use crate::error::needing;
use crate::model::Item;

impl Reading<'_> {
    pub(super) async fn backends(&mut self, candidates: &BTreeSet<ResourceId>) {
        let client = &self.oci.client;
        let mut calls = Vec::new();
        for (id, (flavour, item)) in &self.balancers {
            let is_settled = self.resource(id).is_some_and(|resource| resource.presence == Presence::Settled);
            if !is_settled || !candidates.contains(&id.as_str().into()) {
                continue;
            }
            for (name, set) in item.own.backend_sets.iter().filter(|(_, set)| !set.backends.is_empty()) {
                let route = Part::BackendSet(name.to_owned()).route(*flavour, id).join("health");
                let (id, kind, set) = (id.clone(), flavour.kind(), set.clone());
                calls.push(async move { (id, kind, set, client.get::<BackendSetHealth>(&route).await) });
            }
        }
        let nodes = self.known_nodes(candidates);
        for (id, kind, set, health) in side_by_side(calls).await {
            match health {
                Ok(health) => {
                    let has_listener = !self.balancers[&id].1.own.listeners.is_empty();
                    let backends = describe(&set, &health, has_listener, &nodes);
                    self.update(&id, |resource| resource.usage.backends.extend(backends));
                }
                // A load balancer that went since it was listed leaves no gap.
                Err(_) if matches!(found(client.get::<Item>(&kind.one(&id)).await), Ok(None)) => {
                    self.mark_unread(&id, Some("it vanished while it was read".to_owned()));
                }
                Err(error) => {
                    let why = self.gap(format!("the health of {id}"), needing(&kind.grant("read"))(error));
                    self.mark_unread(&id, Some(why));
                }
            }
        }
    }

    /// By address. A controller keeps its living Services' backends equal to its cluster's nodes.
    fn known_nodes(&self, candidates: &BTreeSet<ResourceId>) -> HashMap<String, Hosts> {
        let living: BTreeSet<&ClusterId> =
            self.inventory.clusters.iter().filter(|it| it.state.is_living()).map(|it| &it.id).collect();
        let mut nodes = HashMap::new();
        for (_, (_, item)) in self.balancers.iter().filter(|(id, _)| !candidates.contains(&id.as_str().into())) {
            let Claim::Controller { cluster: Some(cluster), .. } = item.claim() else { continue };
            let backends = item.own.backend_sets.values().flat_map(|set| &set.backends);
            for backend in backends.filter(|it| living.contains(&cluster) && !it.ip_address.is_empty()) {
                let hosts = Hosts::Cluster(cluster.clone());
                // Two networks can have one address.
                let known = nodes.entry(backend.ip_address.clone()).or_insert(hosts.clone());
                if *known != hosts {
                    *known = Hosts::Unknown;
                }
            }
        }
        nodes
    }
}

fn describe(
    set: &BackendSet,
    health: &BackendSetHealth,
    has_listener: bool,
    nodes: &HashMap<String, Hosts>,
) -> Vec<Backends> {
    let health = match health.overall() {
        // With no listener it serves nobody, and OCI reports its health as UNKNOWN for good.
        Health::Unknown if !has_listener => Health::Failing,
        overall => overall,
    };
    let mut alike: BTreeMap<_, BTreeSet<u16>> = BTreeMap::new();
    for backend in &set.backends {
        // A dead node's address may be a living one's in another network.
        let hosts = nodes.get(&backend.ip_address).filter(|_| health != Health::Failing);
        alike.entry((set.probe(backend), hosts.cloned().unwrap_or(Hosts::Unknown))).or_default().insert(backend.port);
    }
    alike.into_iter().map(|((probe, hosts), ports)| Backends { health, probe, hosts, by_id: false, ports }).collect()
}
