//! The first key: whether a controller's resource has an owner that is proven gone.

use jiff::Timestamp;

use super::Judgement;
use super::ownership::Owners;
use crate::{
    Cluster, ClusterId, ClusterState, Proof, Reason, Resource, Role, Text, Verdict, Watch, Workload, WorkloadKind,
    WorkloadList, WorkloadRef, Workloads,
};

impl<'a> Owners<'a> {
    /// Judges a controller's resource by its owner alone.
    pub(super) fn judge(&self, resource: &'a Resource, workload: Option<&WorkloadRef>) -> Judgement {
        if let Some((cluster, living)) = self.living_owner(resource) {
            return self.of_living_workload(cluster, living);
        }
        let Some(id) = self.cluster_of(resource) else { return self.of_unmarked(resource) };
        let (state, cluster) = (self.state_of(id), self.name_of(id));
        if let Some(living) = self.could_be(id) {
            return self.unproven(Reason::MayBeLiving { cluster, living: self.name_of(living) }, false);
        }
        let why = match (state, self.proof(id)) {
            (Some(ClusterState::Alive(workloads)), _) => return self.in_living(id, workloads, resource, workload),
            (Some(ClusterState::Deleting), _) => {
                return Judgement::keep(Reason::ClusterDeleting { cluster }).until(self.context.soon());
            }
            (_, Some(proof)) => return self.of_dead_cluster(resource, cluster, &proof),
            (Some(ClusterState::Unread { why }), None) => {
                return Judgement::keep(Reason::BehindGap { why: why.as_str().into() });
            }
            (Some(ClusterState::Unproven { why }), None) => why.as_str(),
            (Some(ClusterState::Gone(_)) | None, None) => "the cloud does not say so",
        };
        let may_live = self.cluster(id).is_some_and(|cluster| cluster.may_live);
        if let Some(judgement) = self.of_ruled_out(resource).filter(|_| !may_live) {
            return judgement;
        }
        self.unproven(Reason::ClusterUnproven { cluster, id: id.as_str().into(), why: why.into() }, !may_live)
    }

    fn of_dead_cluster(&self, resource: &Resource, cluster: Text, proof: &Proof) -> Judgement {
        if resource.created.zip(proof.at).is_some_and(|(created, gone)| created > gone) {
            return self.of_successor(resource, cluster);
        }
        let reason = Reason::ClusterGone { cluster, evidence: proof.evidence.as_str().into() };
        Judgement { born_by: proof.at, ..Judgement::remove(Verdict::Orphaned, reason) }
    }

    /// The record says nothing of whoever made it, and they may have gone too. So no word for many suspects takes it.
    fn of_successor(&self, resource: &Resource, cluster: Text) -> Judgement {
        let may_be_successor = |it: &&Cluster| it.may_be_in(resource.network.as_deref());
        match self.unread.iter().copied().find(may_be_successor) {
            Some(unread) => Judgement::keep(Reason::Successor { cluster, unread: unread.name.as_str().into() }),
            None => self.unproven(Reason::NoSuccessor { cluster }, false),
        }
    }

    fn of_ruled_out(&self, resource: &Resource) -> Option<Judgement> {
        let inventory = self.context.inventory;
        let evidence = resource.ruled_out.clone().filter(|_| inventory.clusters_unread.is_none())?;
        let judgement = Judgement::remove(Verdict::Orphaned, Reason::RuledOut { evidence });
        // A living cluster's controller may be removing it, after a Service that has just gone.
        let any_lives = inventory.clusters.iter().any(|cluster| cluster.state.is_living());
        Some(if any_lives && resource.claim.workload().is_some() {
            self.after_grace(resource, judgement)
        } else {
            judgement
        })
    }

    fn after_grace(&self, resource: &Resource, mut judgement: Judgement) -> Judgement {
        let missing = || self.context.seen_since(Watch::ServiceMissing, resource);
        let since = self.service_deleted(resource).unwrap_or_else(missing);
        let grace = self.context.policy.grace;
        if let Some(end) = self.context.running_until(since, grace).filter(|_| !grace.is_zero()) {
            judgement.hold_until(end, Reason::InGrace);
        }
        judgement.watching(Watch::ServiceMissing)
    }

