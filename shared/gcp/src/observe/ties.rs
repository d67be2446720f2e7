//! Turns the evidence into each resource's claim, and into the inventory's list of clusters.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use unsnag_cloud::Look;
use unsnag_core::{
    Claim, Cluster, ClusterId, ClusterState, Naming, Resource, Role, WorkloadKind, WorkloadRef, Workloads,
};

use super::evidence::{Evidence, Leads};
use super::holdings::Holdings;
use super::roster::Roster;
use crate::item::Item;
use crate::kind::Kind;
use crate::link::Link;
use crate::naming::{Description, IngressKey, Owner, Scheme, Signs, ids};

pub(super) struct Ties<'a> {
    holdings: &'a Holdings,
    roster: &'a Roster,
    look: Look<'a>,
    evidence: Evidence<'a>,
    ties: HashMap<&'a Link, Tie>,
    /// The clusters that only their resources tell of, and that may not be GKE's at all.
    strangers: BTreeMap<ClusterId, Cluster>,
}

#[derive(Clone, Default)]
pub(super) struct Tie {
    pub cluster: Option<ClusterId>,
    pub workload: Option<WorkloadRef>,
    /// The cluster is one of the roster's.
    pub is_gkes: bool,
}

impl Tie {
    pub(super) fn claim(&self) -> Claim {
        Claim::Controller { cluster: self.cluster.clone(), workload: self.workload.clone() }
    }
}

impl<'a> Ties<'a> {
    pub(super) fn new(holdings: &'a Holdings, roster: &'a Roster, look: Look<'a>) -> Self {
        let evidence = Evidence::new(holdings, roster, look);
        let mut ties = Self { holdings, roster, look, evidence, ties: HashMap::new(), strangers: BTreeMap::new() };
        let earlier: HashMap<_, _> = look
            .earlier
            .iter()
            .flat_map(|it| &it.resources)
            .map(|it| ((&it.id, it.incarnation.as_ref()), it))
            .collect();
        for (item, signs) in holdings.signed() {
            let first = earlier.get(&(&item.id, Some(&item.fields.id))).map(|resource| &resource.claim);
            let tie = ties.tie(item, signs, first);
            ties.ties.insert(&item.link, tie);
        }
        ties.note_other_clusters_nodes();
        ties
    }

    pub(super) fn of(&self, link: &Link) -> Option<&Tie> {
        self.ties.get(link)
    }

    /// `first` is its claim in this run's first reading, which stands in for evidence that the run has deleted.
    fn tie(&mut self, item: &Item, signs: &Signs, first: Option<&Claim>) -> Tie {
        let leads = self.leads(item, signs);
        let state = |at: &usize| &self.roster.clusters[*at].state;
        // Where the evidence names several clusters, the one that is least dead keeps the resource.
        let least_dead =
            leads.clusters.iter().min_by_key(|at| (!state(at).is_living(), matches!(state(at), ClusterState::Gone(_))));
        let mut tie = match least_dead.copied() {
            Some(at) if state(&at).is_living() && leads.clusters.len() > 1 => {
                let listed = matches!(&signs.owner, Some(Owner::Uid(uid)) if self.roster.listing(uid) == Some(at));
                let workload = self.workload(item, signs, Some(at)).filter(|_| listed);
                return Tie { cluster: Some(self.roster.clusters[at].id.clone()), workload, is_gkes: true };
            }
            Some(at) if state(&at).is_living() || !self.leaves_a_cluster_out(&leads) => Tie {
                cluster: Some(self.roster.clusters[at].id.clone()),
                workload: self.workload(item, signs, Some(at)),
                is_gkes: true,
            },
            _ => {
                let cluster = leads.families.first().map(|family| self.stranger_of_family(*family));
                Tie { cluster, workload: self.workload(item, signs, None), is_gkes: false }
            }
        };
        if let Some(Claim::Controller { cluster, workload }) = first {
            tie.cluster = tie.cluster.or(cluster.clone());
            tie.workload = tie.workload.or(workload.clone());
        }
        tie
    }

    fn leads(&self, item: &Item, signs: &Signs) -> Leads {
        let mut leads = self.evidence.leads(item, signs);
        // A Gateway's description gives a cluster's name at best, which is enough to keep it and no more.
        if signs.scheme == Scheme::Gateway
            && let Some(path) = Description::of(item).get("k8sCluster")
        {
            let namesakes = self.roster.named(path.trim_start_matches('/')).iter();
            leads.clusters.extend(namesakes.filter(|at| self.roster.clusters[**at].state.is_living()));
        }
        leads
    }

    fn leaves_a_cluster_out(&self, leads: &Leads) -> bool {
        leads.clusters.len() == 1 && leads.families.iter().any(|family| self.evidence.families.spans_clusters(*family))
    }

