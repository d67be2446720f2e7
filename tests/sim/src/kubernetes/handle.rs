//! What a test can see of a cluster, and do to it. These changes are no calls: they are not logged.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::ApiServer;
use super::cluster::collection;
use crate::Handle;
use crate::handle::valid;
use crate::json::Fields;

impl Handle {
    /// What the cloud advertises of a cluster that is listed under `kubernetes`.
    pub fn api_server(&self, cluster: &str) -> Option<ApiServer> {
        self.state().world.kubernetes.api_servers().remove(cluster)
    }

    /// Applies a JSON merge patch to a cluster's entry under `kubernetes`. A new cluster gets an API server.
    #[track_caller]
    pub fn patch_kubernetes(&self, cluster: &str, patch: Value) {
        valid(self.control_kubernetes("PATCH", &[cluster], patch));
    }

    /// Adds an object, such as one of `services`, and returns its UID.
    #[track_caller]
    pub fn insert_object(&self, cluster: &str, collection: &str, object: Value) -> String {
        valid(self.control_kubernetes("POST", &[cluster, collection], object)).text("uid").into()
    }

    /// Makes the object `namespace/name` vanish at once, whatever its finalizers.
    #[track_caller]
    pub fn remove_object(&self, cluster: &str, collection: &str, namespace: &str, name: &str) {
        valid(self.control_kubernetes("DELETE", &[cluster, collection, namespace, name], Value::Null));
    }

    /// What `kubectl get COLLECTION -A -o json` prints.
    #[track_caller]
    pub fn kubectl_get(&self, cluster: &str, collection: &str) -> Value {
        valid(self.control_kubernetes("GET", &[cluster, collection], Value::Null))
    }

    /// The routes under `/_sim/kubernetes/`.
    pub(crate) fn control_kubernetes(&self, method: &str, path: &[&str], body: Value) -> Result<Value, String> {
        let world = &mut self.state().world;
        let now = world.kubernetes.now;
        Ok(match (method, path) {
            ("PATCH", [id]) => {
                world.kubernetes.patch(id, &body)?;
                world.advertise_api_servers();
                Value::Null
            }
            // A real API server's token webhook, by which it accepts the cloud's tokens.
            ("POST", [id, "token-review"]) => {
                let user = world.kubernetes_user(id, body["spec"].text("token"));
                let status = json!({"authenticated": user.is_some(), "user": {"username": user, "groups": ["cloud"]}});
                json!({"apiVersion": body["apiVersion"], "kind": "TokenReview", "status": status})
            }
            ("POST", [id, name]) => json!({"uid": world.kubernetes.cluster(id)?.insert(collection(name)?, body, now)?}),
            ("DELETE", [id, name, namespace, object]) => {
                json!(world.kubernetes.cluster(id)?.remove(collection(name)?, &format!("{namespace}/{object}"))?)
            }
            ("GET", [id, name]) => {
                let born = world.cluster_created(id).unwrap_or(Timestamp::UNIX_EPOCH);
                let items = world.kubernetes.cluster(id)?.objects(collection(name)?, born);
                json!({"apiVersion": "v1", "items": items, "kind": "List", "metadata": {"resourceVersion": ""}})
            }
            _ => return Err(format!("no control endpoint {method} kubernetes/{}", path.join("/"))),
        })
    }
}
