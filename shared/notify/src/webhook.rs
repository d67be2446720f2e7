//! Posting to a URL that is itself the credential.

use std::time::Duration;

use async_trait::async_trait;
use reqwest::{RequestBuilder, StatusCode};
use unsnag_cloud::answers::retry_after;
use unsnag_cloud::{Pacer, Platform, describe_error};
use unsnag_report::{Channel, ChannelError, Post};
use url::{Host, Url};

use crate::message::Message;
use crate::{cards, slack};

pub(crate) const UNTRIED: &str = "it is set; only a post can try it, and `unsnag digest --post` sends one";
/// Chat must not hold up the work for long.
const TIMEOUT: Duration = Duration::from_secs(5);

/// A secret, so it can be neither displayed nor debug-printed.
pub struct WebhookUrl(Url);

#[derive(Debug, thiserror::Error)]
#[error("it is not an https:// URL")]
pub struct BadUrl;

impl WebhookUrl {
    /// Plain HTTP would give the secret away, except on this machine.
    pub fn parse(text: &str) -> Result<Self, BadUrl> {
        let url = Url::parse(text.trim()).map_err(|_| BadUrl)?;
        let local = match url.host().ok_or(BadUrl)? {
            Host::Domain(name) => name == "localhost",
            Host::Ipv4(address) => address.is_loopback(),
            Host::Ipv6(address) => address.is_loopback(),
        };
        (url.scheme() == "https" || url.scheme() == "http" && local).then_some(Self(url)).ok_or(BadUrl)
    }

    pub(crate) fn post(&self, http: &reqwest::Client) -> RequestBuilder {
        http.post(self.0.clone())
    }

    pub(crate) fn below(&self, segment: &str) -> String {
        format!("{}/{segment}", self.0.as_str().trim_end_matches('/'))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Slack,
    Teams,
    GoogleChat,
    Discord,
}

pub struct ChatWebhook {
    name: String,
    dialect: Dialect,
    url: WebhookUrl,
    http: reqwest::Client,
    pace: Pacer,
}

impl ChatWebhook {
    pub fn new(platform: &Platform, name: String, dialect: Dialect, mut url: WebhookUrl) -> Self {
        // Otherwise Discord answers before it knows whether it took the message.
        if dialect == Dialect::Discord && url.0.query_pairs().all(|(name, _)| name != "wait") {
            url.0.query_pairs_mut().append_pair("wait", "true");
        }
        // Slack and Google Chat take one message a second, and the others more.
        let pace = Pacer::spaced(Duration::from_secs(1), platform.clock.clone());
        Self { name, dialect, url, http: platform.http.clone(), pace }
    }
}

#[async_trait]
impl Channel for ChatWebhook {
    fn name(&self) -> &str {
        &self.name
    }

    async fn post(&self, post: Post<'_>) -> Result<Option<String>, ChannelError> {
        let message = Message::of(post);
        let body = match self.dialect {
            Dialect::Slack => slack::body(message, false),
            Dialect::Teams => cards::teams(message),
            Dialect::GoogleChat => cards::google_chat(message),
            Dialect::Discord => cards::discord(message),
        };
        self.pace.turn().await;
        send(self.url.post(&self.http).json(&body)).await.map(|_| None)
    }

    async fn check(&self) -> Result<String, ChannelError> {
        Ok(UNTRIED.to_owned())
    }
}

/// Makes one attempt, and gives the answer's body.
pub(crate) async fn send(request: RequestBuilder) -> Result<Vec<u8>, ChannelError> {
    let response = request.timeout(TIMEOUT).send().await.map_err(|error| ChannelError {
        is_transient: true,
        ..ChannelError::lasting(describe_error(&error.without_url()))
    })?;
    let status = response.status();
    let retry_after = retry_after(response.headers());
    let body = response.bytes().await.unwrap_or_default();
    if status.is_success() {
        return Ok(body.into());
    }
    // Slack answers with a short code. Anything else may be a page that repeats the URL.
    let code = str::from_utf8(&body).ok().filter(|text| text.len() < 60 && !text.contains('/'));
    Err(ChannelError {
        message: format!("the channel answered {status} {}", code.unwrap_or_default()),
        is_transient: status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error(),
        retry_after,
    })
}
