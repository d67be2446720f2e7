//! The backends behind each load balancer that may go: whose they are, what probes them, and their health.
//!
//! Only a living owner's own backends are asked for their health. Any other that exists was put there by someone.

use std::collections::{BTreeSet, HashMap, HashSet};

use futures::{StreamExt, stream};
use serde_json::json;
use unsnag_cloud::answers::found;
use unsnag_cloud::{CloudError, Gaps};
use unsnag_core::{Backends, ClusterId, ClusterState, Health, Hosts, Inventory, Probe, ResourceId};

use super::cluster_index::ClusterIndex;
use super::listings::Listings;
use super::ownership::Ownership;
use super::traffic::{Traffic, ends, through, traffic};
use super::unwanted::DEFAULT_BACKEND;
use crate::Gcp;
use crate::error::needing;
use crate::item::Item;
use crate::kind::Kind;
use crate::link::Link;
use crate::naming::ids::NodeId;
use crate::naming::owner::{Description, Scheme};

/// A target pool takes a call for each instance. Past this many, the health of the rest is unknown.
const MOST_INSTANCES_ASKED: usize = 100;
const READS_AT_ONCE: usize = 16;

pub(super) struct Reader<'a> {
    pub listings: &'a Listings,
    pub ownership: &'a Ownership<'a>,
    pub cluster_index: &'a ClusterIndex,
}

/// Backends, and the call that tells their health if it has to be asked for.
type Pending<'a> = (Backends, Option<(&'a Item, &'a Link)>);

impl<'a> Reader<'a> {
    pub(super) async fn add(
        &self,
        gcp: &Gcp,
        candidates: &BTreeSet<ResourceId>,
        inventory: &mut Inventory,
        gaps: &Gaps,
    ) {
        let states: HashMap<&ClusterId, &ClusterState> =
            inventory.clusters.iter().map(|it| (&it.id, &it.state)).collect();
        let in_use: HashSet<&Link> = self.listings.all().flat_map(|item| &item.uses).collect();
        let mut pending: HashMap<&ResourceId, Vec<Pending<'_>>> = HashMap::new();
        for item in self.listings.all().filter(|item| candidates.contains(&item.id)) {
            let owner = self.ownership.of(&item.link).and_then(|attribution| attribution.cluster.as_ref());
            let mut behind = self.behind(item, owner.map(|id| (id, states.get(id).copied())));
            if item.kind != Kind::ForwardingRule && !in_use.contains(&item.link) {
                // No traffic reaches it, and Google does not probe it.
                behind.retain(|(_, ask)| ask.is_none());
            }
            pending.insert(&item.id, behind);
        }

        let asks = pending.values().flatten().filter_map(|(_, ask)| *ask);
        let asks: HashMap<_, _> = asks.map(|(host, backend)| ((&host.link, backend), host)).collect();
        let reads: Vec<_> =
            asks.into_iter().map(|(key, host)| async move { (key, health(gcp, host, key.1).await) }).collect();
        let mut answers = HashMap::new();
        for (key, answer) in stream::iter(reads).buffer_unordered(READS_AT_ONCE).collect::<Vec<_>>().await {
            let answer = match answer {
                Ok(health) => Ok(health),
                Err(error) => Err(gaps.note("the health of the backends".to_owned(), error)),
            };
            answers.insert(key, answer);
        }

        for resource in &mut inventory.resources {
            let mut all = BTreeSet::new();
            for (mut backends, ask) in pending.remove(&resource.id).unwrap_or_default() {
                match ask.and_then(|(host, backend)| answers.get(&(&host.link, backend))) {
                    Some(Ok(health)) => backends.health = *health,
                    Some(Err(why)) => resource.unread = Some(why.clone()),
                    None => {}
                }
                all.insert(backends);
            }
            resource.usage.backends = all.into_iter().collect();
        }
    }

