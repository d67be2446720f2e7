//! Safety rule 1: every GKE cluster that is known of, and whether it is proven gone.

use std::collections::{BTreeSet, HashMap, HashSet};

use unsnag_cloud::ReadRequest;
use unsnag_core::{
    Cluster, ClusterId, ClusterState, Gap, KnownCluster, Naming, Proof, ServiceUid, WorkloadList, Workloads,
};
use unsnag_kubernetes::Reading;

use super::gke::{ClusterPath, GkeCluster, Living};
use super::listings::Listings;
use super::projects::Projects;
use crate::kind::Kind;
use crate::location::Location;
use crate::naming::ids;
use crate::naming::ids::NodeId;
use crate::naming::owner::NamedOwner;

/// Clusters are referred to by their position in `clusters`. The living ones come first, in GKE's order.
#[derive(Default)]
pub(super) struct ClusterIndex {
    pub clusters: Vec<Cluster>,
    /// By the first eight digits of the id, and by the prefix of a node pool's names.
    by_gke_name: HashMap<String, Vec<usize>>,
    /// The clusters in which each Service was recorded.
    recorded: HashMap<ServiceUid, Vec<usize>>,
    /// The cluster that lists each Service now.
    listed: HashMap<ServiceUid, usize>,
    /// Why a cluster may be missing that nothing else tells of.
    pub unread: Option<String>,
}

impl ClusterIndex {
    pub(super) fn new(
        listings: &Listings,
        living: &Living,
        projects: &Projects,
        read_request: ReadRequest<'_>,
    ) -> Self {
        let mut cluster_index = Self { unread: living.unread(), ..Self::default() };
        let mut records: HashMap<&ClusterId, &KnownCluster> = read_request.memory.clusters.iter().collect();
        for cluster in &living.clusters {
            let id = ClusterId::from(cluster.id.as_str());
            let own =
                cluster.node_pool_prefixes().chain(cluster.id.get(..8)).map(str::to_owned).chain([cluster.path()]);
            let unread = ClusterState::Alive(Workloads::unread("they were not asked for"));
            let state = if cluster.is_stopping() { ClusterState::Deleting } else { unread };
            let record = records.remove(&id);
            cluster_index.add(
                Cluster {
                    naming_ids: own.collect(),
                    network: cluster.networks().next().map(|it| it.to_string()),
                    ..Cluster::new(id, &cluster.name, state)
                },
                record,
            );
        }

        let remaining = || read_request.memory.clusters.iter().filter(|(id, _)| records.contains_key(id));
        for (id, known) in remaining().filter(|(_, known)| known.seen_alive) {
            let Some(ClusterPath { project, location, .. }) =
                &known.naming_ids.iter().find_map(|path| ClusterPath::parse(path))
            else {
                continue;
            };
            let state = match living.unread_in(project, location) {
                _ if !listings.covers(project) => {
                    ClusterState::Unproven { why: format!("project {project} was not read") }
                }
                Some(why) => ClusterState::Unread { why },
                None => gone(format!("it was recorded in {location}, and GKE's complete list no longer has it")),
            };
            cluster_index.add(Cluster::new(id.clone(), &known.name, state), Some(known));
        }

        // A node tag is a record too, whether it is seen now or was seen on a firewall rule that has since gone.
        let tags_seen_earlier = remaining().filter(|(id, _)| ids::is_hex(id.as_str(), 8));
        let tags_seen_earlier = tags_seen_earlier.map(|(id, known)| (id.as_str(), known.name.as_str(), Some(known)));
        let tags = listings.signed().flat_map(|(_, signs)| &signs.node_ids);
        let on_instances: HashSet<String> =
            listings.tags_in_use().filter_map(NodeId::of_tag).map(|it| it.digits).collect();
        for (digits, name, record) in tags_seen_earlier.chain(tags.map(|it| (&*it.digits, &*it.cluster_name, None))) {
            if let Some(&at) = cluster_index.named(digits).first() {
                cluster_index.remember(at, record);
                if cluster_index.clusters[at].name.is_empty() {
                    name.clone_into(&mut cluster_index.clusters[at].name);
                }
                continue;
            }
            let state = by_node_tag(on_instances.contains(digits), listings, living, projects);
            let naming_ids = BTreeSet::from([digits.to_owned()]);
            let (naming, may_live) = (Naming::CutShort, matches!(state, ClusterState::Unproven { .. }));
            cluster_index.add(Cluster { naming_ids, naming, may_live, ..Cluster::new(digits, name, state) }, record);
        }
        cluster_index
    }

    fn add(&mut self, mut cluster: Cluster, record: Option<&KnownCluster>) {
        let at = self.clusters.len();
        cluster.naming_ids.extend(record.iter().flat_map(|known| known.naming_ids.iter().cloned()));
        for id in cluster.naming_ids.iter().filter(|id| !ids::is_controllers(id)) {
            self.by_gke_name.entry(id.clone()).or_default().push(at);
        }
        // Proof is stored once seen, so a list that fails later does not undo it.
        if let (ClusterState::Unread { .. } | ClusterState::Unproven { .. }, Some(proof)) =
            (&cluster.state, record.and_then(|known| known.gone.clone()))
        {
            cluster.state = ClusterState::Gone(proof);
        }
        self.clusters.push(cluster);
        self.remember(at, record);
    }

