//! What a test can see of Google Cloud, and do to it.

use serde_json::{Value, json};

use super::auth::{CREDENTIAL_KINDS, KUBECONFIG_FILE, credential_file};
use super::pubsub_push;
use crate::environment::owned;
use crate::handle::valid;
use crate::s3::GCS_PREFIX;
use crate::{Handle, Reply};

/// Of inherited variables that could give a client real credentials or a real endpoint.
pub(crate) const VARIABLE_PREFIXES: [&str; 8] =
    ["GOOGLE_", "GCE_", "GCLOUD_", "CLOUDSDK_", "UNSNAG_GCP_", "UNSNAG_GCS_", "KUBECONFIG", "KUBERNETES_SERVICE_"];

impl Handle {
    /// A call by another principal, such as Terraform: audited, but not logged, throttled or subject to faults.
    pub fn gcp_call(&self, method: &str, path: &str, body: Option<Value>) -> Reply {
        self.state().world.gcp.call_as_pipeline(method, path, body)
    }

    /// The Admin Activity log, oldest first.
    pub fn gcp_audit_entries(&self) -> Vec<Value> {
        self.state().world.gcp.audit.clone()
    }

    /// The first and last entries of a deletion, whatever the real state of `cluster`: a name, an id or a path.
    pub fn gcp_cluster_deleted_entries(&self, cluster: &str) -> [Value; 2] {
        self.state().world.gcp.cluster_deleted_entries(cluster)
    }

    /// The entry of a request to delete `service`, given as `NAMESPACE/NAME`.
    pub fn gcp_service_deleted_entry(&self, cluster: &str, service: &str, uid: &str) -> Value {
        let (namespace, name) = service.split_once('/').unwrap_or(("default", service));
        self.state().world.gcp.service_deleted_entry(cluster, namespace, name, uid)
    }

    /// A path for `GOOGLE_APPLICATION_CREDENTIALS`. `kind` is `user`, `key`, `federation` or `impersonation`.
    #[track_caller]
    pub fn gcp_credentials(&self, kind: &str) -> String {
        valid(self.try_gcp_credentials(kind))
    }

    fn try_gcp_credentials(&self, kind: &str) -> Result<String, String> {
        if !CREDENTIAL_KINDS.contains(&kind) {
            return Err(format!("the kinds of credentials are {}, not {kind:?}", CREDENTIAL_KINDS.join(", ")));
        }
        Ok(self.folder().join(credential_file(kind)).display().to_string())
    }

    /// `bucket/name` of every object in Cloud Storage.
    pub fn gcs_keys(&self) -> Vec<String> {
        self.state().world.gcs.keys()
    }

    pub(crate) fn gcp_environment(&self) -> Vec<(String, String)> {
        let (url, address) = (self.url(), self.0.address.to_string());
        let file = |name| self.folder().join(name).display().to_string();
        owned([
            ("UNSNAG_GCP_ENDPOINT", url),
            ("UNSNAG_GCS_ENDPOINT", &format!("{url}{}", GCS_PREFIX.trim_end_matches('/'))),
            ("GOOGLE_APPLICATION_CREDENTIALS", &self.gcp_credentials("user")),
            ("GOOGLE_COMPUTE_CUSTOM_ENDPOINT", &format!("{url}/compute/v1/")),
            ("GOOGLE_CONTAINER_CUSTOM_ENDPOINT", &format!("{url}/v1/")),
            ("GCE_METADATA_HOST", &address),
            ("GCE_METADATA_IP", &address),
            ("GCE_METADATA_ROOT", &address),
            ("CLOUDSDK_CONFIG", &file("absent")),
            ("KUBECONFIG", &file(KUBECONFIG_FILE)),
        ])
    }

    /// The routes under `/_sim/gcp/`.
    pub(crate) fn control_gcp(
        &self,
        method: &str,
        segments: &[&str],
        body: impl FnOnce() -> Result<Value, String>,
    ) -> Result<Value, String> {
        Ok(match (method, segments) {
            ("GET", ["audit"]) => json!(self.gcp_audit_entries()),
            ("GET", ["cluster-deleted", cluster]) => json!(self.gcp_cluster_deleted_entries(cluster)),
            ("GET", ["service-deleted", cluster, namespace, name, uid]) => {
                self.gcp_service_deleted_entry(cluster, &format!("{namespace}/{name}"), uid)
            }
            ("POST", ["push"]) => pubsub_push(&body()?),
            ("GET", ["credentials", kind]) => json!(self.try_gcp_credentials(kind)?),
            ("GET", ["objects"]) => json!(self.gcs_keys()),
            _ => return Err(format!("no control endpoint {method} /_sim/gcp/{}", segments.join("/"))),
        })
    }
}
