//! What the engine needs from a cloud.

use async_trait::async_trait;
use unsnag_core::{Inventory, OperationId, Remedy, ResourceId, Scope};
use uuid::Uuid;

use crate::dns::Dns;
use crate::{CloudError, ReadRequest, Restorer, Skew};

/// One scope of one cloud. It reads and acts, and decides nothing.
#[async_trait]
pub trait Cloud: Send + Sync {
    fn scope(&self) -> &Scope;

    fn skew(&self) -> &Skew;

    /// Reads resources first and their owners after. A failed read is a gap; only bad credentials are an error.
    async fn observe(&self, read_request: ReadRequest<'_>) -> Result<Inventory, CloudError>;

    /// Waits until it is worth beginning a step, where steps that begin together share their reads.
    async fn turn_to_prepare(&self) {}

    /// Reads the full configuration of what the remedy changes.
    async fn save(&self, remedy: &Remedy) -> Result<Snapshot, CloudError>;

    /// Returns when the rate limit allows this change.
    async fn turn(&self, remedy: &Remedy);

    /// Sends the change once, on condition that the snapshot still holds. A repeat carries the same token.
    async fn start(&self, remedy: &Remedy, snapshot: &Snapshot, token: Uuid)
    -> Result<Option<OperationId>, CloudError>;

    async fn follow(&self, remedy: &Remedy, operation: &OperationId) -> Result<OperationState, CloudError>;

    /// Whether a read shows the remedy done. A `Wait` may come with nothing but its target.
    async fn is_done(&self, remedy: &Remedy) -> Result<bool, CloudError>;

    /// Starts the snapshot of the remedy's target that this token stands for, or finds it. Nothing until it is complete.
    async fn snapshot_data(
        &self,
        remedy: &Remedy,
        _saved: &Snapshot,
        _token: Uuid,
    ) -> Result<Option<DataSnapshot>, CloudError> {
        Err(CloudError::unknown_change(&remedy.summary))
    }

    fn dns(&self) -> Option<Dns<'_>> {
        None
    }

    /// How its changes are undone, if they can be.
    fn restorer(&self) -> Option<&dyn Restorer> {
        None
    }
}

pub struct Snapshot {
    /// May hold secrets: it goes to the backups and nowhere else.
    pub configuration: serde_json::Value,
    /// An etag, or whatever else makes the change conditional.
    pub version: Option<String>,
}

/// A complete copy of a volume.
pub struct DataSnapshot {
    pub id: ResourceId,
    pub monthly_usd: f64,
}

#[derive(Debug)]
pub enum OperationState {
    Running,
    Succeeded,
    Failed(CloudError),
}
