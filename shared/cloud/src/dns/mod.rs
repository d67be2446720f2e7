//! DNS records that point at what may go. Once an address is released, whoever gets it next has their names.

mod index;
#[cfg(test)]
mod tests;
mod zone;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use async_trait::async_trait;
use futures::{StreamExt, stream};
use jiff::{SignedDuration, Timestamp};
use tokio::sync::Mutex;
use unsnag_core::{Inventory, RecordSet, Resource, ResourceId, Role};

use crate::{CloudError, ErrorKind, Gaps, ReadRequest, Retryable, text};
use index::{Index, Surroundings};

pub use zone::{Zone, normalised};

const MOST_ZONES: usize = 5_000;
const ZONES_AT_ONCE: usize = 8;
/// Every step is judged again, and a reading of all zones for each would use up the API's quota.
const READING_LASTS: SignedDuration = SignedDuration::from_mins(1);

/// A cloud's DNS service.
#[async_trait]
pub trait DnsApi: Send + Sync {
    /// All that the credentials can see, and an error for each part that could not be listed.
    async fn zones(&self) -> (Vec<Zone>, Vec<CloudError>);

    async fn record_sets(&self, zone: &Zone) -> Result<Vec<RecordSet>, CloudError>;

    /// All of them or none. One that has changed or gone is a [`ErrorKind::Conflict`].
    async fn remove(&self, zone: &str, sets: &[&RecordSet]) -> Result<(), CloudError>;

    /// All of them or none. A name that is taken is a [`ErrorKind::Conflict`].
    async fn add(&self, zone: &str, sets: &[&RecordSet]) -> Result<(), CloudError>;
}

/// The latest reading of the zones. Scopes that see the same zones share one.
#[derive(Default)]
pub struct ZoneCache(Mutex<Option<(Timestamp, Arc<Index>)>>);

#[derive(Clone, Copy)]
pub struct Dns<'a> {
    pub api: &'a dyn DnsApi,
    pub cache: &'a ZoneCache,
}

