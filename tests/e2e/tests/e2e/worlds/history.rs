//! The lives of clusters and their workloads, in terms that hold for every cloud.

use std::net::IpAddr;
use std::time::Duration;

use serde_json::{Value, json};
use unsnag_e2e::oci::uid;
use unsnag_sim::Handle;

use super::files::Files;
use super::health::health_check_node_port;
use super::stage::Stage;
use super::truth::{Cluster, Kind, Part, Service, Truth};

pub(crate) struct History {
    pub stage: &'static dyn Stage,
    pub sim: Handle,
    pub truth: Truth,
    pub files: Files,
    /// Not yet delivered.
    pub events: Vec<Value>,
    pub told: Vec<String>,
}

fn collection(service: &Service) -> &'static str {
    if service.kind == Kind::Ingress { "ingresses" } else { "services" }
}

/// The object, with the address of the load balancer that serves it.
pub(super) fn manifest(service: &Service, address: &str) -> Value {
    let shown = if address.parse::<IpAddr>().is_ok() { json!({"ip": address}) } else { json!({"hostname": address}) };
    let status = json!({"loadBalancer": {"ingress": [shown]}});
    let ports = json!([{"port": 80, "protocol": "TCP", "targetPort": 8080, "nodePort": service.node_port}]);
    let mut object = match service.kind {
        Kind::Ingress => json!({"status": status}),
        Kind::ClusterIp => json!({"spec": {"type": "ClusterIP", "ports": [{"port": 80, "targetPort": 8080}]}}),
        Kind::NodePort if address.is_empty() => json!({"spec": {"type": "NodePort", "ports": ports}}),
        Kind::NodePort => json!({"spec": {"type": "NodePort", "ports": ports, "externalIPs": [address]}}),
        Kind::LoadBalancer if service.local => json!({"status": status, "spec": {"ports": ports,
            "externalTrafficPolicy": "Local", "healthCheckNodePort": health_check_node_port(service.node_port)}}),
        Kind::LoadBalancer => json!({"status": status, "spec": {"ports": ports, "externalTrafficPolicy": "Cluster"}}),
    };
    object["metadata"] = json!({"namespace": "shop", "name": service.name, "uid": uid(service.uid)});
    object
}

impl History {
    pub(crate) fn new(stage: &'static dyn Stage, sim: &Handle) -> Self {
        let (truth, files, events, told) = Default::default();
        let mut history = Self { stage, sim: sim.clone(), truth, files, events, told };
        history.add(stage.furnish(sim));
        history
    }

    pub(crate) fn add(&mut self, parts: impl IntoIterator<Item = Part>) {
        parts.into_iter().for_each(|part| self.truth.add(&self.sim, part));
    }

    /// Notes a deed, and lets the cloud show what follows from it.
    pub(crate) fn tell(&mut self, deed: String) {
        self.told.push(format!("{} {deed}", self.sim.clock().now().strftime("%d %T")));
        self.refresh();
    }

    pub(crate) fn refresh(&mut self) {
        self.truth.now = self.sim.clock().now();
        for cluster in &mut self.truth.clusters {
            let words = [self.stage.id_of(cluster), cluster.present_name().to_owned()];
            cluster.by_list = cluster.managed && words.iter().any(|word| self.files.lists.contains_key(word));
        }
        self.truth.balancers.retain(|balancer| self.sim.resource(&balancer.pool).is_some());
        for at in 0..self.truth.balancers.len() {
            let wiring = self.truth.wiring(&self.truth.balancers[at]);
            if self.truth.balancers[at].wired.replace(wiring) != Some(wiring) {
                self.stage.wire(&self.sim, &self.truth, &self.truth.balancers[at], wiring);
            }
        }
    }

    /// An idle address makes unsnag read every cluster, which would hide a failure to read one for another reason.
    pub(crate) fn release_spare_address(&mut self) {
        let at = self.truth.things.iter().position(|thing| thing.name == "spare").unwrap();
        self.sim.remove(&self.truth.things.remove(at).part.id);
    }

    /// Lets what is under way end, so that the next deed is done to what really exists.
    pub(crate) fn catch_up(&mut self) {
        self.sim.clock().advance(Duration::from_secs(5));
        self.truth.read_request(&self.sim);
    }

    pub(crate) fn create_cluster(&mut self, name: &'static str, managed: bool) -> usize {
        let number = self.truth.clusters.len();
        let cluster = Cluster { number, name, managed, alive: true, ..Cluster::default() };
        self.add(self.stage.create_cluster(&self.sim, &cluster));
        self.truth.clusters.push(cluster);
        self.tell(format!("made cluster {number}, {name}, {}", if managed { "managed" } else { "self-managed" }));
        number
    }

