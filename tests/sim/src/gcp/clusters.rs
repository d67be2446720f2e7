//! GKE's clusters and their operations.

use serde_json::{Value, json};

use super::dispatch::Call;
use super::error::{Error, Result};
use super::kind::Kind;
use super::link::{self, CONTAINER, Link, gke_parent, region_of};
use super::references::without_empty;
use super::{DEFAULT_ZONE, Gcp, uuid};
use crate::json::{Fields, fill, overwrite, without};
use crate::time;

const MAX_NAME_LENGTH: usize = 40;
const MAX_NODES: u64 = 1_000;

/// What the names of a cluster's node tag and of its own firewall rules start with.
pub(super) fn prefix(cluster: &Value) -> String {
    format!("gke-{}-{}-", cluster.text("name"), cluster.id().get(..8).unwrap_or(cluster.id()))
}

pub(super) fn cluster_link(project: &str, place: &str, name: &str) -> Link {
    Link::new(project, &format!("locations/{place}"), Kind::of("clusters"), name)
}

fn not_found(path: impl std::fmt::Display) -> Error {
    Error::new(404, "notFound", format!("Not found: {path}."))
}

impl Gcp {
    pub(super) fn serve_gke(&mut self, call: &Call, segments: &[&str]) -> Result {
        let method = call.request.method.as_str();
        let (project, place, rest) = match segments {
            [project] if method == "GET" => return self.get_project(project),
            [project, "locations" | "zones", place, rest @ ..] => {
                (self.project_using(project, "container")?, *place, rest)
            }
            _ => return Err(Error::usual(404)),
        };
        let is_known = ["regions", "zones"].iter().any(|level| self.scopes.contains(&format!("{level}/{place}")));
        let is_list = method == "GET" && rest.len() == 1;
        if !(is_known || is_list && place == "-") {
            return Err(Error::new(400, "invalid", format!("Location \"{place}\" does not exist.")));
        }
        if self.is_missing(place) && !is_list {
            return Err(Error::usual(503));
        }
        let is_listed = |found: &str| (place == "-" || place == found) && !self.is_missing(found);
        let missing = self.setup.missing_zones.iter();
        let missing: Vec<_> = missing.filter(|zone| ["-", zone, region_of(zone)].contains(&place)).collect();
        let parent = format!("/projects/{}/", self.project_number(&project));
        let mut operations = (self.cluster_operations.iter())
            .filter(|operation| operation.text("selfLink").contains(&parent) && is_listed(operation.text("location")));
        match (method, rest) {
            ("GET", ["clusters"]) => {
                let clusters = self.store.of_kind(&project, "clusters").filter(|(link, _)| is_listed(link.place()));
                let clusters: Vec<_> = clusters.map(|(link, cluster)| self.show_cluster(link, cluster)).collect();
                Ok(without_empty(json!({"clusters": clusters, "missingZones": missing})))
            }
            ("GET", ["operations"]) => {
                Ok(without_empty(json!({"operations": operations.collect::<Vec<_>>(), "missingZones": missing})))
            }
            ("GET", ["operations", name]) => {
                operations.find(|operation| operation["name"] == *name).cloned().ok_or_else(|| not_found(name))
            }
            ("POST", ["clusters"]) => {
                self.create_cluster(call, cluster_link(&project, place, call.body["cluster"].text("name")))
            }
            ("GET" | "DELETE", ["clusters", name]) => {
                let link = cluster_link(&project, place, name);
                let cluster = self.store.get(&link).ok_or_else(|| not_found(&link))?;
                if method == "GET" { Ok(self.show_cluster(&link, cluster)) } else { self.delete_cluster(call, link) }
            }
            _ => Err(Error::usual(404)),
        }
    }

    /// Endpoints are added on the way out, since ports differ from run to run and dumps must not.
    fn show_cluster(&self, link: &Link, cluster: &Value) -> Value {
        let mut shown = self.show(link, cluster);
        if let Some(server) = self.api_servers.get(cluster.id()).or(self.api_servers.get(&link.name)) {
            let mut addresses = json!({"enabled": true, "privateEndpoint": server.address});
            if !server.private {
                overwrite(&mut addresses, json!({"enablePublicEndpoint": true, "publicEndpoint": server.address}));
            }
            let endpoints = json!({
                "endpoint": server.address,
                "masterAuth": {"clusterCaCertificate": server.authority},
                "controlPlaneEndpointsConfig": {"ipEndpointsConfig": addresses},
            });
            json_patch::merge(&mut shown, &endpoints);
        }
        shown
    }

    /// A cluster by its id or its name, whatever else shares that name.
    pub(crate) fn cluster(&self, word: &str) -> Option<&Value> {
        let mut clusters = self.store.all().filter(|(link, _)| link.is("clusters"));
        clusters.find(|(link, cluster)| link.name == word || cluster.id() == word).map(|(_, cluster)| cluster)
    }

    fn is_missing(&self, place: &str) -> bool {
        self.setup.missing_zones.iter().any(|zone| zone == place || region_of(zone) == place)
    }

