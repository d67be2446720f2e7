//! A compartment tree in one region, signed in to.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use jiff::Timestamp;
use tokio::sync::{Mutex, OnceCell};
use unsnag_cloud::CloudError;
use unsnag_cloud::answers::found;
use unsnag_cloud::dns::ZoneCache;
use unsnag_core::{ClusterId, Scope};
use unsnag_kubernetes::{Endpoint, Kubernetes};

use crate::client::Route;
use crate::endpoint::Service;
use crate::kind::Kind;
use crate::kinds::COMPARTMENT;
use crate::model::Item;
use crate::work_request::WorkRequest;
use crate::{CLOUD, Client, DesiredResources};

/// Lives for one run: it remembers the compartments, and what Audit said of each work request.
pub struct Oci {
    pub(crate) scope: Scope,
    pub(crate) client: Client,
    pub(crate) desired_state: DesiredResources,
    pub(crate) kubernetes: Arc<Kubernetes>,
    /// The command-line words that gave the wishes and the profile, for suggested commands.
    pub(crate) arguments: Vec<String>,
    pub(crate) in_scope: OnceCell<Vec<String>>,
    pub(crate) in_tenancy: OnceCell<Vec<String>>,
    pub(crate) requests: Mutex<HashMap<String, Option<String>>>,
    /// By cluster.
    pub(crate) api_servers: Mutex<HashMap<String, Vec<Endpoint>>>,
    pub(crate) domains: OnceCell<Vec<String>>,
    /// The clusters whose nodes have each address.
    pub(crate) node_addresses: Mutex<Option<HashMap<String, BTreeSet<ClusterId>>>>,
    /// For each kind and compartment whose list is long, when that was first read.
    pub(crate) long_lists: Mutex<HashMap<(&'static str, String), Timestamp>>,
    pub(crate) zones: ZoneCache,
}

impl Oci {
    pub fn new(
        client: Client,
        compartment: &str,
        desired_state: DesiredResources,
        kubernetes: Arc<Kubernetes>,
        arguments: Vec<String>,
    ) -> Self {
        let (account, region) = (client.credentials.tenancy.clone(), Some(client.endpoints.region.clone()));
        let scope = Scope { cloud: CLOUD.to_owned(), account, root: compartment.to_owned(), region };
        Self {
            scope,
            client,
            desired_state,
            kubernetes,
            arguments,
            in_scope: Default::default(),
            in_tenancy: Default::default(),
            requests: Default::default(),
            api_servers: Default::default(),
            domains: Default::default(),
            node_addresses: Default::default(),
            long_lists: Default::default(),
            zones: Default::default(),
        }
    }

    pub async fn contains(&self, compartment: &str) -> Result<bool, CloudError> {
        Ok(self.scope.root == compartment || self.compartments().await?.iter().any(|id| id == compartment))
    }

    /// Whether this region shows the resource. Events do not name their region.
    pub async fn shows(&self, id: &str) -> Result<bool, CloudError> {
        Ok(self.client.compartment_of(id).await?.is_some())
    }

    /// The regions that the tenancy can use. It takes the right to inspect the tenancy.
    pub async fn subscribed_regions(&self) -> Result<Vec<String>, CloudError> {
        #[derive(serde::Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Subscription {
            region_name: String,
            status: String,
        }
        let route = Route::new(Service::Identity, "tenancies").join(&self.scope.account).join("regionSubscriptions");
        let subscriptions: Vec<Subscription> = self.client.get(&route).await?;
        Ok(subscriptions.into_iter().filter(|it| it.status == "READY").map(|it| it.region_name).collect())
    }

    pub(crate) async fn availability_domains(&self) -> Result<&Vec<String>, CloudError> {
        let list = || async {
            let route = Route::new(Service::Identity, "availabilityDomains");
            let all: Vec<serde_json::Value> =
                self.client.list(&route, &[("compartmentId", &self.scope.account)]).await?;
            Ok(all.iter().filter_map(|domain| Some(domain["name"].as_str()?.to_owned())).collect())
        };
        self.domains.get_or_try_init(list).await
    }

    /// The load balancers whose listeners the operator's files and flags name.
    pub fn listener_hosts(&self) -> impl Iterator<Item = &str> {
        self.desired_state.listener_hosts()
    }

    /// How a work request stands, in OCI's words, and its load balancer.
    pub async fn work_request(&self, id: &str) -> Result<Option<(String, Option<String>)>, CloudError> {
        let request = self.client.work_request(id).await?;
        Ok(request.map(|request| (request.account(), request.balancer().map(str::to_owned))))
    }
}

impl Client {
    /// The narrowest scope in which to look at the resource. Nothing if the region does not show it.
    pub async fn compartment_of(&self, id: &str) -> Result<Option<String>, CloudError> {
        let Some(kind) = Kind::of_id(id) else {
            return Ok(self.work_request(id).await?.map(|request| request.compartment_id));
        };
        let item = found(self.get::<Item>(&kind.one(id)).await)?;
        Ok(item.map(|item| if *kind == COMPARTMENT { item.id } else { item.compartment_id }).map(Into::into))
    }

    pub(crate) async fn work_request(&self, id: &str) -> Result<Option<WorkRequest>, CloudError> {
        let Some(flavour) = WorkRequest::flavour_of(id) else { return Ok(None) };
        let Some(mut request) = found(self.get::<WorkRequest>(&WorkRequest::route(flavour, id)).await)? else {
            return Ok(None);
        };
        // A load balancer's work request need not say where it is.
        if let Some(balancer) = request.balancer().filter(|_| request.compartment_id.is_empty()) {
            request.compartment_id = self.get::<Item>(&flavour.kind().one(balancer)).await?.compartment_id.into();
        }
        request.load_errors(self, flavour).await?;
        Ok(Some(request))
    }
}
