//! Random worlds. Names and times come from small pools, so that they collide and fall on both sides of each limit.

use proptest::collection::vec;
use proptest::option::weighted as maybe;
use proptest::prelude::*;
use proptest::sample::select;

use crate::tests::prelude::*;

/// The last has no state in the inventory.
pub(super) const CLUSTERS: [&str; 4] = ["a", "b", "c", "unlisted"];
pub(super) const IDS: [&str; 7] = ["r0", "r1", "r2", "r3", "r4", "r5", "r6"];

fn chance(probability: f64) -> impl Strategy<Value = bool> {
    proptest::bool::weighted(probability)
}

fn id() -> impl Strategy<Value = &'static str> {
    select(&IDS[..])
}

fn minutes() -> impl Strategy<Value = i64> {
    select(&[0, 1, 4, 5, 9, 10, 29, 30, 59, 60, DAY - 1, 7 * DAY - 1, 7 * DAY, 20 * DAY][..])
}

fn protection() -> impl Strategy<Value = Protection> {
    select(&[Protection::KeepMark, Protection::Cloud][..])
}

/// A Service's UID belongs to one cluster, and its name may recur in others.
fn service_in(cluster: &str, name: &str) -> Workload {
    Workload { uid: uid(&format!("{cluster}/{name}")), ..service(name) }
}

fn any_service() -> impl Strategy<Value = (&'static str, Workload)> {
    (select(&CLUSTERS[..]), select(&["web", "db"][..])).prop_map(|(cluster, name)| (cluster, service_in(cluster, name)))
}

fn state(cluster: &'static str) -> impl Strategy<Value = ClusterState> {
    let workload = move |name| {
        let details = (maybe(0.1, minutes()), vec(id(), 0..2), maybe(0.3, id()));
        maybe(
            0.4,
            details.prop_map(move |(terminating, addresses, shown)| Workload {
                shown: ThinVec::from_iter(shown.map(|id| format!("{id}.example"))),
                terminating_since: terminating.map(ago),
                addresses: addresses.into_iter().map(str::to_owned).collect(),
                ..service_in(cluster, name)
            }),
        )
    };
    let alive = (workload("web"), workload("db"), maybe(0.1, minutes()), chance(0.1));
    let alive = alive.prop_map(|(web, db, saved, partial)| {
        listed(web.into_iter().chain(db), |list| {
            list.saved_at = saved.map(ago);
            list.kinds.retain(|kind| !partial || *kind == WorkloadKind::Ingress);
        })
    });
    let obscure = select(vec![unproven(), unreadable(), alive_but_unlisted(), ClusterState::Deleting]);
    prop_oneof![4 => Just(gone()), 4 => alive, 2 => obscure]
}

fn claimed(id: &'static str) -> impl Strategy<Value = Sketch> {
    let kinds = vec![balancer(id), balancer(id), part(id), part(id), address(id), address(id).in_use()];
    let controllers = (select(kinds), any_service(), 0..5).prop_map(|(it, (cluster, workload), style)| match style {
        0 => it.of(cluster),
        1 => it.claimed(None, Some(WorkloadRef::Uid(workload.uid))),
        2 => it.of_any_named(cluster, workload.kind, &workload.name),
        _ => it.claimed(Some(cluster), Some(WorkloadRef::Uid(workload.uid))),
    });
    let others = select(vec![
        balancer(id),
        subnet(id),
        security_list(id),
        security_list(id),
        address(id),
        address(id).opted_in(),
        address(id).opted_in().in_use(),
        part(id).edit(|it| it.claim = Claim::StandIn),
        part(id).edit(|it| it.claim = Claim::Node { cluster: None, node: "node".into(), gone: true }),
        part(id).edit(|it| it.claim = Claim::Node { cluster: Some("dead".into()), node: "node".into(), gone: false }),
        part(id).edit(|it| it.claim = Claim::Shared { with: "dead".into() }),
    ]);
    prop_oneof![3 => controllers, 2 => others]
}

prop_compose! {
    fn resource(id: &'static str)(
        Sketch(mut it) in claimed(id),
        age in maybe(0.2, maybe(0.8, minutes())),
        changed in maybe(0.15, minutes()),
        protection in maybe(0.07, protection()),
        (unread, serving, unremovable, managed) in (chance(0.07), chance(0.1), chance(0.04), chance(0.03)),
        (presence, since) in (0..25, minutes()),
    ) -> Sketch {
        it.created = age.map_or(it.created, |age| age.map(ago));
        (it.changed, it.protection) = (changed.map(ago), protection);
        it.usage.backends.extend(serving.then(Backends::serving));
        it.usage.addresses = [format!("{id}.example").into()].into();
        it.usage.managed_by = managed.then(|| "a stack".into());
        it.unread = unread.then(|| "403".to_owned());
        it.removal = it.removal.filter(|_| !unremovable);
        match presence {
            0 => Sketch(it).edit(|it| it.presence = Presence::Creating),
            1 | 2 => Sketch(it).leaving_for(since),
            3 | 4 if it.role == Role::Balancer => Sketch(it).stillborn(),
            _ => Sketch(it),
        }
    }
}

