//! A compartment tree in one region, as the engine sees it.

use async_trait::async_trait;
use unsnag_cloud::dns::Dns;
use unsnag_cloud::{Cloud, CloudError, DataSnapshot, OperationState, ReadRequest, Restorer, Skew, Snapshot};
use unsnag_core::{Inventory, OperationId, Remedy, Scope};
use uuid::Uuid;

use crate::change::Change;
use crate::kinds::back_up_volume;
use crate::observe;
use crate::tree::Oci;

#[async_trait]
impl Cloud for Oci {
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

    async fn snapshot_data(
        &self,
        _: &Remedy,
        saved: &Snapshot,
        token: Uuid,
    ) -> Result<Option<DataSnapshot>, CloudError> {
        back_up_volume(&self.client, &saved.configuration, token).await
    }

    fn dns(&self) -> Option<Dns<'_>> {
        Some(self.oci_dns())
    }

    fn restorer(&self) -> Option<&dyn Restorer> {
        Some(&self.client)
    }
}
