//! Safety rule 1: which life of a name each resource belongs to, and whether that one is proven gone.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::Timestamp;
use unsnag_core::{
    Claim, Cluster, ClusterId, ClusterState, Resource, ServiceUid, WorkloadKind, WorkloadRef, Workloads,
};

use super::eks::{EksCluster, Living};
use super::history::Records;
use super::instances::Nodes;
use super::ties::{Holder, Tie, Ties};
use crate::Aws;

pub(super) struct Roster<'a> {
    clusters: Vec<Cluster>,
    living: &'a Living,
    records: &'a Records,
    nodes: &'a Nodes,
    uids: HashSet<ServiceUid>,
    /// For each cluster that was read, by name.
    workloads: HashMap<&'a str, HashSet<WorkloadRef>>,
    /// Who says that a load balancer with this host name is theirs.
    hosts: HashMap<String, (&'a EksCluster, WorkloadRef)>,
}

pub(super) struct Standing {
    claim: Claim,
    /// Why no proof counts, stored or the operator's.
    doubt: Option<String>,
    /// Its owner may be gone. Only then is it worth further calls, and offered for deletion.
    pub may_go: bool,
}

impl Standing {
    pub(super) fn apply(self, tie: &Tie<'_>, resource: Resource) -> Resource {
        let place = Some(tie.vpc.to_owned()).filter(|vpc| !vpc.is_empty());
        Resource { claim: self.claim, created: tie.born, place, unread: self.doubt.or(resource.unread), ..resource }
    }
}

impl<'a> Roster<'a> {
    pub(super) fn new(
        aws: &Aws,
        living: &'a Living,
        workloads: Vec<Workloads>,
        records: &'a Records,
        nodes: &'a Nodes,
        ties: &Ties<'_>,
    ) -> Self {
        let (clusters, uids, by_cluster, hosts) = Default::default();
        let mut roster = Self { clusters, living, records, nodes, uids, workloads: by_cluster, hosts };
        let cluster = |id: ClusterId, name: &str, state| Cluster {
            id,
            name: name.to_owned(),
            naming_ids: BTreeSet::from([aws.cluster_arn(name)]),
            state,
        };
        for (eks, workloads) in living.clusters.values().zip(workloads) {
            roster.index(eks, &workloads);
            let state = if eks.is_deleting() { ClusterState::Deleting } else { ClusterState::Alive(workloads) };
            roster.clusters.push(cluster(eks.life.id(), &eks.life.name, state));
        }
        for record in records.all().filter(|record| living.lacks(&record.life.name)) {
            roster.clusters.push(cluster(
                record.life.id(),
                &record.life.name,
                ClusterState::Gone(record.proof.clone()),
            ));
        }
        let unrecorded = ties.all().filter(|tie| records.of(tie).is_none()).filter_map(Tie::cluster);
        for name in unrecorded.filter(|name| !living.clusters.contains_key(*name)).collect::<BTreeSet<_>>() {
            let why = "nothing shows that an EKS cluster of that name was in this VPC, so it may be a self-managed one";
            roster.clusters.push(cluster(name.into(), name, ClusterState::Unproven { why: why.to_owned() }));
        }
        roster
    }

    fn index(&mut self, eks: &'a EksCluster, workloads: &Workloads) {
        let Workloads::Listed(list) = workloads else { return };
        let names = self.workloads.entry(&eks.life.name).or_default();
        for workload in &list.items {
            let named = WorkloadRef::Named(workload.kind, workload.name.clone());
            let hosts = workload.addresses.iter().map(|address| (address.to_ascii_lowercase(), (eks, named.clone())));
            self.hosts.extend(hosts);
            self.uids.extend((workload.kind == WorkloadKind::Service).then(|| workload.uid.clone()));
            names.insert(named);
        }
    }

    /// `host` is a load balancer's DNS name.
    pub(super) fn standing(&self, tie: &Tie<'_>, host: Option<&str>) -> Standing {
        let by_tags = self.by_tags(tie);
        match host.filter(|_| by_tags.may_go).and_then(|host| self.hosts.get(&host.to_ascii_lowercase())) {
            Some((eks, workload)) => {
                let claim = Claim::Controller { cluster: Some(eks.life.id()), workload: Some(workload.clone()) };
                Standing { claim, doubt: None, may_go: false }
            }
            None => match self.unread_neighbour(tie).filter(|_| host.is_some() && by_tags.may_go) {
                Some(neighbour) => Standing {
                    doubt: Some(format!("cluster {neighbour} shares its VPC, and was not read")),
                    may_go: false,
                    ..by_tags
                },
                None => by_tags,
            },
        }
    }

    /// A controller's cluster name is a free setting, so a neighbour may be using a living cluster's. For a dead
    /// cluster's load balancer, its targets' health would show that.
    fn unread_neighbour(&self, tie: &Tie<'_>) -> Option<&str> {
        self.living.clusters.get(tie.cluster()?)?;
        let neighbours = self.living.clusters.values().filter(|it| !it.is_deleting() && it.life.may_be_in(tie.vpc));
        neighbours.map(|it| it.life.name.as_str()).find(|name| !self.workloads.contains_key(name))
    }

    fn by_tags(&self, tie: &Tie<'_>) -> Standing {
        let is_listed = matches!(&tie.workload, Some(WorkloadRef::Uid(uid)) if self.uids.contains(uid));
        let owned = |cluster, workload, doubt: Option<String>, may_go: bool| {
            let doubt = self.living.hole.clone().or(doubt);
            Standing {
                claim: Claim::Controller { cluster, workload },
                may_go: may_go && !is_listed && doubt.is_none(),
                doubt,
            }
        };
        let name = match tie.owner {
            Holder::Cluster(name) => name,
            Holder::Shared(name) => {
                return Standing { claim: Claim::Shared { with: name.into() }, doubt: None, may_go: false };
            }
            Holder::Unknown => return owned(None, tie.workload.clone(), None, true),
        };
        if let Some(eks) = self.living.clusters.get(name) {
            let workload = tie.workload.clone().filter(|_| eks.answers_for(tie));
            let lacks_it = self.workloads.get(name).zip(workload.as_ref()).is_some_and(|(all, one)| !all.contains(one));
            return owned(Some(eks.life.id()), workload, None, lacks_it);
        }
        // The planner lets stored proof outweigh a failed read. Here the name may have come back since.
        let doubt = self.living.doubts.get(name).cloned().or_else(|| self.nodes.doubt(name));
        let id = self.records.of(tie).map_or_else(|| name.into(), |record| record.life.id());
        owned(Some(id), tie.workload.clone(), doubt, true)
    }

    /// When the cluster was made, if it is on record.
    pub(super) fn birth(&self, tie: &Tie<'_>) -> Option<Timestamp> {
        self.records.of(tie).filter(|record| self.living.lacks(&record.life.name)).map(|record| record.life.created)
    }

    pub(super) fn eks(&self, name: &str) -> Option<&EksCluster> {
        self.living.clusters.get(name)
    }

    pub(super) fn into_clusters(self) -> Vec<Cluster> {
        self.clusters
    }
}
