//! EKS, its cloud controller and the Load Balancer Controller.

use serde_json::{Value, json};
use unsnag_e2e::aws::*;
use unsnag_sim::{AWS_ACCOUNT, AWS_REGION, Handle};

use super::health::{Backends, Balancer, MACHINE_ADDRESS, Probe, Route, State, Wiring};
use super::stage::Stage;
use super::truth::{Cluster, Kind, Owner, Part, Service, Thing, Tie, Truth};
use crate::leftovers::scenes::Cloud;

const SECOND_REGION: &str = "eu-west-1";
/// An Ingress of this name names its load balancer itself, by an annotation.
const NAMES_ITS_OWN: &str = "web-2";

pub(crate) struct Aws;

fn id_of(resource: &Value) -> String {
    resource["id"].as_str().unwrap().to_owned()
}

/// Finds it if it is there already.
fn ensure(sim: &Handle, collection: &str, resource: Value) -> String {
    let existing = sim.resource(&format!("{collection}/{}", resource["name"].as_str().unwrap()));
    let born = if collection.starts_with("loadBalancer") { json!({"CreatedTime": "now"}) } else { json!({}) };
    existing.map_or_else(|| sim.insert("aws", collection, with(resource, born)), |it| id_of(&it))
}

fn arn(region: &str, cluster: &str) -> String {
    format!("arn:aws:eks:{region}:{AWS_ACCOUNT}:cluster/{cluster}")
}

fn node(cluster: &Cluster) -> String {
    format!("node-{}", cluster.number)
}

fn ensure_node(sim: &Handle, cluster: &Cluster) -> String {
    let state = if cluster.stopped { "stopped" } else { "running" };
    ensure(sim, "instances", json!({"name": node(cluster), "State": state, "Tags": owned_by(cluster.name)}))
}

/// Both controllers end a name in ten digits of a hash, for which `seed` stands.
fn generated(service: &Service, seed: usize) -> String {
    format!("k8s-shop-{}-{:010x}", service.name.replace('-', ""), 0xa1_b2c3_0000_u64 + seed as u64)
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
    service.kind == Kind::Ingress
}

/// Gives the load balancer first.
fn of_cloud_controller(sim: &Handle, cluster: &Cluster, service: &Service) -> Vec<Part> {
    let (owner, name) = (Owner::Service(service.number), lb(service.uid));
    let part =
        |collection, resource, uses: &[&Part]| Part::new(ensure(sim, collection, resource), owner, uses).marked();
    let tags = with(owned_by(cluster.name), json!({"kubernetes.io/service-name": format!("shop/{}", service.name)}));
    if service.style.is_multiple_of(3) {
        let description = format!("Security group for Kubernetes ELB {name} (shop/{})", service.name);
        let group =
            json!({"name": format!("k8s-elb-{name}"), "Description": description, "Tags": owned_by(cluster.name)});
        let group = part("securityGroups", group, &[]);
        let from = json!({"from": group.id, "IpProtocol": "-1", "Description": format!("from {}", group.id)});
        let rule = add_rule(sim, from, owner, &[&group]);
        let head = json!({"name": name, "SecurityGroups": [group.id], "Tags": tags});
        return vec![part("loadBalancerDescriptions", head, &[&group, &rule]), rule, group];
    }
    let targets = json!({"name": generated(service, service.number), "Port": service.node_port, "Tags": tags});
    let (targets, rule) = (part("targetGroups", targets, &[]), add_rule(sim, node_port_rule(service.uid), owner, &[]));
    let listeners = json!([{"Port": 443, "Protocol": "TCP", "to": targets.id}]);
    let head = json!({"name": name, "Type": "network", "listeners": listeners, "Tags": tags});
    vec![part("loadBalancers", head, &[&targets, &rule]), targets, rule]
}

