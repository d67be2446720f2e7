//! A webhook for programs, signed as the Standard Webhooks specification has it.

use async_trait::async_trait;
use aws_lc_rs::hmac;
use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::json;
use unsnag_cloud::Platform;
use unsnag_report::{Channel, ChannelError, Post, Topic};

use crate::compose::plain_text;
use crate::webhook::{UNTRIED, WebhookUrl, send};

const SHORTEST_KEY: usize = 24;
const TEXT_BYTES: usize = 8_000;
/// The specification advises 20 kB. Past it, the text points at the journal instead.
const LARGEST_BODY: usize = 20_000;

pub struct SignedWebhook {
    name: String,
    url: WebhookUrl,
    key: hmac::Key,
    platform: Platform,
}

impl SignedWebhook {
    /// Nothing unless the secret is base64 for at least 24 bytes, with or without `whsec_`.
    pub fn new(platform: &Platform, name: String, url: WebhookUrl, secret: &str) -> Option<Self> {
        let key =
            BASE64_STANDARD.decode(secret.trim_start_matches("whsec_")).ok().filter(|it| it.len() >= SHORTEST_KEY)?;
        Some(Self { name, url, key: hmac::Key::new(hmac::HMAC_SHA256, &key), platform: platform.clone() })
    }
}

fn signature(key: &hmac::Key, id: &str, second: i64, body: &str) -> String {
    format!("v1,{}", BASE64_STANDARD.encode(hmac::sign(key, format!("{id}.{second}.{body}").as_bytes())))
}

#[async_trait]
impl Channel for SignedWebhook {
    fn name(&self) -> &str {
        &self.name
    }

    async fn post(&self, post: Post<'_>) -> Result<Option<String>, ChannelError> {
        let (headline, text) = plain_text(post, TEXT_BYTES);
        let (kind, incident, field, details) = match post.topic {
            Topic::Incident(notice) => {
                ("unsnag.incident", Some(&notice.incident).filter(|id| !id.is_empty()), "report", json!(notice.report))
            }
            Topic::Digest(digest) => ("unsnag.digest", None, "digest", json!(digest)),
        };
        let data = json!({"incident": incident, "headline": headline, "text": text, field: details});
        let mut event = json!({"type": kind, "timestamp": post.written, "data": data});
        if event.to_string().len() > LARGEST_BODY {
            event["data"][field].take();
        }
        let (body, second) = (event.to_string(), self.platform.clock.now().as_second());
        let request = (self.url.post(&self.platform.http).header("content-type", "application/json"))
            .header("webhook-id", post.id)
            .header("webhook-timestamp", second)
            .header("webhook-signature", signature(&self.key, post.id, second, &body));
        send(request.body(body)).await.map(|_| None)
    }

    async fn check(&self) -> Result<String, ChannelError> {
        Ok(UNTRIED.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The signature comes from running the specification's own library.
    #[test]
    fn the_signature_is_the_specifications() {
        let key = hmac::Key::new(hmac::HMAC_SHA256, b"example-key-of-thirty-two-bytes!");
        let signed = signature(&key, "msg_1", 1_773_134_047, r#"{"type":"cleanup.finished"}"#);
        assert_eq!(signed, "v1,ajNycGfBEu5A8pm6oFKQt/xyr4O84ZIDVdLP0okwxc0=");
    }
}
