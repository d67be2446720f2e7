//! Who owns each resource, and what is known of them.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use super::context::PlanningContext;
use crate::{
    Claim, Cluster, ClusterId, ClusterRef, ClusterState, Life, Naming, Owner, Proof, Resource, Role, ServiceUid, Text,
    Workload, WorkloadKind, WorkloadRef, Workloads,
};

pub(super) struct Owners<'a> {
    pub context: PlanningContext<'a>,
    clusters: HashMap<&'a ClusterId, &'a Cluster>,
    by_uid: HashMap<&'a ServiceUid, (&'a Cluster, &'a Workload)>,
    by_name: HashMap<(&'a ClusterId, WorkloadKind, &'a str), (&'a Cluster, &'a Workload)>,
    by_address: HashMap<&'a str, &'a Workload>,
    by_volume: HashMap<&'a str, &'a Cluster>,
    /// The cluster in which each Service was recorded, unless there were several.
    recorded: HashMap<&'a ServiceUid, Option<&'a ClusterId>>,
    /// The operator's words for clusters that are gone, without those that could also mean a living one.
    vouched: HashSet<&'a str>,
    /// Living clusters whose workloads are not known as of now.
    pub unread: Vec<&'a Cluster>,
    /// A cluster that may hold a Service or an Ingress that was not seen.
    pub hiding_workloads: Option<&'a Cluster>,
}

impl<'a> Owners<'a> {
    pub(super) fn new(context: PlanningContext<'a>) -> Self {
        let clusters = &context.inventory.clusters;
        let is_unread = |it: &&Cluster| matches!(it.state, ClusterState::Alive(_)) && !it.state.was_read();
        let mut owners = Self {
            context,
            clusters: clusters.iter().map(|cluster| (&cluster.id, cluster)).collect(),
            by_uid: HashMap::new(),
            by_name: HashMap::new(),
            by_address: HashMap::new(),
            by_volume: HashMap::new(),
            recorded: HashMap::new(),
            vouched: context.plan_request.gone.iter().map(String::as_str).collect(),
            unread: clusters.iter().filter(is_unread).collect(),
            hiding_workloads: None,
        };
        for name in clusters.iter().filter(|cluster| cluster.state.is_living()).flat_map(Cluster::names) {
            owners.vouched.remove(name);
        }
        for living @ (cluster, workload) in owners.workloads() {
            owners.by_uid.insert(&workload.uid, living);
            owners.by_name.insert((&cluster.id, workload.kind, &workload.name), living);
            owners.by_address.extend(workload.addresses.iter().map(|address| (address.as_str(), workload)));
        }
        for cluster in clusters {
            owners.by_volume.extend(cluster.volumes().into_iter().flatten().map(|it| (it.handle.as_str(), cluster)));
        }
        for (id, known) in &context.memory.clusters {
            for uid in &known.services {
                owners.recorded.entry(uid).and_modify(|only| *only = None).or_insert(Some(id));
            }
        }
        owners.hiding_workloads = clusters.iter().find(|cluster| owners.hides_workloads(cluster));
        owners
    }