/// The same names and tags come back with the names of the cluster and the Ingress.
fn of_load_balancer_controller(sim: &Handle, cluster: &Cluster, service: &Service) -> Vec<Part> {
    let owner = Owner::Service(service.number);
    let part =
        |collection, resource, uses: &[&Part]| Part::new(ensure(sim, collection, resource), owner, uses).marked();
    let name = |role: usize| generated(service, 0x1000 * role + cluster.name.bytes().map(usize::from).sum::<usize>());
    let of_cluster = |more| with(json!({"elbv2.k8s.aws/cluster": cluster.name}), more);
    let stack = format!("shop/{}", service.name);
    let tags =
        |resource: &str| of_cluster(json!({"ingress.k8s.aws/stack": stack, "ingress.k8s.aws/resource": resource}));

    let backend = json!({"name": format!("k8s-traffic-{}-0a1b2c3d4e", cluster.name.replace('-', "")),
        "Description": "[k8s] Shared Backend SecurityGroup for LoadBalancer",
        "Tags": of_cluster(json!({"elbv2.k8s.aws/resource": "backend-sg"}))});
    let backend = Part { owner: Owner::Cluster(cluster.number), ..part("securityGroups", backend, &[]) };
    let front = json!({"name": name(1), "Description": "[k8s] Managed SecurityGroup for LoadBalancer",
        "Tags": tags("ManagedLBSecurityGroup")});
    let front = part("securityGroups", front, &[]);
    let targets = json!({"name": name(2), "TargetType": "ip", "Protocol": "HTTP", "Port": 8080,
        "Tags": tags(&format!("{stack}-{}:80", service.name))});
    let targets = part("targetGroups", targets, &[]);
    let head = json!({"name": if service.name == NAMES_ITS_OWN { format!("{}-front", cluster.name) } else { name(3) },
        "SecurityGroups": [front.id, backend.id], "listeners": [{"Port": 80, "Protocol": "HTTP", "to": targets.id}],
        "Tags": tags("LoadBalancer")});
    vec![part("loadBalancers", head, &[&targets, &front, &backend]), targets, front, backend]
}

