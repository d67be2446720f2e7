//! Chat messages wait in the store until a channel has taken them, so an outage loses none.

pub(crate) mod alert;
pub(crate) mod notifications;

use std::collections::HashSet;

use futures::future::try_join_all;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use unsnag_cloud::{describe_error, with_retries};

use crate::store::{digest, writer};
use crate::{Channel, ChannelError, Engine, Notice, Post, StoreError, Tone, Topic};

/// A message older than this is no longer worth reading.
const SHELF_LIFE: SignedDuration = SignedDuration::from_hours(7 * 24);
/// A backlog must neither flood a channel nor outlast the lease.
const MOST_AT_ONCE: usize = 10;

#[derive(Serialize, Deserialize)]
struct Letter {
    written: Timestamp,
    notice: Notice,
}

/// A channel, as far as leaving it a message goes. Whoever has its secret can deliver that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Addressee {
    pub name: String,
    pub edits: bool,
}

#[derive(Serialize, Deserialize)]
struct Receipt {
    message: String,
}

impl Engine {
    fn outbox(&self, channel: &str) -> String {
        format!("outbox/{}/{}", writer(self.cloud.scope()), digest(channel))
    }

    /// `number` rises within the incident. Queueing the same one twice leaves one message. News that the store will
    /// not take is posted at once.
    pub(crate) async fn queue(&self, notice: Notice, number: usize, to: &[Addressee]) -> Result<(), StoreError> {
        let (tone, mut letter) = (notice.tone, Letter { written: self.clock.now(), notice });
        // Progress sorts before the conclusion that shares its number.
        let suffix = if tone == Tone::Progress { "-progress" } else { "" };
        for addressee in to.iter().filter(|addressee| tone.is_news() || addressee.edits) {
            let key = format!("{}/{}-{number:06}{suffix}.json", self.outbox(&addressee.name), letter.notice.incident);
            if let Err(error) = self.store.create(&key, &letter).await {
                if tone.is_news() {
                    letter.notice.report.errors.push(describe_error(&error));
                    self.post_now(&letter.notice).await;
                }
                return Err(error);
            }
        }
        Ok(())
    }

    /// Posts what waits, oldest first, and returns how many messages still do.
    pub(crate) async fn deliver(&self) -> Result<usize, StoreError> {
        Ok(try_join_all(self.channels.iter().map(|channel| self.deliver_to(channel.as_ref()))).await?.iter().sum())
    }

    pub(crate) async fn deliver_to(&self, channel: &dyn Channel) -> Result<usize, StoreError> {
        let keys = self.store.list(&self.outbox(channel.name())).await?;
        let (mut unsent, mut attempts, mut held_back) = (0, 0, HashSet::new());
        for (done, key) in keys.iter().enumerate() {
            if attempts == MOST_AT_ONCE {
                return Ok(unsent + keys.len() - done);
            }
            let letter = match self.store.get::<Letter>(key).await {
                Ok(Some(letter)) => letter,
                Ok(None) => continue,
                // It can never be sent, and must not hold up those behind it.
                Err(error @ StoreError::Damaged { .. }) => {
                    tracing::warn!(channel = channel.name(), %error, "dropped a message");
                    self.store.delete(key).await?;
                    continue;
                }
                Err(error) => return Err(error),
            };
            if self.clock.now().duration_since(letter.written) > SHELF_LIFE {
                tracing::warn!(channel = channel.name(), "dropped a message that could not be sent for 7 days");
            } else if held_back.contains(&letter.notice.incident) {
                unsent += 1;
                continue;
            } else {
                attempts += 1;
                if let Err(error) = self.send(channel, key, &letter).await? {
                    tracing::warn!(channel = channel.name(), %error, "a message was not sent; the next run sends it");
                    if error.is_transient {
                        return Ok(unsent + keys.len() - done);
                    }
                    // Sent later, this one would overwrite its successors.
                    held_back.extend(channel.edits().then_some(letter.notice.incident));
                    unsent += 1;
                    continue;
                }
            }
            self.store.delete(key).await?;
        }
        Ok(unsent)
    }

    async fn send(
        &self,
        channel: &dyn Channel,
        key: &str,
        Letter { written, notice }: &Letter,
    ) -> Result<Result<(), ChannelError>, StoreError> {
        let folder = format!("messages/{}/{}", notice.incident, digest(channel.name()));
        let receipts = if channel.edits() { self.store.list(&folder).await? } else { Vec::new() };
        let earlier = match receipts.last() {
            Some(latest) => self.store.get_if_sound::<Receipt>(latest).await?.map(|receipt| receipt.message),
            None => None,
        };
        if notice.tone == Tone::Revision && earlier.is_none() {
            return Ok(Ok(()));
        }
        let id = digest(key).to_string();
        let post = Post { id: &id, written: *written, topic: Topic::Incident(notice), earlier: earlier.as_deref() };
        let posted = with_retries(&self.clock, 2, || channel.post(post)).await;
        if let Ok(Some(message)) = &posted
            && Some(message) != earlier.as_ref()
        {
            let receipt = Receipt { message: message.clone() };
            self.store.create(&format!("{folder}/{:06}.json", receipts.len()), &receipt).await?;
        }
        Ok(posted.map(drop))
    }
}
