//! What earlier runs saw, and the cloud no longer shows.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::plan::Watch;
use crate::{
    Claim, ClusterId, ClusterState, Inventory, OperationId, Plan, Policy, Proof, Resource, ResourceId, Role,
    ServiceUid, SignKind, StepKey, Text, WorkloadRef, Workloads,
};

/// How long a sighting of a vanished resource, an attempt or a request is remembered.
const RETENTION: SignedDuration = SignedDuration::from_hours(90 * 24);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Memory {
    pub clusters: BTreeMap<ClusterId, KnownCluster>,
    /// Since when each resource, by its identity, has been seen in a condition without a break.
    pub sightings: BTreeMap<(Watch, String), Timestamp>,
    /// When each resource, by its identity, last began to be seen without its Service. A break does not erase it,
    /// since what tied a part to its cluster may have been deleted by then.
    pub abandoned: BTreeMap<String, Timestamp>,
    /// When each sign of use was last seen on each resource, by its identity.
    pub signs: BTreeMap<String, BTreeMap<SignKind, Timestamp>>,
    /// When each resource with a custom name, by its identity, was first seen with its workload.
    pub with_workload: BTreeMap<String, Timestamp>,
    /// `namespace/name` of the Services that were given a load balancer.
    pub service_names: BTreeMap<ServiceUid, Text>,
    pub services_deleted: BTreeMap<ServiceUid, Timestamp>,
    /// When each of unsnag's own attempts at a step failed.
    pub failed_attempts: BTreeMap<StepKey, Vec<Timestamp>>,
    /// The operations that unsnag started, which must never prompt it to act.
    pub own_operations: BTreeMap<OperationId, Timestamp>,
    /// What other callers' operations were for, as the cloud's audit trail gave it.
    pub requests: BTreeMap<OperationId, (String, Timestamp)>,
    /// By handle.
    pub volumes: BTreeMap<String, KnownVolume>,
    /// By the resource's identity.
    pub ties: BTreeMap<String, Tie>,
    /// The store's keep list.
    pub keep: BTreeSet<ResourceId>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct KnownCluster {
    pub name: String,
    pub naming_ids: BTreeSet<String>,
    pub services: BTreeSet<ServiceUid>,
    /// It was once seen alive, so that its absence from a complete list can mean something.
    pub seen_alive: bool,
    /// When the cloud took the order to delete it, if an event said so.
    pub deletion_accepted: Option<Timestamp>,
    pub gone: Option<Proof>,
}

/// What a PersistentVolume said of a volume.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KnownVolume {
    pub cluster: ClusterId,
    /// Some PersistentVolume once asked that it outlive its claim.
    pub retained: bool,
    /// When the cloud last showed it, to within a day.
    pub seen: Timestamp,
}

/// The claim that a resource had through what used it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tie {
    pub claim: Claim,
    pub seen: Timestamp,
}

impl Memory {
    /// Records proof, and which cluster holds which Services and naming ids.
    pub fn learn(&mut self, inventory: &Inventory, now: Timestamp) {
        self.learn_volumes(inventory, now);
        for resource in &inventory.resources {
            if resource.tied {
                let tie = self.ties.entry(resource.identity()).or_insert(Tie { claim: Claim::Foreign, seen: now });
                tie.claim.clone_from(&resource.claim);
                refresh(&mut tie.seen, now);
            }
        }
        for cluster in inventory.clusters.iter().filter(|cluster| !cluster.self_managed) {
            if cluster.could_be.is_some() {
                // Proof that something contradicts must not come back when that is out of sight.
                self.clusters.entry(cluster.id.clone()).and_modify(|known| known.gone = None);
                continue;
            }
            if matches!(cluster.state, ClusterState::Unproven { .. } | ClusterState::Unread { .. }) {
                continue;
            }
            let known = self.clusters.entry(cluster.id.clone()).or_default();
            known.name.clone_from(&cluster.name);
            known.naming_ids.extend(cluster.naming_ids.iter().cloned());
            if let ClusterState::Gone(proof) = &cluster.state {
                known.gone.get_or_insert_with(|| Proof { at: proof.at.or(Some(now)), ..proof.clone() });
            } else {
                known.seen_alive = true;
                known.gone = None;
                // A deletion can fail.
                known.deletion_accepted.take_if(|_| cluster.state != ClusterState::Deleting);
            }
            if let ClusterState::Alive(Workloads::Listed(list)) = &cluster.state {
                known.services.extend(list.items.iter().map(|workload| workload.uid.clone()));
                let balanced = list.items.iter().filter(|workload| !workload.shown.is_empty());
                self.service_names.extend(balanced.map(|workload| (workload.uid.clone(), workload.name.clone())));
            }
        }
        // A marked resource ties its Service to the cluster, for the unmarked parts that may outlive it. After a
        // failed read, the cluster may be a namesake of the right one.
        for resource in inventory.resources.iter().filter(|it| !it.may_predate_cluster && it.unread.is_none()) {
            if let Claim::Controller { cluster: Some(cluster), workload: Some(WorkloadRef::Uid(uid)) } = &resource.claim
            {
                self.clusters.entry(cluster.clone()).or_default().services.insert(uid.clone());
            }
        }
    }

