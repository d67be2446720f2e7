//! GKE and its controllers.

use std::time::Duration;

use serde_json::{Value, json};
use unsnag_e2e::gcp::{self, PROJECT, legacy_name, uid};
use unsnag_e2e::oci::with;
use unsnag_sim::Handle;

use super::health::{Backends, Balancer, KUBE_PROXY_PORT, Probe, Route, State, Wiring, health_check_node_port};
use super::stage::Stage;
use super::truth::{Cluster, Owner, Part, Service, Thing, Truth};
use crate::leftovers::scenes::Cloud;

const SECOND_PROJECT: &str = "second-project";

pub(crate) struct Gcp;

fn gke(cluster: &Cluster) -> gcp::Cluster {
    gcp::Cluster { name: cluster.name, number: cluster.number, network: "vpc" }
}

fn node(cluster: &Cluster) -> String {
    format!("node-{}", cluster.number)
}

fn node_tag(cluster: &Cluster) -> String {
    if cluster.managed { gke(cluster).node_tag() } else { format!("{}-worker", cluster.name) }
}

/// Finds it if it is there already.
fn ensure(sim: &Handle, collection: &str, resource: Value) -> String {
    let existing = sim.resource(&format!("{collection}/{}", resource["name"].as_str().unwrap()));
    let path =
        existing.map(|it| format!("projects/{}", it["selfLink"].as_str().unwrap().split_once("/projects/").unwrap().1));
    path.unwrap_or_else(|| sim.insert("gcp", collection, with(resource, json!({"creationTimestamp": "now"}))))
}

fn firewall(sim: &Handle, cluster: &Cluster, name: String, description: &Value, owner: Owner) -> Part {
    let rule = json!({"name": name, "description": description, "network": "vpc", "targetTags": [node_tag(cluster)]});
    Part::new(ensure(sim, "firewalls", rule), owner, &[]).marked()
}

fn collection_of(part: &Part) -> &str {
    part.id.rsplit('/').nth(1).unwrap()
}

fn node_group(cluster: &Cluster) -> String {
    format!("k8s-ig--{}", gke(cluster).naming_id())
}

/// A Service's health check, and the firewall rule that admits it. Only local traffic has a check of its own.
fn health_check(sim: &Handle, cluster: &Cluster, service: &Service, description: &Value) -> [Part; 2] {
    let (internal, naming_id) = (is_internal(service), gke(cluster).naming_id());
    let (name, port, owner, rule, description) = if service.local {
        let (name, port) = (legacy_name(&uid(service.uid)), health_check_node_port(service.node_port));
        let rule = if internal { format!("{name}-hc") } else { format!("k8s-{name}-http-hc") };
        (name, port, Owner::Service(service.number), rule, description.clone())
    } else {
        let name = format!("k8s-{naming_id}-node");
        let rule = format!("{name}-{}", if internal { "hc" } else { "http-hc" });
        (name, KUBE_PROXY_PORT, Owner::Cluster(cluster.number), rule, json!({"kubernetes.io/cluster-id": naming_id}))
    };
    let probes = firewall(sim, cluster, rule, &description, owner);
    let probe = json!({"port": port, "requestPath": "/healthz"});
    let (collection, fields) =
        if internal { ("healthChecks", json!({"httpHealthCheck": probe})) } else { ("httpHealthChecks", probe) };
    let mut check = Part::new(ensure(sim, collection, with(fields, json!({"name": name}))), owner, &[&probes]);
    // A check keeps every firewall rule with its name: those of both kinds of check, and its Service's.
    let rules = [format!("{name}-hc"), format!("{name}-http-hc"), format!("k8s-fw-{name}")];
    check.uses.extend(rules.map(|rule| format!("projects/{PROJECT}/global/firewalls/{rule}")));
    [check, probes]
}

fn is_internal(service: &Service) -> bool {
    service.style.is_multiple_of(3)
}

