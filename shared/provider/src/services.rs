//! A cloud's own buckets and topics, which a deployment uses for its store, its queue and its alerts.

use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use object_store::{ObjectStore, RetryConfig};
use serde_json::Value;
use unsnag_cloud::{CloudError, Objects};
use uuid::Uuid;

#[derive(Clone)]
pub struct BucketUrl {
    pub name: String,
    pub namespace: String,
    /// As the URL encodes it, without slashes at its ends.
    pub path: String,
    pub region: Option<String>,
    pub profile: Option<String>,
}

impl BucketUrl {
    /// A lease must outlast a write, so retries are few.
    pub fn retries() -> RetryConfig {
        RetryConfig { max_retries: 3, retry_timeout: std::time::Duration::from_secs(10), ..RetryConfig::default() }
    }
}

pub enum Bucket {
    /// The whole bucket. Its objects can be read as streams.
    Streamed(Arc<dyn ObjectStore>),
    /// What is below the URL's path.
    Plain(Box<dyn Objects>),
}

#[async_trait]
pub trait Topic: Send + Sync {
    /// A receiver that can wait holds the message until `due`.
    async fn publish(&self, title: &str, body: &str, due: Timestamp) -> Result<(), CloudError>;

    /// Its name for people, if that can be read without publishing.
    async fn name(&self) -> Result<Option<String>, CloudError> {
        Ok(None)
    }

    /// An event that means nothing. It is shaped as this cloud's records are, since the gate lets nothing else through.
    fn test_event(&self, id: Uuid, now: Timestamp) -> Value;
}