    fn behind(&self, item: &'a Item, owner: Option<(&ClusterId, Option<&ClusterState>)>) -> Vec<Pending<'a>> {
        let state = owner.and_then(|(_, state)| state);
        let (lives, is_gone) =
            (state.is_some_and(ClusterState::is_living), matches!(state, Some(ClusterState::Gone(_))));
        let unasked =
            |probe, hosts| Backends { health: Health::Unknown, probe, hosts, by_id: false, ports: BTreeSet::new() };
        if matches!(item.kind, Kind::EndpointGroup | Kind::InstanceGroup) {
            // A group has no probe of its own, and a living cluster fills its own.
            let hosts = owner.filter(|_| !is_gone).map_or(Hosts::Unknown, |(id, _)| Hosts::Cluster(id.clone()));
            let is_filled = !lives && traffic(self.listings, item) == Traffic::Flows;
            return Vec::from_iter(is_filled.then(|| (unasked(Probe::Workload, hosts), None)));
        }
        let (mut all, mut asked) = (Vec::new(), 0);
        for (host, backend) in ends(self.listings, item) {
            let exists = through(self.listings, backend) == Traffic::Flows;
            let hosts = self.hosts(backend);
            let is_own = match (&hosts, owner) {
                (Hosts::Cluster(id), Some((owner, _))) => id == owner,
                (Hosts::Cluster(_), None) => true,
                (Hosts::Other | Hosts::Unknown, _) => false,
            };
            if !is_own || is_gone {
                let hosts = if is_own { Hosts::Unknown } else { hosts };
                all.extend(exists.then(|| (unasked(Probe::Workload, hosts), None)));
                continue;
            }
            let mut backends = unasked(self.probe(host), hosts);
            let by_node_port = backend.kind() == Some(Kind::InstanceGroup)
                && self.listings.signs(&host.link).is_some_and(|signs| signs.scheme == Scheme::Ingress);
            backends.ports.extend(host.fields.port.filter(|_| by_node_port));
            let is_empty = self.listings.item(backend).is_some_and(|it| it.kind == Kind::EndpointGroup) && !exists;
            let asks = lives && !is_empty && backends.probe == Probe::Workload && asked < MOST_INSTANCES_ASKED;
            asked += usize::from(asks && host.kind == Kind::TargetPool);
            all.extend((exists || asks).then(|| (backends, asks.then_some((host, backend)))));
        }
        all
    }

    fn hosts(&self, backend: &Link) -> Hosts {
        let Some(item) = self.listings.item(backend) else { return Hosts::Unknown };
        let by_tag =
            item.tags().filter_map(NodeId::of_tag).find_map(|id| self.cluster_index.named(&id.digits).first().copied());
        match (by_tag, self.ownership.of(backend)) {
            (Some(at), _) => Hosts::Cluster(self.cluster_index.clusters[at].id.clone()),
            (None, Some(attribution)) => attribution.cluster.clone().map_or(Hosts::Unknown, Hosts::Cluster),
            (None, None) => Hosts::Other,
        }
    }

    fn probe(&self, host: &Item) -> Probe {
        if Description::of(host).service() == Some(DEFAULT_BACKEND) {
            return Probe::DefaultBackend;
        }
        match host.used(Kind::HealthCheck).chain(host.used(Kind::HttpHealthCheck)).next() {
            Some(check) => self.listings.item(check).and_then(Item::probe_port).map_or(Probe::Workload, Probe::of_port),
            None => Probe::KubeProxy,
        }
    }
}

async fn health(gcp: &Gcp, host: &Item, backend: &Link) -> Result<Health, CloudError> {
    let field = if host.kind == Kind::TargetPool { "instance" } else { "group" };
    let body = json!({field: format!("https://www.googleapis.com/compute/v1/{backend}")});
    let answer = found(gcp.client.ask(&format!("{}/getHealth", host.link), &body).await);
    let answer = answer.map_err(needing(&host.kind.permission(&host.link.place, "get")))?.unwrap_or_default();
    let states = answer["healthStatus"].as_array().into_iter().flatten();
    let of_one = |status: &serde_json::Value| match status["healthState"].as_str() {
        Some("HEALTHY") => Health::Passing,
        Some("UNHEALTHY") => Health::Failing,
        _ => Health::Unknown,
    };
    Ok(states.map(of_one).max().unwrap_or(Health::Failing))
}
