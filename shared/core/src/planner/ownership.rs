//! Safety rules 1 and 2: who owns a resource, and whether they are proven gone.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use super::{Judgement, Situation};
use crate::{
    Claim, Cluster, ClusterId, ClusterState, Owner, Proof, Reason, Resource, ServiceUid, Verdict, Watch, Workload,
    WorkloadKind, WorkloadList, WorkloadRef, Workloads,
};

pub(super) struct Owners<'a> {
    situation: Situation<'a>,
    clusters: HashMap<&'a ClusterId, &'a Cluster>,
    by_uid: HashMap<&'a ServiceUid, (&'a Cluster, &'a Workload)>,
    by_name: HashMap<(&'a ClusterId, WorkloadKind, &'a str), &'a Workload>,
    by_address: HashMap<&'a str, &'a Workload>,
    /// The clusters in which each Service was ever recorded.
    recorded: HashMap<&'a ServiceUid, Vec<&'a ClusterId>>,
    /// The operator's words for clusters that are gone, without those that could also mean a living one.
    vouched: HashSet<&'a str>,
    /// Living clusters whose workloads are not known as of now.
    unread: Vec<&'a Cluster>,
    /// A cluster that may hold a Service or an Ingress that was not seen.
    pub hiding_workloads: Option<&'a Cluster>,
}

