//! How one invocation hands work to another.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;
use unsnag_engine::CloudError;

/// An SQS queue's URL, or a Pub/Sub topic's name.
pub const QUEUE_VARIABLE: &str = "UNSNAG_QUEUE";

/// Delivery is at least once, in any order.
#[async_trait]
pub trait Queue: Send + Sync {
    async fn send(&self, letter: &Letter) -> Result<(), CloudError>;
}

pub struct Letter {
    pub body: String,
    pub delay: Duration,
    /// Shows that the gate wrote it, on a queue where others can write too.
    pub seal: Option<String>,
}

impl Letter {
    /// The most that SQS allows.
    pub const LONGEST_DELAY: Duration = Duration::from_secs(900);

    pub fn new(body: &Value) -> Self {
        Self { body: body.to_string(), delay: Duration::ZERO, seal: None }
    }
}
