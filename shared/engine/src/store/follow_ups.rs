//! Which queued message goes on with a cause. With it, one cause has one series of messages, however often it repeats.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unsnag_cloud::Trigger;
use unsnag_core::Scope;
use uuid::Uuid;

use super::register::Register;
use super::{Store, StoreError, digest, writer};

#[derive(Clone, Serialize, Deserialize)]
pub struct FollowUp {
    pub series: Uuid,
    pub due: Timestamp,
    /// The latest repeat.
    pub trigger: Trigger,
}

impl Store {
    pub async fn follow_up(&self, scope: &Scope, trigger: &Trigger) -> Result<Option<FollowUp>, StoreError> {
        Ok(self.follow_ups(scope, trigger).read().await?.1)
    }

    /// Of two that write at once, either may stand.
    pub async fn set_follow_up(&self, scope: &Scope, follow_up: &FollowUp) -> Result<(), StoreError> {
        let register = self.follow_ups(scope, &follow_up.trigger);
        register.advance(register.latest().await?, follow_up).await.map(drop)
    }

    pub async fn forget_follow_up(&self, scope: &Scope, trigger: &Trigger) -> Result<(), StoreError> {
        for key in self.list(&self.follow_ups(scope, trigger).folder).await? {
            self.delete(&key).await?;
        }
        Ok(())
    }

    fn follow_ups(&self, scope: &Scope, trigger: &Trigger) -> Register<'_> {
        let cause = digest(&format!("{} {}", scope.root, trigger.cause()));
        Register { store: self, folder: format!("follow-ups/{}/{cause}", writer(scope)) }
    }
}
