//! A project, with the service projects that share its networks, as the engine sees it.

use async_trait::async_trait;
use unsnag_cloud::dns::Dns;
use unsnag_cloud::{Cloud, CloudError, DataSnapshot, OperationState, ReadRequest, Restorer, Skew, Snapshot};
use unsnag_core::{Inventory, OperationId, Remedy, Scope};
use uuid::Uuid;

use crate::change::Deletion;
use crate::projects::Gcp;
use crate::{change, disks, observe};

#[async_trait]
impl Cloud for Gcp {
    fn scope(&self) -> &Scope {
        &self.scope
    }

    fn skew(&self) -> &Skew {
        &self.client.skew
    }

    async fn observe(&self, read_request: ReadRequest<'_>) -> Result<Inventory, CloudError> {
        observe::observe(self, read_request).await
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

    async fn snapshot_data(
        &self,
        remedy: &Remedy,
        saved: &Snapshot,
        token: Uuid,
    ) -> Result<Option<DataSnapshot>, CloudError> {
        disks::snapshot(&self.client, remedy, &saved.configuration, token).await
    }

    fn dns(&self) -> Option<Dns<'_>> {
        Some(self.cloud_dns())
    }

    fn restorer(&self) -> Option<&dyn Restorer> {
        Some(&self.client)
    }
}