impl Stage for Aws {
    fn name(&self) -> &'static str {
        "AWS"
    }

    fn cloud(&self) -> Cloud {
        Cloud::Aws
    }

    fn world(&self) -> Value {
        json!({"aws": {"subnets": [{"name": "a"}, {"name": "b"}], "securityGroups": [{"name": "nodes"}],
            "instances": [{"name": "own", "PrivateIpAddress": MACHINE_ADDRESS}]}})
    }

    fn config(&self, settings: &str) -> String {
        config("fix", settings)
    }

    fn furnish(&self, sim: &Handle) -> Vec<Part> {
        let own = [
            ("instances", "own"),
            ("loadBalancers", "own-lb"),
            ("targetGroups", "empty"),
            ("addresses", "spare"),
            ("securityGroups", "nodes"),
        ];
        own.map(|(collection, name)| Part::personal(ensure(sim, collection, json!({"name": name})))).into()
    }

    fn statuses(&self) -> &'static [u16] {
        &[403, 429, 500, 503]
    }

    fn id_of(&self, cluster: &Cluster) -> String {
        arn(AWS_REGION, cluster.name)
    }

    fn create_cluster(&self, sim: &Handle, cluster: &Cluster) -> Vec<Part> {
        if cluster.managed {
            sim.insert("aws", "clusters", json!({"name": cluster.name, "createdAt": "now"}));
            let empty = json!({"services": [], "ingresses": [], "persistentVolumes": [], "stopped": false});
            sim.patch_kubernetes(&self.id_of(cluster), empty);
            // Half of them get no node until a load balancer needs one, so that only EKS says that they live.
            if cluster.number % 2 == 1 {
                return Vec::new();
            }
        }
        let node = ensure_node(sim, cluster);
        let (collection, warm) =
            pod_interface(&format!("warm-{}", cluster.number), &node, &sim.clock().now().to_string());
        vec![Part::new(ensure(sim, collection, warm), Owner::Cluster(cluster.number), &[])]
    }

    fn delete_cluster(&self, sim: &Handle, cluster: &Cluster) -> Vec<Value> {
        sim.remove(&ensure_node(sim, cluster));
        if !cluster.managed {
            return Vec::new();
        }
        assert_eq!(sim.aws_call("eks:DeleteCluster", json!({"name": cluster.name})).status, 200);
        sim.aws_events().pop().into_iter().collect()
    }

    fn power(&self, sim: &Handle, cluster: &Cluster) {
        sim.patch(&ensure_node(sim, cluster), json!({"State": if cluster.stopped { "stopped" } else { "running" }}));
    }

    fn kind_of(&self, style: usize) -> Kind {
        if style % 3 == 2 { Kind::Ingress } else { Kind::LoadBalancer }
    }

    /// A classic or a network load balancer, named by UID; or an Ingress's, which a namesake takes over.
    fn create_balancer(&self, sim: &Handle, cluster: &Cluster, service: &Service) -> (Vec<Part>, Balancer) {
        let (parts, route) = if is_ingress(service) {
            (of_load_balancer_controller(sim, cluster, service), Route::Pod)
        } else {
            (of_cloud_controller(sim, cluster, service), Route::Instance)
        };
        let pool = parts.iter().find(|part| part.id.contains(":targetgroup/")).unwrap_or(&parts[0]);
        let host = sim.resource(&parts[0].id).unwrap()["DNSName"].take();
        // The cloud controller probes the node port, unless it is set to its `Shared` mode.
        let probe = if service.style < 9 { Probe::Traffic } else { Probe::KubeProxy };
        let made = Balancer::new(service, [&parts[0].id, &pool.id, host.as_str().unwrap()], route, probe);
        (parts, made)
    }

    /// AWS deregisters a terminated instance, and a living controller the pods that stop. A dead one's addresses stay.
    fn wire(&self, sim: &Handle, truth: &Truth, balancer: &Balancer, wiring: Wiring) {
        let target = match (wiring.backends, wiring.state) {
            (Backends::Nodes(_), State::Gone) | (Backends::Pods(_), State::Stopped) => None,
            (Backends::Nodes(at), _) => Some(ensure_node(sim, &truth.clusters[at])),
            (Backends::Machine, _) if balancer.route == Route::Instance => Some(sim.aws_id("instances/own")),
            (addressed, _) => Some(addressed.address()),
        };
        let health = (wiring.state != State::Stopped).then_some(if wiring.healthy { "healthy" } else { "unhealthy" });
        let port = wiring.probed_port();
        let fields = if balancer.pool == balancer.head {
            let probe =
                if wiring.probe == Probe::Traffic { format!("TCP:{port}") } else { format!("HTTP:{port}/healthz") };
            json!({"Instances": Vec::from_iter(target), "HealthCheck": {"Target": probe},
                "ListenerDescriptions": [{"Listener": {"InstancePort": wiring.port}}]})
        } else {
            let targets = Vec::from_iter(target.map(|id| json!({"Target": {"Id": id, "Port": wiring.port}})));
            let probe = match wiring.probe {
                Probe::Traffic => json!({"HealthCheckPort": "traffic-port"}),
                _ => {
                    json!({"HealthCheckPort": port.to_string(), "HealthCheckProtocol": "HTTP", "HealthCheckPath": "/healthz"})
                }
            };
            with(probe, json!({"targets": targets}))
        };
        sim.patch(&balancer.pool, with(fields, json!({"health": health})));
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
        own.map(|(collection, it)| Part::personal(ensure(sim, collection, it))).into()
    }

    /// The Load Balancer Controller adopts what has its tags.
    fn make_in_advance(&self, sim: &Handle, cluster: &Cluster, number: usize) -> Vec<Part> {
        let name = format!("{}-{number}", ["edge", "k8s-ingress"][number % 2]);
        let tags = json!({"elbv2.k8s.aws/cluster": cluster.name, "service.k8s.aws/stack": format!("edge/{name}")});
        let targets = Part::personal(ensure(sim, "targetGroups", json!({"name": format!("{name}-tcp"), "Tags": tags})));
        let head = json!({"name": name, "Type": "network", "listeners": [{"Port": 443, "to": targets.id}],
            "Tags": with(tags, json!({"service.k8s.aws/resource": "LoadBalancer"}))});
        vec![Part::new(ensure(sim, "loadBalancers", head), Owner::Person, &[&targets]), targets]
    }

    fn namesake(&self, sim: &Handle, name: &'static str) -> (Vec<Part>, String) {
        let add = |collection, it| sim.insert("aws", collection, with(it, json!({"region": SECOND_REGION})));
        add("clusters", json!({"name": name}));
        let ingress = json!({"metadata": {"namespace": "shop", "name": "web"}});
        sim.patch_kubernetes(&arn(SECOND_REGION, name), json!({"services": [service(900)], "ingresses": [ingress]}));
        let of_service = with(owned_by(name), json!({"kubernetes.io/service-name": "shop/s900"}));
        let of_ingress = json!({"elbv2.k8s.aws/cluster": name, "ingress.k8s.aws/stack": "shop/web"});
        let heads = [
            add("loadBalancerDescriptions", json!({"name": lb(900), "Tags": of_service, "CreatedTime": "-1d"})),
            add("loadBalancers", json!({"name": "k8s-shop-web-9f8e7d6c5b", "Tags": of_ingress, "CreatedTime": "-1d"})),
        ];
        (heads.map(Part::personal).into(), format!("[[scope]]\naws = {SECOND_REGION:?}\n"))
    }

    fn borrow(&self, sim: &Handle, part: &Part, number: usize) -> Option<Part> {
        let interface = json!({"name": format!("mine-{number}"), "Groups": [part.id]});
        let mut user = part
            .id
            .starts_with("sg-")
            .then(|| Part::new(ensure(sim, "networkInterfaces", interface), Owner::Person, &[part]))?;
        // The rule that names the group lets this interface reach the nodes.
        let naming = rules(sim).into_iter().filter(|rule| rule["ReferencedGroupInfo"]["GroupId"] == *part.id);
        user.uses.extend(naming.map(|rule| rule["SecurityGroupRuleId"].to_string()));
        Some(user)
    }

    fn mark(&self, sim: &Handle, part: &Part, mark: &str) {
        sim.patch(&part.id, json!({"Tags": {mark: ""}}));
    }

    fn mark_as_managed(&self, sim: &Handle, part: &Part) -> bool {
        let tags = json!({"aws:cloudformation:stack-name": "edge", "aws:cloudformation:logical-id": "Imported"});
        sim.patch(&part.id, json!({"Tags": tags}));
        true
    }

    fn in_terraform(&self, sim: &Handle, part: &Part) -> (&'static str, Value) {
        let (id, resource) = (&part.id, sim.resource(&part.id).unwrap());
        match id.split(['-', '/']).next().unwrap() {
            "sg" => ("aws_security_group", json!({"id": id, "name": resource["name"]})),
            "eni" => ("aws_network_interface", json!({"id": id})),
            _ if id.contains(":targetgroup/") => ("aws_lb_target_group", json!({"id": id, "arn": id})),
            _ if resource["Type"].is_string() => ("aws_lb", json!({"id": id, "arn": id})),
            _ => ("aws_elb", json!({"id": resource["name"], "name": resource["name"], "arn": id})),
        }
    }

    /// The controller's cluster name is a free setting, so green's can be given blue's.
    fn take_over(&self, _: &Handle, truth: &Truth, balancer: &Balancer, cluster: &Cluster) -> Option<Tie> {
        let blue = &truth.clusters[truth.services[balancer.service].cluster];
        (balancer.route == Route::Pod && blue.name != cluster.name).then_some(Tie::ByName)
    }

    fn refuse(&self, sim: &Handle) -> Vec<Value> {
        let refusal = sim.aws_call("ec2:DeleteSubnet", json!({"SubnetId": sim.aws_id("subnets/a")}));
        assert_eq!(refusal.body["code"], "DependencyViolation");
        sim.aws_events().pop().into_iter().collect()
    }

    fn dates_deletions(&self) -> bool {
        true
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
        // A cluster that is not read may have taken over what goes by name, or be tagging with its neighbour's name.
        let goes_by_name = cluster.alive || truth.service_of(thing).is_none_or(is_ingress);
        let may_be_taken = goes_by_name && truth.clusters.iter().any(|it| it.alive && it.managed && !it.is_read());
        // Until it is seen with its Ingress, one with a name of its own may as well have been made in advance.
        let may_be_new = thing.name.ends_with("-front") && truth.service_of(thing).is_some_and(|it| !it.witnessed);
        !(has_successor || lone_rule || ageless || name_is_taken || may_be_taken || may_be_new)
    }
}

/// For what is left in a living cluster: where ownership goes by name, a namesake keeps it.
fn is_kept_by_a_namesake(truth: &Truth, thing: &Thing) -> bool {
    let Owner::Service(at) = thing.part.owner else { return false };
    let service = &truth.services[at];
    let is_from_an_earlier_cluster =
        matches!(thing.maker, Owner::Service(maker) if truth.services[maker].cluster != service.cluster);
    let is_lone_target_group = thing.part.id.contains(":targetgroup/") && truth.users_of(thing).next().is_none();
    let is_namesake = |it: &Service| it.alive && it.cluster == service.cluster && it.name == service.name;
    let is_back = truth.services.iter().any(|it| is_ingress(it) == is_ingress(service) && is_namesake(it));
    is_from_an_earlier_cluster || (is_back && (is_lone_target_group || is_ingress(service)))
}
