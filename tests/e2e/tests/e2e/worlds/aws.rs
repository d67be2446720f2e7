//! EKS, its cloud controller and the Load Balancer Controller.

use serde_json::{Value, json};
use unsnag_e2e::aws::*;
use unsnag_sim::Handle;

use super::history::Stage;
use super::truth::{Cluster, Owner, Part, Service, Thing, Truth};

pub(super) struct Aws;

fn id_of(resource: &Value) -> String {
    resource["id"].as_str().unwrap().to_owned()
}

/// Finds it if it is there already.
fn ensure(sim: &Handle, collection: &str, resource: Value) -> String {
    let existing = sim.resource(&format!("{collection}/{}", resource["name"].as_str().unwrap()));
    let born = if collection.starts_with("loadBalancer") { json!({"CreatedTime": "now"}) } else { json!({}) };
    existing.map_or_else(|| sim.insert("aws", collection, with(resource, born)), |it| id_of(&it))
}

fn node(cluster: &Cluster) -> String {
    format!("node-{}", cluster.number)
}

fn rules(sim: &Handle) -> Vec<Value> {
    sim.resource("securityGroups/nodes").unwrap()["rules"].as_array().cloned().unwrap_or_default()
}

fn add_rule(sim: &Handle, rule: Value, owner: Owner, uses: &[&Part]) -> Part {
    let same = |it: &Value| it["Description"] == rule["Description"];
    if !rules(sim).iter().any(same) {
        sim.patch(
            "securityGroups/nodes",
            json!({"rules": Vec::from_iter(rules(sim).into_iter().chain([rule.clone()]))}),
        );
    }
    let id = rules(sim).into_iter().find(same).unwrap()["SecurityGroupRuleId"].to_string();
    Part { needle: Some(id), ..Part::new(sim.aws_id("securityGroups/nodes"), owner, uses) }
}

fn is_ingress(service: &Service) -> bool {
    service.style % 3 == 2
}

fn collection(service: &Service) -> &'static str {
    if is_ingress(service) { "ingresses" } else { "services" }
}

impl Stage for Aws {
    fn setting(&self) -> (Value, String) {
        let aws = json!({"subnets": [{"name": "a"}, {"name": "b"}], "securityGroups": [{"name": "nodes"}]});
        (json!({"aws": aws}), config("fix", ""))
    }

    fn furnish(&self, sim: &Handle) -> Vec<Part> {
        let own = [
            ("instances", "own"),
            ("loadBalancers", "own-lb"),
            ("targetGroups", "empty"),
            ("addresses", "spare"),
            ("securityGroups", "nodes"),
        ];
        own.map(|(collection, name)| Part::new(ensure(sim, collection, json!({"name": name})), Owner::Person, &[]))
            .into()
    }

