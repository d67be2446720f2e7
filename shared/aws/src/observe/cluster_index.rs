//! Which life of a name each resource belongs to, and what is known of that cluster.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use unsnag_core::{Claim, Cluster, ClusterId, ClusterState, Hosts, Resource, Role, Workloads};

use super::eks::{EksCluster, Living};
use super::history::{Record, Records};
use super::instances::Nodes;
use super::ownership::{Attribution, Holder, Ownership};
use crate::Aws;
use crate::model::Instance;

pub(super) struct ClusterIndex<'a> {
    pub living: &'a Living,
    pub records: &'a Records,
    pub nodes: &'a Nodes,
    /// The ids of the self-managed clusters that the operator has declared.
    pub declared: BTreeSet<ClusterId>,
}

impl ClusterIndex<'_> {
    /// `workloads` has one entry for each living cluster, in order.
    pub(super) fn clusters(&self, aws: &Aws, workloads: Vec<Workloads>, ownership: &Ownership<'_>) -> Vec<Cluster> {
        let cluster = |id: ClusterId, name: &str, state| Cluster {
            naming_ids: BTreeSet::from([aws.cluster_arn(name)]),
            ..Cluster::new(id, name, state)
        };
        let mut clusters = Vec::new();
        for (eks, workloads) in self.living.clusters.values().zip(workloads) {
            let state = if eks.is_deleting() { ClusterState::Deleting } else { ClusterState::Alive(workloads) };
            clusters.push(Cluster { network: eks.life.vpc(), ..cluster(eks.life.id(), &eks.life.name, state) });
        }
        for record in self.records.all().filter(|record| self.has_ended(record)) {
            let life = &record.life;
            let state = match self.records.doubt(&life.name) {
                Some(why) => ClusterState::Unread { why },
                None => ClusterState::Gone(record.proof.clone()),
            };
            clusters.push(Cluster { network: life.vpc(), ..cluster(life.id(), &life.name, state) });
        }
        let unrecorded = ownership
            .all()
            .filter(|attribution| self.records.of(attribution).is_none())
            .filter_map(Attribution::cluster);
        for name in unrecorded.filter(|name| !self.living.clusters.contains_key(*name)).collect::<BTreeSet<_>>() {
            let why = "nothing shows that an EKS cluster of that name was in this VPC, so it may be a self-managed one";
            let unproven = cluster(name.into(), name, ClusterState::Unproven { why: why.to_owned() });
            clusters.push(Cluster { may_live: self.nodes.has_any(name), ..unproven });
        }
        clusters
    }

    /// The names of deleted clusters that nodes still bear, each with the time when the last such cluster was made.
    pub(super) fn outlived_by_nodes<'a>(&self, ownership: &Ownership<'a>) -> BTreeMap<&'a str, Timestamp> {
        let places = BTreeSet::from_iter(ownership.all().filter_map(|it| Some((it.cluster()?, it.vpc))));
        let outlived = places.into_iter().filter(|(name, vpc)| self.eks(name).is_none() && self.is_outlived(name, vpc));
        outlived.filter_map(|(name, _)| Some((name, self.records.named(name, "")?.life.created))).collect()
    }

    /// Whether the cluster is on record as gone, and a node still bears its name.
    pub(super) fn is_outlived(&self, name: &str, vpc: &str) -> bool {
        self.ended(name, vpc).is_some() && self.nodes.witness(name, vpc, self.records).is_some()
    }

    /// The resource with its owner, its age and its VPC.
    pub(super) fn claim(&self, attribution: &Attribution<'_>, resource: Resource) -> Resource {
        let owned = |cluster, workload| Claim::Controller { cluster, workload };
        let mut may_predate_cluster = false;
        let (claim, doubt) = match attribution.owner {
            Holder::Shared(name) => (Claim::Shared { with: name.into() }, None),
            Holder::Unknown => (owned(None, attribution.workload.clone()), None),
            Holder::Cluster(name) => match self.eks_for(name, attribution.vpc) {
                Some(eks) => {
                    let is_there = eks.life.may_be_in(attribution.vpc);
                    // Much that a living cluster shares has no age. A volume is judged by who holds it.
                    let has_a_past =
                        attribution.workload.is_some() || attribution.born.is_some() || attribution.is_backend_group;
                    may_predate_cluster = is_there
                        && has_a_past
                        && !eks.is_older_than(attribution)
                        && !matches!(resource.role, Role::Data { .. });
                    (owned(Some(eks.life.id()), attribution.workload.clone().filter(|_| is_there)), None)
                }
                None => {
                    // The planner lets stored proof outweigh a failed read. Here the name may have come back since.
                    let doubt = self
                        .living
                        .doubts
                        .get(name)
                        .cloned()
                        .or_else(|| self.nodes.doubt(name, attribution.vpc, self.records));
                    let is_a_namesakes = attribution.workload.is_some()
                        && self.declared.contains(&name.into())
                        && self.is_outlived(name, attribution.vpc);
                    let record = self.records.of(attribution).filter(|_| !is_a_namesakes);
                    let id = record.map_or_else(|| name.into(), |record| record.life.id());
                    let doubt = doubt.filter(|_| !self.declared.contains(&id));
                    (owned(Some(id), attribution.workload.clone()), doubt)
                }
            },
        };
        let hole = self.living.hole.clone().filter(|_| matches!(claim, Claim::Controller { .. }));
        let vpc = Some(attribution.vpc.to_owned()).filter(|vpc| !vpc.is_empty());
        let unread = hole.or(doubt).or(resource.unread);
        Resource {
            claim,
            may_predate_cluster,
            created: attribution.born,
            place: vpc.as_deref().map(Into::into),
            network: vpc.map(Into::into),
            unread,
            ..resource
        }
    }

    /// Whose node an instance with these tags is, behind a load balancer of the cluster `owner`.
    pub(super) fn hosts(&self, instance: &Instance, owner: Option<&str>) -> Hosts {
        let names: BTreeSet<&str> = instance.marks.clusters().collect();
        let left_by = owner
            .filter(|name| instance.is_karpenters() && names.iter().eq([name]))
            .and_then(|name| self.ended(name, &instance.vpc));
        if let Some(record) = left_by {
            return Hosts::Cluster(record.life.id());
        }
        match names.first().filter(|_| names.len() == 1).and_then(|name| self.eks(name)) {
            Some(eks) => Hosts::Cluster(eks.life.id()),
            // It may be the owner's, where EKS does not have that or the instance names others too.
            None if owner.map_or(!names.is_empty(), |owner| names.contains(owner)) => Hosts::Unknown,
            None => Hosts::Other,
        }
    }

    /// When the cluster was made, if it is on record.
    pub(super) fn birth(&self, attribution: &Attribution<'_>) -> Option<Timestamp> {
        Some(self.ended(attribution.cluster()?, attribution.vpc)?.life.created)
    }

    /// The record of the last cluster of that name in that VPC, if that is gone.
    pub(super) fn ended(&self, name: &str, vpc: &str) -> Option<&Record> {
        self.records.named(name, vpc).filter(|record| self.has_ended(record))
    }

    fn has_ended(&self, record: &Record) -> bool {
        self.living.lacks_in(&record.life.name, &record.life.vpc().unwrap_or_default())
    }

    /// The living cluster of that name, unless it is elsewhere and one that is gone is on record here.
    fn eks_for(&self, name: &str, vpc: &str) -> Option<&EksCluster> {
        self.eks(name).filter(|eks| eks.life.may_be_in(vpc) || self.ended(name, vpc).is_none())
    }

    pub(super) fn eks(&self, name: &str) -> Option<&EksCluster> {
        self.living.clusters.get(name)
    }
}
