//! What a cloud supplies so that its changes can be undone.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use unsnag_core::{Remedy, ResourceId};
use uuid::Uuid;

use crate::{Clock, CloudError, ErrorKind};

const LONGEST_CREATION: Duration = Duration::from_mins(30);

#[async_trait]
pub trait Restorer: Send + Sync {
    /// What undoing the remedy means. Nothing if it took nothing away.
    fn reversal(&self, remedy: &Remedy, saved: &Value) -> Option<Reversal>;

    /// Undoes it, and returns once a read shows that. Ids of what has come back already are the new ones.
    ///
    /// A repeat carries the same token. Only after an [`ErrorKind::Permanent`] failure does the next carry another, so
    /// that kind must mean that nothing usable was created.
    async fn restore(&self, remedy: &Remedy, saved: &Value, token: Uuid) -> Result<Restored, CloudError>;

    /// Whether it names a resource that was deleted before it, and so must come back after all the rest.
    fn comes_last(&self, _remedy: &Remedy) -> bool {
        false
    }

    /// Adds to a backup what an earlier attempt at the same change took away before it.
    fn merge(&self, _saved: &mut Value, _earlier: &Value) {}

    /// Undoes the first half of a change that never ended, and says what that was. Nothing if there was none.
    async fn roll_back(&self, _saved: &Value) -> Result<Option<String>, CloudError> {
        Ok(None)
    }
}

pub struct Reversal {
    /// As an order: "recreate load-balancer web".
    pub summary: String,
    /// What will not be as it was.
    pub losses: Vec<String>,
    /// Unset if the losses leave nothing to create.
    pub possible: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Restored {
    /// What was created. It goes on the keep list, or the next sweep would delete it again.
    pub created: Option<ResourceId>,
    /// Old ids and addresses, and what takes their place in whatever is restored after it.
    pub replaced: BTreeMap<String, String>,
    /// Losses that only trying showed.
    pub losses: Vec<String>,
}

/// Asks until the answer is there. A failure to ask is never [`ErrorKind::Permanent`], since the work may yet succeed.
pub async fn await_restored<T, Ask>(clock: &Arc<dyn Clock>, mut ask: impl FnMut() -> Ask) -> Result<T, CloudError>
where
    Ask: Future<Output = Result<Option<T>, CloudError>>,
{
    let end = clock.now() + LONGEST_CREATION;
    while clock.now() < end {
        match ask().await.map_err(half_restored)? {
            Some(answer) => return Ok(answer),
            None => clock.sleep(Duration::from_secs(1)).await,
        }
    }
    Err(CloudError::new(ErrorKind::Conflict, "it has not finished after 30 minutes; restore again to go on waiting"))
}

/// For a failure after something was created, which a repeat must find instead of creating another.
pub fn half_restored(error: CloudError) -> CloudError {
    CloudError { kind: if error.kind == ErrorKind::Permanent { ErrorKind::Conflict } else { error.kind }, ..error }
}
