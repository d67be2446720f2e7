//! OKE and its cloud controller.

use serde_json::{Value, json};
use unsnag_e2e::oci::*;
use unsnag_sim::{AuditShape, Handle};

use super::health::{Backends, Balancer, Probe, Route, Wiring};
use super::stage::Stage;
use super::truth::{Cluster, Owner, Part, Service, Thing, Tie, Truth};
use crate::leftovers::scenes::Cloud;

const SECOND_COMPARTMENT: &str = "ocid1.compartment.oc1..second";

pub(crate) struct Oci;

fn id_of(cluster: &Cluster) -> String {
    ocid("cluster", &format!("c{}", cluster.number))
}

fn add(sim: &Handle, collection: &str, resource: Value) -> String {
    sim.insert("oci", collection, with(resource, json!({"timeCreated": "now"})))
}

/// The user's groups, to which the controller adds rules. It tags one only if that has no `ManagedBy` tag yet.
fn nodes_groups() -> [Value; 2] {
    ["CCM", "terraform"].map(|by| json!({"id": nodes_group(by), "freeformTags": {"ManagedBy": by}}))
}

fn nodes_group(managed_by: &str) -> String {
    ocid("networksecuritygroup", &managed_by.to_lowercase())
}

fn edit_rules(sim: &Handle, group: &str, edit: impl FnOnce(&mut Vec<Value>)) {
    let mut rules = sim.resource(group).unwrap()["securityRules"].as_array().cloned().unwrap_or_default();
    edit(&mut rules);
    sim.patch(group, json!({"securityRules": rules}));
}

fn add_rule(sim: &Handle, group: String, description: String, source: Option<&Part>, owner: Owner) -> Part {
    let id = format!("R{}", description.replace([' ', '-'], ""));
    let rule = json!({"id": id, "direction": "INGRESS", "protocol": "6", "description": description,
        "timeCreated": sim.clock().now(), "source": source.map_or("0.0.0.0/0", |group| &group.id),
        "sourceType": source.map_or("CIDR_BLOCK", |_| "NETWORK_SECURITY_GROUP")});
    edit_rules(sim, &group, |rules| rules.push(rule));
    Part { needle: Some(format!("{id:?}")), ..Part::new(group, owner, source.as_slice()) }
}

/// The ids of a machine's attachment, VNIC and instance.
fn machine(name: &str) -> [String; 3] {
    ["vnicattachment", "vnic", "instance"].map(|kind| ocid(kind, name))
}

fn node(cluster: &Cluster) -> String {
    format!("node{}", cluster.number)
}

fn launch(sim: &Handle, name: &str, backends: Backends, fields: Value) {
    let [attachment, vnic, instance] = machine(name);
    add(sim, "instances", with(json!({"id": instance}), fields));
    add(sim, "vnics", json!({"id": vnic, "subnetId": ocid("subnet", "nodes"), "privateIp": backends.address()}));
    add(sim, "vnicAttachments", json!({"id": attachment, "instanceId": instance, "vnicId": vnic}));
}

fn system_tag(cluster: &Cluster) -> Value {
    json!({"systemTags": {"orcl-containerengine": {"Cluster": id_of(cluster)}}})
}

fn tag_default(cluster: &Cluster) -> Value {
    json!({"definedTags": {"Oracle-Tags": {"CreatedBy": id_of(cluster)}}})
}

/// The controller's group for one load balancer. It never has the system tag.
fn front_group(service: &Service, nodes: &str) -> Value {
    let uid = uid(service.uid);
    let rules = [
        json!({"direction": "INGRESS", "source": "0.0.0.0/0", "sourceType": "CIDR_BLOCK"}),
        json!({"direction": "EGRESS", "destination": nodes, "destinationType": "NETWORK_SECURITY_GROUP"}),
    ];
    json!({"id": ocid("networksecuritygroup", &format!("s{}", service.number)),
        "displayName": format!("shop/{}/{uid}/nsg", service.name), "freeformTags": {"CreatedBy": "CCM", "ServiceUid": uid},
        "securityRules": rules.map(|it| with(it, json!({"protocol": "6", "description": format!("service-uid-{uid}")})))})
}