    fn statuses(&self) -> &'static [u16] {
        &[403, 429, 500, 503]
    }

    fn create_cluster(&self, sim: &Handle, cluster: &Cluster) -> Vec<Part> {
        if cluster.managed {
            sim.insert("aws", "clusters", json!({"name": cluster.name, "createdAt": "now"}));
            sim.patch_kubernetes(cluster.name, json!({"services": [], "ingresses": []}));
        }
        // Half of the managed ones have no tagged node, so that only EKS says that they live.
        let tags = if cluster.managed && cluster.number.is_multiple_of(2) { json!({}) } else { owned_by(cluster.name) };
        let node = ensure(sim, "instances", json!({"name": node(cluster), "Tags": tags}));
        let (collection, warm) =
            pod_interface(&format!("warm-{}", cluster.number), &node, &sim.clock().now().to_string());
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

    /// A classic or a network load balancer, named by UID; or an Ingress's, which a namesake takes over.
    fn create_service(&self, sim: &Handle, cluster: &Cluster, service: &Service) -> Vec<Part> {
        let (owner, number) = (Owner::Service(service.number), service.number);
        if cluster.managed {
            let metadata = json!({"namespace": "shop", "name": service.name, "uid": uid(number), "creationTimestamp": sim.clock().now()});
            sim.insert_object(cluster.name, collection(service), json!({"metadata": metadata}));
        }
        let part =
            |collection, resource, uses: &[&Part]| Part::new(ensure(sim, collection, resource), owner, uses).marked();
        let (stack, nodes) = (format!("shop/{}", service.name), [node(cluster)]);
        let tags = with(owned_by(cluster.name), json!({"kubernetes.io/service-name": stack}));
        let from =
            |group: &Part| json!({"from": group.id, "IpProtocol": "-1", "Description": format!("from {}", group.id)});
        match service.style % 3 {
            0 => {
                let group = part(
                    "securityGroups",
                    json!({"name": format!("k8s-elb-{}", lb(number)), "Tags": owned_by(cluster.name)}),
                    &[],
                );
                let rule = add_rule(sim, from(&group), owner, &[&group]);
                let head = json!({"name": lb(number), "SecurityGroups": [group.id], "Instances": nodes, "Tags": tags});
                vec![part("loadBalancerDescriptions", head, &[&group, &rule]), rule, group]
            }
            1 => {
                let targets =
                    json!({"name": format!("k8s-shop-s{number}"), "Protocol": "TCP", "targets": nodes, "Tags": tags});
                let (targets, rule) =
                    (part("targetGroups", targets, &[]), add_rule(sim, node_port_rule(number), owner, &[]));
                let listeners = json!([{"Port": 443, "Protocol": "TCP", "to": targets.id}]);
                let head = json!({"name": lb(number), "Type": "network", "listeners": listeners, "Tags": tags});
                vec![part("loadBalancers", head, &[&targets, &rule]), targets, rule]
            }
            _ => {
                let (name, of_cluster) =
                    (format!("k8s-{}-x{}", cluster.name, service.name), json!({"elbv2.k8s.aws/cluster": cluster.name}));
                let backend = with(of_cluster.clone(), json!({"elbv2.k8s.aws/resource": "backend-sg"}));
                let backend = part(
                    "securityGroups",
                    json!({"name": format!("k8s-traffic-{}-0a1b2c3d4e", cluster.name), "Tags": backend}),
                    &[],
                );
                let backend = Part { owner: Owner::Cluster(cluster.number), ..backend };
                let tags = with(of_cluster, json!({"ingress.k8s.aws/stack": stack}));
                let front = json!({"name": format!("{name}-front"), "Description": "[k8s] Managed SecurityGroup for LoadBalancer", "Tags": tags});
                let (front, targets) = (
                    part("securityGroups", front, &[]),
                    part("targetGroups", json!({"name": format!("{name}-pods"), "Tags": tags}), &[]),
                );
                sim.patch(&targets.id, json!({"targets": nodes}));
                let listeners = json!([{"Port": 80, "Protocol": "HTTP", "to": targets.id}]);
                let head = json!({"name": name, "SecurityGroups": [front.id, backend.id], "listeners": listeners, "Tags": tags});
                vec![part("loadBalancers", head, &[&targets, &front, &backend]), targets, front, backend]
            }
        }
    }

    fn delete_service(&self, sim: &Handle, cluster: &Cluster, service: &Service) -> Vec<Value> {
        if cluster.managed {
            sim.remove_object(cluster.name, collection(service), "shop", service.name);
        }
        Vec::new()
    }

    fn remove(&self, sim: &Handle, part: &Part) {
        let Some(needle) = &part.needle else { return sim.remove(&part.id) };
        let others = rules(sim).into_iter().filter(|rule| !rule.to_string().contains(needle));
        sim.patch(&part.id, json!({"rules": Vec::from_iter(others)}));
    }

    fn lookalike(&self, sim: &Handle, cluster: &Cluster, _: &Service, number: usize) -> Vec<Part> {
        let shared = json!({format!("kubernetes.io/cluster/{}", cluster.name): "shared"});
        let own = [
            ("loadBalancerDescriptions", json!({"name": lb(1000 + number)})),
            ("loadBalancers", json!({"name": format!("k8s-shared-{number}"), "Tags": shared})),
            ("securityGroups", json!({"name": format!("workers-{number}"), "Tags": owned_by(cluster.name)})),
            ("targetGroups", json!({"name": format!("bound-{number}"), "Tags": owned_by(cluster.name)})),
        ];
        own.map(|(collection, it)| Part::new(ensure(sim, collection, it), Owner::Person, &[])).into()
    }

    fn borrow(&self, sim: &Handle, part: &Part, number: usize) -> Option<Part> {
        let interface = json!({"name": format!("mine-{number}"), "Groups": [part.id]});
        part.id
            .starts_with("sg-")
            .then(|| Part::new(ensure(sim, "networkInterfaces", interface), Owner::Person, &[part]))
    }

    fn mark_keep(&self, sim: &Handle, part: &Part) {
        sim.patch(&part.id, json!({"Tags": {"unsnag-keep": ""}}));
    }

    fn adopt(&self, sim: &Handle, part: &Part) -> bool {
        let targets = part.uses.iter().find(|id| id.contains(":targetgroup/"));
        targets.map(|targets| sim.patch(targets, json!({"targets": ["own"]}))).is_some()
    }

    fn refuse(&self, sim: &Handle) -> Vec<Value> {
        let refusal = sim.aws_call("ec2:DeleteSubnet", json!({"SubnetId": sim.aws_id("subnets/a")}));
        assert_eq!(refusal.body["code"], "DependencyViolation");
        sim.aws_events().pop().into_iter().collect()
    }

    /// Names come back, so nothing is claimed of a cluster that has had a successor.
    fn is_provable(&self, truth: &Truth, thing: &Thing) -> bool {
        if thing.part.id.starts_with("eni-") {
            return true;
        }
        let Some(cluster) = truth.cluster_of(thing).filter(|cluster| cluster.managed) else { return false };
        let has_successor = truth.clusters[cluster.number + 1..].iter().any(|later| later.name == cluster.name);
        let source_stays = truth.existing().any(|it| thing.part.uses.contains(&it.part.id) && truth.is_wanted(it));
        let lone_rule = thing.part.needle.is_some()
            && (source_stays || truth.users_of(thing).next().is_none() && thing.part.uses.is_empty());
        // Only a load balancer has an age, which tells a living cluster's parts from a namesake's.
        let ageless = cluster.alive && matches!(thing.part.owner, Owner::Service(at) if truth.services[at].beheaded);
        let name_is_taken = cluster.alive && is_kept_by_a_namesake(truth, thing);
        !(has_successor || lone_rule || ageless || name_is_taken)
    }
}

/// Safety rule 2, for what is left in a living cluster: where ownership goes by name, a namesake keeps it.
fn is_kept_by_a_namesake(truth: &Truth, thing: &Thing) -> bool {
    let Owner::Service(at) = thing.part.owner else { return false };
    let service = &truth.services[at];
    let is_from_an_earlier_cluster =
        matches!(thing.maker, Owner::Service(maker) if truth.services[maker].cluster != service.cluster);
    let is_lone_target_group = thing.part.id.contains(":targetgroup/") && truth.users_of(thing).next().is_none();
    let is_namesake = |it: &Service| it.alive && it.cluster == service.cluster && it.name == service.name;
    let service_is_back = !is_ingress(service) && truth.services.iter().any(|it| !is_ingress(it) && is_namesake(it));
    is_from_an_earlier_cluster || (is_lone_target_group && service_is_back)
}
