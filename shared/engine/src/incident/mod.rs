//! Incidents: one occurrence of one cause in one scope.
//!
//! An open incident has a marker named after its cause, so a repeated event finds it, and a sweep finds it without
//! reading history. It has a journal only once there is something to tell.

pub(crate) mod ending;
mod history;
pub(crate) mod journal;
mod key;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use unsnag_cloud::{Snapshot, Trigger};
use unsnag_core::{Remedy, ResourceId, Scope};
use uuid::Uuid;

use crate::store::{digest, writer};
use crate::{Store, StoreError};
use key::{marker, open_folder, spare_marker};

pub(crate) use journal::{Entry, Journal, StepOnRecord};

/// How long a closed incident's journal and backups are kept.
const RETENTION: SignedDuration = SignedDuration::from_hours(90 * 24);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Incident {
    pub id: String,
    pub opened: Timestamp,
    pub trigger: Trigger,
    cloud: String,
    account: String,
    pub root: String,
    region: Option<String>,
    /// The usual marker was damaged when it opened.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    spare: bool,
}

#[derive(Serialize)]
struct Backup<'a> {
    resource: &'a str,
    before: &'a str,
    configuration: &'a serde_json::Value,
}

#[derive(Deserialize)]
struct Saved {
    configuration: serde_json::Value,
}

/// Tells apart the backups of one resource, and gives away nothing that is in them.
fn version_of(configuration: &serde_json::Value) -> String {
    digest(&configuration.to_string()).to_string()
}

impl Incident {
    /// The open incident with this cause, or else a new one.
    pub(crate) async fn open(
        store: &Store,
        scope: &Scope,
        trigger: &Trigger,
        now: Timestamp,
    ) -> Result<Self, StoreError> {
        let (usual, spare_key) = (marker(scope, trigger), spare_marker(scope, trigger));
        for _ in 0..3 {
            let found = store.salvage(vec![usual.clone()]).await?;
            let spare = !found.damage.is_empty();
            if let Some(open) = found.values().next() {
                return Ok(open);
            } else if let Some(open) = store.get(&spare_key).await? {
                return Ok(open);
            }
            let id = format!("{}-{:08x}", now.strftime("%Y%m%d-%H%M%S"), Uuid::new_v4().as_fields().0);
            let Scope { cloud, account, root, region } = scope.clone();
            let new = Self { id, opened: now, trigger: trigger.clone(), cloud, account, root, region, spare };
            if store.create(if spare { &spare_key } else { &usual }, &new).await? {
                return Ok(new);
            }
        }
        Err(store.contended(&usual))
    }

    pub(crate) async fn all_open(store: &Store, scope: &Scope) -> Result<Vec<Self>, StoreError> {
        Ok(store.salvage(store.list(&open_folder(scope)).await?).await?.values().collect())
    }

    pub(crate) async fn close(
        &self,
        store: &Store,
        scope: &Scope,
        has_journal: bool,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        if has_journal {
            store.create(&format!("closed/{}/{:012}_{}.json", writer(scope), now.as_second(), self.id), self).await?;
        }
        let marker = if self.spare { spare_marker } else { marker };
        store.delete(&marker(scope, &self.trigger)).await
    }

    /// Backups can hold secrets, so they have a folder of their own that a policy can guard.
    pub(crate) async fn back_up(&self, store: &Store, remedy: &Remedy, snapshot: &Snapshot) -> Result<(), StoreError> {
        let (resource, configuration) = (remedy.target.as_str(), &snapshot.configuration);
        let key = format!("backups/{}/{}-{}.json", self.id, digest(resource), version_of(configuration));
        store.create(&key, &Backup { resource, before: &remedy.summary, configuration }).await.map(drop)
    }

    /// The configuration that was saved just before a change, which the journal names by its version.
    pub(crate) async fn backup(
        store: &Store,
        incident: &str,
        resource: &ResourceId,
        version: &str,
    ) -> Result<Option<serde_json::Value>, StoreError> {
        let key = format!("backups/{incident}/{}-{version}.json", digest(resource.as_str()));
        Ok(store.get::<Saved>(&key).await?.map(|saved| saved.configuration))
    }

    pub(crate) async fn expire_closed(store: &Store, scope: &Scope, now: Timestamp) -> Result<(), StoreError> {
        for key in store.list(&format!("closed/{}", writer(scope))).await? {
            let name = key.rsplit('/').next().and_then(|name| name.strip_suffix(".json")?.split_once('_'));
            let Some((Ok(closed), id)) = name.map(|(closed, id)| (closed.parse::<i64>(), id)) else { continue };
            if now.as_second().saturating_sub(closed) < RETENTION.as_secs() {
                break;
            }
            for folder in ["backups", "decisions", "messages", "restores", "journal"] {
                for object in store.list(&format!("{folder}/{id}")).await? {
                    store.delete(&object).await?;
                }
            }
            store.delete(&key).await?;
        }
        Ok(())
    }
}
