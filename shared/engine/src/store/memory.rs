//! [`Memory`] as it is stored: one object for an account and region, so that a run reads it in one call.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unsnag_core::{
    ClusterId, KnownCluster, KnownVolume, Memory, OperationId, Proof, Scope, ServiceUid, SignKind, StepKey, Text, Tie,
    Watch,
};

use super::register::Register;
use super::{Store, StoreError, writer};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Recollection {
    pub memory: Memory,
    /// When each chain was begun, for the daily cap.
    pub chains: BTreeMap<String, Timestamp>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct StoredMemory {
    clusters: BTreeMap<ClusterId, StoredCluster>,
    first_seen: BTreeMap<String, Timestamp>,
    service_missing_since: BTreeMap<String, Timestamp>,
    idle_since: BTreeMap<String, Timestamp>,
    leaving_since: BTreeMap<String, Timestamp>,
    abandoned: BTreeMap<String, Timestamp>,
    signs: BTreeMap<String, Vec<(SignKind, Timestamp)>>,
    with_workload: BTreeMap<String, Timestamp>,
    service_names: BTreeMap<ServiceUid, Text>,
    services_deleted: BTreeMap<ServiceUid, Timestamp>,
    failed_attempts: BTreeMap<StepKey, Vec<Timestamp>>,
    own_operations: BTreeMap<OperationId, Timestamp>,
    requests: BTreeMap<OperationId, (String, Timestamp)>,
    volumes: BTreeMap<String, KnownVolume>,
    ties: BTreeMap<String, Tie>,
    chains: BTreeMap<String, Timestamp>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct StoredCluster {
    name: String,
    naming_ids: BTreeSet<String>,
    services: BTreeSet<ServiceUid>,
    seen_alive: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    deletion_accepted: Option<Timestamp>,
    gone_because: Option<String>,
    gone_at: Option<Timestamp>,
}

impl From<Recollection> for StoredMemory {
    fn from(Recollection { memory, chains }: Recollection) -> Self {
        let sightings = |wanted: Watch| {
            let of_kind = memory.sightings.iter().filter(|((watch, _), _)| *watch == wanted);
            of_kind.map(|((_, identity), since)| (identity.clone(), *since)).collect()
        };
        let cluster = |KnownCluster { name, naming_ids, services, seen_alive, deletion_accepted, gone }| {
            let (gone_because, gone_at) = gone.map_or((None, None), |proof: Proof| (Some(proof.evidence), proof.at));
            StoredCluster { name, naming_ids, services, seen_alive, deletion_accepted, gone_because, gone_at }
        };
        Self {
            first_seen: sightings(Watch::Exists),
            service_missing_since: sightings(Watch::ServiceMissing),
            idle_since: sightings(Watch::Idle),
            leaving_since: sightings(Watch::Leaving),
            clusters: memory.clusters.into_iter().map(|(id, known)| (id, cluster(known))).collect(),
            abandoned: memory.abandoned,
            signs: memory.signs.into_iter().map(|(identity, signs)| (identity, Vec::from_iter(signs))).collect(),
            with_workload: memory.with_workload,
            service_names: memory.service_names,
            services_deleted: memory.services_deleted,
            failed_attempts: memory.failed_attempts,
            own_operations: memory.own_operations,
            requests: memory.requests,
            volumes: memory.volumes,
            ties: memory.ties,
            chains,
        }
    }
}

impl From<StoredMemory> for Recollection {
    fn from(stored: StoredMemory) -> Self {
        let sightings = [
            (Watch::Exists, stored.first_seen),
            (Watch::ServiceMissing, stored.service_missing_since),
            (Watch::Idle, stored.idle_since),
            (Watch::Leaving, stored.leaving_since),
        ];
        let sightings = sightings
            .into_iter()
            .flat_map(|(watch, seen)| seen.into_iter().map(move |(identity, since)| ((watch, identity), since)));
        let cluster =
            |StoredCluster { name, naming_ids, services, seen_alive, deletion_accepted, gone_because, gone_at }| {
                let gone = gone_because.map(|evidence| Proof { evidence, at: gone_at });
                KnownCluster { name, naming_ids, services, seen_alive, deletion_accepted, gone }
            };
        let memory = Memory {
            clusters: stored.clusters.into_iter().map(|(id, stored)| (id, cluster(stored))).collect(),
            sightings: sightings.collect(),
            abandoned: stored.abandoned,
            signs: stored.signs.into_iter().map(|(identity, signs)| (identity, BTreeMap::from_iter(signs))).collect(),
            with_workload: stored.with_workload,
            service_names: stored.service_names,
            services_deleted: stored.services_deleted,
            failed_attempts: stored.failed_attempts,
            own_operations: stored.own_operations,
            requests: stored.requests,
            volumes: stored.volumes,
            ties: stored.ties,
            keep: BTreeSet::new(),
        };
        Self { memory, chains: stored.chains }
    }
}

impl Store {
    pub(crate) async fn recall(&self, scope: &Scope) -> Result<Recollection, StoreError> {
        let (_, stored) = self.memory_of(scope).read::<StoredMemory>().await?;
        Ok(stored.unwrap_or_default().into())
    }

    /// Applies `change` to the latest memory, again if another writer got in between, and returns its result.
    pub(crate) async fn remember<T>(
        &self,
        scope: &Scope,
        change: impl Fn(&mut Recollection) -> T,
    ) -> Result<(Recollection, T), StoreError> {
        let register = self.memory_of(scope);
        for _ in 0..Register::TRIES {
            let (number, stored) = register.read::<StoredMemory>().await?;
            let before = Recollection::from(stored.unwrap_or_default());
            let mut after = before.clone();
            let result = change(&mut after);
            // The keep list has objects of its own.
            let keep = std::mem::take(&mut after.memory.keep);
            if after == before || register.advance(number, &StoredMemory::from(after.clone())).await? {
                after.memory.keep = keep;
                return Ok((after, result));
            }
        }
        Err(self.contended(&register.folder))
    }

    fn memory_of(&self, scope: &Scope) -> Register<'_> {
        Register { store: self, folder: format!("memory/{}", writer(scope)) }
    }
}