    fn of_unmarked(&self, resource: &'a Resource) -> Judgement {
        if let Some(judgement) = self.of_ruled_out(resource) {
            return judgement;
        }
        let unmarked = Reason::Unmarked { unread_clusters: self.unread.len() };
        let Some(id) = resource.likely_cluster.as_ref().filter(|id| self.is_sole_suspect(id)) else {
            return self.unproven(unmarked, self.unread.is_empty());
        };
        let cluster = self.name_of(id);
        match self.vouched_for(id).filter(|_| self.context.inventory.clusters_unread.is_none()) {
            Some(word) => self.of_dead_cluster(resource, cluster, &word),
            None => self.unproven(Reason::LikelyOwner { cluster, id: id.as_str().into() }, true),
        }
    }

    /// The cluster does not live, and no unread one in its network could have made the resource instead.
    fn is_sole_suspect(&self, id: &ClusterId) -> bool {
        let network = self.cluster(id).and_then(|cluster| cluster.network.as_deref());
        !self.state_of(id).is_some_and(ClusterState::is_living) && !self.unread.iter().any(|it| it.may_be_in(network))
    }

    /// `no_living_owner`: no cluster that is known to live could be its owner.
    fn unproven(&self, reason: Reason, no_living_owner: bool) -> Judgement {
        match &self.context.inventory.clusters_unread {
            Some(why) => Judgement::keep(Reason::BehindGap { why: why.as_str().into() }),
            None => Judgement { unproven: no_living_owner, ..Judgement::remove(Verdict::Suspect, reason) },
        }
    }

    fn of_living_workload(&self, cluster: &Cluster, living: &Workload) -> Judgement {
        let (workload, cluster) = (living.label(), cluster.name.clone());
        let Some(since) = living.terminating_since else {
            return Judgement::keep(Reason::WorkloadAlive { workload: workload.into(), cluster: cluster.into() });
        };
        let reason = Reason::WorkloadTerminating { workload: workload.into(), cluster: cluster.into() };
        match self.context.running_until(since, self.context.policy.hang_limit) {
            Some(_) => Judgement::keep(reason).until(self.context.soon()),
            None => Judgement::report(Verdict::Suspect, reason),
        }
    }

    fn in_living(
        &self,
        id: &ClusterId,
        workloads: &Workloads,
        resource: &Resource,
        workload: Option<&WorkloadRef>,
    ) -> Judgement {
        let cluster = self.name_of(id);
        let (workload, list) = match (workload, workloads) {
            (None, _) if resource.may_predate_cluster && (resource.role != Role::Balancer || self.was_read(id)) => {
                return Judgement::remove(Verdict::Suspect, Reason::Namesakes { cluster });
            }
            (None, _) => return Judgement::keep(Reason::ClusterAlive { cluster }),
            (_, Workloads::Unread { why, .. }) => {
                return Judgement::keep(Reason::ServicesUnread { cluster, why: why.as_str().into() });
            }
            (Some(workload), Workloads::Listed(list)) => (workload, list),
        };
        if let Err(why) = speaks_for(list, workload, resource.created) {
            return Judgement::keep(Reason::ServicesUnread { cluster, why: why.into() });
        }
        if self.cluster(id).is_some_and(|it| it.self_managed) {
            return Judgement::remove(Verdict::Suspect, Reason::DeclaredOnly { cluster });
        }
        if resource.may_predate_cluster {
            return Judgement::remove(Verdict::Suspect, Reason::Namesakes { cluster });
        }
        if list.saved_at.is_some() {
            return Judgement::remove(Verdict::Suspect, Reason::SavedListOnly { cluster });
        }
        self.after_grace(resource, Judgement::remove(Verdict::Orphaned, Reason::ServiceGone { cluster }))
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
    // A part has no age once its load balancer has gone, and a saved list only makes it suspect.
    match list.saved_at.zip(created) {
        Some((saved_at, created)) if created >= saved_at => Err("the saved list is older than it"),
        _ => Ok(()),
    }
}
