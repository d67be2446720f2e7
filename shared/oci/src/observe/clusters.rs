//! The owners. On OCI only the state DELETED proves a cluster gone: 404 and a short list also mean "forbidden".

use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::Timestamp;
use serde::Deserialize;
use unsnag_cloud::answers::found;
use unsnag_core::{
    Claim, Cluster, ClusterId, ClusterState, Focus, Proof, Resource, Role, ServiceUid, WorkloadRef, Workloads,
};

use super::reading::{Reading, side_by_side};
use crate::cluster_access::Addresses;
use crate::error::needing;
use crate::kinds::CLUSTER;
use crate::model::Item;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Fields {
    vcn_id: Option<String>,
    options: Options,
    pub metadata: Metadata,
    pub endpoints: Addresses,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Metadata {
    pub time_created: Option<Timestamp>,
    time_deleted: Option<Timestamp>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Options {
    service_lb_subnet_ids: Vec<String>,
}

impl Fields {
    /// Whether its controller could have made a load balancer in this subnet at this time.
    fn could_have_made(&self, subnet: &str, at: Timestamp) -> bool {
        let Metadata { time_created, time_deleted } = self.metadata;
        self.options.service_lb_subnet_ids.iter().any(|id| id == subnet)
            && time_created.is_some_and(|born| born <= at)
            && time_deleted.is_none_or(|end| at <= end)
    }
}

impl Reading<'_> {
    pub(super) async fn clusters(&mut self) {
        let mut seen: BTreeMap<String, Item<Fields>> = BTreeMap::new();
        let (mut wanted, mut owning) = (self.named_clusters(|_| true), self.named_clusters(has_workload));
        if let Focus::Cluster(id) = &self.read_request.plan_request.focus {
            wanted.insert(id.clone());
            owning.insert(id.clone());
        }

        match self.read_request.earlier {
            None => self.list_clusters(&mut seen).await,
            Some(earlier) => {
                let living = earlier.clusters.iter().filter(|it| matches!(it.state, ClusterState::Alive(_)));
                wanted.extend(living.map(|cluster| cluster.id.clone()));
                wanted.extend(earlier.resources.iter().filter_map(|resource| resource.likely_cluster.clone()));
                self.inventory.clusters_unread.clone_from(&earlier.clusters_unread);
            }
        }

        wanted.retain(|id| !seen.contains_key(id.as_str()));
        let (client, routes) = (&self.oci.client, Vec::from_iter(wanted.iter().map(|id| CLUSTER.one(id.as_str()))));
        let results = side_by_side(routes.iter().map(|route| client.get::<Item<Fields>>(route)).collect()).await;
        for (id, result) in wanted.into_iter().zip(results) {
            let state = match found(result) {
                Ok(Some(item)) => {
                    seen.insert(id.to_string(), item);
                    continue;
                }
                Ok(None) => {
                    ClusterState::Unproven { why: "OCI answers 404, which also means \"forbidden\"".to_owned() }
                }
                Err(error) => {
                    let why = self.gaps.note(format!("cluster {id}"), needing(&CLUSTER.grant("read"))(error));
                    ClusterState::Unread { why }
                }
            };
            self.inventory.clusters.push(Cluster::new(id, "", state));
        }
        self.inventory.clusters.extend(seen.values().map(cluster));
        self.place_balancers(&seen);
        self.services(&seen, &owning).await;
    }

    /// Gives each controller's load balancer its likely cluster if it has no mark, and its cluster's VCN.
    fn place_balancers(&mut self, seen: &BTreeMap<String, Item<Fields>>) {
        for resource in &mut self.inventory.resources {
            let Claim::Controller { cluster, .. } = &resource.claim else { continue };
            let Some((_, balancer)) = self.balancers.get(resource.id.as_str()) else { continue };
            if let (None, Some(created)) = (cluster, resource.created) {
                let fits = |it: &&Item<Fields>| balancer.own.subnets().any(|id| it.own.could_have_made(id, created));
                if let [only] = seen.values().filter(fits).collect::<Vec<_>>()[..] {
                    resource.likely_cluster = Some(only.id.as_str().into());
                }
            }
            let home = cluster.as_ref().or(resource.likely_cluster.as_ref()).and_then(|id| seen.get(id.as_str()));
            resource.network = home.and_then(|cluster| cluster.own.vcn_id.clone()).map(Into::into);
        }
    }

    async fn list_clusters(&mut self, seen: &mut BTreeMap<String, Item<Fields>>) {
        let places = self.places.clone();
        for (place, result) in places.iter().zip(self.try_list(&CLUSTER, &places, &[]).await) {
            match result {
                Ok(items) => seen.extend(items.into_iter().map(|item| (item.id.to_string(), item))),
                Err(error) => {
                    self.inventory.clusters_unread = Some(self.gaps.note(format!("the clusters in {place}"), error))
                }
            }
        }
    }

    /// Those that a resource is marked for, or in which an unmarked one's Service is on record.
    fn named_clusters(&self, counts: fn(&Resource) -> bool) -> BTreeSet<ClusterId> {
        let (mut named, mut unmarked) = (BTreeSet::new(), HashSet::<&ServiceUid>::new());
        for resource in self.inventory.resources.iter().filter(|it| counts(it)) {
            match &resource.claim {
                Claim::Controller { cluster: Some(id), .. } => named.extend([id.clone()]),
                Claim::Controller { workload: None, .. } => named
                    .extend(self.read_request.memory.volumes.get(resource.id.as_str()).map(|it| it.cluster.clone())),
                Claim::Controller { workload: Some(WorkloadRef::Uid(uid)), .. } => unmarked.extend([uid]),
                _ => {}
            }
        }
        let recorded = self.read_request.memory.clusters.iter();
        let recorded = recorded.filter(|(_, known)| known.services.iter().any(|uid| unmarked.contains(uid)));
        named.into_iter().chain(recorded.map(|(id, _)| id.clone())).collect()
    }
}

/// Only then does a verdict wait for its cluster's Services.
fn has_workload(resource: &Resource) -> bool {
    resource.role == Role::Balancer || resource.claim.workload().is_some()
}

fn cluster(item: &Item<Fields>) -> Cluster {
    let state = match item.lifecycle_state.as_str() {
        "DELETED" => ClusterState::Gone(Proof {
            evidence: "OCI shows it as DELETED".to_owned(),
            at: item.own.metadata.time_deleted,
        }),
        "DELETING" => ClusterState::Deleting,
        _ => ClusterState::Alive(Workloads::unread("they were not read")),
    };
    Cluster { network: item.own.vcn_id.clone(), ..Cluster::new(item.id.as_str(), item.name(), state) }
}
