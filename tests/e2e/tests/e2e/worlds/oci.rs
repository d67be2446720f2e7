//! OKE and its cloud controller.

use serde_json::{Value, json};
use unsnag_e2e::oci::*;
use unsnag_sim::{AuditShape, Handle};

use super::history::Stage;
use super::truth::{Cluster, Owner, Part, Service, Thing, Truth};

pub(super) struct Oci;

fn id_of(cluster: &Cluster) -> String {
    ocid("cluster", &format!("c{}", cluster.number))
}

fn add(sim: &Handle, collection: &str, resource: Value) -> String {
    sim.insert("oci", collection, with(resource, json!({"timeCreated": "now"})))
}

fn nodes_group() -> String {
    ocid("networksecuritygroup", "nodes")
}

fn edit_rules(sim: &Handle, edit: impl FnOnce(&mut Vec<Value>)) {
    let mut rules = sim.resource(&nodes_group()).unwrap()["securityRules"].as_array().cloned().unwrap_or_default();
    edit(&mut rules);
    sim.patch(&nodes_group(), json!({"securityRules": rules}));
}

fn add_rule(sim: &Handle, description: String, source: Option<&Part>, owner: Owner) -> Part {
    let id = format!("R{}", description.replace([' ', '-'], ""));
    let rule = json!({"id": id, "direction": "INGRESS", "protocol": "6", "description": description,
        "source": source.map_or("0.0.0.0/0", |group| &group.id),
        "sourceType": source.map_or("CIDR_BLOCK", |_| "NETWORK_SECURITY_GROUP")});
    edit_rules(sim, |rules| rules.push(rule));
    Part { needle: Some(format!("{id:?}")), ..Part::new(nodes_group(), owner, source.as_slice()) }
}

impl Stage for Oci {
    fn setting(&self) -> (Value, String) {
        let nodes = json!({"id": nodes_group(), "freeformTags": {"ManagedBy": "CCM"}});
        let world = json!({"oci": {"subnets": [subnet("lb")], "networkSecurityGroups": [nodes]}});
        (world, config("fix", "[rules]\nfinish_deletions = true"))
    }

    fn furnish(&self, sim: &Handle) -> Vec<Part> {
        let own = add(sim, "loadBalancers", balancer("own", "lb"));
        let address = add(sim, "publicIps", json!({"id": ocid("publicip", "spare")}));
        [own, address, nodes_group(), ocid("subnet", "lb")].map(|id| Part::new(id, Owner::Person, &[])).into()
    }

    fn statuses(&self) -> &'static [u16] {
        &[403, 404, 429, 500, 503]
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
        Vec::new()
    }

    fn delete_cluster(&self, sim: &Handle, cluster: &Cluster) -> Vec<Value> {
        if !cluster.managed {
            return Vec::new();
        }
        assert_eq!(sim.oci_call("DELETE", &format!("/20180222/clusters/{}", id_of(cluster)), None).status, 202);
        vec![sim.cluster_deleted_event(&id_of(cluster))]
    }

    /// With the system tag, the older tag default or no mark; on either kind of balancer; with or without a group.
    fn create_service(&self, sim: &Handle, cluster: &Cluster, service: &Service) -> Vec<Part> {
        let (owner, uid, name) = (Owner::Service(service.number), uid(service.number), format!("s{}", service.number));
        if cluster.managed {
            let metadata =
                json!({"namespace": "shop", "name": service.name, "uid": uid, "creationTimestamp": sim.clock().now()});
            sim.insert_object(&id_of(cluster), "services", json!({"metadata": metadata}));
        }
        let group = (service.style.is_multiple_of(3)).then(|| {
            let group = json!({"id": ocid("networksecuritygroup", &name), "freeformTags": {"CreatedBy": "CCM", "ServiceUid": uid}});
            Part::new(add(sim, "networkSecurityGroups", group), owner, &[])
        });
        let mark = match service.style / 2 {
            _ if !cluster.managed => None,
            0..=3 => Some(json!({"systemTags": {"orcl-containerengine": {"Cluster": id_of(cluster)}}})),
            4 => Some(json!({"definedTags": {"Oracle-Tags": {"CreatedBy": id_of(cluster)}}})),
            _ => None,
        };
        let (collection, head, display_name) = match service.style % 2 {
            0 => ("loadBalancers", balancer(&name, "lb"), uid.clone()),
            _ => ("networkLoadBalancers", network_balancer(&name, "lb"), format!("shop/{}/{uid}", service.name)),
        };
        let groups = Vec::from_iter(group.iter().map(|group| &group.id));
        let head =
            with(head, json!({"displayName": display_name, "networkSecurityGroupIds": groups, "health": "CRITICAL"}));
        let head = add(sim, collection, with(with(head, serving(80, 30080)), mark.clone().unwrap_or_default()));
        let mut head = Part { names_its_cluster: mark.is_some(), ..Part::new(head, owner, group.as_ref().as_slice()) };
        let rule = group.as_ref().map(|group| add_rule(sim, uid, Some(group), owner));
        head.uses.extend(rule.iter().flat_map(|rule| rule.needle.clone()));
        [head].into_iter().chain(rule).chain(group).collect()
    }

    fn delete_service(&self, sim: &Handle, cluster: &Cluster, service: &Service) -> Vec<Value> {
        if cluster.managed {
            sim.remove_object(&id_of(cluster), "services", "shop", service.name);
        }
        Vec::new()
    }

    fn remove(&self, sim: &Handle, part: &Part) {
        match &part.needle {
            Some(needle) => edit_rules(sim, |rules| rules.retain(|rule| !rule.to_string().contains(needle))),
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
        let balancers = balancers.map(|it| Part::new(add(sim, "loadBalancers", it), Owner::Person, &[]));
        let rule = add_rule(sim, format!("{number} as in {}", uid(service.number)), None, Owner::Person);
        balancers.into_iter().chain([rule]).collect()
    }

    fn borrow(&self, sim: &Handle, part: &Part, number: usize) -> Option<Part> {
        let machine = json!({"id": ocid("instance", &format!("h{number}")), "subnetId": ocid("subnet", "lb"), "nsgIds": [part.id]});
        part.id.contains("securitygroup").then(|| Part::new(add(sim, "instances", machine), Owner::Person, &[part]))
    }

    fn mark_keep(&self, sim: &Handle, part: &Part) {
        sim.patch(&part.id, json!({"freeformTags": {"unsnag-keep": ""}}));
    }

    fn adopt(&self, sim: &Handle, part: &Part) -> bool {
        part.id.contains("loadbalancer").then(|| sim.patch(&part.id, json!({"health": "OK"}))).is_some()
    }

    fn refuse(&self, sim: &Handle) -> Vec<Value> {
        assert_eq!(sim.oci_call("DELETE", &format!("{CORE}/subnets/{}", ocid("subnet", "lb")), None).status, 409);
        sim.audit_records(AuditShape::Logging).pop().into_iter().collect()
    }

    fn rename(&self, sim: &Handle, cluster: &Cluster, name: &str) {
        sim.patch(&id_of(cluster), json!({"name": name}));
    }

    fn forget(&self, sim: &Handle, cluster: &Cluster) {
        sim.remove(&id_of(cluster));
    }

    fn is_provable(&self, truth: &Truth, thing: &Thing) -> bool {
        let Owner::Service(at) = thing.part.owner else { return false };
        let cluster = &truth.clusters[truth.services[at].cluster];
        let tied = truth.services[at].witnessed || truth.marked_part_remains(thing.part.owner);
        cluster.managed && !cluster.forgotten && tied
    }
}
