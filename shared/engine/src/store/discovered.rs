//! Since when each discovered scope has been reported on.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Store, StoreError, digest};

#[derive(Clone, Serialize, Deserialize)]
pub struct DiscoveredScope {
    pub cloud: String,
    pub root: String,
    pub region: Option<String>,
    /// The root of the configured scope that first found it.
    pub found_by: String,
    pub since: Timestamp,
}

impl DiscoveredScope {
    fn key(&self) -> String {
        let name = format!("{} {} {}", self.cloud, self.root, self.region.as_deref().unwrap_or_default());
        format!("discovered/{}.json", digest(&name))
    }
}

impl Store {
    /// The time on record for the same scope.
    pub async fn discovered_since(&self, scope: &DiscoveredScope) -> Result<Option<Timestamp>, StoreError> {
        Ok(self.get::<DiscoveredScope>(&scope.key()).await?.map(|it| it.since))
    }

    /// The first record stands.
    pub async fn note_discovered(&self, scope: &DiscoveredScope) -> Result<(), StoreError> {
        self.create(&scope.key(), scope).await.map(drop)
    }

    pub async fn discovered(&self) -> Result<Vec<DiscoveredScope>, StoreError> {
        Ok(self.salvage(self.list("discovered").await?).await?.values().collect())
    }
}
