//! What each load balancer points at, what it probes, and so whether its backends are healthy.

use jiff::SignedDuration;

use super::truth::{Service, Truth};

pub(crate) const KUBE_PROXY_PORT: u16 = 10256;
pub(crate) const MACHINE_ADDRESS: &str = "10.0.9.9";
/// How long pods still count as healthy once their release is removed.
const LAG: SignedDuration = SignedDuration::from_mins(1);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Probe {
    /// It passes on any node that runs, whether or not the Service exists.
    KubeProxy,
    /// A Service's `healthCheckNodePort`. It passes while the Service has pods.
    Local,
    /// The port that takes the traffic.
    Traffic,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Backends {
    /// Of this cluster.
    Nodes(usize),
    /// Of this workload.
    Pods(usize),
    /// The person's own.
    Machine,
}

/// How a load balancer's traffic gets to a backend.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Route {
    /// To a port of a bare address, which another machine may get next.
    Address,
    /// To a port of an instance, named by its id.
    Instance,
    /// To an instance, with the load balancer's own address and port. Only a Service that lists that address gets it.
    Passthrough,
    /// To a pod's address.
    Pod,
}

#[derive(Clone, Debug)]
pub(crate) struct Balancer {
    /// The one that it was made for.
    pub service: usize,
    pub head: String,
    /// The part that lists the backends.
    pub pool: String,
    /// An IP address or a DNS name.
    pub address: String,
    pub route: Route,
    pub backends: Backends,
    pub port: u16,
    pub probe: Probe,
    /// What the cloud was last told.
    pub wired: Option<Wiring>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Wiring {
    pub backends: Backends,
    pub state: State,
    pub port: u16,
    pub probe: Probe,
    pub healthy: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum State {
    Running,
    Stopped,
    Gone,
}

pub(crate) fn health_check_node_port(node_port: u16) -> u16 {
    node_port + 2000
}

impl Balancer {
    /// As its controller makes it. `usual` is what that probes unless the Service's traffic is local.
    pub(crate) fn new(service: &Service, [head, pool, address]: [&str; 3], route: Route, usual: Probe) -> Self {
        let (backends, port, probe) = match route {
            Route::Pod => (Backends::Pods(service.number), 8080, Probe::Traffic),
            _ => {
                (Backends::Nodes(service.cluster), service.node_port, if service.local { Probe::Local } else { usual })
            }
        };
        let [head, pool, address] = [head, pool, address].map(str::to_owned);
        Self { service: service.number, head, pool, address, route, backends, port, probe, wired: None }
    }
}

impl Backends {
    pub(crate) fn address(self) -> String {
        match self {
            Self::Nodes(cluster) => format!("10.0.10.{}", cluster + 2),
            Self::Pods(service) => format!("10.0.64.{}", service + 2),
            Self::Machine => MACHINE_ADDRESS.to_owned(),
        }
    }
}

impl Wiring {
    pub(crate) fn probed_port(self) -> u16 {
        match self.probe {
            Probe::KubeProxy => KUBE_PROXY_PORT,
            Probe::Local => health_check_node_port(self.port),
            Probe::Traffic => self.port,
        }
    }
}

impl Truth {
    pub(crate) fn wiring(&self, balancer: &Balancer) -> Wiring {
        let Balancer { backends, port, probe, .. } = *balancer;
        let state = self.state_of(backends);
        let answers = match (backends, probe) {
            (Backends::Nodes(_), Probe::KubeProxy) | (Backends::Pods(_), _) => true,
            (Backends::Nodes(cluster), _) => self.services.iter().any(|it| {
                let holds_it = it.cluster == cluster && it.node_port == port && (it.local || probe == Probe::Traffic);
                holds_it && it.alive && !it.scaled_to_zero
            }),
            (Backends::Machine, _) => probe == Probe::Traffic && !self.machine_is_down,
        };
        Wiring { backends, state, port, probe, healthy: answers && state == State::Running }
    }

    fn state_of(&self, backends: Backends) -> State {
        match backends {
            Backends::Nodes(at) if !self.clusters[at].alive => State::Gone,
            Backends::Nodes(at) if self.clusters[at].stopped => State::Stopped,
            Backends::Nodes(_) | Backends::Machine => State::Running,
            Backends::Pods(at) => match &self.services[at] {
                service if service.deleted_at.is_some_and(|at| self.now >= at + LAG) => State::Gone,
                service if service.scaled_to_zero => State::Stopped,
                service => self.state_of(Backends::Nodes(service.cluster)),
            },
        }
    }

    /// Whether its backends are other than its first owner's nodes or pods.
    pub(crate) fn leads_elsewhere(&self, balancer: &Balancer) -> bool {
        let own = [Backends::Nodes(self.services[balancer.service].cluster), Backends::Pods(balancer.service)];
        !own.contains(&balancer.backends)
    }
}
