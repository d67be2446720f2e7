//! SQS as the queue.

use async_trait::async_trait;
use serde_json::json;
use tokio::sync::OnceCell;
use unsnag_aws_auth::Session;
use unsnag_cloud::{CloudError, ErrorKind, Platform};
use url::Url;

use crate::{Letter, QUEUE_VARIABLE, Queue, aws};

pub struct Sqs {
    platform: Platform,
    url: Url,
    session: OnceCell<Session>,
}

impl Sqs {
    /// The queue that the environment names.
    pub fn named(platform: &Platform) -> Result<Self, CloudError> {
        let wrong = |why: &str| CloudError::new(ErrorKind::Permanent, format!("{QUEUE_VARIABLE} {why}"));
        let url = platform.environment.get(QUEUE_VARIABLE).ok_or_else(|| wrong("is not set"))?;
        let url = Url::parse(url).map_err(|_| wrong("is neither an SQS queue's URL nor a Pub/Sub topic's name"))?;
        Ok(Self { platform: platform.clone(), url, session: OnceCell::new() })
    }

    /// As in `sqs.REGION.amazonaws.com`.
    fn region(&self) -> Option<&str> {
        Some(self.url.host_str()?.strip_prefix("sqs.")?.split_once(".amazonaws.")?.0)
    }
}

#[async_trait]
impl Queue for Sqs {
    async fn send(&self, letter: &Letter) -> Result<(), CloudError> {
        let session = self.session.get_or_try_init(|| Session::own(&self.platform, self.region(), None)).await?;
        let (url, delay) = (self.url.as_str(), letter.delay.as_secs());
        let input = json!({"QueueUrl": url, "MessageBody": letter.body, "DelaySeconds": delay});
        aws::SQS.call(&self.platform, session, "SendMessage", &input).await.map(drop)
    }
}
