//! Safety rule 2: which cluster and which workload each resource was made for, by its own marks.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;
use unsnag_cloud::{Described, ReadRequest};
use unsnag_core::{Claim, ClusterId, ServiceUid, Text, WorkloadRef};

use super::listings::{Listings, Tagging};
use crate::kinds::Kind;
use crate::marks::{Marks, TaggedOwner, service_of};
use crate::record::name_in;

#[derive(Clone)]
pub(super) struct Attribution<'a> {
    pub owner: Holder<'a>,
    pub workload: Option<WorkloadRef>,
    pub vpc: &'a str,
    /// Parts have no creation time, so one that is in use takes its load balancer's.
    pub born: Option<Timestamp>,
    /// For a part, when an earlier run found its workload missing.
    pub abandoned: Option<Timestamp>,
    /// For a part of unknown age, the clusters in which its Service is on record.
    pub recorded_in: Vec<&'a ClusterId>,
    /// Its controller removes it once no load balancer has it.
    pub is_backend_group: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Holder<'a> {
    Cluster(&'a str),
    /// With this cluster among others.
    Shared(&'a str),
    /// Only its Service is known.
    Unknown,
}

impl<'a> Attribution<'a> {
    fn new(owner: Holder<'a>, workload: Option<WorkloadRef>, vpc: &'a str) -> Self {
        Self { owner, workload, vpc, born: None, abandoned: None, recorded_in: Vec::new(), is_backend_group: false }
    }

    pub(super) fn cluster(&self) -> Option<&'a str> {
        if let Holder::Cluster(name) = self.owner { Some(name) } else { None }
    }

    fn of(marks: &'a Marks, vpc: &'a str, born: Option<Timestamp>) -> Option<Self> {
        let owner = match marks.owner() {
            TaggedOwner::Nobody => return None,
            TaggedOwner::One(name) => Holder::Cluster(name),
            TaggedOwner::Shared => Holder::Shared(marks.clusters().next()?),
        };
        Some(Self { born, ..Self::new(owner, marks.workload.clone(), vpc) })
    }

    /// The UID in a name is exact, where a tag gives a name that comes back.
    fn named_for(self, balancer: Option<&str>) -> Self {
        Self { workload: balancer.and_then(service_of).map(WorkloadRef::Uid).or(self.workload), ..self }
    }
}

pub(super) struct Ownership<'a> {
    by_id: HashMap<&'a str, Attribution<'a>>,
    listings: &'a Listings<'a>,
    read_request: ReadRequest<'a>,
}

impl<'a> Ownership<'a> {
    pub(super) fn new(listings: &'a Listings<'a>, read_request: ReadRequest<'a>) -> Self {
        let mut ownership = Self { by_id: HashMap::new(), listings, read_request };
        for balancer in listings.balancers() {
            let Tagging::Read(marks) = listings.tagging(balancer.kind(), &balancer.id) else { continue };
            // Users tag their own load balancers for a cluster too, and no controller would delete those.
            let is_controllers = marks.by_controller || service_of(&balancer.name).is_some();
            let attribution = Attribution::of(marks, &balancer.vpc, Some(balancer.created_time))
                .filter(|attribution| is_controllers || attribution.cluster().is_none());
            ownership.by_id.extend(
                attribution.map(|attribution| (balancer.id.as_str(), attribution.named_for(Some(&balancer.name)))),
            );
        }
        ownership.add_target_groups();
        ownership.add_groups();
        ownership.add_rules();
        for Described { resource, marks } in &listings.others {
            let Some(marks) = marks else { continue };
            let (vpc, born) = (resource.network.as_deref().unwrap_or_default(), resource.created);
            // The CSI driver names its cluster only if it is told to.
            let by_driver = marks.for_claim || Kind::of(resource.id.as_str()) == Some(Kind::Snapshot);
            let unnamed = by_driver.then(|| Attribution { born, ..Attribution::new(Holder::Unknown, None, vpc) });
            let attribution = Attribution::of(marks, vpc, born).or(unnamed);
            ownership.by_id.extend(attribution.map(|it| (resource.id.as_str(), Attribution { workload: None, ..it })));
        }
        for interface in listings
            .interfaces
            .all
            .iter()
            .filter(|it| it.is_left_by_pods() && it.left_by().is_none() && listings.judges(&it.id))
        {
            ownership
                .by_id
                .extend(Attribution::of(&interface.marks, &interface.vpc, None).map(|it| (interface.id.as_str(), it)));
        }
        ownership
    }

