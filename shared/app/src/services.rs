//! The clouds' own secret stores, queues and topics, behind the traits that hosts and channels use.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use unsnag_cloud::{Clock, CloudError, Pacer, Platform, Retryable};
use unsnag_engine::{Channel, ChannelError, Post};
use unsnag_host::{Letter, OnlyAws, QUEUE_VARIABLE, Queue, Reference, Sqs, Vaults};
use unsnag_provider::Topic;

use crate::providers;

/// A request may have 64 KB, and escaping can double the text.
const BODY_BYTES: usize = 30_000;

pub struct AllVaults;

#[async_trait]
impl Vaults for AllVaults {
    async fn read(&self, platform: &Platform, reference: Reference<'_>) -> Result<Vec<u8>, CloudError> {
        let (cloud, name) = match reference {
            Reference::Oci { id } => ("oci", id),
            Reference::Google { name } => ("gcp", name),
            _ => return OnlyAws.read(platform, reference).await,
        };
        match providers::named(cloud) {
            Ok(provider) => provider.secret(platform, name).await,
            Err(_) => OnlyAws.read(platform, reference).await,
        }
    }
}

/// Nothing if it is no cloud's topic.
pub(crate) fn topic(platform: &Platform, id: &str) -> Result<Option<Arc<dyn Topic>>, CloudError> {
    providers::ALL.iter().find_map(|provider| provider.topic(platform, id)).transpose()
}

/// The queue that the environment names, if it names one.
pub fn named_queue(platform: &Platform) -> Result<Option<Arc<dyn Queue>>, CloudError> {
    let Some(id) = platform.environment.get(QUEUE_VARIABLE) else { return Ok(None) };
    Ok(Some(match providers::named("gcp").ok().and_then(|google| google.topic(platform, id)) {
        Some(topic) => Arc::new(TopicQueue { topic: topic?, clock: Arc::clone(&platform.clock) }),
        None => Arc::new(Sqs::named(platform)?),
    }))
}

struct TopicQueue {
    topic: Arc<dyn Topic>,
    clock: Arc<dyn Clock>,
}

#[async_trait]
impl Queue for TopicQueue {
    async fn send(&self, letter: &Letter) -> Result<(), CloudError> {
        self.topic.publish("", &letter.body, self.clock.now() + letter.delay).await
    }
}

pub(crate) struct TopicChannel {
    name: String,
    topic: Arc<dyn Topic>,
    clock: Arc<dyn Clock>,
    pace: Pacer,
}

impl TopicChannel {
    pub(crate) fn new(platform: &Platform, name: String, id: &str) -> Result<Self, String> {
        let topic = providers::named("oci")?.topic(platform, id).ok_or("it is not a topic's OCID")?;
        let (topic, clock) = (topic.map_err(|error| error.to_string())?, Arc::clone(&platform.clock));
        Ok(Self { name, topic, pace: Pacer::spaced(Duration::from_secs(1), Arc::clone(&clock)), clock })
    }
}

fn failed(error: CloudError) -> ChannelError {
    ChannelError { message: error.to_string(), is_transient: error.is_transient(), retry_after: error.retry_after }
}

#[async_trait]
impl Channel for TopicChannel {
    fn name(&self) -> &str {
        &self.name
    }

    async fn post(&self, post: Post<'_>) -> Result<Option<String>, ChannelError> {
        let (title, body) = unsnag_notify::plain_text(post, BODY_BYTES);
        self.pace.turn().await;
        self.topic.publish(&title, &body, self.clock.now()).await.map(|()| None).map_err(failed)
    }

    async fn check(&self) -> Result<String, ChannelError> {
        let name = self.topic.name().await.map_err(failed)?;
        Ok(name.map_or("not checked".to_owned(), |name| format!("topic {name} exists")))
    }
}
