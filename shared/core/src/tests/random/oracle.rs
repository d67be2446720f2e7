//! The safety rules restated as plain searches over the inputs. It reads no verdict and no reason, and it says only
//! what may be changed, not what must be.

use jiff::Timestamp;

use crate::tests::prelude::*;

/// Why the rules allow a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Ground {
    ClusterGone,
    ServiceGone,
    IdleAddress,
    StandIn,
    NodeGone,
    Stillborn,
    Retry,
    Request,
    LetGo,
    Approval,
}

pub(super) struct Oracle<'a> {
    pub world: &'a World,
    pub plan: &'a Plan,
}

fn require(holds: bool, otherwise: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(otherwise) }
}

fn has_lasted(since: Option<Timestamp>, minutes: i64) -> bool {
    since.is_some_and(|since| since <= ago(minutes))
}

fn unchanged_since(it: &Resource, at: Timestamp) -> bool {
    it.created <= Some(at) && it.changed <= Some(at)
}

impl Oracle<'_> {
    /// The ground for a granted change, or the rule that it breaks.
    pub(super) fn ground(&self, step: &Step) -> Result<Ground, &'static str> {
        let Some(target) = self.resource(&step.remedy.target) else { return self.retry_on_a_part(step) };
        require(target.unread.is_none(), "it is behind a gap")?;
        require(!self.is_kept(target), "it is protected")?;
        if step.remedy.action == Action::Detach {
            let list = self.resource(&step.finding).unwrap();
            let requested = self.is_on(Rule::Detach) && self.is_wanted(list, Source::Request);
            require(requested || self.is_wanted(list, Source::Operator), "there is no intent to detach")?;
            require(!self.is_kept(list) && list.unread.is_none(), "what it lets go of must stay")?;
            return Ok(Ground::LetGo);
        }
        require(target.protection.is_none(), "the cloud protects it")?;
        require(self.is_of_age(target) && target.presence != Presence::Creating, "it is too young")?;
        require(!matches!(target.presence, Presence::Leaving { .. }), "it is leaving already")?;
        require(self.users(target).all(|user| self.makes_way(user, target)), "a survivor needs it")?;
        if let Role::Address { in_use, .. } = target.role {
            let mut named = self.workloads().flat_map(|(_, workload)| &workload.addresses);
            require(!named.any(|name| name == target.id.as_str()), "a workload names the address")?;
            require(!in_use || self.users(target).next().is_some(), "something unseen uses the address")?;
        }
        let stillborn = matches!(target.presence, Presence::Stillborn { .. });
        require(stillborn || !self.has_living_workload(target) || self.is_approved(target), "its owner is alive")?;
        require(!self.is_anothers(target), "a stack manages it, or another workload shows it")?;
        self.unasked(target).or_else(|broken| if self.is_approved(target) { Ok(Ground::Approval) } else { Err(broken) })
    }

    fn unasked(&self, it: &Resource) -> Result<Ground, &'static str> {
        let attempts = self.world.memory.failed_attempts.get(&remedy(Action::Delete, it.id.as_str()).key());
        require(attempts.is_none_or(|times| times.len() < 3), "it was tried often enough")?;
        require(!matches!(it.role, Role::Address { .. }) || self.all_workloads_are_known(), "a workload may name it")?;
        let mut failures = self.world.inventory.failures.iter().filter(|failure| failure.subject == it.id);
        let retry = failures.any(|failure| self.may_retry(failure) && unchanged_since(it, failure.at.unwrap()));
        let ruled = it.finished_under.is_some_and(|rule| self.is_on(rule) || self.is_on(Rule::FinishDeletions));
        let stillborn = matches!(it.presence, Presence::Stillborn { .. }) && self.is_on(Rule::RemoveFailedBalancers);
        let idle = matches!(it.role, Role::Address { in_use: false, opted_in: true, .. })
            && has_lasted(self.sighting(Watch::Idle, it), 7 * DAY);
        match it.claim {
            _ if self.is_serving(it) => Err("its backends answer"),
            Claim::StandIn => Ok(Ground::StandIn),
            Claim::Controller { .. } if stillborn => Ok(Ground::Stillborn),
            _ if retry => Ok(Ground::Retry),
            Claim::Controller { .. } => self.orphaned(it),
            Claim::Node { gone: true, .. } => Ok(Ground::NodeGone),
            Claim::Node { .. } | Claim::Shared { .. } => Err("its node lives, or it is shared"),
            Claim::Foreign if idle => Ok(Ground::IdleAddress),
            Claim::Foreign if ruled && self.is_wanted(it, Source::Request) => Ok(Ground::Request),
            Claim::Foreign => Err("it is foreign"),
        }
    }

    pub(super) fn orphaned(&self, it: &Resource) -> Result<Ground, &'static str> {
        let World { inventory, memory, plan_request, policy, .. } = self.world;
        let Claim::Controller { cluster, workload } = &it.claim else { return Err("no controller made it") };
        let uid = if let Some(WorkloadRef::Uid(uid)) = workload { Some(uid) } else { None };
        let recorded = memory.clusters.iter().find(|(_, known)| uid.is_some_and(|uid| known.services.contains(uid)));
        let owner = cluster.as_ref().or(recorded.map(|(id, _)| id)).ok_or("its owner is unknown")?;
        match inventory.clusters.iter().find(|cluster| cluster.id == *owner).map(|cluster| &cluster.state) {
            Some(ClusterState::Alive(Workloads::Listed(list))) => {
                require(workload.is_some() && !self.has_living_workload(it), "its owner is alive")?;
                require(list.kinds.contains(&WorkloadKind::Service), "the list is partial")?;
                require(list.saved_at.is_none(), "a saved list proves no absence")?;
                let deleted = uid.and_then(|uid| memory.services_deleted.get(uid).copied());
                let since = deleted.or(self.sighting(Watch::ServiceMissing, it));
                require(policy.grace.is_zero() || has_lasted(since, 10), "the controller still has time")?;
                Ok(Ground::ServiceGone)
            }
            Some(ClusterState::Alive(_) | ClusterState::Deleting) => Err("its cluster is still there"),
            _ => {
                let proof = memory.clusters.get(owner).and_then(|known| known.gone.as_ref());
                require(
                    proof.is_some() || plan_request.gone.contains(owner.as_str()),
                    "its cluster is not proven gone",
                )?;
                require(proof.is_none_or(|proof| it.created <= proof.at), "it is a successor's")?;
                Ok(Ground::ClusterGone)
            }
        }
    }

    pub(super) fn is_serving(&self, it: &Resource) -> bool {
        matches!(it.claim, Claim::Controller { .. } | Claim::Node { .. } | Claim::StandIn)
            && !it.usage.backends.is_empty()
    }

    pub(super) fn is_anothers(&self, it: &Resource) -> bool {
        let (cluster, owner) = match &it.claim {
            Claim::Controller { cluster, workload } => (cluster.as_ref(), workload.as_ref()),
            Claim::Node { .. } | Claim::StandIn => (None, None),
            _ => return false,
        };
        let is_owner = |home, workload: &Workload| match owner {
            Some(WorkloadRef::Uid(uid)) => workload.uid == *uid,
            Some(WorkloadRef::Named(_, name)) => workload.name == *name && cluster == Some(home),
            None => cluster == Some(home),
        };
        let mut others = self.workloads().filter(|(home, workload)| !is_owner(home, workload));
        it.usage.managed_by.is_some() || others.any(|(_, workload)| workload.shown == it.usage.addresses)
    }

    fn retry_on_a_part(&self, step: &Step) -> Result<Ground, &'static str> {
        let mut failures = self.world.inventory.failures.iter();
        let failure = failures.find(|failure| failure.subject == step.remedy.target).ok_or("nothing asked for it")?;
        let host = self.resource(&failure.host).unwrap();
        require(!self.is_kept(host) && host.unread.is_none(), "its host is protected or behind a gap")?;
        require(host.created.is_none() || self.is_of_age(host), "its host is too young")?;
        require(self.may_retry(failure), "it cannot pass, or is old")?;
        Ok(Ground::Retry)
    }

    fn resource(&self, id: &ResourceId) -> Option<&Resource> {
        self.world.inventory.resources.iter().find(|resource| resource.id == *id)
    }

    pub(super) fn users<'a>(&'a self, it: &'a Resource) -> impl Iterator<Item = &'a ResourceId> {
        let edges = self.world.inventory.edges.iter();
        edges.filter(|edge| edge.used == it.id && edge.user != it.id).map(|edge| &edge.user)
    }

    /// The user is deleted, awaited, or made to let go, by a step that is granted too.
    fn makes_way(&self, user: &ResourceId, used: &Resource) -> bool {
        let mut steps = self.plan.steps.iter().filter(|step| step.permission == Permission::Granted);
        steps.any(|step| {
            step.remedy.target == *user
                && match step.remedy.action {
                    Action::Delete => true,
                    Action::Wait => matches!(self.resource(user).unwrap().presence, Presence::Leaving { .. }),
                    _ => step.finding == used.id,
                }
        })
    }

    fn is_on(&self, rule: Rule) -> bool {
        self.world.policy.rules.contains(&rule)
    }

    fn sighting(&self, watch: Watch, it: &Resource) -> Option<Timestamp> {
        self.world.memory.sightings.get(&(watch, it.id.to_string())).copied()
    }

    pub(super) fn is_kept(&self, it: &Resource) -> bool {
        it.protection == Some(Protection::KeepMark) || self.world.policy.keep.contains(it.id.as_str())
    }

    pub(super) fn is_of_age(&self, it: &Resource) -> bool {
        // What has no creation time is as old as its cluster's deletion.
        let outlived_its_cluster =
            it.created.is_none() && self.orphaned(it) == Ok(Ground::ClusterGone) && self.has_proof(it);
        self.world.policy.grace.is_zero()
            || outlived_its_cluster
            || has_lasted(it.created.or(self.sighting(Watch::Exists, it)), 5)
    }

    fn has_proof(&self, it: &Resource) -> bool {
        let Claim::Controller { cluster, workload } = &it.claim else { return false };
        let holds_it = |id, known: &KnownCluster| match (cluster, workload) {
            (None, Some(WorkloadRef::Uid(uid))) => known.services.contains(uid),
            _ => cluster.as_ref() == Some(id),
        };
        self.world.memory.clusters.iter().any(|(id, known)| holds_it(id, known) && known.gone.is_some())
    }

    fn may_retry(&self, failure: &Failure) -> bool {
        self.is_on(Rule::RetryFailedRequests) && failure.cause == Cause::Passing && failure.at > Some(ago(60))
    }

    fn is_wanted(&self, it: &Resource, source: Source) -> bool {
        let intents = self.world.plan_request.intents.iter().filter(|intent| intent.resource == it.id);
        intents.filter(|intent| intent.source == source && intent.at > ago(60)).any(|intent| {
            let mut involved = self.users(it).filter_map(|user| self.resource(user)).chain([it]);
            involved.all(|it| unchanged_since(it, intent.at))
        })
    }

    /// By name, or as a part of something that is. The search ends, since granted steps have no cycle.
    fn is_approved(&self, it: &Resource) -> bool {
        let is_part = it.claim != Claim::Foreign && it.role != Role::Balancer;
        let comes_earlier = |user: &&ResourceId| {
            let position = |id: &ResourceId| self.plan.steps.iter().position(|step| step.remedy.target == *id);
            position(user).is_some_and(|at| Some(at) < position(&it.id))
        };
        let mut users = self.users(it).filter(comes_earlier).filter_map(|user| self.resource(user));
        self.is_wanted(it, Source::Operator) || (is_part && users.any(|user| self.is_approved(user)))
    }

    fn workloads(&self) -> impl Iterator<Item = (&ClusterId, &Workload)> {
        self.world.inventory.clusters.iter().flat_map(|cluster| {
            let items = match &cluster.state {
                ClusterState::Alive(Workloads::Listed(list)) => list.items.as_slice(),
                _ => &[],
            };
            items.iter().map(|workload| (&cluster.id, workload))
        })
    }

    fn has_living_workload(&self, it: &Resource) -> bool {
        let Claim::Controller { cluster, workload: Some(owner) } = &it.claim else { return false };
        self.workloads().any(|(home, workload)| match owner {
            WorkloadRef::Uid(uid) => workload.uid == *uid,
            WorkloadRef::Named(_, name) => workload.name == *name && cluster.as_ref() == Some(home),
        })
    }

    fn all_workloads_are_known(&self) -> bool {
        let World { inventory, memory, plan_request, .. } = self.world;
        let is_known = |cluster: &Cluster| match &cluster.state {
            ClusterState::Alive(Workloads::Listed(list)) => {
                list.saved_at.is_none() && list.kinds.contains(&WorkloadKind::Service)
            }
            ClusterState::Alive(Workloads::Unread { .. }) => false,
            ClusterState::Unread { .. } => {
                let proven = memory.clusters.get(&cluster.id).is_some_and(|known| known.gone.is_some());
                proven || plan_request.gone.contains(cluster.id.as_str())
            }
            _ => true,
        };
        inventory.clusters_unread.is_none() && inventory.clusters.iter().all(is_known)
    }
}
