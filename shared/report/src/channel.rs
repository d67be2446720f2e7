//! What the engine needs from a chat channel.

use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unsnag_cloud::Retryable;

use crate::{Digest, Report};

#[async_trait]
pub trait Channel: Send + Sync {
    /// Names the channel in the store and in logs, so it holds no secret.
    fn name(&self) -> &str;

    /// Whether it can rewrite a message. Only then is it sent progress and revisions.
    fn edits(&self) -> bool {
        false
    }

    /// Makes one attempt. A channel that edits returns what it needs to find the message again.
    async fn post(&self, post: Post<'_>) -> Result<Option<String>, ChannelError>;

    /// Tries the channel without posting, and says what that showed.
    async fn check(&self) -> Result<String, ChannelError>;
}

#[derive(Clone, Copy)]
pub struct Post<'a> {
    /// The same for every attempt at one message.
    pub id: &'a str,
    pub written: Timestamp,
    pub topic: Topic<'a>,
    /// What the channel returned for this incident before.
    pub earlier: Option<&'a str>,
}

#[derive(Clone, Copy)]
pub enum Topic<'a> {
    Incident(&'a Notice),
    Digest(&'a Digest),
}

/// One message's worth of facts, before any channel has shaped them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Notice {
    pub incident: String,
    /// What woke unsnag, in words.
    pub cause: String,
    pub report: Report,
    #[serde(default)]
    pub tone: Tone,
    /// What happened earlier in the incident, oldest first.
    #[serde(default)]
    pub history: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    #[default]
    News,
    /// News that nobody waits for, in an incident told before. An edit alone would go unseen.
    FollowUp,
    /// Work is under way.
    Progress,
    /// Nothing new: it only keeps an earlier message true.
    Revision,
}

impl Tone {
    pub fn is_news(self) -> bool {
        matches!(self, Self::News | Self::FollowUp)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct ChannelError {
    /// Never holds the channel's URL or token.
    pub message: String,
    pub is_transient: bool,
    pub retry_after: Option<Duration>,
}

impl ChannelError {
    pub fn lasting(message: impl Into<String>) -> Self {
        Self { message: message.into(), is_transient: false, retry_after: None }
    }
}

impl Retryable for ChannelError {
    fn is_transient(&self) -> bool {
        self.is_transient
    }

    fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }
}
