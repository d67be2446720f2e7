//! SQS as the queue.

use async_trait::async_trait;
use serde_json::json;
use unsnag_engine::{CloudError, ErrorKind, Platform};

use crate::{Letter, QUEUE_VARIABLE, Queue, aws};

pub struct Sqs {
    platform: Platform,
    url: String,
    region: String,
}

impl Sqs {
    /// The queue that the environment names, which is in the function's own region.
    pub fn named(platform: &Platform) -> Result<Self, CloudError> {
        let required = |name| {
            let value = platform.environment.get(name).map(str::to_owned);
            value.ok_or_else(|| CloudError::new(ErrorKind::Lasting, format!("{name} is not set")))
        };
        Ok(Self { platform: platform.clone(), url: required(QUEUE_VARIABLE)?, region: required("AWS_REGION")? })
    }
}

#[async_trait]
impl Queue for Sqs {
    async fn send(&self, letter: &Letter) -> Result<(), CloudError> {
        let input = json!({"QueueUrl": self.url, "MessageBody": letter.body, "DelaySeconds": letter.delay.as_secs()});
        aws::SQS.call(&self.platform, &self.region, "SendMessage", &input).await.map(drop)
    }
}
