//! EKS and its controllers. Every cluster is in one VPC, so only times and nodes tell namesakes apart.

use std::time::Duration;

use serde_json::{Value, json};
use unsnag_e2e::aws::{self, Parts, owned_by, uid, with};
use unsnag_sim::Handle;

use super::history::Stage;
use super::truth::{Cluster, Owner, Part, Service, Thing, Truth};

pub(super) struct Aws;

fn node(cluster: &Cluster) -> String {
    format!("node-{}", cluster.number)
}

/// Finds it if it is there already.
fn ensure(sim: &Handle, collection: &str, mut resource: Value) -> String {
    if let Some(existing) = sim.resource(&format!("{collection}/{}", resource["name"].as_str().unwrap())) {
        return existing["id"].as_str().unwrap().to_owned();
    }
    if collection.starts_with("loadBalancer") {
        resource["CreatedTime"] = "now".into();
    }
    sim.insert("aws", collection, resource)
}

/// A load balancer, which comes first and uses the rest.
fn chain(sim: &Handle, mut parts: Parts, owner: Owner) -> Vec<Part> {
    let (collection, head) = parts.remove(0);
    let used: Vec<Part> =
        parts.into_iter().map(|(collection, it)| Part::new(ensure(sim, collection, it), owner, &[])).collect();
    let head = Part::new(ensure(sim, collection, head), owner, &Vec::from_iter(&used));
    [vec![head], used].concat()
}

/// The Load Balancer Controller's names come back with the cluster's and the Ingress's.
fn ingress(cluster: &Cluster, service: &Service) -> Option<String> {
    service.style.is_multiple_of(3).then(|| format!("{}x{}", service.name, cluster.name))
}

impl Stage for Aws {
    fn setting(&self) -> (Value, String) {
        (json!({"aws": {"subnets": [{"name": "a"}, {"name": "b"}]}}), aws::config("fix", ""))
    }

    fn furnish(&self, sim: &Handle) -> Vec<Part> {
        let own = [
            ("instances", json!({"name": "own"})),
            ("networkInterfaces", json!({"name": "spare", "SubnetId": "a"})),
            ("targetGroups", json!({"name": "empty"})),
            ("addresses", json!({"name": "front"})),
        ];
        own.map(|(collection, it)| Part::new(ensure(sim, collection, it), Owner::Person, &[])).into()
    }

    fn statuses(&self) -> &'static [u16] {
        &[403, 429, 500, 503]
    }

    fn create_cluster(&self, sim: &Handle, cluster: &Cluster) -> Vec<Part> {
        if cluster.managed {
            sim.insert("aws", "clusters", json!({"name": cluster.name, "createdAt": "now"}));
            sim.patch_kubernetes(cluster.name, json!({"services": [], "ingresses": []}));
        }
        // Half of the managed ones have no nodes, so that only EKS says that they live.
        let tags = if cluster.managed && cluster.number.is_multiple_of(2) { json!({}) } else { owned_by(cluster.name) };
        let node = ensure(sim, "instances", json!({"name": node(cluster), "Tags": tags}));
        let (collection, warm) =
            aws::pod_interface(&format!("warm-{}", cluster.number), &node, &sim.clock().now().to_string());
        vec![Part::new(ensure(sim, collection, warm), Owner::Cluster(cluster.number), &[])]
    }

    fn delete_cluster(&self, sim: &Handle, cluster: &Cluster) -> Vec<Value> {
        sim.remove(&format!("instances/{}", node(cluster)));
        if !cluster.managed {
            return Vec::new();
        }
        assert_eq!(sim.aws_call("eks:DeleteCluster", json!({"name": cluster.name})).status, 200);
        sim.aws_events().pop().into_iter().collect()
    }

    fn create_service(&self, sim: &Handle, cluster: &Cluster, service: &Service) -> Vec<Part> {
        let (owner, ingress) = (Owner::Service(service.number), ingress(cluster, service));
        if cluster.managed {
            let name = ingress.clone().unwrap_or(format!("s{}", service.number));
            let metadata = json!({"namespace": "shop", "name": name, "uid": uid(service.number)});
            sim.insert_object(
                cluster.name,
                if ingress.is_some() { "ingresses" } else { "services" },
                json!({"metadata": metadata}),
            );
        }
        if let Some(name) = ingress {
            return chain(sim, aws::application(cluster.name, &name), owner);
        }
        let style = if service.style % 3 == 1 { aws::classic } else { aws::network };
        let mut parts = chain(sim, style(cluster.name, service.number), owner);
        parts[0].names_its_cluster = true;
        parts
    }

    fn delete_service(&self, sim: &Handle, cluster: &Cluster, service: &Service) -> Vec<Value> {
        match ingress(cluster, service) {
            _ if !cluster.managed => {}
            Some(name) => sim.remove_object(cluster.name, "ingresses", "shop", &name),
            None => sim.remove_object(cluster.name, "services", "shop", &format!("s{}", service.number)),
        }
        Vec::new()
    }

    fn lookalike(&self, sim: &Handle, cluster: &Cluster, _: &Service, number: usize) -> Vec<Part> {
        let (name, tags) = (format!("mine-{number}"), owned_by(cluster.name));
        let shared = json!({format!("kubernetes.io/cluster/{}", cluster.name): "shared"});
        let own = [
            ("securityGroups", json!({"name": name, "Tags": tags})),
            ("securityGroups", json!({"name": format!("k8s-elb-{name}")})),
            ("targetGroups", json!({"name": name, "Tags": tags})),
            ("loadBalancerDescriptions", json!({"name": aws::lb(1000 + number), "Tags": shared})),
        ];
        own.map(|(collection, it)| Part::new(ensure(sim, collection, it), Owner::Person, &[])).into()
    }

    fn borrow(&self, sim: &Handle, part: &Part, number: usize) -> Option<Part> {
        let (collection, fields) = match &part.id {
            id if id.starts_with("sg-") => ("networkInterfaces", json!({"Groups": [id]})),
            id if id.contains(":targetgroup/") => ("loadBalancers", json!({"listeners": [{"Port": 80, "to": id}]})),
            _ => return None,
        };
        let user = ensure(sim, collection, with(fields, json!({"name": format!("user-{number}")})));
        Some(Part::new(user, Owner::Person, &[part]))
    }

    fn mark_keep(&self, sim: &Handle, part: &Part) {
        sim.patch(&part.id, json!({"Tags": {"unsnag-keep": ""}}));
    }

    fn adopt(&self, sim: &Handle, part: &Part) -> bool {
        match part.uses.first() {
            Some(group) if group.starts_with("sg-") => sim.patch(&part.id, json!({"Instances": ["own"]})),
            Some(targets) => sim.patch(targets, json!({"targets": ["own"]})),
            None => return false,
        }
        true
    }

    fn refuse(&self, sim: &Handle) -> Vec<Value> {
        sim.aws_call("ec2:DeleteSubnet", json!({"SubnetId": sim.aws_id("subnets/a")}));
        sim.clock().advance(Duration::from_secs(5));
        sim.aws_events().pop().into_iter().collect()
    }

    fn is_provable(&self, truth: &Truth, thing: &Thing) -> bool {
        let Some(cluster) = truth.cluster_of(thing) else { return false };
        let name_lives = truth.clusters.iter().any(|it| it.alive && it.name == cluster.name);
        let by_its_own_list = cluster.alive && truth.marked_part_remains(thing.part.owner);
        thing.part.id.starts_with("eni-") || cluster.managed && (!name_lives || by_its_own_list)
    }
}