    fn workload(&self, item: &Item, signs: &Signs, cluster: Option<usize>) -> Option<WorkloadRef> {
        // An Ingress's health check says nothing of its Service, but is named like the backend service that does.
        let checks_for = (signs.scheme == Scheme::Ingress
            && matches!(item.kind, Kind::HealthCheck | Kind::HttpHealthCheck))
        .then(|| item.link.sibling(Kind::BackendService.collection(), item.name()));
        let borrowed = checks_for.and_then(|link| self.holdings.signs(&link)?.owner.as_ref());
        Some(match signs.owner.as_ref().or(borrowed)? {
            Owner::Uid(uid) => WorkloadRef::Uid(uid.clone()),
            Owner::Service(name) => WorkloadRef::Named(WorkloadKind::Service, name.clone()),
            Owner::Ingress { key, described } => {
                WorkloadRef::Named(WorkloadKind::Ingress, self.ingress(key, described.as_deref(), cluster)?)
            }
        })
    }

    /// Any living Ingress that would get this name owns it, whichever one made it.
    fn ingress(&self, key: &IngressKey, described: Option<&str>, cluster: Option<usize>) -> Option<String> {
        let mut naming_ids = cluster.iter().flat_map(|at| &self.roster.clusters[*at].naming_ids);
        let system_namespace = naming_ids.find(|id| ids::is_system_namespace(id)).map(String::as_str);
        let workloads = cluster.and_then(|at| self.roster.workloads(at)).into_iter().flat_map(|list| &list.items);
        for ingress in workloads.filter(|workload| workload.kind == WorkloadKind::Ingress) {
            match key.fits(&ingress.name, system_namespace) {
                Some(true) => return Some(ingress.name.clone()),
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
        entry.or_insert_with(|| stranger(name, naming_ids(), self.roster)).id.clone()
    }

    /// Self-managed clusters run the same controller. One whose firewall rules are aimed at living instances lives.
    fn note_other_clusters_nodes(&mut self) {
        let mut of_service = HashMap::new();
        for (firewall, signs) in self.holdings.signed().filter(|(item, _)| self.holdings.target_of(item).is_some()) {
            let Some(tie) = self.ties.get(&firewall.link).filter(|tie| !tie.is_gkes) else { continue };
            let tag = firewall.fields.target_tags.join(",");
            let id = tie.cluster.clone().unwrap_or_else(|| tag.as_str().into());
            let cluster =
                self.strangers.entry(id.clone()).or_insert_with(|| stranger(&tag, BTreeSet::new(), self.roster));
            cluster.state = ClusterState::Alive(Workloads::unread("it is not a GKE cluster"));
            (cluster.naming, cluster.could_be) = (Naming::Whole, None);
            of_service.extend(signs.owner.iter().filter_map(Owner::uid).map(|uid| (uid, id.clone())));
        }
        for tie in self.ties.values_mut().filter(|tie| tie.cluster.is_none()) {
            if let Some(WorkloadRef::Uid(uid)) = &tie.workload {
                tie.cluster = of_service.get(uid).cloned();
            }
        }
    }

    /// The claims alone, by which a list of Services is told to be one cluster's or another's.
    pub(super) fn sketches(&self) -> Vec<Resource> {
        let sketch = |(link, tie): (&&Link, &Tie)| {
            let claim = Tie { cluster: tie.cluster.clone().filter(|_| tie.is_gkes), ..tie.clone() }.claim();
            Resource { claim, ..Resource::new(link.id(), &link.collection, &link.name, Role::Other) }
        };
        self.ties.iter().map(sketch).collect()
    }

    /// The clusters that are alive, have resources, or have just gone; each with every id that is surely its own.
    pub(super) fn clusters(&self) -> Vec<Cluster> {
        let mut clusters = self.roster.clusters.clone();
        let families: BTreeSet<_> =
            self.holdings.signed().filter_map(|(_, signs)| self.evidence.family(signs)).collect();
        for family in families.into_iter().filter(|family| !self.evidence.families.spans_clusters(*family)) {
            if let [only] = self.evidence.clusters_of(family).collect::<Vec<_>>()[..] {
                clusters[only].naming_ids.extend(self.evidence.families.members(family).map(str::to_owned));
            }
        }
        let claimed: HashSet<&ClusterId> = self.ties.values().filter_map(|tie| tie.cluster.as_ref()).collect();
        let is_history = |id: &ClusterId| self.look.memory.clusters.get(id).is_some_and(|known| known.gone.is_some());
        clusters.retain(|it| it.state.is_living() || claimed.contains(&it.id) || !is_history(&it.id));
        clusters.extend(self.strangers.values().cloned());
        clusters
    }
}

fn stranger(name: &str, naming_ids: BTreeSet<String>, roster: &Roster) -> Cluster {
    let state = match roster.unread.clone() {
        Some(why) => ClusterState::Unread { why },
        None => ClusterState::Unproven { why: "no node tag or record says which cluster that is".to_owned() },
    };
    let could_be = roster.unread_without(&naming_ids);
    Cluster { naming_ids, naming: Naming::Unknown, could_be, ..Cluster::new(name, name, state) }
}
