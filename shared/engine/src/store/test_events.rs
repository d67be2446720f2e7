//! Tells `doctor` that its test event arrived: it leaves a marker, and whoever gets the event takes that away.

use serde::de::IgnoredAny;
use uuid::Uuid;

use super::{Store, StoreError};

fn marker(id: Uuid) -> String {
    format!("probes/event-{id}.json")
}

impl Store {
    pub async fn expect_test_event(&self) -> Result<Uuid, StoreError> {
        let id = Uuid::new_v4();
        self.create(&marker(id), &serde_json::json!({})).await.map(|_| id)
    }

    pub async fn awaits_test_event(&self, id: Uuid) -> Result<bool, StoreError> {
        Ok(self.get::<IgnoredAny>(&marker(id)).await?.is_some())
    }

    pub async fn end_test_event(&self, id: Uuid) -> Result<(), StoreError> {
        self.delete(&marker(id)).await
    }
}
