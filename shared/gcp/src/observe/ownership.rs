//! Turns the evidence into each resource's claim, and into the inventory's list of clusters.

mod described;
mod ties;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use unsnag_cloud::ReadRequest;
use unsnag_core::{
    Claim, Cluster, ClusterId, ClusterState, Naming, Resource, Role, WorkloadKind, WorkloadRef, Workloads,
};

use super::cluster_index::{ClusterIndex, are_of_one_form};
use super::evidence::{Evidence, Leads};
use super::listings::Listings;
use crate::item::Item;
use crate::kind::Kind;
use crate::link::Link;
use crate::naming::owner::{NamedOwner, Scheme, Signs};
use crate::naming::{IngressKey, ids};

pub(super) struct Ownership<'a> {
    listings: &'a Listings,
    cluster_index: &'a ClusterIndex,
    read_request: ReadRequest<'a>,
    evidence: Evidence<'a>,
    ownership: HashMap<&'a Link, Attribution>,
    /// The clusters that only their resources tell of, and that may not be GKE's at all.
    strangers: BTreeMap<ClusterId, Cluster>,
}

#[derive(Clone, Default)]
pub(super) struct Attribution {
    pub cluster: Option<ClusterId>,
    pub workload: Option<WorkloadRef>,
    /// The cluster is one of the cluster index's.
    pub is_gkes: bool,
    /// It comes from what uses the resource, or used it.
    pub tied: bool,
    /// Its cluster's firewall rule is aimed at a living cluster's nodes too.
    pub is_opened_to_others: bool,
}

impl Attribution {
    pub(super) fn claim(&self) -> Claim {
        Claim::Controller { cluster: self.cluster.clone(), workload: self.workload.clone() }
    }
}

impl<'a> Ownership<'a> {
    pub(super) fn new(listings: &'a Listings, cluster_index: &'a ClusterIndex, read_request: ReadRequest<'a>) -> Self {
        let evidence = Evidence::new(listings, cluster_index, read_request);
        let mut ownership = Self {
            listings,
            cluster_index,
            read_request,
            evidence,
            ownership: HashMap::new(),
            strangers: BTreeMap::new(),
        };
        let earlier: HashMap<_, _> = read_request
            .earlier
            .iter()
            .flat_map(|it| &it.resources)
            .map(|it| ((&it.id, it.incarnation.as_ref()), it))
            .collect();
        for (item, signs) in listings.signed() {
            let first = earlier.get(&(&item.id, Some(&item.fields.id))).map(|resource| &resource.claim);
            let attribution =
                ownership.by_description(item, signs).unwrap_or_else(|| ownership.attribution(item, signs, first));
            ownership.ownership.insert(&item.link, attribution);
        }
        ownership.note_other_clusters_nodes();
        ownership.follow_edges();
        ownership
    }

    pub(super) fn of(&self, link: &Link) -> Option<&Attribution> {
        self.ownership.get(link)
    }

    /// `first` is its claim in this run's first reading, which stands in for evidence that the run has deleted.
    fn attribution(&mut self, item: &Item, signs: &Signs, first: Option<&Claim>) -> Attribution {
        let mut leads = self.evidence.leads(item, signs);
        let is_opened_to_others = item.kind != Kind::Firewall && self.drop_bystanders(&mut leads);
        let state = |at: &usize| &self.cluster_index.clusters[*at].state;
        // Where the evidence names several clusters, the one that is least dead keeps the resource.
        let least_dead =
            leads.clusters.iter().min_by_key(|at| (!state(at).is_living(), matches!(state(at), ClusterState::Gone(_))));
        let mut attribution = match least_dead.copied() {
            Some(at) if state(&at).is_living() && leads.clusters.len() > 1 => {
                let listed =
                    matches!(&signs.owner, Some(NamedOwner::Uid(uid)) if self.cluster_index.listing(uid) == Some(at));
                let workload = self.workload(item, signs, Some(at)).filter(|_| listed);
                return Attribution {
                    cluster: Some(self.cluster_index.clusters[at].id.clone()),
                    workload,
                    is_gkes: true,
                    ..Attribution::default()
                };
            }
            Some(at) if state(&at).is_living() || !self.leaves_a_cluster_out(&leads) => Attribution {
                cluster: Some(self.cluster_index.clusters[at].id.clone()),
                workload: self.workload(item, signs, Some(at)),
                is_gkes: true,
                ..Attribution::default()
            },
            _ => {
                let cluster = leads.families.first().map(|family| self.stranger_of_family(*family));
                Attribution { cluster, workload: self.workload(item, signs, None), ..Attribution::default() }
            }
        };
        if let Some(Claim::Controller { cluster, workload }) = first {
            attribution.cluster = attribution.cluster.or(cluster.clone());
            attribution.workload = attribution.workload.or(workload.clone());
        }
        Attribution { is_opened_to_others, ..attribution }
    }

