//! Proof by elimination. Google's lists are complete, so a resource that nothing in them could own has no owner.

use std::collections::{BTreeSet, HashMap, HashSet};

use unsnag_cloud::{Gaps, ReadRequest};
use unsnag_core::{Claim, Cluster, ClusterId, ClusterState, Inventory, Resource, WorkloadRef};

use super::cluster_index::{ClusterIndex, are_of_one_form};
use super::gke::{ClusterPath, GkeCluster, Living};
use super::listings::Listings;
use super::projects::Projects;
use crate::Gcp;
use crate::item::Item;
use crate::kind::Kind;
use crate::link::Link;
use crate::naming::ids::NodeId;
use crate::naming::owner::{Description, Scheme};
use crate::naming::{is_fleets, node_pool_prefix};

/// Where a resource's owner would have to be.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Realm<'a> {
    Network(&'a Link),
    Project(&'a str),
}

pub(super) struct Elimination<'a> {
    pub listings: &'a Listings,
    pub living: &'a Living,
    pub projects: &'a Projects,
    pub cluster_index: &'a ClusterIndex,
}

impl<'a> Elimination<'a> {
    pub(super) async fn rule_out(
        &self,
        gcp: &Gcp,
        read_request: ReadRequest<'_>,
        inventory: &mut Inventory,
        gaps: &Gaps,
    ) {
        if self.living.unread().is_some() {
            return;
        }
        let Inventory { resources, clusters, .. } = inventory;
        let clusters: HashMap<&ClusterId, &Cluster> = clusters.iter().map(|it| (&it.id, it)).collect();
        // A reading before a change may lack old machines, so it can only take the proof back.
        let proven = read_request.earlier.map(|earlier| {
            HashSet::<_>::from_iter(
                earlier.resources.iter().filter(|it| it.ruled_out.is_some()).map(Resource::identity),
            )
        });
        let mut open = Vec::new();
        for resource in resources.iter_mut().filter(|it| proven.as_ref().is_none_or(|all| all.contains(&it.identity())))
        {
            let Claim::Controller { cluster, .. } = &resource.claim else { continue };
            let cluster = cluster.as_ref().map(|id| clusters.get(id).copied());
            let is_unproven = |it: &Cluster| matches!(it.state, ClusterState::Unproven { .. }) && !it.may_live;
            let item = Link::parse(resource.id.as_str()).and_then(|link| self.listings.item(&link));
            let item = item.filter(|it| {
                it.kind != Kind::Disk && !is_fleets(it) && cluster.is_none_or(|it| it.is_some_and(is_unproven))
            });
            let Some(item) = item else { continue };
            match self.by_name(item) {
                Some(evidence) => resource.ruled_out = Some(evidence.into()),
                None => open.push((resource, item, cluster.flatten())),
            }
        }
        let is_whole = self.projects.unread.is_none() && self.projects.outside.is_empty();
        if open.is_empty() || !is_whole || self.listings.lacks_some(Kind::Instance) {
            return;
        }
        let mut managers = Listings::default();
        managers.list(gcp, [Kind::GroupManager], gaps).await;
        if managers.lacks_some(Kind::GroupManager) {
            return;
        }
        let Some(inhabited) = self.inhabited(&managers) else { return };
        for (resource, item, cluster) in open {
            let realm = item.used(Kind::Network).next().map_or(Realm::Project(&item.link.project), Realm::Network);
            let is_covered = !matches!(realm, Realm::Network(network) if !self.listings.covers(&network.project));
            let no_ids = BTreeSet::new();
            let naming_ids = cluster.map_or(&no_ids, |it| &it.naming_ids);
            let mut there = self.clusters_in(realm).peekable();
            let clusters = if there.peek().is_some() { "no cluster that could have made it" } else { "no cluster" };
            if is_covered && !inhabited.contains(&realm) && there.all(|it| lacks(it, resource, item, naming_ids)) {
                let place = if matches!(realm, Realm::Network(_)) { "network" } else { "project" };
                resource.ruled_out = Some(format!("its {place} has {clusters}, and no other machine").into());
            }
        }
    }

    /// A Gateway's part names its cluster, and GKE has none of that name. Its firewall rule is the whole network's.
    fn by_name(&self, item: &Item) -> Option<String> {
        let path = ClusterPath::described(item)
            .filter(|_| self.listings.signs(&item.link).is_some_and(|it| it.scheme == Scheme::Gateway))?;
        (item.kind != Kind::Firewall)
            .then(|| format!("GKE's complete list has no cluster {} in {}", path.name, path.location))
    }

    /// Where there are machines, or groups that could make some, of no GKE cluster. Nothing if one's place is unknown.
    fn inhabited(&self, managers: &'a Listings) -> Option<HashSet<Realm<'a>>> {
        let lives = |word: &str| {
            self.cluster_index.named(word).iter().any(|at| self.cluster_index.clusters[*at].state.is_living())
        };
        let mut realms = HashSet::new();
        for instance in self.listings.of_kind(Kind::Instance) {
            if !instance.tags().filter_map(NodeId::of_tag).any(|id| lives(&id.digits)) {
                instance.used(Kind::Network).next()?;
                realms.extend(
                    instance.used(Kind::Network).map(Realm::Network).chain([Realm::Project(&instance.link.project)]),
                );
            }
        }
        for manager in managers.all().filter(|it| !node_pool_prefix(it.name()).is_some_and(lives)) {
            let group = self.listings.item(manager.used(Kind::InstanceGroup).next()?)?;
            realms.extend([Realm::Network(group.used(Kind::Network).next()?), Realm::Project(&manager.link.project)]);
        }
        Some(realms)
    }

    fn clusters_in(&self, realm: Realm<'a>) -> impl Iterator<Item = &'a Cluster> {
        let is_there = move |it: &&GkeCluster| match realm {
            Realm::Network(network) => it.networks().next().is_none_or(|own| own == *network),
            Realm::Project(project) => it.project == project,
        };
        let clusters = &self.cluster_index.clusters;
        self.living.clusters.iter().zip(clusters).filter(move |(it, _)| is_there(it)).map(|(_, cluster)| cluster)
    }
}

/// Whether the cluster was read, and has not what the resource bears of its owner.
fn lacks(cluster: &Cluster, resource: &Resource, item: &Item, naming_ids: &BTreeSet<String>) -> bool {
    let has_other_ids = are_of_one_form(naming_ids, &cluster.naming_ids) && naming_ids.is_disjoint(&cluster.naming_ids);
    // The planner looks for a Service's UID in every list.
    let by_uid = matches!(resource.claim.workload(), Some(WorkloadRef::Uid(_)));
    let by_name = Description::of(item).binding_cluster().is_some_and(|name| name != cluster.name);
    cluster.state.was_read() && (has_other_ids || by_uid || by_name)
}