    /// Gives the workloads that went with it. Their controllers have removed nothing.
    pub(crate) fn delete_cluster(&mut self, at: usize) -> Vec<usize> {
        self.events.extend(self.stage.delete_cluster(&self.sim, &self.truth.clusters[at]));
        self.sim.clock().advance(Duration::from_secs(5));
        let (cluster, now) = (&mut self.truth.clusters[at], Some(self.sim.clock().now()));
        (cluster.alive, cluster.deleted_at) = (false, now);
        let mut went = Vec::new();
        for service in self.truth.services.iter_mut().filter(|it| it.alive && it.cluster == at) {
            (service.alive, service.deleted_at) = (false, now);
            went.push(service.number);
        }
        self.tell(format!("deleted cluster {at}"));
        went
    }

    pub(crate) fn is_taken(&self, cluster: usize, name: &str) -> bool {
        self.truth.services.iter().any(|it| it.alive && it.cluster == cluster && it.name == name)
    }

    /// The next workload, which is in no cluster yet.
    pub(crate) fn draft(&self, cluster: usize, name: &str, kind: Kind) -> Service {
        let (number, name) = (self.truth.services.len(), name.to_owned());
        let node_port = 30000 + u16::try_from(number).unwrap();
        Service { number, uid: number, name, cluster, kind, node_port, alive: true, ..Service::default() }
    }

    pub(crate) fn create_service(&mut self, cluster: usize, name: &str, style: usize, local: bool) -> usize {
        self.expose(Service { style, local, ..self.draft(cluster, name, self.stage.kind_of(style)) })
    }

    /// Installs it, with a load balancer from its controller.
    pub(crate) fn expose(&mut self, mut service: Service) -> usize {
        let (parts, balancer) = self.stage.create_balancer(&self.sim, &self.truth.clusters[service.cluster], &service);
        self.add(parts);
        for taken in self.truth.balancers.extract_if(.., |it| it.pool == balancer.pool) {
            service.seemed_used |= self.truth.services[taken.service].seemed_used;
        }
        let address = balancer.address.clone();
        self.truth.balancers.push(balancer);
        self.install(service, &address)
    }

    pub(crate) fn install(&mut self, service: Service, address: &str) -> usize {
        let cluster = &self.truth.clusters[service.cluster];
        if cluster.managed {
            self.sim.insert_object(&self.stage.id_of(cluster), collection(&service), manifest(&service, address));
        }
        let Service { number, kind, cluster, style, local, ref name, .. } = service;
        let deed =
            format!("made workload {number}, {kind:?} {name} in cluster {cluster}: style {style}, local {local}");
        self.truth.services.push(service);
        self.tell(deed);
        number
    }

    /// Its controller has removed nothing.
    pub(crate) fn delete_service(&mut self, at: usize) {
        let service = &mut self.truth.services[at];
        let cluster = &self.truth.clusters[service.cluster];
        if cluster.managed {
            self.sim.remove_object(&self.stage.id_of(cluster), collection(service), "shop", &service.name);
            self.events.extend(self.stage.service_deleted(&self.sim, cluster, service));
        }
        (service.alive, service.deleted_at) = (false, Some(self.sim.clock().now()));
        self.tell(format!("deleted workload {at}"));
    }

    pub(crate) fn scale(&mut self, service: usize, to_zero: bool) {
        self.truth.services[service].scaled_to_zero = to_zero;
        self.tell(format!("scaled workload {service} {}", if to_zero { "to zero" } else { "up" }));
    }

    pub(crate) fn stop_nodes(&mut self, cluster: usize, stopped: bool) {
        self.truth.clusters[cluster].stopped = stopped;
        self.stage.power(&self.sim, &self.truth.clusters[cluster]);
        self.tell(format!("{} the nodes of cluster {cluster}", if stopped { "stopped" } else { "started" }));
    }

    pub(crate) fn crash_machine(&mut self, down: bool) {
        self.truth.machine_is_down = down;
        self.tell(format!("the person's machine is {}", if down { "down" } else { "up" }));
    }

    pub(crate) fn cut_off(&mut self, cluster: usize, unreachable: bool) {
        self.truth.clusters[cluster].unreachable = unreachable;
        self.sim.patch_kubernetes(&self.stage.id_of(&self.truth.clusters[cluster]), json!({"stopped": unreachable}));
        self.tell(format!("cluster {cluster} is {}", if unreachable { "out of reach" } else { "in reach" }));
    }
}