    fn create_cluster(&mut self, call: &Call, link: Link) -> Result {
        let invalid = |message: String| Error::new(400, "invalid", message);
        if !link::is_name(&link.name) || link.name.len() > MAX_NAME_LENGTH {
            return Err(invalid(format!("The cluster's name {:?} is not valid.", link.name)));
        }
        if self.store.get(&link).is_some() {
            return Err(Error::new(409, "alreadyExists", format!("Already exists: {link}.")));
        }
        let mut cluster = without(call.body["cluster"].clone(), &["id", "endpoint"]);
        let nodes = cluster["initialNodeCount"].as_u64().unwrap_or_default();
        if nodes > MAX_NODES {
            return Err(invalid(format!("A cluster starts with at most {MAX_NODES} nodes.")));
        }
        overwrite(&mut cluster, json!({"createTime": "now", "status": "PROVISIONING"}));
        let cluster = self.complete(&link, cluster).map_err(invalid)?;
        let targets = super::references::targets(&link, &cluster);
        if let Some(absent) = targets.iter().find(|target| self.store.get(target).is_none()) {
            return Err(invalid(format!("{absent} does not exist.")));
        }
        let (network, prefix) = (cluster["networkConfig"].text("network").to_owned(), prefix(&cluster));
        self.store.put(&link, cluster);
        self.add_nodes(&link, nodes).map_err(invalid)?;
        let host = Link::parse(&network).map_or(link.project.clone(), |network| network.project);
        let rule = json!({"network": network, "targetTags": [format!("{prefix}node")], "creationTimestamp": "now"});
        self.add(&Link::new(&host, "global", Kind::of("firewalls"), &format!("{prefix}all")), rule).map_err(invalid)?;
        Ok(self.start_cluster_operation(call, "create", link, |gcp, link| {
            gcp.store.change(link, |cluster| cluster["status"] = "RUNNING".into());
        }))
    }

    fn delete_cluster(&mut self, call: &Call, link: Link) -> Result {
        if self.is_busy(&link) {
            return Err(Error::new(400, "failedPrecondition", "Cluster is running incompatible operation."));
        }
        self.store.change(&link, |cluster| cluster["status"] = "STOPPING".into());
        Ok(self.start_cluster_operation(call, "delete", link, Self::remove_cluster))
    }

    /// Removes what GKE made for the cluster, and nothing that Kubernetes made.
    fn remove_cluster(&mut self, link: &Link) {
        let Some(cluster) = self.store.remove(link) else { return };
        let prefix = prefix(&cluster);
        let tag = format!("{prefix}node");
        let host = Link::parse(cluster["networkConfig"].text("network")).map(|network| network.project);
        let nodes = self.store.of_kind(&link.project, "instances");
        let nodes = nodes.filter(|(_, instance)| instance["tags"].texts("items").contains(&tag.as_str()));
        let rules = self.store.of_kind(host.as_deref().unwrap_or(&link.project), "firewalls");
        let rules = rules.filter(|(rule, _)| rule.name.starts_with(&prefix));
        let managers = cluster.items("nodePools").iter().flat_map(|pool| pool.texts("instanceGroupUrls"));
        let own: Vec<_> =
            nodes.chain(rules).map(|(link, _)| link.clone()).chain(managers.filter_map(Link::parse)).collect();
        for link in own {
            self.remove_with_parts(&link);
        }
    }

    fn start_cluster_operation(&mut self, call: &Call, verb: &str, link: Link, apply: fn(&mut Self, &Link)) -> Value {
        let operation = self.cluster_operation(verb, &link, &self.next_operation_name());
        let (index, id) = (self.cluster_operations.len(), self.id_of(&link));
        self.cluster_operations.push(operation.clone());
        let first_entry = self.audit_start(call, verb, &link, &operation);
        self.schedule(verb, &link.clone(), move |gcp, result| {
            let mut ending = json!({"status": "DONE", "endTime": time::rfc3339(gcp.now)});
            match &result {
                Ok(()) => apply(gcp, &link),
                Err(error) => {
                    ending["error"] = json!({"code": error.rpc_code().0, "message": error.message});
                    if gcp.id_of(&link) == id {
                        gcp.store.change(&link, |cluster| cluster["status"] = "ERROR".into());
                    }
                }
            }
            overwrite(&mut gcp.cluster_operations[index], ending);
            gcp.audit_end(first_entry, &result);
        });
        operation
    }

    /// Its links hold the project's number.
    pub(super) fn cluster_operation(&self, verb: &str, cluster: &Link, name: &str) -> Value {
        let parent = format!("{CONTAINER}/{}", gke_parent(&self.project_number(&cluster.project), cluster.place()));
        json!({
            "name": name, "operationType": format!("{}_CLUSTER", verb.to_uppercase()), "status": "RUNNING",
            "location": cluster.place(), "zone": cluster.place(), "startTime": time::rfc3339(self.now),
            "selfLink": format!("{parent}/operations/{name}"), "targetLink": format!("{parent}/clusters/{}", cluster.name),
        })
    }

    /// A world's record of a past operation.
    pub(super) fn add_cluster_operation(&mut self, given: Value) -> std::result::Result<String, String> {
        let cluster = Link::parse(given.text("targetLink")).unwrap_or_else(|| {
            let project = given["project"].as_str().unwrap_or(&self.setup.project);
            cluster_link(project, given["location"].as_str().unwrap_or(DEFAULT_ZONE), given.text("cluster"))
        });
        if cluster.name.is_empty() {
            return Err("an operation needs `cluster` or `targetLink`".into());
        }
        let unnamed = format!("operation-{}", uuid(&format!("{cluster} {}", self.cluster_operations.len())));
        let name = given["name"].as_str().unwrap_or(&unnamed).to_owned();
        let mut defaults = self.cluster_operation("delete", &cluster, &name);
        let mut operation = without(given, &["project", "cluster", "selfLink"]);
        if operation["status"].as_str().is_none_or(|status| status == "DONE") {
            let end = operation["endTime"].as_str().unwrap_or("now");
            overwrite(&mut defaults, json!({"status": "DONE", "startTime": end, "endTime": end}));
        }
        fill(&mut operation, defaults)?;
        for field in ["startTime", "endTime"] {
            if let Some(text) = operation[field].as_str() {
                operation[field] = time::rfc3339(time::parse_time(text, self.now)?).into();
            }
        }
        self.add_place(cluster.place());
        self.cluster_operations.push(operation);
        Ok(name)
    }
}