    fn remember(&mut self, at: usize, record: Option<&KnownCluster>) {
        for uid in record.iter().flat_map(|known| &known.services) {
            self.recorded.entry(uid.clone()).or_default().push(at);
        }
    }

    /// Returns the reading's gap, if it is one.
    pub(super) fn take_reading(&mut self, of: &GkeCluster, reading: Reading) -> Option<Gap> {
        let at = self.clusters.iter().position(|cluster| cluster.id.as_str() == of.id)?;
        let Reading { workloads, naming_ids, gap } = reading;
        if let Workloads::Listed(list) = &workloads {
            self.listed.extend(list.items.iter().map(|workload| (workload.uid.clone(), at)));
        }
        let cluster = &mut self.clusters[at];
        cluster.naming_ids.extend(naming_ids.kube_system.iter().flat_map(|uid| ids::of_system_namespace(uid)));
        cluster.naming_ids.extend(naming_ids.ingress.iter().flat_map(|uid| ids::of_ingress_uid(uid)));
        if !of.is_stopping() {
            cluster.state = ClusterState::Alive(workloads);
        }
        gap.filter(|_| !of.is_coming_or_going())
    }

    /// That a node tag holds its cluster's id is only inferred, so a living cluster's word outweighs it.
    pub(super) fn dispute_node_tags(&mut self, listings: &Listings) {
        let (mut disputes, mut seen_digits) = (Vec::new(), HashSet::new());
        // A disk's label holds the cluster's id whether or not its node tags do.
        for (_, signs) in listings.signed().filter(|(item, _)| item.kind != Kind::Disk) {
            let home = signs.owner.as_ref().and_then(NamedOwner::uid).and_then(|uid| self.listing(uid));
            for id in &signs.node_ids {
                seen_digits.insert(id.digits.clone());
                disputes.extend(self.named(&id.digits).first().copied().zip(home));
            }
        }
        seen_digits.extend(listings.tags_in_use().filter_map(NodeId::of_tag).map(|id| id.digits));
        // A living namesake none of whose own tags is in sight may be using this one.
        for (living, cluster) in self.clusters.iter().enumerate().filter(|(_, it)| it.state.is_living()) {
            if cluster.id.as_str().get(..8).is_some_and(|digits| !seen_digits.contains(digits)) {
                let namesakes = self.clusters.iter().enumerate().filter(|(_, it)| cluster.name == it.name);
                disputes.extend(namesakes.map(|(at, _)| (at, living)));
            }
        }
        for (tagged, living) in disputes {
            if self.clusters[tagged].naming == Naming::CutShort {
                self.clusters[tagged].could_be = Some(self.clusters[living].id.clone());
            }
        }
    }

    /// A living cluster that was not read, and of which no id of these ids' forms is on record.
    pub(super) fn unread_without(&self, naming_ids: &BTreeSet<String>) -> Option<ClusterId> {
        let mut unread = self.living().filter(|it| matches!(it.state, ClusterState::Alive(_)) && !it.state.was_read());
        unread.find(|cluster| !are_of_one_form(naming_ids, &cluster.naming_ids)).map(|cluster| cluster.id.clone())
    }

    pub(super) fn named(&self, gke_name: &str) -> &[usize] {
        self.by_gke_name.get(gke_name).map_or(&[], Vec::as_slice)
    }

    pub(super) fn listing(&self, uid: &ServiceUid) -> Option<usize> {
        self.listed.get(uid).copied()
    }

    pub(super) fn recorded_with(&self, uid: &ServiceUid) -> &[usize] {
        self.recorded.get(uid).map_or(&[], Vec::as_slice)
    }

    pub(super) fn workloads(&self, at: usize) -> Option<&WorkloadList> {
        match &self.clusters[at].state {
            ClusterState::Alive(Workloads::Listed(list)) => Some(list),
            _ => None,
        }
    }

    pub(super) fn living(&self) -> impl Iterator<Item = &Cluster> {
        self.clusters.iter().filter(|cluster| cluster.state.is_living())
    }
}

/// Whether both have an id of a form of which a cluster has only one.
pub(super) fn are_of_one_form(one: &BTreeSet<String>, other: &BTreeSet<String>) -> bool {
    let has = |ids: &BTreeSet<String>, prefix| ids.iter().any(|id| id.starts_with(prefix));
    ids::PREFIXES.into_iter().any(|prefix| has(one, prefix) && has(other, prefix))
}

/// What follows from a node tag whose id is in no cluster's.
fn by_node_tag(on_an_instance: bool, listings: &Listings, living: &Living, projects: &Projects) -> ClusterState {
    let instances_unread = listings.hole(Kind::Instance, &Location::Global).map(str::to_owned);
    if let Some(why) = living.unread().or(instances_unread).or(projects.unread.clone()) {
        ClusterState::Unread { why }
    } else if on_an_instance {
        ClusterState::Unproven { why: "an instance still carries its node tag".to_owned() }
    } else if let Some(why) = projects.left_out() {
        ClusterState::Unproven { why }
    } else {
        gone("its id is in no cluster and on no instance of any project on the network".to_owned())
    }
}

fn gone(evidence: String) -> ClusterState {
    ClusterState::Gone(Proof { evidence, at: None })
}