impl Stage for Gcp {
    fn name(&self) -> &'static str {
        "GCP"
    }

    fn cloud(&self) -> Cloud {
        Cloud::Gcp
    }

    fn world(&self) -> Value {
        json!({"gcp": {"networks": [{"name": "vpc"}]}})
    }

    fn config(&self, settings: &str) -> String {
        gcp::config("fix", settings)
    }

    fn furnish(&self, sim: &Handle) -> Vec<Part> {
        let own = [
            ("instances", json!({"name": "own", "network": "vpc"})),
            ("targetPools", json!({"name": "empty"})),
            ("firewalls", json!({"name": "ssh", "network": "vpc"})),
            ("addresses", json!({"name": "spare"})),
        ];
        own.map(|(collection, it)| Part::personal(ensure(sim, collection, it))).into()
    }

    fn statuses(&self) -> &'static [u16] {
        &[403, 429, 500, 503]
    }

    fn id_of(&self, cluster: &Cluster) -> String {
        gke(cluster).id()
    }

    fn create_cluster(&self, sim: &Handle, cluster: &Cluster) -> Vec<Part> {
        if cluster.managed {
            sim.insert(
                "gcp",
                "clusters",
                json!({"name": cluster.name, "id": gke(cluster).id(), "network": "vpc", "createTime": "now"}),
            );
            sim.patch_kubernetes(&gke(cluster).id(), gke(cluster).api(&[]));
        }
        let labels = cluster.managed.then(|| json!({"goog-gke-node": "", "goog-k8s-cluster-name": cluster.name}));
        let machine = json!({"name": node(cluster), "network": "vpc", "tags": {"items": [node_tag(cluster)]}});
        ensure(sim, "instances", with(machine, json!({"labels": labels.unwrap_or(json!({}))})));
        Vec::new()
    }

    fn delete_cluster(&self, sim: &Handle, cluster: &Cluster) -> Vec<Value> {
        sim.remove(&format!("instances/{}", node(cluster)));
        for group in
            [node_group(cluster), format!("by-hand-{}", node(cluster))].map(|it| format!("instanceGroups/{it}"))
        {
            sim.resource(&group).inspect(|_| sim.patch(&group, json!({"members": [], "size": 0})));
        }
        if !cluster.managed {
            return Vec::new();
        }
        let entries = sim.gcp_cluster_deleted_entries(&gke(cluster).id());
        sim.remove(&gke(cluster).id());
        entries.into()
    }

    fn power(&self, sim: &Handle, cluster: &Cluster) {
        let status = if cluster.stopped { "TERMINATED" } else { "RUNNING" };
        sim.patch(&format!("instances/{}", node(cluster)), json!({"status": status}));
    }

    /// A target pool or a backend service, on an address of the controller's, of a person's, or of none.
    fn create_balancer(&self, sim: &Handle, cluster: &Cluster, service: &Service) -> (Vec<Part>, Balancer) {
        let (owner, name) = (Owner::Service(service.number), legacy_name(&uid(service.uid)));
        let description = json!({"kubernetes.io/service-name": format!("shop/{}", service.name)});
        let own = |more: Value| with(json!({"name": name, "description": description}), more);
        let [check, probes] = health_check(sim, cluster, service, &description);
        let traffic = firewall(sim, cluster, format!("k8s-fw-{name}"), &description, owner);
        let address = match service.style / 3 {
            _ if is_internal(service) => None,
            0 => Some(Part::new(ensure(sim, "addresses", own(json!({}))), owner, &[])),
            1 => Some(Part::personal(ensure(sim, "addresses", json!({"name": format!("lent-{}", service.number)})))),
            _ => None,
        };
        let group = is_internal(service).then(|| {
            let group = json!({"name": node_group(cluster), "network": "vpc", "members": [node(cluster)]});
            Part::new(ensure(sim, "instanceGroups", group), Owner::Cluster(cluster.number), &[])
        });
        let (backend, mut head) = if let Some(group) = &group {
            let fields = json!({"loadBalancingScheme": "INTERNAL", "healthChecks": [check.id], "backends": [{"group": group.id}]});
            let backend = ensure(sim, "backendServices", own(fields));
            (backend.clone(), json!({"backendService": backend, "loadBalancingScheme": "INTERNAL", "network": "vpc"}))
        } else {
            let pool = ensure(sim, "targetPools", own(json!({"healthChecks": [check.id]})));
            (pool.clone(), json!({"target": pool}))
        };
        address.iter().for_each(|address| head["IPAddress"] = sim.resource(&address.id).unwrap()["address"].take());
        let backend = Part::new(backend, owner, &Vec::from_iter([&check, &traffic].into_iter().chain(&group)));
        let uses = Vec::from_iter([&backend, &traffic, &probes].into_iter().chain(&address));
        let head = Part::new(ensure(sim, "forwardingRules", own(head)), owner, &uses);
        let ip = sim.resource(&head.id).unwrap()["IPAddress"].take();
        let made =
            Balancer::new(service, [&head.id, &backend.id, ip.as_str().unwrap()], Route::Passthrough, Probe::KubeProxy);
        ([head, traffic, backend].into_iter().chain(address).chain([check, probes]).chain(group).collect(), made)
    }

    /// A pool goes on listing a machine that has gone. A backend service gets other machines through a person's group.
    fn wire(&self, sim: &Handle, truth: &Truth, balancer: &Balancer, wiring: Wiring) {
        let machine = if let Backends::Nodes(at) = wiring.backends { node(&truth.clusters[at]) } else { "own".into() };
        let backends = if balancer.pool.contains("/targetPools/") {
            json!({"instances": [machine]})
        } else {
            let own =
                format!("instanceGroups/{}", node_group(&truth.clusters[truth.services[balancer.service].cluster]));
            let by_hand = json!({"name": format!("by-hand-{machine}"), "network": "vpc", "members": [machine]});
            let added = truth.leads_elsewhere(balancer).then(|| ensure(sim, "instanceGroups", by_hand));
            json!({"backends": Vec::from_iter([own].into_iter().chain(added).map(|group| json!({"group": group})))})
        };
        // Left to itself, the simulator calls a machine healthy if it runs.
        let health = (wiring.state == State::Running && !wiring.healthy).then_some("UNHEALTHY");
        sim.patch(&balancer.pool, with(backends, json!({"health": health})));
    }

    fn service_deleted(&self, sim: &Handle, cluster: &Cluster, service: &Service) -> Option<Value> {
        Some(sim.gcp_service_deleted_entry(&gke(cluster).id(), &format!("shop/{}", service.name), &uid(service.uid)))
    }

    fn lookalike(&self, sim: &Handle, cluster: &Cluster, service: &Service, number: usize) -> Vec<Part> {
        let name = legacy_name(&uid(service.number));
        let pools = [format!("{name}-{number}"), legacy_name(&uid(1000 + number))];
        let pools = pools.map(|name| Part::personal(ensure(sim, "targetPools", json!({"name": name}))));
        let rule = firewall(sim, cluster, format!("k8s-fw-debug-{number}"), &json!("for the nodes"), Owner::Person);
        pools.into_iter().chain([rule]).collect()
    }

    /// A standalone NEG that the controller is to fill, so that Terraform can make its backend service at once.
    fn make_in_advance(&self, sim: &Handle, cluster: &Cluster, number: usize) -> Vec<Part> {
        let name = format!("edge-{number}");
        let description = json!({"cluster-uid": gke(cluster).system_namespace(), "namespace": "shop", "service-name": name, "port": "80"});
        let group = json!({"name": name, "network": "vpc", "description": description});
        let group = Part::personal(ensure(sim, "networkEndpointGroups", group));
        let backend = ensure(sim, "backendServices", json!({"name": name, "backends": [{"group": group.id}]}));
        vec![Part::new(backend, Owner::Person, &[&group]), group]
    }

    fn namesake(&self, sim: &Handle, name: &'static str) -> (Vec<Part>, String) {
        let twin = gcp::Cluster::new(name, 900);
        let add = |(collection, it)| sim.insert("gcp", collection, with(it, json!({"project": SECOND_PROJECT})));
        twin.running(0).into_iter().for_each(|cluster| drop(add(cluster)));
        sim.patch_kubernetes(&twin.id(), twin.api(&[("web", &uid(900))]));
        let parts = twin.leak(&uid(900)).into_iter().rev().map(add).map(Part::personal).collect();
        (parts, format!("[[scope]]\ngcp = {SECOND_PROJECT:?}\n"))
    }

    fn borrow(&self, sim: &Handle, part: &Part, number: usize) -> Option<Part> {
        let (collection, fields) = match collection_of(part) {
            "targetPools" => ("forwardingRules", json!({"target": part.id})),
            "httpHealthChecks" => ("targetPools", json!({"healthChecks": [part.id]})),
            "healthChecks" => ("backendServices", json!({"healthChecks": [part.id]})),
            "addresses" => (
                "forwardingRules",
                json!({"target": "targetPools/empty", "IPAddress": sim.resource(&part.id)?["address"]}),
            ),
            _ => return None,
        };
        let user = ensure(sim, collection, with(fields, json!({"name": format!("mine-{number}")})));
        Some(Part::new(user, Owner::Person, &[part]))
    }

    /// Most kinds take no labels.
    fn mark(&self, sim: &Handle, part: &Part, mark: &str) {
        let description = sim.resource(&part.id).unwrap()["description"].as_str().unwrap_or_default().to_owned();
        sim.patch(&part.id, json!({"description": format!("{description} {mark}")}));
    }

    fn mark_as_managed(&self, sim: &Handle, part: &Part) -> bool {
        let takes_labels = ["forwardingRules", "addresses"].contains(&collection_of(part));
        takes_labels.then(|| sim.patch(&part.id, json!({"labels": {"goog-terraform-provisioned": "true"}}))).is_some()
    }

    fn in_terraform(&self, sim: &Handle, part: &Part) -> (&'static str, Value) {
        let kind = match collection_of(part) {
            "forwardingRules" => "google_compute_forwarding_rule",
            "targetPools" => "google_compute_target_pool",
            "backendServices" => "google_compute_region_backend_service",
            "healthChecks" => "google_compute_health_check",
            "httpHealthChecks" => "google_compute_http_health_check",
            "instanceGroups" => "google_compute_instance_group",
            "addresses" => "google_compute_address",
            _ => "google_compute_firewall",
        };
        let resource = sim.resource(&part.id).unwrap();
        (kind, json!({"id": part.id, "name": resource["name"], "project": PROJECT, "self_link": resource["selfLink"]}))
    }

    fn refuse(&self, sim: &Handle) -> Vec<Value> {
        sim.gcp_call("DELETE", &format!("/compute/v1/projects/{PROJECT}/global/networks/vpc"), None);
        sim.clock().advance(Duration::from_secs(5));
        sim.gcp_audit_entries().pop().into_iter().collect()
    }

    fn word_for_self_managed(&self, cluster: &Cluster) -> String {
        node_tag(cluster)
    }

    fn dates_deletions(&self) -> bool {
        false
    }

    fn is_provable(&self, truth: &Truth, thing: &Thing) -> bool {
        // A Service in a cluster that cannot be read may name an address.
        if thing.part.id.contains("/addresses/") && truth.clusters.iter().any(|it| it.alive && !it.is_read()) {
            return false;
        }
        // A person's instance group may only be empty for the night.
        if truth.service_of(thing).is_some_and(|it| is_internal(it) && it.seemed_used) {
            return false;
        }
        let witnessed = match thing.part.owner {
            Owner::Person => false,
            Owner::Cluster(at) => truth.clusters[at].witnessed,
            Owner::Service(at) => truth.services[at].witnessed,
        };
        truth.cluster_of(thing).is_some_and(|it| it.managed)
            && (witnessed || truth.marked_part_remains(thing.part.owner))
    }
}
