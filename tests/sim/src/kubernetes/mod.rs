//! Kubernetes API servers: one for each cluster under a world's `kubernetes`, each with its own port and authority.

mod api;
mod cluster;
mod handle;
pub(crate) mod tls;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::Value;
use tokio::sync::mpsc;

pub(crate) use self::api::refuse;
use self::cluster::Cluster;
use self::tls::Port;
use crate::json::Fields;
use crate::settings::Settings;
use crate::wire::{Request, Response};
use crate::world::World;

/// Every simulated API server accepts it, as from a kubeconfig.
pub const KUBERNETES_TOKEN: &str = "EXAMPLE-SECRET-KUBECONFIG-TOKEN-NEVER-LOG";

/// What a cloud advertises of a cluster's API server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ApiServer {
    /// `HOST:PORT`
    pub address: String,
    /// The cluster's certificate authority: PEM, in base64.
    pub authority: String,
    pub private: bool,
}

pub(crate) struct Kubernetes {
    clusters: BTreeMap<String, Cluster>,
    settings: Settings,
    pub now: Timestamp,
    snapshots: api::Snapshots,
    /// Ports are bound as clusters appear, and served by whoever holds the other end.
    bound: mpsc::UnboundedSender<Port>,
    pub ports: Option<mpsc::UnboundedReceiver<Port>>,
}

impl Kubernetes {
    pub(crate) fn load(section: Option<Value>, settings: Settings, now: Timestamp) -> Result<Self, String> {
        let (bound, ports) = mpsc::unbounded_channel();
        let (clusters, snapshots) = Default::default();
        let mut this = Self { clusters, settings, now, snapshots, bound, ports: Some(ports) };
        match section {
            None => {}
            Some(Value::Object(entries)) => entries.iter().try_for_each(|(id, entry)| this.patch(id, entry))?,
            Some(_) => return Err("kubernetes must be an object, with an entry for each cluster's id".into()),
        }
        match this
            .clusters
            .values()
            .filter_map(|it| it.entry["answeredBy"].as_str())
            .find(|id| !this.clusters.contains_key(*id))
        {
            Some(unknown) => Err(format!("kubernetes: answeredBy names {unknown:?}, which is not listed")),
            None => Ok(this),
        }
    }

    /// Applies a JSON merge patch to a cluster's entry, which it adds if need be.
    fn patch(&mut self, id: &str, patch: &Value) -> Result<(), String> {
        let at_fault = |error: String| format!("kubernetes.{id}: {error}");
        if !self.clusters.contains_key(id) {
            let port = Port::bind(id).map_err(|error| at_fault(error.to_string()))?;
            self.clusters.insert(id.into(), Cluster::new(id, &port));
            // Nobody receives once the simulator has stopped.
            let _ = self.bound.send(port);
        }
        let now = self.now;
        self.cluster(id)?.patch(patch, now).map_err(at_fault)
    }

    fn cluster(&mut self, id: &str) -> Result<&mut Cluster, String> {
        self.clusters.get_mut(id).ok_or_else(|| format!("no cluster {id:?} is listed under kubernetes"))
    }

    pub(crate) fn api_servers(&self) -> BTreeMap<String, ApiServer> {
        let advertised = |cluster: &Cluster| match self.clusters.get(cluster.entry.text("answeredBy")) {
            Some(other) => ApiServer { address: other.api_server().address, ..cluster.api_server() },
            None => cluster.api_server(),
        };
        self.clusters.iter().map(|(id, cluster)| (id.clone(), advertised(cluster))).collect()
    }

    pub(crate) fn dump(&self) -> Option<Value> {
        (!self.clusters.is_empty()).then(|| self.clusters.iter().map(|(id, it)| (id, it.entry.clone())).collect())
    }
}

/// What the API servers need of the clouds.
impl World {
    pub(crate) fn advertise_api_servers(&mut self) {
        self.oci.api_servers = self.kubernetes.api_servers();
        self.aws.api_servers = self.kubernetes.api_servers();
        self.gcp.api_servers = self.kubernetes.api_servers();
    }

    pub(crate) fn serve_kubernetes(&mut self, request: &Request) -> Response {
        let id = request.cluster.as_deref().unwrap_or_default();
        let token = request.header("authorization").and_then(|value| value.strip_prefix("Bearer "));
        let (user, born) = (token.and_then(|token| self.kubernetes_user(id, token)), self.cluster_created(id));
        self.kubernetes.serve(id, request, user, born)
    }

    /// Whom a bearer token stands for at this cluster.
    fn kubernetes_user(&self, cluster: &str, token: &str) -> Option<String> {
        match (token, self.gcp.cluster(cluster)) {
            (KUBERNETES_TOKEN, _) => Some("operator".to_owned()),
            (_, Some(_)) => self.gcp.gke_user(token),
            (_, None) => self.aws.cluster_user(cluster, token).or_else(|| self.oci.cluster_user(cluster, token)),
        }
    }

    fn cluster_created(&self, id: &str) -> Option<Timestamp> {
        let on_oci = self.oci.resource(id).map(|cluster| cluster["metadata"].text("timeCreated"));
        let written = on_oci.or_else(|| Some(self.gcp.cluster(id)?.text("createTime")));
        written.map_or_else(|| self.aws.cluster_created(id), |time| time.parse().ok())
    }
}