/// One more fact about a world.
#[derive(Clone, Debug)]
enum Fact {
    Uses(&'static str, &'static str),
    /// A living resource that can let go of this one, with its protection and its last change.
    Tenant(&'static str, Option<Protection>, Option<i64>),
    Failed {
        host: &'static str,
        whole: bool,
        cause: Cause,
        minutes: i64,
    },
    Refused(&'static str, i64),
    Approved(&'static str, i64),
    Vouched(&'static str),
    KeepList(&'static str),
    Tried(&'static str, usize),
    ServiceDeleted(ServiceUid, i64),
    Focus(Focus),
    ClustersUnread,
    NoGrace,
}

fn fact() -> impl Strategy<Value = Fact> {
    use Cause::*;
    let cause = select(&[Passing, Passing, Passing, Passing, Lasting, Unclear, Running, Overtaken][..]);
    let failed = (id(), any::<bool>(), cause, minutes());
    prop_oneof![
        8 => (id(), id()).prop_map(|(user, used)| Fact::Uses(user, used)),
        1 => id().prop_map(|used| Fact::Uses("stranger", used)),
        4 => (id(), maybe(0.2, protection()), maybe(0.2, minutes())).prop_map(|(a, b, c)| Fact::Tenant(a, b, c)),
        4 => failed.prop_map(|(host, whole, cause, minutes)| Fact::Failed { host, whole, cause, minutes }),
        6 => (id(), minutes()).prop_map(|(id, minutes)| Fact::Refused(id, minutes)),
        5 => (id(), minutes()).prop_map(|(id, minutes)| Fact::Approved(id, minutes)),
        1 => select(&CLUSTERS[..]).prop_map(Fact::Vouched),
        1 => id().prop_map(Fact::KeepList),
        1 => (id(), 2..4_usize).prop_map(|(id, times)| Fact::Tried(id, times)),
        2 => (any_service(), minutes()).prop_map(|((_, it), minutes)| Fact::ServiceDeleted(it.uid, minutes)),
        1 => prop_oneof![
            select(&CLUSTERS[..]).prop_map(|cluster| Fact::Focus(Focus::Cluster(cluster.into()))),
            id().prop_map(|id| Fact::Focus(Focus::Resources([id.into()].into()))),
        ],
        1 => select(vec![Fact::ClustersUnread, Fact::NoGrace]),
    ]
}

fn add(world: World, (number, fact): (usize, Fact)) -> World {
    match fact {
        Fact::Uses(user, used) => world.uses(user, used),
        Fact::Tenant(used, protection, changed) => {
            let id = format!("tenant{number}");
            let tenant = part(&id).edit(|it| (it.protection, it.changed) = (protection, changed.map(ago)));
            world.with(tenant).can_detach(&id, used)
        }
        Fact::Failed { host, whole, cause, minutes } => {
            let subject = if whole { host.to_owned() } else { format!("backend{number}") };
            world.failure(failed_deletion(&subject, host, cause, minutes))
        }
        Fact::Refused(id, minutes) => world.refused(id, minutes),
        Fact::Approved(id, minutes) => world.approved(id, minutes),
        Fact::Vouched(cluster) => world.vouching_for(cluster),
        Fact::KeepList(id) => world.keep_list(id),
        Fact::Tried(id, times) => world.tried(&remedy(Action::Delete, id), times),
        Fact::ServiceDeleted(uid, minutes) => world.edit(|it| it.memory.services_deleted.extend([(uid, ago(minutes))])),
        Fact::Focus(focus) => world.focus(focus),
        Fact::ClustersUnread => world.clusters_unread(),
        Fact::NoGrace => world.without_grace(),
    }
}

fn rules() -> impl Strategy<Value = Vec<Rule>> {
    use Rule::*;
    proptest::sample::subsequence(vec![RetryFailedRequests, FinishDeletions, Detach, RemoveFailedBalancers], 0..=4)
}

prop_compose! {
    /// Its memory has learnt from its inventory, so a gap that is added later hides nothing from the record.
    pub(super) fn any_world()(
        states in [state("a"), state("b"), state("c")],
        resources in IDS.map(resource),
        sightings in vec([maybe(0.6, minutes()), maybe(0.6, minutes()), maybe(0.8, minutes())], IDS.len()),
        records in vec(any_service(), 0..4),
        proven_earlier in maybe(0.2, select(&CLUSTERS[..])),
        rules in rules(),
        facts in vec(fact(), 0..16),
    ) -> World {
        let mut world = CLUSTERS.into_iter().zip(states).fold(world(), |world, (id, state)| world.cluster(id, state));
        world = resources.into_iter().fold(world, World::with);
        world.policy.rules = rules.into_iter().collect();
        for (id, times) in IDS.into_iter().zip(sightings) {
            for (watch, minutes) in [Watch::Exists, Watch::ServiceMissing, Watch::Idle].into_iter().zip(times) {
                world.memory.sightings.extend(minutes.map(|minutes| ((watch, id.to_owned()), ago(minutes))));
            }
        }
        for (cluster, workload) in records {
            world.memory.clusters.entry(cluster.into()).or_default().services.insert(workload.uid);
        }
        if let (Some(cluster), ClusterState::Gone(proof)) = (proven_earlier, gone()) {
            world.memory.clusters.entry(cluster.into()).or_default().gone = Some(proof);
        }
        world.memory.learn(&world.inventory, NOW);
        facts.into_iter().enumerate().fold(world, add)
    }
}
