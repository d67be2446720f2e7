//! A project, with the service projects that share its networks, as the engine sees it.

use std::collections::BTreeSet;
use std::sync::Arc;

use async_trait::async_trait;
use unsnag_cloud::{Cloud, CloudError, OperationState, ReadRequest, Restorer, Skew, Snapshot};
use unsnag_core::{Inventory, OperationId, Remedy, Scope};
use unsnag_kubernetes::Kubernetes;
use uuid::Uuid;

use crate::change::{self, Deletion};
use crate::{CLOUD, Client, observe};

/// Under Shared VPC a load balancer and its firewall rules lie in two projects, so one scope holds both.
pub struct Gcp {
    scope: Scope,
    pub(crate) projects: BTreeSet<String>,
    pub(crate) client: Client,
    pub(crate) kubernetes: Arc<Kubernetes>,
    /// The command-line words that name this scope, for suggested commands.
    pub(crate) arguments: Vec<String>,
}

impl Gcp {
    /// The ids must have passed [`crate::project_id`].
    pub fn new(
        client: Client,
        project: &str,
        service_projects: &[String],
        kubernetes: Arc<Kubernetes>,
        arguments: Vec<String>,
    ) -> Self {
        let scope =
            Scope { cloud: CLOUD.to_owned(), account: project.to_owned(), root: project.to_owned(), region: None };
        let projects = service_projects.iter().cloned().chain([project.to_owned()]).collect();
        Self { scope, projects, client, kubernetes, arguments }
    }

    pub fn contains(&self, project: &str) -> bool {
        self.projects.contains(project)
    }
}

#[async_trait]
impl Cloud for Gcp {
    fn scope(&self) -> &Scope {
        &self.scope
    }

    fn skew(&self) -> &Skew {
        &self.client.skew
    }

    async fn observe(&self, look: ReadRequest<'_>) -> Result<Inventory, CloudError> {
        observe::observe(self, look).await
    }

    async fn save(&self, remedy: &Remedy) -> Result<Snapshot, CloudError> {
        Deletion::of(remedy)?.save(&self.client).await
    }

    async fn turn(&self, _: &Remedy) {
        self.client.changes.turn().await;
    }

    async fn start(&self, remedy: &Remedy, _: &Snapshot, token: Uuid) -> Result<Option<OperationId>, CloudError> {
        Deletion::of(remedy)?.send(&self.client, token).await.map(Some)
    }

    async fn follow(&self, _: &Remedy, operation: &OperationId) -> Result<OperationState, CloudError> {
        change::follow(&self.client, operation).await
    }

    async fn is_done(&self, remedy: &Remedy) -> Result<bool, CloudError> {
        Deletion::of(remedy)?.is_done(&self.client).await
    }

    fn restorer(&self) -> Option<&dyn Restorer> {
        Some(&self.client)
    }
}
