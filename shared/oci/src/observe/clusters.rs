//! The owners. On OCI only the state DELETED proves a cluster gone: 404 and a short list also mean "forbidden".

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use jiff::Timestamp;
use serde::Deserialize;
use unsnag_core::{Claim, Cluster, ClusterId, ClusterState, Focus, Proof, ServiceUid, WorkloadRef, Workloads};
use unsnag_engine::answers::found;

use super::reading::{Reading, side_by_side};
use crate::cluster_access::Addresses;
use crate::error::needing;
use crate::kind::CLUSTER;
use crate::model::Item;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    pub metadata: Metadata,
    pub endpoints: Addresses,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Metadata {
    pub time_created: Option<Timestamp>,
    time_deleted: Option<Timestamp>,
}

/// Tells which resources are worth more calls. It judges nothing: what it skips, the planner keeps.
#[derive(Default)]
pub(super) struct Owners {
    cluster_of_service: HashMap<ServiceUid, BTreeSet<ClusterId>>,
    /// For each living cluster, whether its Services were listed.
    living: HashMap<ClusterId, bool>,
    living_services: HashSet<ServiceUid>,
}

impl Owners {
    fn clusters_of<'a>(&'a self, claim: &'a Claim) -> Vec<&'a ClusterId> {
        match claim {
            Claim::Controller { cluster: Some(cluster), .. } => vec![cluster],
            Claim::Controller { workload: Some(WorkloadRef::Uid(uid)), .. } => {
                self.cluster_of_service.get(uid).into_iter().flatten().collect()
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn cluster_may_be_gone(&self, claim: &Claim) -> bool {
        self.clusters_of(claim).into_iter().any(|cluster| !self.living.contains_key(cluster))
    }

    /// Whether it is a controller's, and its owner may be gone.
    pub(super) fn doubts(&self, claim: &Claim) -> bool {
        let Claim::Controller { workload, .. } = claim else { return false };
        let service_lives = matches!(workload, Some(WorkloadRef::Uid(uid)) if self.living_services.contains(uid));
        let beyond_proof = matches!(self.clusters_of(claim)[..], [only] if self.living.get(only) == Some(&false));
        !service_lives && !beyond_proof
    }
}

impl Reading<'_> {
    pub(super) async fn clusters(&mut self) -> Owners {
        let mut owners = self.recorded_owners();
        let mut seen: BTreeMap<String, Item<Fields>> = BTreeMap::new();
        let claims = self.inventory.resources.iter().map(|resource| &resource.claim);
        let mut wanted: BTreeSet<ClusterId> = claims.flat_map(|claim| owners.clusters_of(claim)).cloned().collect();
        if let Focus::Cluster(id) = &self.look.brief.focus {
            wanted.insert(id.clone());
        }
        let owning = wanted.clone();
        match self.look.earlier {
            None => self.list_clusters(&mut seen).await,
            Some(earlier) => {
                let living = earlier.clusters.iter().filter(|it| matches!(it.state, ClusterState::Alive(_)));
                wanted.extend(living.map(|cluster| cluster.id.clone()));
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
                    let why = self.gap(format!("cluster {id}"), needing(&CLUSTER.grant("read"))(error));
                    ClusterState::Unread { why }
                }
            };
            self.inventory.clusters.push(Cluster { id, name: String::new(), naming_ids: BTreeSet::new(), state });
        }
        self.inventory.clusters.extend(seen.values().map(cluster));
        self.services(&seen, &owning).await;

        for cluster in &self.inventory.clusters {
            match &cluster.state {
                ClusterState::Alive(Workloads::Listed(list)) => {
                    owners.living.insert(cluster.id.clone(), true);
                    owners.living_services.extend(list.items.iter().map(|workload| workload.uid.clone()));
                }
                ClusterState::Alive(_) | ClusterState::Deleting => {
                    owners.living.insert(cluster.id.clone(), false);
                }
                _ => {}
            }
        }
        owners
    }

    async fn list_clusters(&mut self, seen: &mut BTreeMap<String, Item<Fields>>) {
        let places = self.places.clone();
        for (place, result) in places.iter().zip(self.try_list(&CLUSTER, &places, &[]).await) {
            match result {
                Ok(items) => seen.extend(items.into_iter().map(|item| (item.id.clone(), item))),
                Err(error) => {
                    self.inventory.clusters_unread = Some(self.gap(format!("the clusters in {place}"), error))
                }
            }
        }
    }

    fn recorded_owners(&self) -> Owners {
        let mut owners = Owners::default();
        let recorded =
            self.look.memory.clusters.iter().flat_map(|(id, known)| known.services.iter().map(move |uid| (uid, id)));
        let marked = self.inventory.resources.iter().filter_map(|resource| match &resource.claim {
            Claim::Controller { cluster: Some(id), workload: Some(WorkloadRef::Uid(uid)) } => Some((uid, id)),
            _ => None,
        });
        for (uid, id) in recorded.chain(marked) {
            owners.cluster_of_service.entry(uid.clone()).or_default().insert(id.clone());
        }
        owners
    }
}

fn cluster(item: &Item<Fields>) -> Cluster {
    let state = match item.lifecycle_state.as_str() {
        "DELETED" => ClusterState::Gone(Proof {
            evidence: "OCI shows it as DELETED".to_owned(),
            at: item.own.metadata.time_deleted,
        }),
        "DELETING" => ClusterState::Deleting,
        _ => ClusterState::Alive(Workloads::Unread { why: "they were not read".to_owned() }),
    };
    Cluster { id: item.id.as_str().into(), name: item.name().to_owned(), naming_ids: BTreeSet::new(), state }
}