impl<'a> Owners<'a> {
    pub(super) fn new(situation: Situation<'a>) -> Self {
        let (clusters, by_uid, by_name, by_address, recorded, unread) = Default::default();
        let vouched = situation.brief.gone.iter().map(String::as_str).collect();
        let mut owners = Self {
            situation,
            clusters,
            by_uid,
            by_name,
            by_address,
            recorded,
            vouched,
            unread,
            hiding_workloads: None,
        };
        for cluster in &situation.inventory.clusters {
            owners.clusters.insert(&cluster.id, cluster);
            if matches!(cluster.state, ClusterState::Alive(_) | ClusterState::Deleting) {
                for name in names(cluster) {
                    owners.vouched.remove(name);
                }
            }
            match &cluster.state {
                ClusterState::Alive(Workloads::Listed(list)) => {
                    for workload in &list.items {
                        owners.by_uid.insert(&workload.uid, (cluster, workload));
                        owners.by_name.insert((&cluster.id, workload.kind, &workload.name), workload);
                        owners.by_address.extend(workload.addresses.iter().map(|address| (address.as_str(), workload)));
                    }
                    owners.unread.extend(list.saved_at.map(|_| cluster));
                }
                ClusterState::Alive(Workloads::Unread { .. }) => owners.unread.push(cluster),
                _ => {}
            }
        }
        for (id, known) in &situation.memory.clusters {
            for uid in &known.services {
                owners.recorded.entry(uid).or_default().push(id);
            }
        }
        owners.hiding_workloads = situation.inventory.clusters.iter().find(|cluster| owners.hides_workloads(cluster));
        owners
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

    /// The record of the cluster's deletion, or else the operator's word.
    fn proof(&self, id: &ClusterId) -> Option<Proof> {
        self.situation.memory.clusters.get(id).and_then(|known| known.gone.clone()).or_else(|| self.vouched_for(id))
    }

    /// The resource's cluster, by its own mark or else by the one record of its Service.
    pub(super) fn cluster_of(&self, resource: &'a Resource) -> Option<&'a ClusterId> {
        match &resource.claim {
            Claim::Controller { cluster: Some(cluster), .. } | Claim::Shared { with: cluster } => Some(cluster),
            Claim::Node { cluster, .. } => cluster.as_ref(),
            Claim::Controller { cluster: None, workload: Some(WorkloadRef::Uid(uid)) } => {
                match self.recorded.get(uid)?.as_slice() {
                    [only] => Some(only),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    pub(super) fn answers_to(&self, id: &ClusterId, word: &str) -> bool {
        id.as_str() == word || self.clusters.get(id).is_some_and(|cluster| cluster.answers_to(word))
    }

    pub(super) fn naming_address(&self, spellings: &[String]) -> Option<String> {
        spellings.iter().find_map(|spelling| self.by_address.get(spelling.as_str())).map(|workload| label(workload))
    }

    fn name_of(&self, id: &ClusterId) -> String {
        let known = self.situation.memory.clusters.get(id).map(|known| &known.name);
        let mut names = known.into_iter().chain(self.clusters.get(id).map(|cluster| &cluster.name));
        names.find(|name| !name.is_empty()).cloned().unwrap_or_else(|| id.to_string())
    }

    pub(super) fn describe(&self, resource: &'a Resource) -> Option<Owner> {
        let workload = match &resource.claim {
            Claim::Controller { workload, .. } => workload,
            Claim::Node { .. } => &None,
            Claim::Foreign | Claim::Shared { .. } | Claim::StandIn => return None,
        };
        let mut cluster = self.cluster_of(resource);
        let workload = workload.as_ref().map(|workload| match workload {
            WorkloadRef::Named(kind, name) => format!("{kind:?} {name}"),
            WorkloadRef::Uid(uid) => self.by_uid.get(uid).map_or("a Service".to_owned(), |(home, living)| {
                cluster = Some(&home.id);
                label(living)
            }),
        });
        Some(Owner { cluster_id: cluster.cloned(), cluster: cluster.map(|id| self.name_of(id)), workload })
    }

    /// Judges a controller's resource by its owner alone.
    pub(super) fn judge(&self, resource: &'a Resource, workload: Option<&WorkloadRef>) -> Judgement {
        if let Some(WorkloadRef::Uid(uid)) = workload
            && let Some((cluster, living)) = self.by_uid.get(uid)
        {
            return self.of_living_workload(cluster, living);
        }
        let Some(id) = self.cluster_of(resource) else {
            return self.unproven(Reason::Unmarked { unread_clusters: self.unread.len() });
        };
        let (seen, cluster) = (self.clusters.get(id).copied(), self.name_of(id));
        match (seen.map(|seen| (seen, &seen.state)), self.proof(id)) {
            (Some((seen, ClusterState::Alive(workloads))), _) => self.in_living(seen, workloads, resource, workload),
            (Some((_, ClusterState::Deleting)), _) => {
                Judgement::keep(Reason::ClusterDeleting { cluster }).until(self.situation.soon())
            }
            (_, Some(proof)) => of_dead_cluster(resource, cluster, &proof),
            (Some((_, ClusterState::Gone(proof))), None) => of_dead_cluster(resource, cluster, proof),
            (Some((_, ClusterState::Unread { why })), None) => Judgement::keep(Reason::BehindGap { why: why.clone() }),
            (Some((_, ClusterState::Unproven { why })), None) => {
                self.unproven(Reason::ClusterUnproven { cluster, id: id.to_string(), why: why.clone() })
            }
            (None, None) => {
                let why = "the cloud does not say so".to_owned();
                self.unproven(Reason::ClusterUnproven { cluster, id: id.to_string(), why })
            }
        }
    }

    fn unproven(&self, reason: Reason) -> Judgement {
        match &self.situation.inventory.clusters_unread {
            Some(why) => Judgement::keep(Reason::BehindGap { why: why.clone() }),
            None => Judgement::remove(Verdict::Suspect, reason),
        }
    }

    fn vouched_for(&self, id: &ClusterId) -> Option<Proof> {
        let mut words = self.clusters.get(id).into_iter().flat_map(|cluster| names(cluster)).chain([id.as_str()]);
        let vouched = !self.vouched.is_empty() && words.any(|word| self.vouched.contains(word));
        vouched.then(|| Proof { evidence: "the operator says so".to_owned(), at: None })
    }

    fn of_living_workload(&self, cluster: &Cluster, living: &Workload) -> Judgement {
        let (workload, cluster) = (label(living), cluster.name.clone());
        let Some(since) = living.terminating_since else {
            return Judgement::keep(Reason::WorkloadAlive { workload, cluster });
        };
        let reason = Reason::WorkloadTerminating { workload, cluster };
        match self.situation.running_until(since, self.situation.policy.hang_limit) {
            Some(_) => Judgement::keep(reason).until(self.situation.soon()),
            None => Judgement::report(Verdict::Suspect, reason),
        }
    }

    fn in_living(
        &self,
        cluster: &Cluster,
        workloads: &Workloads,
        resource: &Resource,
        workload: Option<&WorkloadRef>,
    ) -> Judgement {
        let name = cluster.name.clone();
        let (workload, list) = match (workload, workloads) {
            (None, _) => return Judgement::keep(Reason::ClusterAlive { cluster: name }),
            (_, Workloads::Unread { why }) => {
                return Judgement::keep(Reason::ServicesUnread { cluster: name, why: why.clone() });
            }
            (Some(workload), Workloads::Listed(list)) => (workload, list),
        };
        if let WorkloadRef::Named(kind, workload) = workload
            && let Some(living) = self.by_name.get(&(&cluster.id, *kind, workload.as_str()))
        {
            return self.of_living_workload(cluster, living);
        }
        if let Err(why) = speaks_for(list, workload, resource.created) {
            return Judgement::keep(Reason::ServicesUnread { cluster: name, why: why.to_owned() });
        }
        if list.saved_at.is_some() && matches!(workload, WorkloadRef::Named(..)) {
            return Judgement::remove(Verdict::Suspect, Reason::SavedListOnly { cluster: name });
        }
        let deleted = match workload {
            WorkloadRef::Uid(uid) => self.situation.memory.services_deleted.get(uid).copied(),
            WorkloadRef::Named(..) => None,
        };
        let since = deleted.unwrap_or_else(|| self.situation.seen_since(Watch::ServiceMissing, resource));
        let grace = self.situation.policy.grace;
        match self.situation.running_until(since, grace).filter(|_| !grace.is_zero()) {
            Some(end) => Judgement::keep(Reason::InGrace).until(Some(end)),
            None => Judgement::remove(Verdict::Orphaned, Reason::ServiceGone { cluster: name }),
        }
        .watching(Watch::ServiceMissing)
    }
}

/// Whether absence from this list says anything about a resource made at `created`.
fn speaks_for(list: &WorkloadList, workload: &WorkloadRef, created: Option<Timestamp>) -> Result<(), &'static str> {
    let kind = match workload {
        WorkloadRef::Uid(_) => WorkloadKind::Service,
        WorkloadRef::Named(kind, _) => *kind,
    };
    if !list.kinds.contains(&kind) {
        return Err("the list does not cover its kind of owner");
    }
    match list.saved_at {
        Some(saved_at) if created.is_none_or(|created| created >= saved_at) => Err("the saved list is older than it"),
        _ => Ok(()),
    }
}

fn of_dead_cluster(resource: &Resource, cluster: String, proof: &Proof) -> Judgement {
    if resource.created.zip(proof.at).is_some_and(|(created, gone)| created > gone) {
        Judgement::keep(Reason::Successor { cluster })
    } else if resource.serving {
        Judgement::remove(Verdict::Suspect, Reason::Adopted { cluster })
    } else {
        Judgement::remove(Verdict::Orphaned, Reason::ClusterGone { cluster, evidence: proof.evidence.clone() })
    }
}

fn names(cluster: &Cluster) -> impl Iterator<Item = &str> {
    [cluster.id.as_str(), &cluster.name].into_iter().chain(cluster.naming_ids.iter().map(String::as_str))
}

fn label(workload: &Workload) -> String {
    match workload.kind {
        WorkloadKind::Service => format!("Service {}", workload.name),
        WorkloadKind::Ingress => format!("Ingress {}", workload.name),
    }
}