    /// A person may add a second cluster's tag to a firewall rule. If that cluster was read and has other ids than the
    /// resource, it did not make it. Returns whether there was one.
    fn drop_bystanders(&self, leads: &mut Leads) -> bool {
        if leads.clusters.len() < 2 {
            return false;
        }
        let families = &self.evidence.families;
        let ids = BTreeSet::from_iter(leads.families.iter().flat_map(|it| families.members(*it)).map(str::to_owned));
        let (bystanders, others): (BTreeSet<_>, BTreeSet<_>) = leads.clusters.iter().partition(|&&at| {
            let cluster = &self.cluster_index.clusters[at];
            cluster.state.was_read()
                && are_of_one_form(&ids, &cluster.naming_ids)
                && ids.is_disjoint(&cluster.naming_ids)
        });
        if bystanders.is_empty() || others.is_empty() {
            return false;
        }
        leads.clusters = others;
        true
    }

    fn leaves_a_cluster_out(&self, leads: &Leads) -> bool {
        leads.clusters.len() == 1 && leads.families.iter().any(|family| self.evidence.families.spans_clusters(*family))
    }

    fn workload(&self, item: &Item, signs: &Signs, cluster: Option<usize>) -> Option<WorkloadRef> {
        // An Ingress's health check says nothing of its Service, but is named like the backend service that does.
        let checks_for = (signs.scheme == Scheme::Ingress
            && matches!(item.kind, Kind::HealthCheck | Kind::HttpHealthCheck))
        .then(|| item.link.sibling(Kind::BackendService.collection(), item.name()));
        let borrowed = checks_for.and_then(|link| self.listings.signs(&link)?.owner.as_ref());
        Some(match signs.owner.as_ref().or(borrowed)? {
            NamedOwner::Uid(uid) => WorkloadRef::Uid(uid.clone()),
            NamedOwner::Service(name) => WorkloadRef::Named(WorkloadKind::Service, name.as_str().into()),
            NamedOwner::Ingress { key, described } => {
                WorkloadRef::Named(WorkloadKind::Ingress, self.ingress(key, described.as_deref(), cluster)?.into())
            }
        })
    }

    /// Any living Ingress that would get this name owns it, whichever one made it.
    fn ingress(&self, key: &IngressKey, described: Option<&str>, cluster: Option<usize>) -> Option<String> {
        let mut naming_ids = cluster.iter().flat_map(|at| &self.cluster_index.clusters[*at].naming_ids);
        let system_namespace = naming_ids.find(|id| ids::is_system_namespace(id)).map(String::as_str);
        let workloads =
            cluster.and_then(|at| self.cluster_index.workloads(at)).into_iter().flat_map(|list| &list.items);
        for ingress in workloads.filter(|workload| workload.kind == WorkloadKind::Ingress) {
            match key.fits(&ingress.name, system_namespace) {
                Some(true) => return Some(ingress.name.to_string()),
                Some(false) => {}
                None => return described.map(str::to_owned),
            }
        }
        // With no slash in it, this is no living Ingress's name.
        Some(described.unwrap_or(key.text()).to_owned())
    }

