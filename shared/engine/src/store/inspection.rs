//! Finds the objects that cannot be read.
//!
//! Whatever a change rests on is read with [`Store::get`], so a damaged keep entry, lease or memory stops the run.

use futures::{StreamExt, TryStreamExt, stream};
use serde::de::IgnoredAny;

use super::{Store, StoreError, StoredMemory, controls, lease};
use crate::Decision;
use crate::incident::{Entry, Incident};

/// Of each folder that grows with time, so that `doctor` ends within a function's time.
const MOST_READ: usize = 5_000;

/// What reading the store's objects showed.
pub struct Inspection {
    pub read: usize,
    /// The oldest records of a very large store.
    pub unread: usize,
    pub damaged: Vec<StoreError>,
}

impl Store {
    pub const FOLDERS: [&str; 16] = [
        "controls",
        "leases",
        "memory",
        "open",
        "closed",
        "journal",
        "backups",
        "decisions",
        "restores",
        "snapshots",
        "messages",
        "digests",
        "outbox",
        "probes",
        "discovered",
        "follow-ups",
    ];

    /// Reads each object as a run would.
    pub async fn inspect(&self) -> Result<Inspection, StoreError> {
        let (mut keys, mut unread) = (Vec::new(), 0);
        for folder in Self::FOLDERS {
            let mut listed = self.list(folder).await?;
            let is_live = ["controls", "leases", "memory", "open"].contains(&folder);
            let oldest = if is_live { 0 } else { listed.len().saturating_sub(MOST_READ) };
            unread += oldest;
            keys.extend(listed.drain(oldest..));
        }
        let read = keys.len();
        let reads = stream::iter(keys).map(|key| async move {
            match self.read_as_its_type(&key).await {
                Err(error @ (StoreError::Damaged { .. } | StoreError::TooNew { .. })) => Ok(Some(error)),
                result => result.map(|()| None),
            }
        });
        let damaged: Vec<Option<StoreError>> = reads.buffered(16).try_collect().await?;
        Ok(Inspection { read, unread, damaged: damaged.into_iter().flatten().collect() })
    }

    async fn read_as_its_type(&self, key: &str) -> Result<(), StoreError> {
        match key.split('/').collect::<Vec<_>>()[..] {
            ["controls", "pause.json"] => self.get::<controls::Pause>(key).await.map(drop),
            ["controls", "keep", ..] => self.get::<controls::Keep>(key).await.map(drop),
            ["leases", ..] => self.get::<lease::Entry>(key).await.map(drop),
            ["memory", ..] => self.get::<StoredMemory>(key).await.map(drop),
            ["open" | "closed", ..] => self.get::<Incident>(key).await.map(drop),
            ["journal", ..] => self.get::<Entry>(key).await.map(drop),
            ["decisions", ..] => self.get::<Decision>(key).await.map(drop),
            ["snapshots", ..] => self.get::<crate::DigestSnapshot>(key).await.map(drop),
            ["discovered", ..] => self.get::<super::DiscoveredScope>(key).await.map(drop),
            ["follow-ups", ..] => self.get::<super::FollowUp>(key).await.map(drop),
            ["backups", ..] => self.get::<Backup>(key).await.map(drop),
            ["outbox", ..] => self.get::<Letter>(key).await.map(drop),
            _ => self.get::<IgnoredAny>(key).await.map(drop),
        }
    }
}

#[derive(serde::Deserialize)]
struct Backup {
    #[serde(rename = "configuration")]
    _configuration: IgnoredAny,
}

#[derive(serde::Deserialize)]
struct Letter {
    #[serde(rename = "notice")]
    _notice: crate::Notice,
}