    fn learn_volumes(&mut self, inventory: &Inventory, now: Timestamp) {
        let mut present = HashSet::new();
        for resource in &inventory.resources {
            if let Role::Data { handle, .. } = &resource.role {
                present.insert(handle);
                self.volumes.entry(handle.clone()).and_modify(|known| refresh(&mut known.seen, now));
            }
        }
        for cluster in &inventory.clusters {
            for volume in cluster.volumes().into_iter().flatten().filter(|it| present.contains(&it.handle)) {
                let new = KnownVolume { cluster: cluster.id.clone(), retained: false, seen: now };
                let known = self.volumes.entry(volume.handle.clone()).or_insert(new);
                known.cluster.clone_from(&cluster.id);
                known.retained |= volume.retained;
            }
        }
    }

    /// Starts the clock on what a plan is watching, and stops it on whatever else that plan saw.
    pub fn watch(&mut self, inventory: &Inventory, plan: &Plan, now: Timestamp) {
        let watching = &plan.watching;
        let seen: HashMap<String, &Resource> = inventory.resources.iter().map(|it| (it.identity(), it)).collect();
        let recent = |at: &Timestamp| now.duration_since(*at) < RETENTION;
        self.sightings.retain(|key, at| watching.contains(key) || (!seen.contains_key(&key.1) && recent(at)));
        self.abandoned.retain(|identity, at| seen.contains_key(identity) || recent(at));
        self.with_workload.retain(|identity, at| seen.contains_key(identity) || recent(at));
        for identity in &plan.with_workload {
            self.with_workload.entry(identity.clone()).or_insert(now);
        }
        self.remember_signs(plan, now);
        for key in watching {
            let created = seen.get(&key.1).and_then(|it| it.created).filter(|_| key.0 == Watch::Exists);
            let since = *self.sightings.entry(key.clone()).or_insert(created.unwrap_or(now));
            if let (Watch::ServiceMissing, identity) = key {
                self.abandoned.insert(identity.clone(), since);
            }
        }
        self.volumes.retain(|_, known| recent(&known.seen));
        self.ties.retain(|_, tie| recent(&tie.seen));
        self.services_deleted.retain(|_, at| recent(at));
        self.failed_attempts.retain(|_, times| times.iter().any(recent));
        self.own_operations.retain(|_, at| recent(at));
        self.requests.retain(|_, (_, at)| recent(at));
    }

    pub fn remember_signs(&mut self, plan: &Plan, now: Timestamp) {
        for (identity, kind) in &plan.signs_to_remember {
            self.signs.entry(identity.clone()).or_default().insert(kind.clone(), now);
        }
        self.signs.retain(|_, signs| {
            signs.retain(|_, at| still_counts(*at, now));
            !signs.is_empty()
        });
    }

    pub(crate) fn signs_of(&self, resource: &Resource, now: Timestamp) -> impl Iterator<Item = (&SignKind, Timestamp)> {
        let signs = self.signs.get(&resource.identity()).into_iter().flatten();
        signs.map(|(kind, at)| (kind, *at)).filter(move |(_, at)| still_counts(*at, now))
    }

    pub(crate) fn was_with_workload(&self, resource: &Resource) -> bool {
        self.with_workload.contains_key(&resource.identity())
    }
}

fn still_counts(sign_seen: Timestamp, now: Timestamp) -> bool {
    now.duration_since(sign_seen) < Policy::SIGNS_LAST
}

/// Once a day, so that a run that learns nothing writes nothing.
fn refresh(seen: &mut Timestamp, now: Timestamp) {
    if now.duration_since(*seen) >= SignedDuration::from_hours(24) {
        *seen = now;
    }
}