    pub(super) fn of(&self, id: &str) -> Option<&Attribution<'a>> {
        self.by_id.get(id)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Attribution<'a>> {
        self.by_id.values()
    }

    pub(super) fn with_ids(&self) -> impl Iterator<Item = (&'a str, &Attribution<'a>)> {
        self.by_id.iter().map(|(id, attribution)| (*id, attribution))
    }

    /// Each name once, in order.
    pub(super) fn clusters(&self) -> impl Iterator<Item = &'a str> {
        self.all().filter_map(Attribution::cluster).collect::<BTreeSet<_>>().into_iter()
    }

    fn add_target_groups(&mut self) {
        for group in &self.listings.target_groups.all {
            let Tagging::Read(marks) = self.listings.tagging(Kind::TargetGroup, &group.id) else { continue };
            let Some(attribution) = Attribution::of(marks, &group.vpc, None) else { continue };
            let attribution = self.as_part(&group.id, attribution, group.balancers.item.iter().map(Text::as_str));
            // Users tag their own target groups too, to let the controller fill them.
            if marks.by_controller {
                self.by_id.insert(&group.id, attribution);
            }
        }
    }

    fn add_groups(&mut self) {
        let mut users: HashMap<&str, Vec<&str>> = HashMap::new();
        for balancer in self.listings.balancers() {
            balancer.security_groups.item.iter().for_each(|group| users.entry(group).or_default().push(&balancer.id));
        }
        for group in self.listings.groups.all.iter().filter(|it| it.is_controllers() && self.listings.judges(&it.id)) {
            let Some(attribution) = Attribution::of(&group.marks, &group.vpc, None) else { continue };
            let attribution = Attribution { is_backend_group: group.name.starts_with("k8s-traffic-"), ..attribution };
            let heads = users.remove(group.id.as_str()).unwrap_or_default();
            self.by_id.insert(&group.id, self.as_part(&group.id, attribution.named_for(group.balancer()), heads));
        }
    }

    /// A rule has no tags. Its cluster is its load balancer's, else the one on record, else its group's.
    fn add_rules(&mut self) {
        let listings = self.listings;
        let balancers: HashMap<&str, &str> = listings.modern.all.iter().map(|it| (&*it.name, &*it.id)).collect();
        let hosts: HashMap<&str, _> =
            listings.groups.all.iter().filter(|it| it.has_balancer_rules).map(|it| (&*it.id, it)).collect();
        let mut recorded: HashMap<&ServiceUid, BTreeSet<&str>> = HashMap::new();
        for (id, known) in self.read_request.memory.clusters.iter().filter(|_| !hosts.is_empty()) {
            known.services.iter().for_each(|uid| recorded.entry(uid).or_default().extend([name_in(id)]));
        }
        for rule in listings.rules.all.iter().filter(|rule| listings.judges(&rule.id)) {
            let Some((name, host)) = rule.balancer().zip(hosts.get(rule.group.as_str())) else { continue };
            let Some(uid) = service_of(name) else { continue };
            let head = balancers.get(name).copied();
            let clusters = recorded.get(&uid).cloned().unwrap_or_else(|| host.marks.clusters().collect());
            let owner = match (head, clusters.first()) {
                (Some(head), _) => match self.of(head) {
                    Some(head) => head.owner,
                    None => continue,
                },
                (None, None) => Holder::Unknown,
                (None, Some(only)) if clusters.len() == 1 && !only.contains('/') => Holder::Cluster(only),
                (None, Some(first)) => Holder::Shared(first),
            };
            let attribution = Attribution::new(owner, Some(WorkloadRef::Uid(uid)), &host.vpc);
            self.by_id.insert(&rule.id, self.as_part(&rule.id, attribution, head));
        }
    }

    /// With the age and the Service that its load balancers give it, or gave it before they were deleted.
    fn as_part(
        &self,
        id: &str,
        mut attribution: Attribution<'a>,
        heads: impl IntoIterator<Item = &'a str>,
    ) -> Attribution<'a> {
        let heads: Vec<_> =
            heads.into_iter().filter_map(|head| self.of(head)).filter(|head| head.owner == attribution.owner).collect();
        let (born, workload) = match (self.listings.earlier(id), &heads[..]) {
            (Some(earlier), _) => match &earlier.claim {
                Claim::Controller { workload, .. } => (earlier.created, workload.as_ref()),
                _ => (None, None),
            },
            (None, [only]) => (only.born, only.workload.as_ref()),
            (None, several) => (several.iter().filter_map(|head| head.born).max(), None),
        };
        if let (Some(WorkloadRef::Named(..)), Some(exact @ WorkloadRef::Uid(_))) = (&attribution.workload, workload) {
            attribution.workload = Some(exact.clone());
        }
        let abandoned = self.read_request.memory.abandoned.get(id).copied();
        if let (None, Some(WorkloadRef::Uid(uid))) = (born, &attribution.workload) {
            let homes = self.read_request.memory.clusters.iter().filter(|(_, known)| known.services.contains(uid));
            attribution.recorded_in = homes.map(|(id, _)| id).collect();
        }
        Attribution { born, abandoned, ..attribution }
    }
}
