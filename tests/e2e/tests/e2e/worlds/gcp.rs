//! GKE and its controllers.

use std::time::Duration;

use serde_json::{Value, json};
use unsnag_e2e::gcp::{self, PROJECT, legacy_name, uid};
use unsnag_e2e::oci::with;
use unsnag_sim::Handle;

use super::history::Stage;
use super::truth::{Cluster, Owner, Part, Service, Thing, Truth};

pub(super) struct Gcp;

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

impl Stage for Gcp {
    fn setting(&self) -> (Value, String) {
        (json!({"gcp": {"networks": [{"name": "vpc"}]}}), gcp::config("fix", ""))
    }

    fn furnish(&self, sim: &Handle) -> Vec<Part> {
        let own = [
            ("instances", json!({"name": "own", "network": "vpc"})),
            ("targetPools", json!({"name": "empty"})),
            ("firewalls", json!({"name": "ssh", "network": "vpc"})),
            ("addresses", json!({"name": "spare"})),
        ];
        own.map(|(collection, it)| Part::new(ensure(sim, collection, it), Owner::Person, &[])).into()
    }

    fn statuses(&self) -> &'static [u16] {
        &[403, 429, 500, 503]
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
        ensure(
            sim,
            "instances",
            json!({"name": node(cluster), "network": "vpc", "tags": {"items": [node_tag(cluster)]}}),
        );
        Vec::new()
    }

    fn delete_cluster(&self, sim: &Handle, cluster: &Cluster) -> Vec<Value> {
        sim.remove(&format!("instances/{}", node(cluster)));
        if !cluster.managed {
            return Vec::new();
        }
        let entries = sim.gcp_cluster_deleted_entries(&gke(cluster).id());
        sim.remove(&gke(cluster).id());
        entries.into()
    }

    /// A target pool or a backend service, on an address of the controller's, of a person's, or of none.
    fn create_service(&self, sim: &Handle, cluster: &Cluster, service: &Service) -> Vec<Part> {
        let (owner, shared, uid) =
            (Owner::Service(service.number), Owner::Cluster(cluster.number), uid(service.number));
        if cluster.managed {
            let metadata =
                json!({"namespace": "shop", "name": service.name, "uid": uid, "creationTimestamp": sim.clock().now()});
            sim.insert_object(&gke(cluster).id(), "services", json!({"metadata": metadata}));
        }
        let (name, description) =
            (legacy_name(&uid), json!({"kubernetes.io/service-name": format!("shop/{}", service.name)}));
        let own = |more: Value| with(json!({"name": name, "description": description}), more);
        let (internal, naming_id) = (service.style.is_multiple_of(3), gke(cluster).naming_id());
        let check_name = format!("k8s-{naming_id}-node");
        let suffix = if internal { "hc" } else { "http-hc" };
        let probes = firewall(
            sim,
            cluster,
            format!("{check_name}-{suffix}"),
            &json!({"kubernetes.io/cluster-id": naming_id}),
            shared,
        );
        let check =
            ensure(sim, if internal { "healthChecks" } else { "httpHealthChecks" }, json!({"name": check_name}));
        // Both kinds of check have one name, so each keeps the firewall rules of both.
        let uses =
            ["hc", "http-hc"].map(|suffix| format!("projects/{PROJECT}/global/firewalls/{check_name}-{suffix}")).into();
        let check = Part { uses, ..Part::new(check, shared, &[]) };
        let traffic = firewall(sim, cluster, format!("k8s-fw-{name}"), &description, owner);
        let address = match service.style / 3 {
            0 if !internal => Some(Part::new(ensure(sim, "addresses", own(json!({}))), owner, &[])),
            1 if !internal => Some(Part::new(
                ensure(sim, "addresses", json!({"name": format!("lent-{}", service.number)})),
                Owner::Person,
                &[],
            )),
            _ => None,
        };
        let (backend, mut head) = if internal {
            let backend = ensure(
                sim,
                "backendServices",
                own(json!({"loadBalancingScheme": "INTERNAL", "healthChecks": [check.id]})),
            );
            (backend.clone(), json!({"backendService": backend, "loadBalancingScheme": "INTERNAL", "network": "vpc"}))
        } else {
            let pool =
                ensure(sim, "targetPools", own(json!({"instances": [node(cluster)], "healthChecks": [check.id]})));
            (pool.clone(), json!({"target": pool}))
        };
        address.iter().for_each(|address| head["IPAddress"] = sim.resource(&address.id).unwrap()["address"].take());
        let backend = Part::new(backend, owner, &[&check, &traffic]);
        let uses = Vec::from_iter([&backend, &traffic].into_iter().chain(&address));
        let head = Part::new(ensure(sim, "forwardingRules", own(head)), owner, &uses);
        [head, traffic, backend].into_iter().chain(address).chain([check, probes]).collect()
    }

    fn delete_service(&self, sim: &Handle, cluster: &Cluster, service: &Service) -> Vec<Value> {
        if !cluster.managed {
            return Vec::new();
        }
        sim.remove_object(&gke(cluster).id(), "services", "shop", service.name);
        vec![sim.gcp_service_deleted_entry(&gke(cluster).id(), &format!("shop/{}", service.name), &uid(service.number))]
    }

    fn lookalike(&self, sim: &Handle, cluster: &Cluster, service: &Service, number: usize) -> Vec<Part> {
        let name = legacy_name(&uid(service.number));
        let pools = [format!("{name}-{number}"), legacy_name(&uid(1000 + number))];
        let pools = pools.map(|name| Part::new(ensure(sim, "targetPools", json!({"name": name})), Owner::Person, &[]));
        let rule = firewall(sim, cluster, format!("k8s-fw-debug-{number}"), &json!("for the nodes"), Owner::Person);
        pools.into_iter().chain([rule]).collect()
    }

    fn borrow(&self, sim: &Handle, part: &Part, number: usize) -> Option<Part> {
        let (collection, fields) = match part.id.rsplit('/').nth(1)? {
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

    fn mark_keep(&self, sim: &Handle, part: &Part) {
        let description = sim.resource(&part.id).unwrap()["description"].as_str().unwrap_or_default().to_owned();
        sim.patch(&part.id, json!({"description": format!("{description} unsnag-keep")}));
    }

    fn adopt(&self, sim: &Handle, part: &Part) -> bool {
        let rule = sim.resource(&part.id).unwrap();
        let machine = sim.resource("instances/own").unwrap()["selfLink"].take();
        rule["target"].as_str().map(|pool| sim.patch(pool, json!({"instances": [machine]}))).is_some()
    }

    fn refuse(&self, sim: &Handle) -> Vec<Value> {
        sim.gcp_call("DELETE", &format!("/compute/v1/projects/{PROJECT}/global/networks/vpc"), None);
        sim.clock().advance(Duration::from_secs(5));
        sim.gcp_audit_entries().pop().into_iter().collect()
    }

    fn is_provable(&self, truth: &Truth, thing: &Thing) -> bool {
        // Safety rule 5: nobody can read whether a self-managed cluster's Service names an address.
        if thing.part.id.contains("/addresses/") && truth.clusters.iter().any(|it| it.alive && !it.managed) {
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
