//! What the engine needs from a chat channel.

use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::{Report, Retryable};

#[async_trait]
pub trait Channel: Send + Sync {
    /// Names the channel in the store and in logs, so it holds no secret.
    fn name(&self) -> &str;

    /// Makes one attempt.
    async fn post(&self, notice: &Notice) -> Result<(), ChannelError>;
}

/// One message's worth of facts, before any channel has shaped them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Notice {
    pub incident: String,
    /// What woke unsnag, in words.
    pub cause: String,
    pub report: Report,
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct ChannelError {
    /// Never holds the channel's URL or token.
    pub message: String,
    pub can_pass: bool,
    pub retry_after: Option<Duration>,
}

impl Retryable for ChannelError {
    fn can_pass(&self) -> bool {
        self.can_pass
    }

    fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }
}
