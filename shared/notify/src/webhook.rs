//! Posting to a URL that is itself the credential.

use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::RETRY_AFTER;
use unsnag_engine::{ChannelError, describe_error};
use url::{Host, Url};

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

    pub(crate) async fn post(&self, http: &reqwest::Client, body: &serde_json::Value) -> Result<(), ChannelError> {
        let response = http.post(self.0.clone()).timeout(TIMEOUT).json(body).send().await.map_err(|error| {
            ChannelError { message: describe_error(&error.without_url()), can_pass: true, retry_after: None }
        })?;
        let status = response.status();
        if status.is_success() {
            return Ok(());
        }
        let retry_after = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        // Slack answers with a short code. Anything else may be a page that repeats the URL.
        let code = response.text().await.ok().filter(|text| text.len() < 60 && !text.contains('/'));
        Err(ChannelError {
            message: format!("the webhook answered {status} {}", code.unwrap_or_default()),
            can_pass: status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error(),
            retry_after: retry_after.map(Duration::from_secs),
        })
    }
}
