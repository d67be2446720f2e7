//! Admin Activity log entries.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::clusters::cluster_link;
use super::compute::Route;
use super::dispatch::{self, Call};
use super::error::{Error, Result};
use super::kind::Level;
use super::link::{Link, gke_parent};
use super::{DEFAULT_ZONE, Gcp, auth, numeric_id, uuid};
use crate::json::{Fields, overwrite, without};
use crate::time;

const CALLER_IP: &str = "203.0.113.24";

/// A log entry as a push subscription delivers it.
pub fn pubsub_push(entry: &Value) -> Value {
    let (id, time) = (&numeric_id(&entry.to_string())[..17], &entry["receiveTimestamp"]);
    let project = entry["resource"]["labels"].text("project_id");
    json!({
        "message": {
            "attributes": {"logging.googleapis.com/timestamp": entry["timestamp"]},
            "data": BASE64_STANDARD.encode(entry.to_string()),
            "messageId": id, "message_id": id, "publishTime": time, "publish_time": time,
        },
        "subscription": format!("projects/{project}/subscriptions/unsnag"),
    })
}

fn cluster_resource(kind: &str, link: &Link) -> Value {
    json!({"type": kind, "labels": {"project_id": link.project, "location": link.place(), "cluster_name": link.name}})
}

impl Gcp {
    fn entry(&self, project: &str, resource: Value, mut payload: Value) -> Value {
        payload["@type"] = "type.googleapis.com/google.cloud.audit.AuditLog".into();
        let now = time::rfc3339(self.now);
        json!({
            "insertId": uuid(&format!("{now} {} {payload}", self.audit.len())),
            "logName": format!("projects/{project}/logs/cloudaudit.googleapis.com%2Factivity"),
            "protoPayload": payload, "resource": resource, "severity": "NOTICE",
            "timestamp": now, "receiveTimestamp": now,
        })
    }

    fn request_entry(&self, caller: &str, agent: &str, verb: &str, link: &Link) -> Value {
        let (resource, mut payload) = if link.is("clusters") {
            let method = if verb == "delete" { "DeleteCluster" } else { "CreateCluster" };
            let payload = json!({
                "serviceName": "container.googleapis.com",
                "methodName": format!("google.container.v1.ClusterManager.{method}"),
                "resourceName": format!("{}/clusters/{}", gke_parent(&link.project, link.place()), link.name),
                "request": {"@type": format!("type.googleapis.com/google.container.v1alpha1.{method}Request"),
                            "name": link.to_string()},
                "resourceLocation": {"currentLocations": [link.place()]},
            });
            (cluster_resource("gke_cluster", link), payload)
        } else {
            let method = format!("compute.{}.{verb}", link.kind.api_name(link.level()));
            let payload = json!({
                "serviceName": "compute.googleapis.com", "methodName": format!("v1.{method}"),
                "resourceName": link.to_string(), "request": {"@type": format!("type.googleapis.com/{method}")},
                "resourceLocation": {"currentLocations": [link.place()]},
            });
            (self.compute_resource(link), payload)
        };
        payload["authenticationInfo"] = json!({"principalEmail": caller});
        payload["requestMetadata"] =
            json!({"callerIp": CALLER_IP, "callerSuppliedUserAgent": format!("{agent},gzip(gfe)")});
        self.entry(&link.project, resource, payload)
    }

    fn compute_resource(&self, link: &Link) -> Value {
        let word = match link.kind.collection {
            "firewalls" => "firewall_rule".into(),
            "addresses" => "reserved_address".into(),
            _ => link.kind.snake_case(),
        };
        let mut labels =
            json!({"project_id": link.project, format!("{word}_id"): self.id_of(link).unwrap_or_default()});
        if link.is("subnetworks") {
            labels["subnetwork_name"] = link.name.clone().into();
        }
        if link.level() != Level::Global {
            labels["location"] = link.place().into();
        }
        json!({"type": format!("gce_{word}"), "labels": labels})
    }

    fn first_entry(&self, caller: &str, agent: &str, verb: &str, link: &Link, operation: &Value) -> Value {
        let mut entry = self.request_entry(caller, agent, verb, link);
        let producer = entry["protoPayload"]["serviceName"].clone();
        let kind = if link.is("clusters") { "google.container.v1alpha1.Operation" } else { "operation" };
        entry["operation"] = json!({"id": operation["name"], "producer": producer, "first": true});
        entry["protoPayload"]["response"] = without(operation.clone(), &["kind"]);
        entry["protoPayload"]["response"]["@type"] = format!("type.googleapis.com/{kind}").into();
        entry
    }