    pub(super) fn workloads(&self) -> impl Iterator<Item = (&'a Cluster, &'a Workload)> + use<'a> {
        self.context.inventory.clusters.iter().flat_map(|cluster| {
            let items = match &cluster.state {
                ClusterState::Alive(Workloads::Listed(list)) => list.items.as_slice(),
                _ => &[],
            };
            items.iter().map(move |workload| (cluster, workload))
        })
    }

    fn hides_workloads(&self, cluster: &Cluster) -> bool {
        match &cluster.state {
            ClusterState::Alive(Workloads::Listed(list)) => {
                let covered = [WorkloadKind::Service, WorkloadKind::Ingress].iter().all(|it| list.kinds.contains(it));
                list.saved_at.is_some() || !covered
            }
            ClusterState::Alive(Workloads::Unread { .. }) => true,
            ClusterState::Unread { .. } => self.proof(&cluster.id).is_none(),
            ClusterState::Deleting | ClusterState::Gone(_) | ClusterState::Unproven { .. } => false,
        }
    }

    pub(super) fn cluster(&self, id: &ClusterId) -> Option<&'a Cluster> {
        self.clusters.get(id).copied()
    }

    pub(super) fn state_of(&self, id: &ClusterId) -> Option<&'a ClusterState> {
        self.cluster(id).map(|cluster| &cluster.state)
    }

    /// Whether the cloud lists it, and its own API server was read in this run.
    pub(super) fn was_read(&self, id: &ClusterId) -> bool {
        self.state_of(id).is_some_and(ClusterState::was_read)
    }

    /// A living cluster that this id may be another name for.
    pub(super) fn could_be(&self, id: &ClusterId) -> Option<&'a ClusterId> {
        self.cluster(id)?.could_be.as_ref()
    }

    /// The record of the cluster's deletion, or else the operator's word.
    pub(super) fn proof(&self, id: &ClusterId) -> Option<Proof> {
        self.context.memory.clusters.get(id).and_then(|known| known.gone.clone()).or_else(|| self.vouched_for(id))
    }

    pub(super) fn vouched_for(&self, id: &ClusterId) -> Option<Proof> {
        let mut words = self.cluster(id).into_iter().flat_map(Cluster::names).chain([id.as_str()]);
        let vouched = words.any(|word| self.vouched.contains(word));
        vouched.then(|| Proof { evidence: "the operator says so".to_owned(), at: None })
    }

    /// The resource's cluster, by its own mark or else by the one record of its Service or its PersistentVolume.
    pub(super) fn cluster_of(&self, resource: &'a Resource) -> Option<&'a ClusterId> {
        match &resource.claim {
            Claim::Controller { cluster: Some(cluster), .. } | Claim::Shared { with: cluster } => Some(cluster),
            Claim::Node { cluster, .. } => cluster.as_ref(),
            Claim::Controller { cluster: None, workload: Some(WorkloadRef::Uid(uid)) } => *self.recorded.get(uid)?,
            Claim::Controller { cluster: None, .. } => match &resource.role {
                Role::Data { handle, .. } => self.context.memory.volumes.get(handle).map(|known| &known.cluster),
                _ => None,
            },
            _ => None,
        }
    }

    pub(super) fn holder_of_volume(&self, handle: &str) -> Option<&'a Cluster> {
        self.by_volume.get(handle).copied()
    }

    /// A cluster that may hold a PersistentVolume that was not seen.
    pub(super) fn hiding_volumes(&self) -> Option<&'a Cluster> {
        self.context.inventory.clusters.iter().find(|cluster| match &cluster.state {
            ClusterState::Alive(_) => !cluster.state.was_read() || cluster.volumes().is_none(),
            ClusterState::Unread { .. } => self.proof(&cluster.id).is_none(),
            ClusterState::Deleting | ClusterState::Gone(_) | ClusterState::Unproven { .. } => false,
        })
    }

    /// The workload that it was made for, wherever that lives now.
    pub(super) fn living_owner(&self, resource: &'a Resource) -> Option<(&'a Cluster, &'a Workload)> {
        match resource.claim.workload()? {
            WorkloadRef::Uid(uid) => self.by_uid.get(uid),
            WorkloadRef::Named(kind, name) => self.by_name.get(&(self.cluster_of(resource)?, *kind, name.as_str())),
        }
        .copied()
    }

    pub(super) fn service_deleted(&self, resource: &Resource) -> Option<Timestamp> {
        let WorkloadRef::Uid(uid) = resource.claim.workload()? else { return None };
        self.context.memory.services_deleted.get(uid).copied()
    }

    /// When its Service or its cluster was deleted, if the cloud said. A first sighting is no such time.
    pub(super) fn owner_went(&self, resource: &'a Resource) -> Option<Timestamp> {
        let of_cluster = match self.cluster_of(resource).and_then(|id| self.state_of(id)) {
            Some(ClusterState::Gone(proof)) => proof.at,
            _ => None,
        };
        self.service_deleted(resource).into_iter().chain(of_cluster).min()
    }

    pub(super) fn answers_to(&self, id: &ClusterId, word: &str) -> bool {
        id.as_str() == word
            || self.name_of(id) == word
            || self.cluster(id).is_some_and(|cluster| cluster.answers_to(word))
    }

    /// Whether an event that names a cluster in full may be about this one.
    pub(super) fn may_be_called(&self, id: &ClusterId, name: &str) -> bool {
        let may_fit = |cluster: &Cluster| match cluster.naming {
            Naming::Whole => false,
            Naming::CutShort => name.starts_with(&cluster.name),
            Naming::Unknown => true,
        };
        self.answers_to(id, name) || self.cluster(id).is_some_and(may_fit)
    }

    pub(super) fn naming_address(&self, spellings: &[Text]) -> Option<String> {
        spellings.iter().find_map(|spelling| self.by_address.get(spelling.as_str())).map(|workload| workload.label())
    }

    pub(super) fn name_of(&self, id: &ClusterId) -> Text {
        let known = self.context.memory.clusters.get(id).map(|known| &known.name);
        let mut names = known.into_iter().chain(self.cluster(id).map(|cluster| &cluster.name));
        names.find(|name| !name.is_empty()).map_or(id.as_str(), String::as_str).into()
    }

    /// The cluster under which reports and selectors put it.
    pub(super) fn shown_under(&self, resource: &'a Resource) -> Option<&'a ClusterId> {
        let home = self.living_owner(resource).map(|(cluster, _)| &cluster.id);
        home.or(self.cluster_of(resource)).or(resource.likely_cluster.as_ref())
    }

    pub(super) fn cluster_ref(&self, resource: &'a Resource) -> Option<ClusterRef> {
        let id = self.shown_under(resource)?;
        let life = match self.state_of(id) {
            Some(ClusterState::Alive(_)) => Life::Living,
            Some(ClusterState::Deleting) => Life::Deleting,
            _ => {
                let ruled_out = || Some(Proof { evidence: resource.ruled_out.clone()?.into(), at: None });
                self.proof(id)
                    .or_else(ruled_out)
                    .filter(|_| self.could_be(id).is_none())
                    .map_or(Life::Unknown, |proof| Life::Gone(Box::new(proof)))
            }
        };
        Some(ClusterRef { id: id.clone(), name: self.name_of(id), life })
    }

    /// `namespace/name`.
    pub(super) fn workload_name(&self, resource: &'a Resource) -> Option<Text> {
        let by_claim = || match resource.claim.workload()? {
            WorkloadRef::Named(_, name) => Some(name),
            WorkloadRef::Uid(uid) => self.context.memory.service_names.get(uid),
        };
        let living = self.living_owner(resource).map(|(_, workload)| &workload.name);
        living.or(resource.workload_name.as_ref()).or_else(by_claim).cloned()
    }

    pub(super) fn describe(&self, resource: &'a Resource) -> Option<Owner> {
        if !matches!(resource.claim, Claim::Controller { .. } | Claim::Node { .. }) {
            return None;
        }
        let workload = resource.claim.workload().map(|workload| match (workload, self.workload_name(resource)) {
            (WorkloadRef::Named(kind, name), _) => format!("{kind:?} {name}"),
            (WorkloadRef::Uid(_), Some(name)) => format!("Service {name}"),
            (WorkloadRef::Uid(_), None) => "a Service".to_owned(),
        });
        let cluster = self.living_owner(resource).map(|(home, _)| &home.id).or(self.cluster_of(resource));
        Some(Owner {
            cluster_id: cluster.cloned(),
            cluster: cluster.map(|id| self.name_of(id)),
            workload: workload.map(Into::into),
        })
    }
}
