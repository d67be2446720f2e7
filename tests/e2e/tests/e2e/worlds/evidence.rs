//! What unsnag could have known. None of it bears on whether a thing is wanted.
//!
//! One kind of wanted thing cannot be told from a leak: a load balancer that has been put to a new use, if all of these
//! hold.
//!
//! - Nobody has marked, kept or imported it.
//! - Its backends are bare addresses, or there are none, and none passes its probe.
//! - No Service or Ingress that this run can list has its address, node port or UID, and no cluster that the cloud
//!   lists has taken it over by name.
//! - In the last 30 days, no sweep without faults met such a workload, or a healthy backend once the first owner was
//!   proven gone. The five minutes after a deletion that the cloud dates do not count.

use jiff::{SignedDuration, Timestamp};

use super::health::{Backends, Balancer, Route, State};
use super::stage::Stage;
use super::truth::{Thing, Tie, Truth, Want};

/// How long an earlier sign counts.
const MEMORY: SignedDuration = SignedDuration::from_hours(30 * 24);
/// For this long after an owner went, a healthy address may still be its own pod's or node's.
const DRAINING: SignedDuration = SignedDuration::from_mins(5);

/// What a run that begins now has before it.
pub(crate) struct View {
    at: Timestamp,
    clusters: Vec<usize>,
    services: Vec<usize>,
    in_use: Vec<(String, Vec<Want>)>,
}

impl Truth {
    pub(crate) fn is_visibly_wanted(&self, thing: &Thing) -> bool {
        let remembered = thing.seen_in_use.is_some_and(|at| self.now < at + MEMORY);
        self.owner_lives(thing)
            || self.wants(thing).into_iter().any(|want| remembered || self.shows(thing, want))
            || self.users_of(thing).any(|user| self.is_visibly_wanted(user))
    }

    fn shows(&self, thing: &Thing, want: Want) -> bool {
        let by_workload = match want {
            Want::Declared | Want::Workload(_, Tie::Marked) => true,
            // Zones that cannot be read hold nothing back.
            Want::Record => !self.calls_fail,
            Want::Machine | Want::Workload(_, Tie::Unlisted) => false,
            Want::Workload(at, tie) => {
                let cluster = &self.clusters[self.services[at].cluster];
                // The one list that could show its owner gone shows its heir.
                let is_at_home = self.cluster_of(thing).is_some_and(|home| home.number == cluster.number);
                is_at_home || cluster.is_read() && !self.calls_fail || tie == Tie::ByName && cluster.managed
            }
        };
        let names_a_stranger = |balancer: &Balancer| {
            matches!(balancer.route, Route::Instance | Route::Passthrough) && self.has_other_backends(balancer)
        };
        by_workload || self.balancer_at(thing).is_some_and(|it| self.serves_others(it) || names_a_stranger(it))
    }

    fn balancer_at(&self, thing: &Thing) -> Option<&Balancer> {
        self.balancers.iter().find(|balancer| balancer.head == thing.part.id)
    }

    fn has_other_backends(&self, balancer: &Balancer) -> bool {
        self.leads_elsewhere(balancer) && self.wiring(balancer).state != State::Gone
    }

    fn serves_others(&self, balancer: &Balancer) -> bool {
        self.leads_elsewhere(balancer) && self.wiring(balancer).healthy
    }

    fn is_ownerless(&self, stage: &dyn Stage, thing: &Thing) -> bool {
        let is_hidden = self.cluster_of(thing).is_some_and(|cluster| cluster.alive && !cluster.is_read());
        !self.owner_lives(thing) && !is_hidden && stage.is_provable(self, thing)
    }

    fn leaves_a_sign(&self, stage: &dyn Stage, thing: &Thing) -> bool {
        let is_listed = |want: &Want| match *want {
            Want::Workload(at, tie) => tie != Tie::Unlisted && self.clusters[self.services[at].cluster].is_read(),
            Want::Declared | Want::Record | Want::Machine => false,
        };
        let dated = self.cluster_of(thing).filter(|_| stage.dates_deletions()).and_then(|cluster| cluster.deleted_at);
        let has_drained = dated.is_none_or(|since| self.now >= since + DRAINING);
        let serves = self.balancer_at(thing).is_some_and(|balancer| self.serves_others(balancer));
        self.wants(thing).iter().any(is_listed) || serves && has_drained && self.is_ownerless(stage, thing)
    }

    pub(crate) fn view(&self, stage: &dyn Stage) -> View {
        let heads = self.existing().filter(|thing| self.balancer_at(thing).is_some());
        let listed = self.services.iter().filter(|it| it.alive && self.clusters[it.cluster].is_read());
        let in_use = heads.filter(|it| self.leaves_a_sign(stage, it));
        View {
            at: self.now,
            clusters: self.clusters.iter().filter(|it| it.is_read()).map(|it| it.number).collect(),
            services: listed.map(|it| it.number).collect(),
            in_use: in_use.map(|it| (it.part.id.clone(), it.wants.clone())).collect(),
        }
    }

    /// Records what a sweep without faults had before it from its start to its end.
    pub(crate) fn witness(&mut self, stage: &dyn Stage, before: &View) {
        let after = self.view(stage);
        for at in after.clusters.into_iter().filter(|at| before.clusters.contains(at)) {
            self.clusters[at].witnessed = true;
        }
        for at in after.services.into_iter().filter(|at| before.services.contains(at)) {
            self.services[at].witnessed = true;
        }
        for thing in self.things.iter_mut().filter(|thing| thing.exists) {
            let sign = (thing.part.id.clone(), thing.wants.clone());
            if before.in_use.contains(&sign) && after.in_use.contains(&sign) {
                thing.seen_in_use = Some(before.at);
            }
        }
    }

    /// A run that finds a deleted Ingress's pods still healthy cannot tell them from a second user's before an outage.
    pub(crate) fn note_draining_pods(&mut self) {
        for balancer in self.balancers.iter().filter(|it| it.backends == Backends::Pods(it.service)) {
            let service = &mut self.services[balancer.service];
            service.seemed_used |= !service.alive && balancer.wired.is_some_and(|wiring| wiring.healthy);
        }
    }

    /// Someone may be importing it piece by piece, so it waits for a yes.
    fn has_imported_part(&self, thing: &Thing) -> bool {
        let mut parts = thing.part.uses.iter().filter_map(|key| self.position(key)).map(|at| &self.things[at]);
        parts.any(|part| part.is_imported || self.has_imported_part(part))
    }

    /// Whether it is a leak that must go. One that has seemed used need not until the signs of that have lapsed.
    pub(crate) fn must_go(&self, stage: &dyn Stage, thing: &Thing, signs_have_lapsed: bool) -> bool {
        let may_seem_used = self.service_of(thing).is_some_and(|service| {
            let has_twin = self.services.iter().any(|it| it.uid == service.uid && it.number != service.number);
            let is_marked = thing.wants.iter().any(|want| matches!(want, Want::Workload(_, Tie::Marked)));
            let is_on_a_list = service.saved && self.clusters.iter().any(|it| it.alive && it.by_list);
            let has_backends = self.balancer_of(service.number).is_some_and(|it| self.has_other_backends(it));
            has_twin || is_marked || is_on_a_list || has_backends || service.seemed_used && !signs_have_lapsed
        });
        !self.is_wanted(thing)
            && !self.has_imported_part(thing)
            && !thing.part.irreplaceable
            && self.is_ownerless(stage, thing)
            && !may_seem_used
            && self.users_of(thing).all(|user| self.must_go(stage, user, signs_have_lapsed))
    }
}