    fn last_entry(&self, first: Value, result: &Result<()>) -> Value {
        let mut payload = without(first["protoPayload"].clone(), &["response"]);
        let is_gke = first["resource"]["type"] == "gke_cluster";
        if is_gke {
            payload = without(payload, &["authenticationInfo", "requestMetadata", "request"]);
            let kind = &first["protoPayload"]["response"]["operationType"];
            overwrite(&mut payload, json!({"status": {}, "metadata": {"operationType": kind}}));
        }
        let mut entry = self.entry(first["resource"]["labels"].text("project_id"), first["resource"].clone(), payload);
        entry["operation"] = without(first["operation"].clone(), &["first"]);
        entry["operation"]["last"] = true.into();
        if let Err(error) = result {
            let message = if is_gke { &error.message } else { error.operation_code() };
            entry["protoPayload"]["status"] = json!({"code": error.rpc_code().0, "message": message});
            entry["severity"] = "ERROR".into();
        }
        entry
    }

    /// Returns the entry, which [`Gcp::audit_end`] needs.
    pub(super) fn audit_start(&mut self, call: &Call, verb: &str, link: &Link, operation: &Value) -> Value {
        let agent = call.request.header("user-agent").unwrap_or_default();
        let entry = self.first_entry(call.caller, agent, verb, link, operation);
        self.audit.push(entry.clone());
        entry
    }

    pub(super) fn audit_end(&mut self, first: Value, result: &Result<()>) {
        self.audit.push(self.last_entry(first, result));
    }

    /// A change that is refused at once has one entry, and no operation.
    pub(super) fn audit_refusal(&mut self, call: &Call, error: &Error) {
        let segments = dispatch::segments(call.request);
        let segments: Vec<_> = segments.iter().map(String::as_str).collect();
        let method = call.request.method.as_str();
        let (verb, link) = match (Route::parse(method, &segments), &segments[..]) {
            (Some(Route { link, verb: "insert" }), _) => {
                ("insert", Link { name: call.body.text("name").into(), ..link })
            }
            (Some(route), _) if route.is_change() => {
                (route.verb, self.locate(route.link.clone()).unwrap_or(route.link))
            }
            (_, [project, _, place, "clusters", name]) if method == "DELETE" => {
                ("delete", cluster_link(project, place, name))
            }
            _ => return,
        };
        let mut entry =
            self.request_entry(call.caller, call.request.header("user-agent").unwrap_or_default(), verb, &link);
        entry["severity"] = "ERROR".into();
        entry["protoPayload"]["status"] = json!({"code": error.rpc_code().0, "message": error.message});
        if dispatch::is_compute(call.request) {
            entry["protoPayload"]["response"] = error.compute_body();
            entry["protoPayload"]["response"]["@type"] = "type.googleapis.com/error".into();
        }
        self.audit.push(entry);
    }

    /// A cluster by its path, id or name, which need not exist.
    fn any_cluster(&self, cluster: &str) -> Link {
        let known = Link::parse(cluster).or_else(|| self.only_match(&format!("clusters/{cluster}")).ok());
        known.unwrap_or_else(|| cluster_link(&self.setup.project, DEFAULT_ZONE, cluster))
    }

    pub(super) fn cluster_deleted_entries(&self, cluster: &str) -> [Value; 2] {
        let link = self.any_cluster(cluster);
        let name = format!("operation-{}-{}", self.now.as_millisecond(), uuid(&link.to_string()));
        let operation = self.cluster_operation("delete", &link, &name);
        let first = self.first_entry(&self.account(auth::PIPELINE), "google-cloud-sdk", "delete", &link, &operation);
        [first.clone(), self.last_entry(first, &Ok(()))]
    }

    pub(super) fn service_deleted_entry(&self, cluster: &str, namespace: &str, name: &str, uid: &str) -> Value {
        let link = self.any_cluster(cluster);
        let metadata = json!({
            "name": name, "namespace": namespace, "uid": uid, "deletionTimestamp": format!("{:.0}", self.now),
            "finalizers": ["service.kubernetes.io/load-balancer-cleanup"],
        });
        let payload = json!({
            "serviceName": "k8s.io", "methodName": "io.k8s.core.v1.services.delete", "status": {"code": 0},
            "resourceName": format!("core/v1/namespaces/{namespace}/services/{name}"),
            "authenticationInfo": {"principalEmail": self.account(auth::PIPELINE)},
            "requestMetadata": {"callerIp": CALLER_IP, "callerSuppliedUserAgent": "kubectl/v1.34.1"},
            "response": {"@type": "core.k8s.io/v1.Service", "apiVersion": "v1", "kind": "Service",
                         "metadata": metadata, "spec": {"type": "LoadBalancer"}},
        });
        let mut entry =
            without(self.entry(&link.project, cluster_resource("k8s_cluster", &link), payload), &["severity"]);
        entry["operation"] = json!({"id": entry["insertId"], "producer": "k8s.io", "first": true, "last": true});
        entry
    }
}
