//! Safety rule 2: which clusters a resource's ids lead to.
//!
//! Only a node tag, a record or a cluster's own API server names a GKE cluster. Everything else gets there through
//! an id that it shares with one of those: its Service's UID, or the controllers' ids for the cluster.

use std::collections::{BTreeSet, HashMap};

use unsnag_cloud::ReadRequest;
use unsnag_core::ServiceUid;

use super::cluster_index::ClusterIndex;
use super::families::Families;
use super::listings::Listings;
use super::traffic::{Traffic, traffic};
use crate::item::Item;
use crate::kind::Kind;
use crate::naming::owner::{Description, NamedOwner, Scheme, Signs};
use crate::naming::{node_pool_prefix, route_hint};

pub(super) struct Evidence<'a> {
    listings: &'a Listings,
    cluster_index: &'a ClusterIndex,
    pub families: Families<'a>,
    clusters_of_family: HashMap<usize, BTreeSet<usize>>,
    of_service: HashMap<&'a ServiceUid, Leads>,
}

#[derive(Clone, Default)]
pub(super) struct Leads {
    /// Positions in the cluster index.
    pub clusters: BTreeSet<usize>,
    pub families: BTreeSet<usize>,
}

impl<'a> Evidence<'a> {
    pub(super) fn new(listings: &'a Listings, cluster_index: &'a ClusterIndex, read_request: ReadRequest<'a>) -> Self {
        // The first reading still joins what the resources that have been deleted since joined.
        let clusters =
            cluster_index.clusters.iter().chain(read_request.earlier.iter().flat_map(|earlier| &earlier.clusters));
        let together = (clusters.map(|cluster| cluster.naming_ids.iter().collect()))
            .chain(listings.signed().map(|(_, signs)| signs.naming_ids.iter().collect()));
        let mut evidence = Self {
            listings,
            cluster_index,
            families: Families::new(together),
            clusters_of_family: Default::default(),
            of_service: Default::default(),
        };
        for (at, cluster) in cluster_index.clusters.iter().enumerate() {
            for family in cluster.naming_ids.iter().filter_map(|id| evidence.families.of(id)) {
                evidence.clusters_of_family.entry(family).or_default().insert(at);
            }
        }
        for (item, signs) in listings.signed() {
            let tagged = evidence.tagged(signs);
            if let Some(family) = evidence.family(signs) {
                evidence.clusters_of_family.entry(family).or_default().extend(&tagged);
            }
            if let Some(NamedOwner::Uid(uid)) = &signs.owner {
                let families = evidence.families_of_parts(item);
                let leads = evidence.of_service.entry(uid).or_default();
                leads.clusters.extend(
                    tagged.iter().chain(cluster_index.recorded_with(uid)).copied().chain(cluster_index.listing(uid)),
                );
                leads.families.extend(families);
            }
        }
        // A load balancer's cluster is also that of the shared parts that its controller gave it, unless it has been
        // put to another use.
        for (item, signs) in listings.signed() {
            if let Some(NamedOwner::Uid(uid)) = &signs.owner
                && traffic(listings, item) == Traffic::None
            {
                for family in evidence.families_of_parts(item) {
                    let clusters = evidence.of_service.get(uid).into_iter().flat_map(|leads| &leads.clusters);
                    evidence.clusters_of_family.entry(family).or_default().extend(clusters);
                }
            }
        }
        evidence
    }

    /// The nearest evidence wins: a resource's own tag or Service comes before the ids that its whole cluster shares.
    pub(super) fn leads(&self, item: &Item, signs: &Signs) -> Leads {
        let mut leads = match &signs.owner {
            Some(NamedOwner::Uid(uid)) => self.of_service.get(uid).cloned().unwrap_or_default(),
            _ if item.kind == Kind::Route => Leads { clusters: self.of_route(item), ..Leads::default() },
            _ if signs.scheme == Scheme::Ingress && signs.naming_ids.is_empty() => self.of_cut_name(item, 0),
            _ => Leads { clusters: self.tagged(signs), families: self.family(signs).into_iter().collect() },
        };
        if leads.clusters.is_empty() {
            leads.clusters = leads.families.iter().flat_map(|family| self.clusters_of(*family)).collect();
        } else {
            leads.families.clear();
        }
        leads
    }

    pub(super) fn clusters_of(&self, family: usize) -> impl Iterator<Item = usize> {
        self.clusters_of_family.get(&family).into_iter().flatten().copied()
    }

    pub(super) fn family(&self, signs: &Signs) -> Option<usize> {
        self.families.of(signs.naming_ids.first()?)
    }

    fn tagged(&self, signs: &Signs) -> BTreeSet<usize> {
        signs.node_ids.iter().flat_map(|id| self.cluster_index.named(&id.digits)).copied().collect()
    }

    /// The parts that only its own controller would give a load balancer. Anyone may borrow a group of backends.
    fn families_of_parts(&self, item: &Item) -> Vec<usize> {
        let description = Description::of(item);
        let parts = item.uses.iter().filter_map(|link| Some((link.kind()?, self.listings.signs(link)?)));
        let own = parts.filter(|(kind, part)| {
            let shared_or_its_own = match &part.owner {
                Some(NamedOwner::Service(service)) => description.service() == Some(service),
                owner => owner.is_none(),
            };
            let kind_tells = matches!(kind, Kind::HealthCheck | Kind::HttpHealthCheck | Kind::BackendService);
            part.scheme == Scheme::Service && kind_tells && shared_or_its_own
        });
        own.filter_map(|(_, part)| self.family(part)).collect()
    }

    /// An Ingress's name that lost the cluster's id leads on, part by part, to a backend service that has it.
    fn of_cut_name(&self, item: &Item, depth: usize) -> Leads {
        const LONGEST_CHAIN: usize = 4;
        let rule =
            (item.kind == Kind::Address).then(|| item.link.sibling(Kind::ForwardingRule.collection(), item.name()));
        let parts = item.uses.iter().chain(&rule).filter(|_| depth < LONGEST_CHAIN);
        let mut leads = Leads::default();
        for (part, signs) in parts.filter_map(|link| self.listings.item(link).zip(self.listings.signs(link))) {
            match self.family(signs) {
                _ if signs.scheme != Scheme::Ingress => {}
                Some(family) => leads.families.extend([family]),
                None => leads.families.extend(self.of_cut_name(part, depth + 1).families),
            }
        }
        leads
    }

    /// A route names no cluster for sure, so it leads only to one that is known by other means.
    fn of_route(&self, route: &Item) -> BTreeSet<usize> {
        let pools = route.used(Kind::Instance).filter_map(|node| node_pool_prefix(&node.name));
        pools.chain(route_hint(route.name())).flat_map(|name| self.cluster_index.named(name)).copied().collect()
    }
}
