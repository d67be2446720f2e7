//! Pieces of Google Cloud worlds, named as GKE's controllers name them.

use serde_json::{Value, json};
use unsnag_sim::Reply;

use crate::Rig;

pub use crate::oci::uid;

pub const PROJECT: &str = "sim-project";

/// Resources, each with its collection.
pub type Parts = Vec<(&'static str, Value)>;

/// A configuration with the default project as its scope. `more` may hold top-level keys and tables.
pub fn config(mode: &str, more: &str) -> String {
    format!("mode = {mode:?}\n{more}\n[[scope]]\ngcp = {PROJECT:?}\n")
}

/// The name that a Service's UID gives to its load balancer.
pub fn legacy_name(uid: &str) -> String {
    format!("a{}", &uid.replace('-', "")[..31])
}

#[derive(Clone, Copy)]
pub struct Cluster {
    pub name: &'static str,
    /// Tells namesakes apart, and gives each of the cluster's ids.
    pub number: usize,
    pub network: &'static str,
}

impl Cluster {
    pub const fn new(name: &'static str, number: usize) -> Self {
        Self { name, number, network: "default" }
    }

    pub fn id(self) -> String {
        format!("c0de{:04x}", self.number).repeat(8)
    }

    pub fn node_tag(self) -> String {
        format!("gke-{}-{}-node", self.name, &self.id()[..8])
    }

    /// The value of its `ingress-uid` ConfigMap.
    pub fn naming_id(self) -> String {
        format!("5e0a{:04x}d2b94f68", self.number)
    }

    /// The UID of its `kube-system` Namespace.
    pub fn system_namespace(self) -> String {
        format!("9d1b6e42-0c7f-4b53-a8e9-{:012x}", self.number)
    }

    pub fn running(self, nodes: usize) -> Parts {
        vec![("clusters", json!({"name": self.name, "id": self.id(), "network": self.network, "nodes": nodes}))]
    }

    /// Its entry under `kubernetes`, with these Services in the namespace `shop`, by name and UID.
    pub fn api(self, services: &[(&str, &str)]) -> Value {
        let service = |(name, uid): &(&str, &str)| json!({"metadata": {"namespace": "shop", "name": name, "uid": uid}});
        json!({"services": services.iter().map(service).collect::<Vec<_>>(),
            "namespaces": [{"metadata": {"name": "kube-system", "uid": self.system_namespace()}}],
            "configMaps": [{"metadata": {"namespace": "kube-system", "name": "ingress-uid"},
                            "data": {"uid": self.naming_id()}}]})
    }

    pub fn firewall(self, name: &str, description: Value) -> (&'static str, Value) {
        let (network, tags) = (self.network, [self.node_tag()]);
        ("firewalls", json!({"name": name, "description": description, "network": network, "targetTags": tags}))
    }

    /// The health check that all its external load balancers share, and that check's firewall rule.
    pub fn node_check(self) -> Parts {
        let name = format!("k8s-{}-node", self.naming_id());
        let firewall = self.firewall(&format!("{name}-http-hc"), json!({"kubernetes.io/cluster-id": self.naming_id()}));
        vec![("httpHealthChecks", json!({"name": name})), firewall]
    }

    /// The rule, pool and firewall rule of `shop/web`. The pool lists a node that no longer exists.
    pub fn balancer(self, uid: &str) -> Parts {
        let (name, description) = (legacy_name(uid), json!({"kubernetes.io/service-name": "shop/web"}));
        let (node, check) = (format!("gke-{}-pool-0f3a77b1-x2k9", self.name), format!("k8s-{}-node", self.naming_id()));
        vec![
            (
                "forwardingRules",
                json!({"name": name, "description": description, "target": format!("targetPools/{name}")}),
            ),
            (
                "targetPools",
                json!({"name": name, "description": description, "instances": [node], "healthChecks": [check]}),
            ),
            self.firewall(&format!("k8s-fw-{name}"), description),
        ]
    }

    /// One Service's load balancer with the shared parts.
    pub fn leak(self, uid: &str) -> Parts {
        [self.balancer(uid), self.node_check()].concat()
    }
}

pub fn world(sets: &[&Parts]) -> Value {
    let mut world = json!({"gcp": {}});
    for (collection, resource) in sets.iter().copied().flatten() {
        let listed = &mut world["gcp"][collection];
        *listed = listed.as_array().into_iter().flatten().chain([resource]).cloned().collect();
    }
    world
}

/// What [`Rig::difference`] gives once exactly these have gone.
pub fn gone(sets: &[&Parts]) -> Vec<String> {
    let line = |(collection, it): &(&str, Value)| format!("-{collection}/{}", it["name"].as_str().unwrap_or_default());
    let mut lines: Vec<String> = sets.iter().copied().flatten().map(line).collect();
    lines.sort();
    lines
}

impl Rig {
    /// Terraform's DELETE of a path below the project, followed to its end. Gives the refusal or the operation.
    pub async fn destroy_on_gcp(&self, path: &str) -> Reply {
        let mut reply = self.sim.gcp_call("DELETE", &format!("/compute/v1/projects/{PROJECT}/{path}"), None);
        while reply.status == 200 && reply.body["status"] != "DONE" {
            self.clock.sleep(std::time::Duration::from_millis(250)).await;
            let link = reply.body["selfLink"].as_str().and_then(|link| link.split_once(".com")).expect("a link").1;
            reply = self.sim.gcp_call("GET", link, None);
        }
        let status = reply.body["httpErrorStatusCode"].as_u64().map_or(reply.status, |status| status as u16);
        Reply { status, ..reply }
    }

    /// The last audit entry of a deletion that must be refused.
    pub async fn refused_on_gcp(&self, path: &str) -> Value {
        assert_eq!(self.destroy_on_gcp(path).await.status, 400, "the deletion of {path} was not refused");
        self.sim.gcp_audit_entries().pop().expect("each refusal is audited")
    }

    /// The collections of the product's deletions on Google Cloud, in order, with repeats in a row left out.
    pub fn deleted_collections(&self) -> Vec<String> {
        let collection = |change: String| change.rsplit('/').nth(1).unwrap_or_default().to_owned();
        let mut collections: Vec<String> = self.changes().into_iter().map(collection).collect();
        collections.dedup();
        collections
    }

    pub fn add_on_gcp(&mut self, parts: &Parts) {
        // Lists name the user first, and a link needs its target.
        for (collection, resource) in parts.iter().rev() {
            self.sim.insert("gcp", collection, resource.clone());
        }
        self.mark();
    }
}

/// A machine of no GKE cluster. It could be a self-managed cluster's, so nothing in its network is proven by elimination.
pub fn machine(name: &str, network: &str) -> Parts {
    vec![("instances", json!({"name": name, "networkInterfaces": [{"network": network}]}))]
}
