//! The backends of the load balancers that may go: their health, what probes them, and whose nodes they are.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::RangeInclusive;

use jiff::Timestamp;
use unsnag_cloud::answers::found;
use unsnag_core::{
    Backends, Claim, Cluster, ClusterId, ClusterState, Health, Hosts, Presence, ResourceId, Text, Workload,
    WorkloadRef, Workloads,
};

use super::nodes::NodeAddresses;
use super::reading::{Reading, side_by_side};
use crate::balancer::{BackendSet, BackendSetHealth, Part};
use crate::error::needing;
use crate::kind::Kind;
use crate::kinds::INSTANCE;
use crate::model::{Bare, Item};

const NODE_PORTS: RangeInclusive<u16> = 30000..=32767;

impl Reading<'_> {
    pub(super) async fn backends(&mut self, candidates: &BTreeSet<ResourceId>) {
        let client = &self.oci.client;
        let mut calls = Vec::new();
        for (id, (flavour, item)) in &self.balancers {
            let is_settled = self.inventory.get(id).is_some_and(|resource| resource.presence == Presence::Settled);
            if !is_settled || !self.is_near(id) || !candidates.contains(&id.as_str().into()) {
                continue;
            }
            for (name, set) in item.own.backend_sets.iter().filter(|(_, set)| !set.backends.is_empty()) {
                let route = Part::BackendSet(name.to_string()).route(*flavour, id).join("health");
                let (id, kind, set) = (id.clone(), flavour.kind(), set.clone());
                calls.push(async move { (id, kind, set, client.get::<BackendSetHealth>(&route).await) });
            }
        }
        let nodes = self.known_nodes(candidates);
        let owners: BTreeSet<&Hosts> = nodes.values().collect();
        let answers = side_by_side(calls).await;
        let targets = answers.iter().flat_map(|(_, _, set, _)| &set.backends).filter_map(|it| it.target_id.as_ref());
        let instances = self.instances(targets.filter(|id| Kind::of_id(id) == Some(&INSTANCE)).collect()).await;
        // Whose a machine is matters only beside a cluster whose Services are known.
        let is_needed = !answers.is_empty() && self.inventory.clusters.iter().any(|it| it.state.was_read());
        let tagged = if is_needed { Box::pin(self.node_addresses()).await } else { Ok(NodeAddresses::new()) };
        let tagged_owners: BTreeSet<&ClusterId> = tagged.iter().flat_map(HashMap::values).flatten().collect();
        for (id, kind, set, health) in answers {
            match health {
                Ok(health) => {
                    let has_listener = !self.balancers[&id].1.own.listeners.is_empty();
                    let owner = match self.balancers[&id].1.claim() {
                        Claim::Controller { cluster, .. } => cluster,
                        _ => None,
                    };
                    let owner_is_known = owner.as_ref().is_some_and(|owner| {
                        tagged_owners.contains(owner) || owners.contains(&Hosts::Cluster(owner.clone()))
                    });
                    let tagged = match &tagged {
                        Ok(tagged) => tagged,
                        Err(why) => {
                            self.mark_unread(&id, Some(why.clone()));
                            continue;
                        }
                    };
                    let by_id = match &instances {
                        Ok(by_id) => by_id,
                        Err(why) if set.backends.iter().any(|it| it.target_id.is_some()) => {
                            self.mark_unread(&id, Some(why.clone()));
                            continue;
                        }
                        Err(_) => &HashMap::new(),
                    };
                    let created = self.balancers[&id].1.time_created;
                    let machines = Machines { by_address: &nodes, by_id, created, tagged, owner, owner_is_known };
                    let backends = describe(&set, &health, has_listener, &machines);
                    self.update(&id, |resource| resource.usage.backends.extend(backends));
                }
                // A load balancer that went since it was listed leaves no gap.
                Err(_) if matches!(found(client.get::<Item>(&kind.one(&id)).await), Ok(None)) => {
                    self.mark_unread(&id, Some("it vanished while it was read".to_owned()));
                }
                Err(error) => {
                    let why = self.gaps.note(format!("the health of {id}"), needing(&kind.grant("read"))(error));
                    self.mark_unread(&id, Some(why));
                }
            }
        }
    }

    /// Those of them that still exist.
    async fn instances(&mut self, ids: BTreeSet<&Text>) -> Result<HashMap<Text, Item<Bare>>, String> {
        let mut instances = HashMap::new();
        for id in ids {
            let Some(instance) = self.get::<Bare>(&INSTANCE, id).await? else { continue };
            if !matches!(instance.presence(), Presence::Leaving { .. }) {
                instances.insert(id.clone(), instance);
            }
        }
        Ok(instances)
    }

    /// By address. A controller keeps its living Services' backends equal to its cluster's nodes.
    fn known_nodes(&self, candidates: &BTreeSet<ResourceId>) -> HashMap<Text, Hosts> {
        let living: HashMap<&ClusterId, Option<HashSet<WorkloadRef>>> = self
            .inventory
            .clusters
            .iter()
            .filter(|it| it.state.is_living())
            .map(|it| (&it.id, workloads(it)))
            .collect();
        let mut nodes = HashMap::new();
        for (_, (_, item)) in self.balancers.iter().filter(|(id, _)| !candidates.contains(&id.as_str().into())) {
            let Claim::Controller { cluster: Some(cluster), workload } = item.claim() else { continue };
            let Some(listed) = living.get(&cluster) else { continue };
            // One that was kept past its Service may lead anywhere.
            if listed.as_ref().is_some_and(|listed| !workload.is_some_and(|it| listed.contains(&it))) {
                continue;
            }
            let backends = item.own.backend_sets.values().flat_map(|set| &set.backends);
            for backend in backends.filter(|it| !it.ip_address.is_empty()) {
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

/// Those that surely live, each by its UID and by its name, if the cluster was listed. A saved list may be old.
fn workloads(cluster: &Cluster) -> Option<HashSet<WorkloadRef>> {
    let ClusterState::Alive(Workloads::Listed(list)) = &cluster.state else { return None };
    let both = |it: &Workload| [WorkloadRef::Uid(it.uid.clone()), WorkloadRef::Named(it.kind, it.name.clone())];
    Some(list.items.iter().filter(|_| list.saved_at.is_none()).flat_map(both).collect())
}

/// Whose the backends of one load balancer are.
struct Machines<'a> {
    by_address: &'a HashMap<Text, Hosts>,
    by_id: &'a HashMap<Text, Item<Bare>>,
    /// When the load balancer was made.
    created: Option<Timestamp>,
    tagged: &'a NodeAddresses,
    owner: Option<ClusterId>,
    /// The owner's nodes are all in `by_address` or `tagged`.
    owner_is_known: bool,
}

impl Machines<'_> {
    fn hosts_of(&self, instance: &Item<Bare>, port: u16) -> Hosts {
        if let Some(cluster) = instance.made_by_cluster().or(instance.created_by_cluster()) {
            return Hosts::Cluster(cluster.into());
        }
        // A self-managed node has no mark, but the controller may have put it there with the load balancer.
        let is_tagged = |owner| self.tagged.values().any(|clusters| clusters.contains(owner));
        let came_with_it =
            instance.time_created.zip(self.created).is_some_and(|(machine, balancer)| machine <= balancer)
                && NODE_PORTS.contains(&port)
                && !self.owner.as_ref().is_some_and(is_tagged);
        // Older managed nodes name only their pool.
        if came_with_it || instance.name().starts_with("oke-") { Hosts::Unknown } else { Hosts::Other }
    }
}

fn describe(set: &BackendSet, health: &BackendSetHealth, has_listener: bool, machines: &Machines<'_>) -> Vec<Backends> {
    let mut alike: BTreeMap<_, BTreeSet<u16>> = BTreeMap::new();
    for backend in &set.backends {
        let health = match health.of(backend) {
            // With no listener it serves nobody, and OCI reports its health as UNKNOWN for good.
            Health::Unknown if !has_listener => Health::Failing,
            health => health,
        };
        let by_id = backend.target_id.as_ref().and_then(|id| machines.by_id.get(id.as_str()));
        let by_id = by_id.map(|instance| machines.hosts_of(instance, backend.port));
        // A dead node's address may be a living one's in another network.
        let by_address = machines.by_address.get(backend.ip_address.as_str()).filter(|_| health != Health::Failing);
        let otherwise =
            if machines.owner_is_known && health == Health::Passing { Hosts::Other } else { Hosts::Unknown };
        let tagged = machines.tagged.get(backend.ip_address.as_str()).and_then(|clusters| {
            let cluster = clusters.iter().find(|it| machines.owner.as_ref() == Some(it)).or(clusters.first())?;
            Some(Hosts::Cluster(cluster.clone()))
        });
        let hosts = by_id.clone().or(by_address.cloned()).or(tagged).unwrap_or(otherwise);
        alike.entry((health, set.probe(backend), hosts, by_id.is_some())).or_default().insert(backend.port);
    }
    let backends = |((health, probe, hosts, by_id), ports)| Backends { health, probe, hosts, by_id, ports };
    alike.into_iter().map(backends).collect()
}
