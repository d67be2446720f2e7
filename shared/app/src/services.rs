//! The clouds' own secret stores, queues and topics, behind the traits that hosts and channels use.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;
use unsnag_engine::{CloudError, Platform};
use unsnag_host::{OnlyAws, QUEUE_VARIABLE, Queue, Reference, Sqs, Vaults};

use crate::Error;

pub struct AllVaults;

#[async_trait]
impl Vaults for AllVaults {
    async fn read(&self, platform: &Platform, reference: Reference<'_>) -> Result<Vec<u8>, CloudError> {
        match reference {
            #[cfg(feature = "oci")]
            Reference::Oci { id } => unsnag_oci::OwnServices::near(platform, id).secret(id).await,
            #[cfg(feature = "gcp")]
            Reference::Google { name } => google::client(platform)?.secret(name).await,
            _ => OnlyAws.read(platform, reference).await,
        }
    }
}

/// The queue that the environment names, if it names one.
pub fn named_queue(platform: &Platform) -> Result<Option<Arc<dyn Queue>>, CloudError> {
    Ok(match platform.environment.get(QUEUE_VARIABLE) {
        None => None,
        #[cfg(feature = "gcp")]
        Some(topic) if topic.starts_with("projects/") => Some(Arc::new(google::PubSub::new(platform, topic)?)),
        Some(_) => Some(Arc::new(Sqs::named(platform)?)),
    })
}

/// To a Pub/Sub topic or a Notifications topic.
pub(crate) async fn publish(platform: &Platform, topic: &str, message: &Value) -> Result<(), Error> {
    let body = message.to_string();
    match topic {
        #[cfg(feature = "oci")]
        _ if topic.starts_with("ocid1.onstopic.") => {
            Ok(unsnag_oci::OwnServices::near(platform, topic).publish(topic, "unsnag test event", &body).await?)
        }
        #[cfg(feature = "gcp")]
        _ if topic.starts_with("projects/") => {
            Ok(google::client(platform)?.publish(topic, &body, platform.clock.now()).await?)
        }
        _ => Err(Error::Setup("it is neither projects/PROJECT/topics/NAME nor a topic's OCID".to_owned())),
    }
}

#[cfg(feature = "gcp")]
mod google {
    use unsnag_gcp::{Client, Credentials};
    use unsnag_host::Letter;

    use super::*;

    pub(super) fn client(platform: &Platform) -> Result<Client, CloudError> {
        Client::new(platform, Credentials::find(platform)?)
    }

    pub(super) struct PubSub {
        client: Client,
        topic: String,
        clock: Arc<dyn unsnag_engine::Clock>,
    }

    impl PubSub {
        pub(super) fn new(platform: &Platform, topic: &str) -> Result<Self, CloudError> {
            Ok(Self { client: client(platform)?, topic: topic.to_owned(), clock: Arc::clone(&platform.clock) })
        }
    }

    #[async_trait]
    impl Queue for PubSub {
        async fn send(&self, letter: &Letter) -> Result<(), CloudError> {
            self.client.publish(&self.topic, &letter.body, self.clock.now() + letter.delay).await
        }
    }
}

#[cfg(feature = "oci")]
pub(crate) use notifications::Topic;

#[cfg(feature = "oci")]
mod notifications {
    use std::time::Duration;

    use unsnag_engine::{Channel, ChannelError, Pacer, Post, Retryable};
    use unsnag_oci::OwnServices;

    use super::*;

    /// A request may have 64 KB, and escaping can double the text.
    const BODY_BYTES: usize = 30_000;

    pub(crate) struct Topic {
        name: String,
        id: String,
        services: OwnServices,
        pace: Pacer,
    }

    impl Topic {
        pub(crate) fn new(platform: &Platform, name: String, id: &str) -> Result<Self, &'static str> {
            id.starts_with("ocid1.onstopic.").then_some(()).ok_or("it is not a topic's OCID")?;
            let pace = Pacer::spaced(Duration::from_secs(1), Arc::clone(&platform.clock));
            Ok(Self { name, id: id.to_owned(), services: OwnServices::near(platform, id), pace })
        }
    }

    fn failed(error: CloudError) -> ChannelError {
        ChannelError { message: error.to_string(), can_pass: error.can_pass(), retry_after: error.retry_after }
    }

    #[async_trait]
    impl Channel for Topic {
        fn name(&self) -> &str {
            &self.name
        }

        async fn post(&self, post: Post<'_>) -> Result<Option<String>, ChannelError> {
            let (title, body) = unsnag_notify::plain_text(post, BODY_BYTES);
            self.pace.turn().await;
            self.services.publish(&self.id, &title, &body).await.map(|()| None).map_err(failed)
        }

        async fn check(&self) -> Result<String, ChannelError> {
            Ok(format!("topic {} exists", self.services.topic_name(&self.id).await.map_err(failed)?))
        }
    }
}
