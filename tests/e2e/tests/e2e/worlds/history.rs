//! What people and controllers do, in terms that hold for every cloud.

use std::time::Duration;

use fastrand::Rng;
use serde_json::Value;
use unsnag_sim::Handle;

use super::truth::{Cluster, Owner, Part, Service, Thing, Truth};

/// Few, so that names come back; and each a prefix of the next.
const CLUSTER_NAMES: [&str; 3] = ["prod", "prod-2", "prod-20"];
const SERVICE_NAMES: [&str; 2] = ["web", "web-2"];

/// How each deed looks on one cloud. Parts come with each user before what it uses.
pub(super) trait Stage: Sync {
    fn setting(&self) -> (Value, String);
    /// A person's own, there from the start.
    fn furnish(&self, sim: &Handle) -> Vec<Part>;
    /// The statuses with which any call may fail.
    fn statuses(&self) -> &'static [u16];
    fn create_cluster(&self, sim: &Handle, cluster: &Cluster) -> Vec<Part>;
    /// Gives the events.
    fn delete_cluster(&self, sim: &Handle, cluster: &Cluster) -> Vec<Value>;
    fn create_service(&self, sim: &Handle, cluster: &Cluster, service: &Service) -> Vec<Part>;
    fn delete_service(&self, sim: &Handle, cluster: &Cluster, service: &Service) -> Vec<Value>;
    /// A person's own, which resembles the Service's.
    fn lookalike(&self, sim: &Handle, cluster: &Cluster, service: &Service, number: usize) -> Vec<Part>;
    /// A person's own that uses the part, if anything can.
    fn borrow(&self, sim: &Handle, part: &Part, number: usize) -> Option<Part>;
    fn mark_keep(&self, sim: &Handle, part: &Part);
    /// Gives a dead cluster's load balancer healthy backends, if the part is one that has any.
    fn adopt(&self, sim: &Handle, part: &Part) -> bool;
    /// The events of a refused deletion of the network.
    fn refuse(&self, sim: &Handle) -> Vec<Value>;
    /// Whether what is left, with what a clean run saw, shows that the thing's owner has gone.
    fn is_provable(&self, truth: &Truth, thing: &Thing) -> bool;

    fn remove(&self, sim: &Handle, part: &Part) {
        sim.remove(&part.id);
    }

    /// Where the cloud allows it.
    fn rename(&self, _sim: &Handle, _cluster: &Cluster, _name: &str) {}

    /// Takes away the cloud's own record of a deletion.
    fn forget(&self, _sim: &Handle, _cluster: &Cluster) {}
}

pub(super) struct History {
    pub stage: &'static dyn Stage,
    pub chance: Rng,
    pub truth: Truth,
    /// Not yet delivered.
    pub events: Vec<Value>,
    pub told: Vec<String>,
}

impl History {
    /// Lets what is under way end first, so that each deed is done to what really exists.
    pub(super) fn act(&mut self, sim: &Handle) {
        sim.clock().advance(Duration::from_secs(5));
        self.truth.look(sim);
        match self.chance.u8(..20) {
            0..=1 => self.create_cluster(sim),
            2..=6 => self.create_service(sim),
            7..=9 => self.delete_service(sim),
            10..=12 => self.delete_cluster(sim),
            13 => self.imitate(sim),
            14..=16 => self.want_again(sim),
            17 => self.rename_or_forget(sim),
            _ => self.events.extend(self.stage.refuse(sim)),
        }
    }

    fn pick(&mut self, among: impl Fn(&Truth) -> Vec<usize>) -> Option<usize> {
        self.chance.choice(among(&self.truth))
    }

    fn living_cluster(&mut self) -> Option<Cluster> {
        let at = self.pick(|truth| truth.clusters.iter().filter(|it| it.alive).map(|it| it.number).collect())?;
        Some(self.truth.clusters[at].clone())
    }

    pub(super) fn create_cluster(&mut self, sim: &Handle) {
        let is_free = |name: &&str| !self.truth.clusters.iter().any(|it| it.alive && it.name == *name);
        let names: Vec<_> = CLUSTER_NAMES.into_iter().filter(is_free).collect();
        let Some(name) = self.chance.choice(names) else { return };
        let (number, managed) = (self.truth.clusters.len(), self.chance.u8(..6) > 0);
        let cluster = Cluster { number, name, managed, alive: true, ..Cluster::default() };
        self.stage.create_cluster(sim, &cluster).into_iter().for_each(|part| self.truth.add(part));
        self.told.push(format!("made {cluster:?}"));
        self.truth.clusters.push(cluster);
    }

