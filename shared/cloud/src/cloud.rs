//! What the engine needs from a cloud.

use std::collections::BTreeSet;

use async_trait::async_trait;
use jiff::Timestamp;
use unsnag_core::{Inventory, Memory, OperationId, PlanRequest, PlanningInput, Policy, Remedy, ResourceId, Scope};
use uuid::Uuid;

use crate::dns::Dns;
use crate::{CloudError, Restorer, Skew};

/// One scope of one cloud. It reads and acts, and decides nothing.
#[async_trait]
pub trait Cloud: Send + Sync {
    fn scope(&self) -> &Scope;

    fn skew(&self) -> &Skew;

    /// Reads resources first and their owners after. A failed read is a gap; only bad credentials are an error.
    async fn observe(&self, look: ReadRequest<'_>) -> Result<Inventory, CloudError>;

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

/// What to read. It never says what is there.
#[derive(Clone, Copy)]
pub struct ReadRequest<'a> {
    pub brief: &'a PlanRequest,
    pub memory: &'a Memory,
    pub policy: &'a Policy,
    /// Set when reading again before a change. What cannot bear on this inventory's resources may be skipped.
    pub earlier: Option<&'a Inventory>,
    /// When reading again, the targets of the steps that wait for it. No other verdict of this reading is used.
    pub about: &'a BTreeSet<ResourceId>,
}

impl ReadRequest<'_> {
    /// Which of the resources read so far are worth the calls that a cloud takes for only one at a time.
    pub fn candidates(&self, inventory: &Inventory, now: Timestamp) -> BTreeSet<ResourceId> {
        let Self { brief, memory, policy, .. } = *self;
        unsnag_core::candidates(PlanningInput { inventory, memory, policy, brief, now })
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
