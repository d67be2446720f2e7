//! The weekly digest: what was freed, and what waits. It is written from the journals, and reads no cloud.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use unsnag_cloud::{Clock, with_retries};

use crate::store::digest;
use crate::{Channel, ChannelError, Digest, DigestGap, DigestItem, FindingReport, Post, Store, StoreError, Topic};

const WEEK: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Serialize, Deserialize)]
struct Posted {
    at: Timestamp,
}

impl Store {
    /// The seven days up to `until`.
    pub async fn digest(&self, until: Timestamp) -> Result<Digest, StoreError> {
        let from = until - WEEK;
        let (mut freed, mut freed_at, mut unread) = (Vec::new(), HashMap::new(), Vec::new());
        let mut waiting: BTreeMap<_, (Timestamp, DigestItem)> = BTreeMap::new();
        let (records, mut damage) = self.records(usize::MAX, |closed, _| closed > from).await?;
        for record in records {
            let (incident, scope) = (&record.incident.id, &record.incident.root);
            let item = |it: &FindingReport| DigestItem {
                incident: incident.clone(),
                scope: scope.clone(),
                finding: it.clone(),
            };
            let (reports, mut damaged_reports) = self.reports(&record).await?;
            damage.append(&mut damaged_reports);
            for (at, report) in reports.iter().filter(|(at, _)| *at > from) {
                for finding in report.findings.iter().filter(|finding| finding.resolved) {
                    freed.push(item(finding));
                    let latest = freed_at.entry(finding.id.clone()).or_insert(*at);
                    *latest = (*at).max(*latest);
                }
            }
            let Some((at, latest)) = reports.last().filter(|_| record.closed.is_none()) else { continue };
            for finding in latest.open_findings() {
                if waiting.get(&finding.id).is_none_or(|(earlier, _)| earlier < at) {
                    waiting.insert(finding.id.clone(), (*at, item(finding)));
                }
            }
            let gaps = latest.gaps.iter().map(|gap| gap.what.clone());
            unread.extend(gaps.map(|what| DigestGap { incident: incident.clone(), scope: scope.clone(), what }));
        }
        let mut snapshots = self.snapshots().await?;
        damage.append(&mut snapshots.damage);
        let mut snapshots = Vec::from_iter(snapshots.values());
        snapshots.sort_by(|one, other| other.monthly_usd.total_cmp(&one.monthly_usd));
        let kept = self.keep_list().await.map_err(|error| damage.push(error.to_string())).unwrap_or_default();
        let in_the_store =
            |why| DigestGap { incident: String::new(), scope: String::new(), what: format!("all of the store: {why}") };
        unread.extend(damage.into_iter().map(in_the_store));
        waiting.retain(|id, (at, _)| !kept.contains(id) && freed_at.get(id).is_none_or(|freed| freed < at));
        let mut waiting: Vec<DigestItem> = waiting.into_values().map(|(_, item)| item).collect();
        waiting.sort_by(|one, other| other.finding.monthly_usd.total_cmp(&one.finding.monthly_usd));
        let paused = self.paused().await.is_some();
        Ok(Digest { from, until, freed, waiting, unread, snapshots, paused, store: self.name().to_owned() })
    }

    /// Schedules deliver at least once, so a digest that the channel has had today is not posted again.
    pub async fn post_digest(
        &self,
        weekly: &Digest,
        channel: &dyn Channel,
        clock: &Arc<dyn Clock>,
    ) -> Result<Result<(), ChannelError>, StoreError> {
        let folder = format!("digests/{}", digest(channel.name()));
        let day = weekly.until.strftime("%F").to_string();
        let content = serde_json::json!([folder, day, weekly.freed, weekly.waiting, weekly.unread, weekly.paused]);
        let id = digest(&content.to_string()).to_string();
        let (key, earlier) = (format!("{folder}/{id}.json"), self.list(&folder).await?);
        if earlier.contains(&key) {
            return Ok(Ok(()));
        }
        let post = Post { id: &id, written: weekly.until, topic: Topic::Digest(weekly), earlier: None };
        if let Err(error) = with_retries(clock, 2, || channel.post(post)).await {
            return Ok(Err(error));
        }
        self.create(&key, &Posted { at: weekly.until }).await?;
        for old in earlier {
            self.delete(&old).await?;
        }
        Ok(Ok(()))
    }
}