    pub(super) fn create_service(&mut self, sim: &Handle) {
        let Some(cluster) = self.living_cluster() else { return self.create_cluster(sim) };
        let name = SERVICE_NAMES[self.chance.usize(..2)];
        if self.truth.services.iter().any(|it| it.alive && it.cluster == cluster.number && it.name == name) {
            return;
        }
        let (number, style) = (self.truth.services.len(), self.chance.usize(..12));
        let service = Service { number, name, cluster: cluster.number, style, alive: true, ..Service::default() };
        self.stage.create_service(sim, &cluster, &service).into_iter().for_each(|part| self.truth.add(part));
        self.told.push(format!("made {service:?}"));
        self.truth.services.push(service);
    }

    fn delete_service(&mut self, sim: &Handle) {
        let Some(at) = self.pick(|truth| truth.services.iter().filter(|it| it.alive).map(|it| it.number).collect())
        else {
            return;
        };
        let service = self.truth.services[at].clone();
        self.events.extend(self.stage.delete_service(sim, &self.truth.clusters[service.cluster], &service));
        self.truth.services[at].alive = false;
        self.told.push(format!("deleted Service {at}"));
        self.clean_up_halfway(sim, at);
    }

    /// The controller goes in order, stops at what is in use, and may die at any point.
    fn clean_up_halfway(&mut self, sim: &Handle, service: usize) {
        let owner = Owner::Service(service);
        for at in 0..self.truth.things.len() {
            let thing = &self.truth.things[at];
            if !thing.exists || thing.part.owner != owner {
                continue;
            }
            if thing.kept || self.truth.users_of(thing).any(|user| user.part.owner != owner) || self.chance.u8(..5) < 3
            {
                return;
            }
            self.stage.remove(sim, &thing.part);
            self.told.push(format!("its controller removed {}", thing.part.id));
            self.truth.things[at].exists = false;
            self.truth.services[service].beheaded = true;
        }
    }

    fn delete_cluster(&mut self, sim: &Handle) {
        let Some(cluster) = self.living_cluster() else { return };
        self.events.extend(self.stage.delete_cluster(sim, &cluster));
        sim.clock().advance(Duration::from_secs(5));
        self.told.push(format!("deleted cluster {}", cluster.number));
        self.truth.clusters[cluster.number].alive = false;
        // Its nodes went with it.
        self.truth.things.iter_mut().for_each(|thing| thing.exists &= thing.part.is_in(sim));
        for at in 0..self.truth.services.len() {
            if self.truth.services[at].cluster == cluster.number && std::mem::take(&mut self.truth.services[at].alive) {
                self.clean_up_halfway(sim, at);
            }
        }
    }

    fn imitate(&mut self, sim: &Handle) {
        let Some(at) = self.pick(|truth| (0..truth.services.len()).collect()) else { return };
        let service = &self.truth.services[at];
        let made = self.stage.lookalike(sim, &self.truth.clusters[service.cluster], service, self.truth.things.len());
        made.into_iter().for_each(|part| self.truth.add(part));
    }

    /// Someone marks, borrows or adopts what a controller made, most often what is about to go.
    pub(super) fn want_again(&mut self, sim: &Handle) {
        let only_leaks = self.chance.u8(..4) > 0;
        let fits = |truth: &Truth, it: &Thing| {
            it.exists
                && it.part.owner != Owner::Person
                && it.part.needle.is_none()
                && !(only_leaks && truth.is_wanted(it))
        };
        let Some(at) =
            self.pick(|truth| (0..truth.things.len()).filter(|&at| fits(truth, &truth.things[at])).collect())
        else {
            return;
        };
        let part = self.truth.things[at].part.clone();
        let is_dead = self.truth.cluster_of(&self.truth.things[at]).is_some_and(|cluster| !cluster.alive);
        let way = self.chance.u8(..3);
        if let Some(user) = (way == 0).then(|| self.stage.borrow(sim, &part, self.truth.things.len())).flatten() {
            self.told.push(format!("borrowed {}", part.id));
            return self.truth.add(user);
        }
        let adopted = way == 1 && is_dead && self.stage.adopt(sim, &part);
        if !adopted {
            self.stage.mark_keep(sim, &part);
        }
        self.told.push(format!("{} {}", if adopted { "adopted" } else { "marked" }, part.id));
        self.truth.things[at].kept = true;
    }

    fn rename_or_forget(&mut self, sim: &Handle) {
        let remembered = |truth: &Truth| {
            truth.clusters.iter().filter(|it| it.managed && !it.forgotten).map(|it| it.number).collect()
        };
        let Some(at) = self.pick(remembered) else { return };
        let cluster = &mut self.truth.clusters[at];
        if cluster.alive {
            return self.stage.rename(sim, cluster, CLUSTER_NAMES[self.chance.usize(..3)]);
        }
        self.stage.forget(sim, cluster);
        self.told.push(format!("the cloud forgot cluster {at}"));
        cluster.forgotten = true;
    }
}
