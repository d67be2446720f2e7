//! How one invocation hands work to another.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;
use unsnag_cloud::CloudError;

/// An SQS queue's URL, or a Pub/Sub topic's name.
pub const QUEUE_VARIABLE: &str = "UNSNAG_QUEUE";

/// Delivery is at least once, in any order. Whoever may write to it is an operator, so clouds' pushes go through the gate.
#[async_trait]
pub trait Queue: Send + Sync {
    async fn send(&self, letter: &Letter) -> Result<(), CloudError>;
}

pub struct Letter {
    pub body: String,
    pub delay: Duration,
}

impl Letter {
    /// The most that SQS allows.
    pub const LONGEST_DELAY: Duration = Duration::from_secs(900);

    pub fn new(body: &Value) -> Self {
        Self { body: body.to_string(), delay: Duration::ZERO }
    }
}
