//! The operator's controls that live in the store: the pause switch and the keep list.

use std::collections::BTreeSet;

use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unsnag_cloud::describe_error;
use unsnag_core::ResourceId;

use super::{Store, StoreError, digest};

const PAUSE: &str = "controls/pause.json";
const KEEP: &str = "controls/keep";

#[derive(Serialize, Deserialize)]
pub(super) struct Pause {
    since: Timestamp,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Keep {
    id: String,
}

impl Store {
    pub async fn pause(&self, now: Timestamp) -> Result<(), StoreError> {
        self.create(PAUSE, &Pause { since: now }).await.map(drop)
    }

    pub async fn resume(&self) -> Result<(), StoreError> {
        self.delete(PAUSE).await
    }

    /// Why no change may start, if none may. A switch that cannot be read is on.
    pub async fn paused(&self) -> Option<String> {
        match self.get::<Pause>(PAUSE).await {
            Ok(pause) => pause.map(|_| "unsnag is paused; `unsnag resume` ends that".to_owned()),
            Err(error) => {
                Some(format!("the pause switch is unreadable, so it counts as on: {}", describe_error(&error)))
            }
        }
    }

    /// Also replaces this resource's entry if that is damaged.
    pub async fn keep(&self, id: &ResourceId) -> Result<(), StoreError> {
        let (key, entry) = (keep_key(id), Keep { id: id.to_string() });
        if !self.create(&key, &entry).await? && matches!(self.get::<Keep>(&key).await, Err(StoreError::Damaged { .. }))
        {
            self.delete(&key).await?;
            self.create(&key, &entry).await?;
        }
        Ok(())
    }

    pub async fn keep_all(&self, ids: &[ResourceId]) -> Result<(), StoreError> {
        stream::iter(ids.to_vec())
            .map(|id| async move { self.keep(&id).await })
            .buffer_unordered(16)
            .try_collect()
            .await
    }

    pub async fn stop_keeping(&self, id: &ResourceId) -> Result<(), StoreError> {
        self.delete(&keep_key(id)).await
    }

    /// Fails if an entry is damaged, since that one could name anything.
    pub async fn keep_list(&self) -> Result<BTreeSet<ResourceId>, StoreError> {
        let entries = stream::iter(self.list(KEEP).await?).map(|key| async move { self.get::<Keep>(&key).await });
        let entries: Vec<Option<Keep>> = entries.buffer_unordered(16).try_collect().await?;
        Ok(entries.into_iter().flatten().map(|keep| keep.id.into()).collect())
    }

    /// For showing: the entries that can be read, and an error for each of the others.
    pub async fn readable_keep_list(&self) -> Result<(BTreeSet<ResourceId>, Vec<StoreError>), StoreError> {
        let mut entries =
            stream::iter(self.list(KEEP).await?).map(|key| async move { self.get::<Keep>(&key).await }).buffered(16);
        let (mut ids, mut damaged) = (BTreeSet::new(), Vec::new());
        while let Some(entry) = entries.next().await {
            match entry {
                Err(error @ StoreError::Damaged { .. }) => damaged.push(error),
                entry => ids.extend(entry?.map(|keep| keep.id.into())),
            }
        }
        Ok((ids, damaged))
    }
}

fn keep_key(id: &ResourceId) -> String {
    format!("{KEEP}/{}.json", digest(id.as_str()))
}
