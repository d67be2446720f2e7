//! A compartment tree in one region, as the engine sees it.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use tokio::sync::{Mutex, OnceCell};
use unsnag_core::{Inventory, OperationId, Remedy, Scope};
use unsnag_engine::answers::found;
use unsnag_engine::{Cloud, CloudError, Look, OperationState, Restorer, Skew, Snapshot};
use unsnag_kubernetes::{Endpoint, Kubernetes};
use uuid::Uuid;

use crate::change::Change;
use crate::kind::Kind;
use crate::model::Item;
use crate::{CLOUD, Client, Wishes, observe};

/// Lives for one run: it remembers the compartments, and what Audit said of each work request.
pub struct Oci {
    scope: Scope,
    pub(crate) client: Client,
    pub(crate) wishes: Wishes,
    pub(crate) kubernetes: Arc<Kubernetes>,
    /// The command-line words that gave the wishes and the profile, for suggested commands.
    pub(crate) arguments: Vec<String>,
    pub(crate) in_scope: OnceCell<Vec<String>>,
    pub(crate) in_tenancy: OnceCell<Vec<String>>,
    pub(crate) requests: Mutex<HashMap<String, Option<String>>>,
    /// By cluster.
    pub(crate) api_servers: Mutex<HashMap<String, Vec<Endpoint>>>,
}

impl Oci {
    pub fn new(
        client: Client,
        compartment: &str,
        wishes: Wishes,
        kubernetes: Arc<Kubernetes>,
        arguments: Vec<String>,
    ) -> Self {
        let (account, region) = (client.credentials.tenancy.clone(), Some(client.endpoints.region.clone()));
        let scope = Scope { cloud: CLOUD.to_owned(), account, root: compartment.to_owned(), region };
        let (in_scope, in_tenancy, requests, api_servers) = Default::default();
        Self { scope, client, wishes, kubernetes, arguments, in_scope, in_tenancy, requests, api_servers }
    }

    pub async fn contains(&self, compartment: &str) -> Result<bool, CloudError> {
        Ok(self.scope.root == compartment || self.compartments().await?.iter().any(|id| id == compartment))
    }

    /// Whether this region shows the resource. Events do not name their region.
    pub async fn shows(&self, id: &str) -> Result<bool, CloudError> {
        Ok(self.client.compartment_of(id).await?.is_some())
    }
}

impl Client {
    /// Nothing if the region does not show the resource.
    pub async fn compartment_of(&self, id: &str) -> Result<Option<String>, CloudError> {
        let Some(kind) = Kind::of_id(id) else { return Ok(None) };
        Ok(found(self.get::<Item>(&kind.one(id)).await)?.map(|item| item.compartment_id))
    }
}

#[async_trait]
impl Cloud for Oci {
    fn scope(&self) -> &Scope {
        &self.scope
    }

    fn skew(&self) -> &Skew {
        &self.client.skew
    }

    async fn observe(&self, look: Look<'_>) -> Result<Inventory, CloudError> {
        observe::observe(self, look).await
    }

    async fn save(&self, remedy: &Remedy) -> Result<Snapshot, CloudError> {
        Change::of(remedy)?.save(&self.client).await
    }

    async fn turn(&self, _: &Remedy) {
        self.client.changes.turn().await;
    }

    async fn start(
        &self,
        remedy: &Remedy,
        snapshot: &Snapshot,
        token: Uuid,
    ) -> Result<Option<OperationId>, CloudError> {
        Change::of(remedy)?.send(&self.client, snapshot, token).await
    }

    async fn follow(&self, remedy: &Remedy, operation: &OperationId) -> Result<OperationState, CloudError> {
        Change::of(remedy)?.follow(&self.client, operation).await
    }

    async fn is_done(&self, remedy: &Remedy) -> Result<bool, CloudError> {
        Change::of(remedy)?.is_done(&self.client).await
    }

    fn restorer(&self) -> Option<&dyn Restorer> {
        Some(&self.client)
    }
}
