//! One account in one region, as the engine sees it.

use async_trait::async_trait;
use unsnag_cloud::dns::Dns;
use unsnag_cloud::{Cloud, CloudError, DataSnapshot, OperationState, ReadRequest, Restorer, Skew, Snapshot};
use unsnag_core::{Inventory, OperationId, Remedy, Scope};
use uuid::Uuid;

use crate::account::Aws;
use crate::kinds::{KINDS, Kind};
use crate::observe;
use crate::wire::Api;

fn api_of(remedy: &Remedy) -> Api {
    Kind::of(remedy.target.as_str()).map_or(Api::Ec2, Kind::api)
}

#[async_trait]
impl Cloud for Aws {
    fn scope(&self) -> &Scope {
        &self.scope
    }

    fn skew(&self) -> &Skew {
        &self.client.skew
    }

    async fn observe(&self, read_request: ReadRequest<'_>) -> Result<Inventory, CloudError> {
        observe::observe(self, read_request).await
    }

    async fn turn_to_prepare(&self) {
        self.client.limits.turn_to_prepare().await;
    }

    async fn save(&self, remedy: &Remedy) -> Result<Snapshot, CloudError> {
        Ok(Snapshot { configuration: KINDS.of(remedy)?.back_up(self, remedy).await?, version: None })
    }

    async fn turn(&self, remedy: &Remedy) {
        self.client.limits.turn_to_change(api_of(remedy)).await;
    }

    /// None of these calls takes a token, and each is safe to repeat.
    async fn start(&self, remedy: &Remedy, snapshot: &Snapshot, _: Uuid) -> Result<Option<OperationId>, CloudError> {
        KINDS.delete(self, remedy, &snapshot.configuration).await
    }

    /// AWS gives no operations, so only a read can tell.
    async fn follow(&self, _: &Remedy, operation: &OperationId) -> Result<OperationState, CloudError> {
        Err(crate::wire::absent(operation.as_str()))
    }

    async fn is_done(&self, remedy: &Remedy) -> Result<bool, CloudError> {
        self.client.limits.turn_to_read_back().await;
        Ok(self.target_of(remedy).await?.is_none())
    }

    async fn snapshot_data(
        &self,
        remedy: &Remedy,
        saved: &Snapshot,
        token: Uuid,
    ) -> Result<Option<DataSnapshot>, CloudError> {
        KINDS.of(remedy)?.snapshot(self, remedy, &saved.configuration, token).await
    }

    fn dns(&self) -> Option<Dns<'_>> {
        Some(self.route53())
    }

    fn restorer(&self) -> Option<&dyn Restorer> {
        Some(self)
    }
}