impl Dns<'_> {
    /// Gives each candidate and idle address the records that go with it, and those that are signs of use.
    pub async fn describe(
        self,
        read_request: ReadRequest<'_>,
        candidates: &BTreeSet<ResourceId>,
        inventory: &mut Inventory,
        gaps: &Gaps,
        now: Timestamp,
    ) {
        let may_go = |it: &Resource| {
            (candidates.contains(&it.id) || matches!(it.role, Role::Address { in_use: false, .. }))
                && (read_request.earlier.is_none() || read_request.about.contains(&it.id))
                && !index::addresses(it).is_empty()
        };
        if read_request.earlier.is_some() {
            // Their records are not read again, so what was seen of them must not pass for removed.
            for other in inventory.resources.iter_mut().filter(|it| !read_request.about.contains(&it.id)) {
                other.usage.records_unread = true;
            }
        }
        if !inventory.resources.iter().any(may_go) {
            return;
        }
        let index = self.read(now).await;
        // A right that is missing stays missing, but after an outage the next reading may find a record.
        let unread = match index.unread.clone() {
            Some(error) if error.is_transient() => Some(gaps.note("the DNS zones", error)),
            Some(error) => {
                gaps.omit("the DNS zones", error);
                None
            }
            None => None,
        };
        let all = inventory.resources.iter().chain(read_request.earlier.iter().flat_map(|earlier| &earlier.resources));
        let reserved = all.filter(|it| matches!(it.role, Role::Address { .. })).flat_map(index::addresses).collect();
        let workloads = inventory.clusters.iter().flat_map(|cluster| cluster.workloads());
        let around = Surroundings {
            reserved,
            account: &inventory.scope.account,
            living: workloads.map(|it| it.name.as_str()).collect(),
        };
        for resource in inventory.resources.iter_mut().filter(|it| may_go(it)) {
            let (own, others) = index.pointing_at(resource, &around);
            (resource.usage.records, resource.usage.records_unread) = (others.into(), index.unread.is_some());
            resource.unread = resource.unread.take().or(unread.clone());
            if let Some(removal) = resource.removal.as_mut().filter(|_| !own.is_empty()) {
                removal.summary = format!("{}, after {}", removal.summary, in_words(&own));
                // The vendor's command would leave the records dangling.
                (removal.records, removal.command) = (own, None);
            }
        }
    }

    async fn read(self, now: Timestamp) -> Arc<Index> {
        let mut latest = self.cache.0.lock().await;
        if let Some((_, index)) = latest.as_ref().filter(|(at, _)| now.duration_since(*at) < READING_LASTS) {
            return Arc::clone(index);
        }
        let (mut zones, errors) = self.api.zones().await;
        let mut index = Index::default();
        index.unread = errors.into_iter().max_by_key(|error| error.is_transient());
        if zones.len() > MOST_ZONES {
            let why = format!("only {MOST_ZONES} of {} were read", text::count(zones.len(), "zone"));
            index.unread = Some(CloudError::new(ErrorKind::Permanent, why));
            zones.truncate(MOST_ZONES);
        }
        let reads =
            Vec::from_iter(zones.into_iter().map(|zone| async move { (self.api.record_sets(&zone).await, zone) }));
        let mut reads = stream::iter(reads).buffered(ZONES_AT_ONCE);
        while let Some((sets, zone)) = reads.next().await {
            match sets {
                Ok(sets) => index.add(zone, sets),
                Err(error) if error.is_transient() => index.unread = Some(error),
                Err(error) => index.unread = index.unread.or(Some(error)),
            }
        }
        let index = Arc::new(index);
        *latest = index.unread.as_ref().is_none_or(|error| !error.is_transient()).then(|| (now, Arc::clone(&index)));
        index
    }

    /// Adds to `removed` what it has removed, even if it then fails.
    pub async fn remove(self, sets: &[RecordSet], removed: &mut Vec<RecordSet>) -> Result<(), CloudError> {
        let left = Vec::from_iter(sets.iter().filter(|set| !removed.contains(set)));
        for (zone, sets) in by_zone(left) {
            if let Err(error) = self.api.remove(zone, &sets).await {
                // The next reading must show what is there now. "Not found" would pass for the target's own.
                self.cache.0.lock().await.take();
                let kind = if error.kind == ErrorKind::NotFound { ErrorKind::Conflict } else { error.kind };
                return Err(CloudError {
                    kind,
                    message: format!("its DNS records could not be removed: {}", error.message),
                    ..error
                });
            }
            removed.extend(sets.into_iter().cloned());
        }
        Ok(())
    }

    /// A name that something else has taken since is left to that.
    pub async fn put_back(self, sets: &[RecordSet]) -> Result<(), CloudError> {
        self.cache.0.lock().await.take();
        for (zone, sets) in by_zone(sets) {
            match self.api.add(zone, &sets).await {
                Err(error) if error.kind != ErrorKind::Conflict => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }
}

fn by_zone<'a>(sets: impl IntoIterator<Item = &'a RecordSet>) -> BTreeMap<&'a str, Vec<&'a RecordSet>> {
    let mut by_zone = BTreeMap::<_, Vec<_>>::new();
    for set in sets {
        by_zone.entry(set.zone.as_str()).or_default().push(set);
    }
    by_zone
}

/// "the DNS records of shop.example.com".
pub fn in_words(sets: &[RecordSet]) -> String {
    let names: BTreeSet<&str> = sets.iter().filter(|set| set.kind != "TXT").map(|set| set.name.as_str()).collect();
    format!("the DNS records of {}", Vec::from_iter(names).join(", "))
}

/// The same records for a resource that has come back elsewhere. Nothing if one would point at what it no longer has.
pub fn repointed(sets: &[RecordSet], replaced: &BTreeMap<String, String>) -> Option<Vec<RecordSet>> {
    let repoint = |set: &RecordSet| {
        let mut set = set.clone();
        for value in set.values.iter_mut().filter(|_| set.kind != "TXT") {
            let new = replaced.get(value)?;
            replace_in(&mut set.native, value, new);
            value.clone_from(new);
        }
        Some(set)
    };
    sets.iter().map(repoint).collect()
}

fn replace_in(native: &mut serde_json::Value, old: &str, new: &str) {
    match native {
        serde_json::Value::String(text) if index::host(&normalised(text)) == old => {
            *text = if text.ends_with('.') { format!("{new}.") } else { new.to_owned() };
        }
        serde_json::Value::Array(items) => items.iter_mut().for_each(|item| replace_in(item, old, new)),
        serde_json::Value::Object(fields) => fields.values_mut().for_each(|field| replace_in(field, old, new)),
        _ => {}
    }
}
