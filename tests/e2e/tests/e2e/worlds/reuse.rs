//! The ways in which a load balancer gets a second user. Each deletes its first owner, if that still lives.

use super::health::{Backends, Balancer, Probe, Route};
use super::history::History;
use super::truth::{Kind, Service, Tie, Want};

/// What a backup brings back of a Service, besides its name and its node ports.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Backup {
    /// Its status, with a new UID. The controller has not yet made it another load balancer.
    WithStatus,
    /// Nothing. It gets a load balancer of its own, while DNS still leads to the old one.
    SpecOnly,
    /// All of etcd, and so its UID.
    Etcd,
}

impl History {
    /// Whether the Service's load balancer is whole, and has no second user.
    pub(crate) fn is_reusable(&self, service: usize) -> bool {
        let head = self.truth.balancer_of(service).and_then(|balancer| self.truth.position(&balancer.head));
        head.is_some_and(|at| self.truth.wants(&self.truth.things[at]).iter().all(|want| *want == Want::Declared))
    }

    fn balancer(&self, service: usize) -> Balancer {
        self.truth.balancer_of(service).unwrap().clone()
    }

    fn abandon(&mut self, service: usize) {
        if self.truth.services[service].alive {
            self.delete_service(service);
        }
    }

    fn hand_over(&mut self, balancer: Balancer, want: Want) {
        let at = self.truth.position(&balancer.head).unwrap();
        self.truth.things[at].wants.push(want);
        self.truth.things[at].seen_in_use = None;
        self.truth.services[balancer.service].seemed_used = true;
        let deed = format!("{} now serves {want:?}, through {:?}", balancer.head, balancer.backends);
        self.truth.balancers.retain(|it| it.service != balancer.service);
        self.truth.balancers.push(balancer);
        self.tell(deed);
    }

    /// A person puts their own machine behind it. A passthrough one fails open, so they leave its probe as it is.
    pub(crate) fn adopt(&mut self, service: usize) {
        self.abandon(service);
        let old = self.balancer(service);
        let probe = if old.route == Route::Passthrough { old.probe } else { Probe::Traffic };
        self.hand_over(Balancer { backends: Backends::Machine, probe, ..old }, Want::Machine);
    }

    /// A person points it at a new workload in `cluster`, which has no load balancer of its own.
    pub(crate) fn retain(&mut self, service: usize, cluster: usize) -> usize {
        self.abandon(service);
        let old = self.balancer(service);
        let kind = if old.route == Route::Pod { Kind::ClusterIp } else { Kind::NodePort };
        let heir = self.draft(cluster, &format!("heir-{}", self.truth.services.len()), kind);
        let (backends, port) = (Backends::Nodes(cluster), heir.node_port);
        let number = self.install(heir, if old.route == Route::Passthrough { &old.address } else { "" });
        let (balancer, tie) = match (old.route, old.probe) {
            (Route::Pod, _) => (Balancer { backends: Backends::Pods(number), ..old }, Tie::Unlisted),
            (Route::Passthrough, _) | (_, Probe::KubeProxy) => (Balancer { backends, port, ..old }, Tie::Listed),
            _ => (Balancer { backends, port, probe: Probe::Traffic, ..old }, Tie::Listed),
        };
        self.hand_over(balancer, Want::Workload(number, tie));
        number
    }

    /// An ingress controller in `cluster` takes it over, where one can.
    pub(crate) fn take_over(&mut self, service: usize, cluster: usize) -> Option<usize> {
        self.abandon(service);
        let (old, name) = (self.balancer(service), self.truth.services[service].name.clone());
        if self.is_taken(cluster, &name) {
            return None;
        }
        let tie = self.stage.take_over(&self.sim, &self.truth, &old, &self.truth.clusters[cluster])?;
        let heir = self.install(self.draft(cluster, &name, Kind::Ingress), &old.address);
        let balancer = Balancer { backends: Backends::Pods(heir), port: 8080, probe: Probe::Traffic, ..old };
        self.hand_over(balancer, Want::Workload(heir, tie));
        Some(heir)
    }

    /// Restores the Service into `cluster`, if its old load balancer would then serve it.
    pub(crate) fn restore(&mut self, service: usize, cluster: usize, backup: Backup) -> Option<usize> {
        self.abandon(service);
        let (old, first) = (self.balancer(service), self.truth.services[service].clone());
        let serves = match backup {
            Backup::WithStatus => true,
            Backup::SpecOnly => old.route != Route::Passthrough && first.cluster == cluster,
            Backup::Etcd => !self.truth.clusters[first.cluster].alive,
        };
        let is_as_made = old.route != Route::Pod && old.port == first.node_port;
        let port_is_free = !self.truth.services.iter().any(|it| it.alive && it.node_port == first.node_port);
        if !serves || !is_as_made || !port_is_free || self.is_taken(cluster, &first.name) {
            return None;
        }
        let Service { style, node_port, local, .. } = first;
        let copy = Service { style, node_port, local, ..self.draft(cluster, &first.name, Kind::LoadBalancer) };
        let heir = match backup {
            Backup::WithStatus => self.install(copy, &old.address),
            Backup::SpecOnly => self.expose(copy),
            Backup::Etcd => self.install(Service { uid: first.uid, ..copy }, &old.address),
        };
        self.told.push(format!("  which is workload {service}, restored: {backup:?}"));
        // After two restores, the first load balancer still leads to the same node port.
        let leads_there = |it: &&Balancer| {
            ![service, heir].contains(&it.service)
                && (it.backends, it.port) == (Backends::Nodes(cluster), node_port)
                && it.route != Route::Passthrough
                && self.truth.position(&it.head).is_some()
        };
        for earlier in Vec::from_iter(self.truth.balancers.iter().filter(leads_there).cloned()) {
            self.hand_over(earlier, Want::Workload(heir, Tie::Listed));
        }
        self.hand_over(Balancer { backends: Backends::Nodes(cluster), ..old }, Want::Workload(heir, Tie::Listed));
        Some(heir)
    }
}
