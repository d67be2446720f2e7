//! The create-only store: four operations on immutable objects, over a folder or a bucket.

mod controls;
mod discovered;
mod follow_ups;
mod inspection;
mod lease;
mod memory;
mod register;
mod snapshots;
mod test_events;

use std::sync::Arc;

use object_store::ObjectStore;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use unsnag_cloud::{ObjectError, Objects};
use unsnag_core::Scope;
use uuid::Uuid;

pub use discovered::DiscoveredScope;
pub use follow_ups::FollowUp;
pub(crate) use lease::{Lease, Lull};
pub(crate) use memory::{Recollection, StoredMemory};

const FORMAT: u32 = 1;

#[derive(Clone)]
pub struct Store {
    objects: Arc<dyn Objects>,
    name: String,
}

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("could not {verb} {key} in the store {store}")]
    Access { verb: &'static str, key: String, store: String, source: ObjectError },
    /// The parser's own words are left out, since they may quote a backup.
    #[error("{key} in the store {store} is damaged{}", consequence(key))]
    Damaged { key: String, store: String },
    #[error("{key} in the store {store} has format {found}; upgrade unsnag to read it")]
    TooNew { key: String, store: String, found: u32 },
    #[error("{key} in the store {store} kept changing while it was read")]
    Contended { key: String, store: String },
}

#[derive(Serialize)]
struct Versioned<'a, T> {
    format: u32,
    #[serde(flatten)]
    body: &'a T,
}

#[derive(Deserialize)]
struct Version {
    format: u32,
}

impl Store {
    /// `name` is what the operator would write to reach the same store.
    pub fn new(objects: Arc<dyn ObjectStore>, name: impl Into<String>) -> Self {
        Self::over(objects, name)
    }

    pub fn over(objects: impl Objects + 'static, name: impl Into<String>) -> Self {
        Self { objects: Arc::new(objects), name: name.into() }
    }

    /// Tries all four operations, and that a second write of one key is refused: leases rest on that.
    pub async fn probe(&self) -> Result<bool, StoreError> {
        let key = format!("probes/{}.json", Uuid::new_v4());
        let created = self.create(&key, &serde_json::json!({"write": 1})).await?;
        let overwritten = self.create(&key, &serde_json::json!({"write": 2})).await?;
        let listed = self.list("probes").await?.contains(&key);
        self.delete(&key).await?;
        Ok(created && listed && !overwritten)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Writes the object unless the key is taken. Returns whether the key now holds this very value.
    pub(crate) async fn create<T: Serialize>(&self, key: &str, body: &T) -> Result<bool, StoreError> {
        let bytes = serde_json::to_vec(&Versioned { format: FORMAT, body }).map_err(|_| self.damaged(key))?;
        let created =
            self.objects.create(key, bytes.clone()).await.map_err(|error| self.failed("write", key, error))?;
        // A retry whose first try landed loses to itself.
        Ok(created || self.bytes(key).await? == Some(bytes))
    }

    pub(crate) async fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, StoreError> {
        let Some(bytes) = self.bytes(key).await? else { return Ok(None) };
        match serde_json::from_slice(&bytes).map_err(|_| self.damaged(key))? {
            Version { format: FORMAT } => serde_json::from_slice(&bytes).map_err(|_| self.damaged(key)),
            Version { format: 0 } => Err(self.damaged(key)),
            Version { format } => {
                Err(StoreError::TooNew { key: key.to_owned(), store: self.name.clone(), found: format })
            }
        }
    }

    /// The keys under a folder, in order.
    pub(crate) async fn list(&self, folder: &str) -> Result<Vec<String>, StoreError> {
        let mut keys = self.objects.list(folder).await.map_err(|error| self.failed("list", folder, error))?;
        keys.retain(|key| key.ends_with(".json"));
        keys.sort();
        Ok(keys)
    }

    pub(crate) async fn delete(&self, key: &str) -> Result<(), StoreError> {
        self.objects.delete(key).await.map_err(|error| self.failed("delete", key, error))
    }

    async fn bytes(&self, key: &str) -> Result<Option<Vec<u8>>, StoreError> {
        self.objects.get(key).await.map_err(|error| self.failed("read", key, error))
    }

    fn failed(&self, verb: &'static str, key: &str, source: ObjectError) -> StoreError {
        StoreError::Access { verb, key: key.to_owned(), store: self.name.clone(), source }
    }

    fn damaged(&self, key: &str) -> StoreError {
        StoreError::Damaged { key: key.to_owned(), store: self.name.clone() }
    }

    pub(crate) fn contended(&self, key: &str) -> StoreError {
        StoreError::Contended { key: key.to_owned(), store: self.name.clone() }
    }
}

/// Stands for any text in a key, so that users' names never shape a path.
pub(crate) fn digest(text: &str) -> Uuid {
    Uuid::new_v5(&Uuid::NAMESPACE_URL, text.as_bytes())
}

/// The folder of an account and region, which have one writer at a time.
pub(crate) fn writer(scope: &Scope) -> String {
    format!("{}-{}", scope.cloud, digest(&format!("{} {}", scope.account, scope.region.as_deref().unwrap_or_default())))
}

/// For an object that a change rests on: what its damage means, and the way out.
pub(super) fn consequence(key: &str) -> &'static str {
    match key.split('/').collect::<Vec<_>>()[..] {
        ["controls", "pause.json"] => ". It counts as a pause, which `unsnag resume` ends",
        ["controls", ..] => {
            ". Nothing is changed until you keep its resource again with `unsnag keep ID`, or delete it"
        }
        ["leases", ..] => ". Nothing in its account is changed until you delete it",
        ["discovered", ..] => ". Its scope only reports until 7 days after you delete it",
        ["memory", ..] => {
            ". Nothing in its account is changed until you restore it, or delete it and lose what its run saw"
        }
        _ => "",
    }
}