impl Stage for Oci {
    fn name(&self) -> &'static str {
        "OCI"
    }

    fn cloud(&self) -> Cloud {
        Cloud::Oci
    }

    fn world(&self) -> Value {
        let second = with(subnet("second"), json!({"compartmentId": SECOND_COMPARTMENT}));
        json!({"oci": {"subnets": [subnet("lb"), subnet("nodes"), second], "networkSecurityGroups": nodes_groups()}})
    }

    fn config(&self, settings: &str) -> String {
        config("fix", &format!("{settings}finish_deletions = true"))
    }

    fn furnish(&self, sim: &Handle) -> Vec<Part> {
        let own = add(sim, "loadBalancers", balancer("own", "lb"));
        let address = add(sim, "publicIps", json!({"id": ocid("publicip", "spare")}));
        launch(sim, "own", Backends::Machine, json!({}));
        [own, address, nodes_group("CCM"), nodes_group("terraform"), ocid("subnet", "lb")].map(Part::personal).into()
    }

    fn statuses(&self) -> &'static [u16] {
        &[403, 404, 429, 500, 503]
    }

    fn id_of(&self, cluster: &Cluster) -> String {
        id_of(cluster)
    }

    fn create_cluster(&self, sim: &Handle, cluster: &Cluster) -> Vec<Part> {
        if cluster.managed {
            sim.insert(
                "oci",
                "clusters",
                json!({"id": id_of(cluster), "name": cluster.name, "metadata": {"timeCreated": "now"}}),
            );
            sim.patch_kubernetes(&id_of(cluster), json!({}));
        }
        let marks = if cluster.managed { system_tag(cluster) } else { json!({}) };
        launch(sim, &node(cluster), Backends::Nodes(cluster.number), marks);
        Vec::new()
    }

    fn delete_cluster(&self, sim: &Handle, cluster: &Cluster) -> Vec<Value> {
        machine(&node(cluster)).iter().filter(|id| sim.resource(id).is_some()).for_each(|id| sim.remove(id));
        if !cluster.managed {
            return Vec::new();
        }
        assert_eq!(sim.oci_call("DELETE", &format!("/20180222/clusters/{}", id_of(cluster)), None).status, 202);
        vec![sim.cluster_deleted_event(&id_of(cluster))]
    }

    fn power(&self, sim: &Handle, cluster: &Cluster) {
        let state = if cluster.stopped { "STOPPED" } else { "RUNNING" };
        sim.patch(&ocid("instance", &node(cluster)), json!({"lifecycleState": state}));
    }

    /// With the system tag, the tag default, both or no mark; on either kind of balancer; with or without a group.
    fn create_balancer(&self, sim: &Handle, cluster: &Cluster, service: &Service) -> (Vec<Part>, Balancer) {
        let (owner, uid, name) = (Owner::Service(service.number), uid(service.uid), format!("s{}", service.number));
        let system = (cluster.managed && service.style < 8).then(|| system_tag(cluster));
        let default = (cluster.managed && (service.style / 2).is_multiple_of(2)).then(|| tag_default(cluster));
        let nodes = nodes_group(if service.style < 6 { "CCM" } else { "terraform" });
        let group = service.style.is_multiple_of(3).then(|| {
            let group = with(front_group(service, &nodes), default.clone().unwrap_or_default());
            Part {
                names_its_cluster: default.is_some(),
                ..Part::new(add(sim, "networkSecurityGroups", group), owner, &[])
            }
        });
        let rule = group.as_ref().map(|group| add_rule(sim, nodes, format!("service-uid-{uid}"), Some(group), owner));
        let (collection, head, display_name) = match service.style % 2 {
            0 => ("loadBalancers", balancer(&name, "lb"), uid),
            _ => ("networkLoadBalancers", network_balancer(&name, "lb"), format!("shop/{}/{uid}", service.name)),
        };
        let groups = Vec::from_iter(group.iter().map(|group| &group.id));
        let head = with(head, json!({"displayName": display_name, "networkSecurityGroupIds": groups}));
        let is_marked = system.is_some() || default.is_some();
        let id = add(
            sim,
            collection,
            system.into_iter().chain(default).chain([serving(80, service.node_port)]).fold(head, with),
        );
        let address = sim.resource(&id).unwrap()["ipAddresses"][0]["ipAddress"].take();
        let made = Balancer::new(service, [&id, &id, address.as_str().unwrap()], Route::Address, Probe::KubeProxy);
        let head =
            Part { names_its_cluster: is_marked, ..Part::new(id, owner, &Vec::from_iter(group.iter().chain(&rule))) };
        ([head].into_iter().chain(rule).chain(group).collect(), made)
    }

    /// A backend stays listed when its machine has gone.
    fn wire(&self, sim: &Handle, _: &Truth, balancer: &Balancer, wiring: Wiring) {
        let (protocol, path) = if wiring.probe == Probe::Traffic { ("TCP", None) } else { ("HTTP", Some("/healthz")) };
        let set = json!({"backends": [{"ipAddress": wiring.backends.address(), "port": wiring.port}],
            "healthChecker": {"protocol": protocol, "port": wiring.probed_port(), "urlPath": path}});
        let health = if wiring.healthy { "OK" } else { "CRITICAL" };
        sim.patch(&balancer.pool, json!({"backendSets": {"TCP-80": set}, "health": health}));
    }

    fn remove(&self, sim: &Handle, part: &Part) {
        match &part.needle {
            Some(needle) => edit_rules(sim, &part.id, |rules| rules.retain(|rule| !rule.to_string().contains(needle))),
            None => sim.remove(&part.id),
        }
    }

    fn lookalike(&self, sim: &Handle, cluster: &Cluster, service: &Service, number: usize) -> Vec<Part> {
        let named = |suffix: &str, name: String| {
            with(balancer(&format!("h{number}{suffix}"), "lb"), json!({"displayName": name}))
        };
        let copied = json!({"freeformTags": {"orcl-containerengine": id_of(cluster)}, "definedTags": {"Oracle-Tags": {"CreatedBy": id_of(cluster)}}});
        let balancers =
            [named("a", uid(1000 + number)), with(named("b", format!("{}-copy", uid(service.number))), copied)];
        let balancers = balancers.map(|it| Part::personal(add(sim, "loadBalancers", it)));
        let description = format!("{number} as in service-uid-{}", uid(service.uid));
        balancers.into_iter().chain([add_rule(sim, nodes_group("CCM"), description, None, Owner::Person)]).collect()
    }

    /// For an IngressClass, by a pipeline that runs in the cluster.
    fn make_in_advance(&self, sim: &Handle, cluster: &Cluster, number: usize) -> Vec<Part> {
        let edge = with(balancer(&format!("edge{number}"), "lb"), json!({"displayName": "k8s-public"}));
        vec![Part::personal(add(sim, "loadBalancers", with(edge, tag_default(cluster))))]
    }

    fn namesake(&self, sim: &Handle, name: &'static str) -> (Vec<Part>, String) {
        let there = |resource| with(resource, json!({"compartmentId": SECOND_COMPARTMENT}));
        let id = sim.insert("oci", "clusters", there(with(cluster("second", "ACTIVE"), json!({"name": name}))));
        let service = json!({"metadata": {"namespace": "shop", "name": "web", "uid": uid(900)}});
        sim.patch_kubernetes(&id, json!({"services": [service]}));
        let idle = with(balancer("second", "second"), json!({"displayName": uid(900), "health": "CRITICAL"}));
        let head = add(sim, "loadBalancers", there(made_by("second", idle)));
        (vec![Part::personal(head)], format!("[[scope]]\noci = {SECOND_COMPARTMENT:?}\n"))
    }

    fn borrow(&self, sim: &Handle, part: &Part, number: usize) -> Option<Part> {
        let machine = json!({"id": ocid("instance", &format!("h{number}")), "subnetId": ocid("subnet", "lb"), "nsgIds": [part.id]});
        let mut user = part
            .id
            .contains("securitygroup")
            .then(|| Part::new(add(sim, "instances", machine), Owner::Person, &[part]))?;
        // The rule that names the group lets this machine reach the nodes.
        let rules = nodes_groups().map(|it| sim.resource(it["id"].as_str().unwrap()).unwrap()["securityRules"].take());
        let naming =
            rules.iter().flat_map(|it| it.as_array().into_iter().flatten()).filter(|rule| rule["source"] == *part.id);
        user.uses.extend(naming.map(|rule| rule["id"].to_string()));
        Some(user)
    }

    fn mark(&self, sim: &Handle, part: &Part, mark: &str) {
        sim.patch(&part.id, json!({"freeformTags": {mark: ""}}));
    }

    fn in_terraform(&self, _: &Handle, part: &Part) -> (&'static str, Value) {
        let kind = match part.id.split('.').nth(1) {
            Some("loadbalancer") => "oci_load_balancer_load_balancer",
            Some("networkloadbalancer") => "oci_network_load_balancer_network_load_balancer",
            _ => "oci_core_network_security_group",
        };
        (kind, json!({"id": part.id}))
    }

    /// An IngressClass of the native ingress controller can name any load balancer but a network one.
    fn take_over(&self, sim: &Handle, _: &Truth, balancer: &Balancer, _: &Cluster) -> Option<Tie> {
        balancer.head.starts_with("ocid1.loadbalancer.").then(|| {
            sim.patch(&balancer.head, json!({"backendSets": {"default_ingress": {"backends": []}}}));
            Tie::Marked
        })
    }

    fn refuse(&self, sim: &Handle) -> Vec<Value> {
        assert_eq!(sim.oci_call("DELETE", &format!("{CORE}/subnets/{}", ocid("subnet", "lb")), None).status, 409);
        sim.audit_records(AuditShape::Logging).pop().into_iter().collect()
    }

    fn rename(&self, sim: &Handle, cluster: &Cluster, name: &str) -> bool {
        sim.patch(&id_of(cluster), json!({"name": name}));
        true
    }

    fn forget(&self, sim: &Handle, cluster: &Cluster) -> bool {
        sim.remove(&id_of(cluster));
        true
    }

    fn dates_deletions(&self) -> bool {
        true
    }

    fn is_provable(&self, truth: &Truth, thing: &Thing) -> bool {
        let Owner::Service(at) = thing.part.owner else { return false };
        let cluster = &truth.clusters[truth.services[at].cluster];
        let tied = truth.services[at].witnessed || truth.marked_part_remains(thing.part.owner);
        cluster.managed && !cluster.forgotten && tied
    }
}
