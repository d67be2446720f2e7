//! Chat messages wait in the store until a channel has taken them, so an outage loses none.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use unsnag_core::{Blockage, Verdict};

use crate::store::{digest, writer};
use crate::{Channel, Engine, Notice, Report, StoreError, with_retries};

/// A message older than this is no longer worth reading.
const SHELF_LIFE: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Serialize, Deserialize)]
struct Letter {
    written: Timestamp,
    notice: Notice,
}

/// What a report says, in a form that tells news from a repeat.
pub(crate) fn facts(report: &Report) -> BTreeSet<String> {
    let findings = report.findings.iter().filter(|it| it.verdict != Verdict::Kept);
    let blocked = report.blocked.iter().filter(|it| !matches!(it.status, Blockage::Free | Blockage::Gone));
    let facts = (findings.map(|it| format!("{} {}", it.id, it.verdict)))
        .chain(report.steps.iter().map(|it| format!("{} {} {}", it.action, it.id, it.outcome.word())))
        .chain(blocked.map(|it| format!("{} {:?}", it.id, it.status)))
        .chain(report.gaps.iter().map(|it| it.what.clone()))
        .chain(report.quotas.iter().filter(|it| it.near_limit).map(|it| format!("{} {}", it.metric, it.place)))
        .chain(report.stopped.iter().cloned());
    facts.map(|fact| digest(&fact).to_string()).collect()
}

impl Engine {
    fn outbox(&self, channel: &dyn Channel) -> String {
        format!("outbox/{}/{}", writer(self.cloud.scope()), digest(channel.name()))
    }

    /// `number` rises within the incident. Queueing the same one twice leaves one message.
    pub(crate) async fn queue(&self, notice: Notice, number: usize) -> Result<(), StoreError> {
        let letter = Letter { written: self.clock.now(), notice };
        for channel in &self.channels {
            let key = format!("{}/{}-{number:06}.json", self.outbox(channel.as_ref()), letter.notice.incident);
            self.store.create(&key, &letter).await?;
        }
        Ok(())
    }

    /// Posts what waits, oldest first, and returns how many messages still do.
    pub(crate) async fn deliver(&self) -> Result<usize, StoreError> {
        let mut unsent = 0;
        for channel in &self.channels {
            let keys = self.store.list(&self.outbox(channel.as_ref())).await?;
            for (done, key) in keys.iter().enumerate() {
                let Some(Letter { written, notice }) = self.store.get(key).await? else { continue };
                if self.clock.now().duration_since(written) > SHELF_LIFE {
                    tracing::warn!(channel = channel.name(), "dropped a message that could not be sent for 7 days");
                } else if let Err(error) = with_retries(&self.clock, 2, || channel.post(&notice)).await {
                    tracing::warn!(channel = channel.name(), %error, "a message was not sent; the next run sends it");
                    if error.can_pass {
                        unsent += keys.len() - done;
                        break;
                    }
                    unsent += 1;
                    continue;
                }
                self.store.delete(key).await?;
            }
        }
        Ok(unsent)
    }
}
