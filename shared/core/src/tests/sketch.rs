//! Resources, clusters and failures in a few words. Times are minutes before [`NOW`].

use jiff::{SignedDuration, Timestamp};

use crate::*;

pub(super) const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);
pub(super) const DAY: i64 = 24 * 60;

pub(super) fn ago(minutes: i64) -> Timestamp {
    NOW - SignedDuration::from_mins(minutes)
}

/// The UID of the Service with this short name.
pub(super) fn uid(service: &str) -> ServiceUid {
    let digits: String = service.bytes().map(|byte| format!("{byte:02x}")).collect();
    ServiceUid::parse(&format!("{digits:0>31}")).unwrap()
}

pub(super) fn remedy(action: Action, target: &str) -> Remedy {
    Remedy::new(action, target.into(), format!("{action} {target}"))
}

/// It starts out foreign, settled, removable and thirty days old.
#[derive(Clone, Debug)]
pub(super) struct Sketch(pub Resource);

fn sketch(id: &str, kind: &str, role: Role) -> Sketch {
    let (created, removal) = (Some(ago(30 * DAY)), Some(remedy(Action::Delete, id)));
    Sketch(Resource { created, removal: removal.map(Box::new), ..Resource::new(id, kind, &format!("{id}-name"), role) })
}

pub(super) fn balancer(id: &str) -> Sketch {
    sketch(id, "balancer", Role::Balancer)
}

pub(super) fn part(id: &str) -> Sketch {
    sketch(id, "part", Role::Other)
}

pub(super) fn subnet(id: &str) -> Sketch {
    sketch(id, "subnet", Role::Other).finished_under(Rule::FinishDeletions)
}

pub(super) fn security_list(id: &str) -> Sketch {
    sketch(id, "security-list", Role::Other).finished_under(Rule::Detach)
}

/// An idle address, which workloads name by its id.
pub(super) fn address(id: &str) -> Sketch {
    sketch(id, "address", Role::Address { known_as: vec![id.into()], in_use: false, opted_in: false })
}

impl Sketch {
    pub(super) fn edit(mut self, edit: impl FnOnce(&mut Resource)) -> Self {
        edit(&mut self.0);
        self
    }

    pub(super) fn claimed(self, cluster: Option<&str>, workload: Option<WorkloadRef>) -> Self {
        self.edit(|it| it.claim = Claim::Controller { cluster: cluster.map(Into::into), workload })
    }

    pub(super) fn of(self, cluster: &str) -> Self {
        self.claimed(Some(cluster), None)
    }

    pub(super) fn of_service(self, cluster: &str, service: &str) -> Self {
        self.claimed(Some(cluster), Some(WorkloadRef::Uid(uid(service))))
    }

    pub(super) fn of_any_named(self, cluster: &str, kind: WorkloadKind, name: &str) -> Self {
        self.claimed(Some(cluster), Some(WorkloadRef::Named(kind, name.into())))
    }

    /// It bears a Service's UID, and no cluster's mark.
    pub(super) fn named_after(self, service: &str) -> Self {
        self.claimed(None, Some(WorkloadRef::Uid(uid(service))))
    }

    pub(super) fn aged(self, minutes: i64) -> Self {
        self.edit(|it| it.created = Some(ago(minutes)))
    }

    pub(super) fn changed(self, minutes: i64) -> Self {
        self.edit(|it| it.changed = Some(ago(minutes)))
    }

    pub(super) fn protected(self, protection: Protection) -> Self {
        self.edit(|it| it.protection = Some(protection))
    }

    pub(super) fn unread(self) -> Self {
        self.edit(|it| it.unread = Some("403".to_owned()))
    }

    pub(super) fn serving(self) -> Self {
        self.edit(|it| it.usage.backends.push(Backends::serving()))
    }

    pub(super) fn at(self, address: &str) -> Self {
        self.edit(|it| it.usage.addresses.push(address.into()))
    }

    pub(super) fn leaving_for(self, minutes: i64) -> Self {
        self.edit(|it| it.presence = Presence::Leaving { since: Some(ago(minutes)) })
    }

    pub(super) fn stillborn(self) -> Self {
        self.edit(|it| it.presence = Presence::Stillborn { error: "no room".to_owned() })
    }

    pub(super) fn finished_under(self, rule: Rule) -> Self {
        self.edit(|it| it.finished_under = Some(rule))
    }

    pub(super) fn in_use(mut self) -> Self {
        let Role::Address { in_use, .. } = &mut self.0.role else { panic!("not an address") };
        *in_use = true;
        self
    }

    pub(super) fn opted_in(mut self) -> Self {
        let Role::Address { opted_in, .. } = &mut self.0.role else { panic!("not an address") };
        *opted_in = true;
        self
    }
}

/// The cluster was deleted a day ago.
pub(super) fn gone() -> ClusterState {
    ClusterState::Gone(Proof { evidence: "its state is DELETED".to_owned(), at: Some(ago(DAY)) })
}

pub(super) fn unproven() -> ClusterState {
    ClusterState::Unproven { why: "404".to_owned() }
}

pub(super) fn unreadable() -> ClusterState {
    ClusterState::Unread { why: "500".to_owned() }
}

pub(super) fn alive_but_unlisted() -> ClusterState {
    ClusterState::Alive(Workloads::unread("timed out"))
}

pub(super) fn running(items: impl IntoIterator<Item = Workload>) -> ClusterState {
    listed(items, |_| {})
}

pub(super) fn listed(items: impl IntoIterator<Item = Workload>, edit: impl FnOnce(&mut WorkloadList)) -> ClusterState {
    let kinds = [WorkloadKind::Service, WorkloadKind::Ingress].into();
    let mut list = WorkloadList { saved_at: None, kinds, items: Vec::from_iter(items), volumes: Some(Vec::new()) };
    edit(&mut list);
    ClusterState::Alive(Workloads::Listed(list))
}

pub(super) fn service(name: &str) -> Workload {
    let (kind, addresses) = (WorkloadKind::Service, Vec::new());
    Workload {
        kind,
        uid: uid(name),
        name: name.into(),
        terminating_since: None,
        addresses: addresses.into(),
        shown: ThinVec::new(),
        node_ports: ThinVec::new(),
        certificates: ThinVec::new(),
        backends: ThinVec::new(),
        has_standalone_groups: false,
    }
}

pub(super) fn service_naming(address: &str) -> Workload {
    Workload { addresses: [address.to_owned()].into(), ..service("shop") }
}

/// A request to delete `subject`, which is `host` or a part of it, made `minutes` ago.
pub(super) fn failed_deletion(subject: &str, host: &str, cause: Cause, minutes: i64) -> Failure {
    Failure {
        subject: subject.into(),
        aliases: vec![format!("{subject}-request")],
        kind: "backend".to_owned(),
        name: format!("{subject}-name"),
        host: host.into(),
        cause,
        at: Some(ago(minutes)),
        account: "its deletion failed".to_owned(),
        retry: Some(remedy(Action::Delete, subject)),
        advice: Vec::new(),
    }
}