    fn stranger_of_family(&mut self, family: usize) -> ClusterId {
        let families = &self.evidence.families;
        let name = families.name(family);
        let naming_ids = || families.members(family).map(str::to_owned).collect();
        let entry = self.strangers.entry(name.into());
        entry.or_insert_with(|| stranger(name, naming_ids(), self.cluster_index)).id.clone()
    }

    /// Self-managed clusters run the same controller. One whose firewall rules are aimed at living instances lives.
    fn note_other_clusters_nodes(&mut self) {
        let mut of_service = HashMap::new();
        for (firewall, signs) in self
            .listings
            .signed()
            .filter(|(item, signs)| signs.scheme != Scheme::Gateway && self.listings.target_of(item).is_some())
        {
            let Some(attribution) = self.ownership.get(&firewall.link).filter(|attribution| !attribution.is_gkes)
            else {
                continue;
            };
            let tag = firewall.fields.target_tags.join(",");
            let id = attribution.cluster.clone().unwrap_or_else(|| tag.as_str().into());
            let cluster =
                self.strangers.entry(id.clone()).or_insert_with(|| stranger(&tag, BTreeSet::new(), self.cluster_index));
            // People know it by its nodes' tag, and so declare it by that.
            cluster.name = tag;
            cluster.state = ClusterState::Alive(Workloads::unread("it is not a GKE cluster"));
            (cluster.naming, cluster.could_be, cluster.self_managed) = (Naming::Whole, None, true);
            of_service.extend(signs.owner.iter().filter_map(NamedOwner::uid).map(|uid| (uid, id.clone())));
        }
        for attribution in self.ownership.values_mut().filter(|attribution| attribution.cluster.is_none()) {
            if let Some(WorkloadRef::Uid(uid)) = &attribution.workload {
                attribution.cluster = of_service.get(uid).cloned();
            }
        }
    }

    /// The claims alone, by which a list of Services is told to be one cluster's or another's.
    pub(super) fn sketches(&self) -> Vec<Resource> {
        let sketch = |(link, attribution): (&&Link, &Attribution)| {
            let claim = Attribution {
                cluster: attribution.cluster.clone().filter(|_| attribution.is_gkes),
                ..attribution.clone()
            }
            .claim();
            Resource { claim, ..Resource::new(link.id(), &link.collection, &link.name, Role::Other) }
        };
        self.ownership.iter().map(sketch).collect()
    }

    /// The clusters that are alive, have resources, or have just gone; each with every id that is surely its own.
    pub(super) fn clusters(&self) -> Vec<Cluster> {
        let mut clusters = self.cluster_index.clusters.clone();
        let families: BTreeSet<_> =
            self.listings.signed().filter_map(|(_, signs)| self.evidence.family(signs)).collect();
        for family in families.into_iter().filter(|family| !self.evidence.families.spans_clusters(*family)) {
            if let [only] = self.evidence.clusters_of(family).collect::<Vec<_>>()[..] {
                clusters[only].naming_ids.extend(self.evidence.families.members(family).map(str::to_owned));
            }
        }
        let claimed: HashSet<&ClusterId> =
            self.ownership.values().filter_map(|attribution| attribution.cluster.as_ref()).collect();
        let is_history =
            |id: &ClusterId| self.read_request.memory.clusters.get(id).is_some_and(|known| known.gone.is_some());
        clusters.retain(|it| it.state.is_living() || claimed.contains(&it.id) || !is_history(&it.id));
        clusters.extend(self.strangers.values().cloned());
        clusters
    }
}

fn stranger(name: &str, naming_ids: BTreeSet<String>, cluster_index: &ClusterIndex) -> Cluster {
    let state = match cluster_index.unread.clone() {
        Some(why) => ClusterState::Unread { why },
        None => ClusterState::Unproven { why: "no node tag or record says which cluster that is".to_owned() },
    };
    let could_be = cluster_index.unread_without(&naming_ids);
    Cluster { naming_ids, naming: Naming::Unknown, could_be, ..Cluster::new(name, name, state) }
}
