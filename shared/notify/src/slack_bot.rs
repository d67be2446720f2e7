//! Slack, as a bot: one message for an incident, rewritten as it goes.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Value, json};
use unsnag_cloud::{Pacer, Platform};
use unsnag_report::{Channel, ChannelError, Post, Tone, Topic};

use crate::message::Message;
use crate::webhook::send;
use crate::{BadUrl, WebhookUrl, slack};

/// Someone deleted the message, or the workspace no longer lets it be edited.
const UNEDITABLE: [&str; 3] = ["message_not_found", "cant_update_message", "edit_window_closed"];
/// `ratelimited` is the limit on calls, and `rate_limited` the one on messages.
const PASSING: [&str; 8] = [
    "ratelimited",
    "rate_limited",
    "internal_error",
    "fatal_error",
    "service_unavailable",
    "request_timeout",
    "team_added_to_org",
    "org_login_required",
];

/// It holds a token, so it has no `Debug`.
pub struct SlackBot {
    name: String,
    api: WebhookUrl,
    token: String,
    channel: String,
    buttons: bool,
    http: reqwest::Client,
    pace: Pacer,
}

impl SlackBot {
    /// Without `buttons`, a message gives the `unsnag approve` command.
    pub fn new(platform: &Platform, name: String, token: &str, channel: &str, buttons: bool) -> Result<Self, BadUrl> {
        let api = WebhookUrl::parse(platform.environment.get("UNSNAG_SLACK_API").unwrap_or("https://slack.com/api"))?;
        let pace = Pacer::spaced(Duration::from_secs(1), platform.clock.clone());
        Ok(Self { name, api, token: token.into(), channel: channel.into(), buttons, http: platform.http.clone(), pace })
    }

    /// Slack refuses with status 200. The error's message is then its code alone.
    async fn call(&self, method: &str, body: &Value) -> Result<Value, ChannelError> {
        self.pace.turn().await;
        let request = self.http.post(self.api.below(method)).bearer_auth(&self.token).json(body);
        let answer: Value = serde_json::from_slice(&send(request).await?).unwrap_or_default();
        if answer["ok"] == true {
            return Ok(answer);
        }
        Err(refusal(&answer))
    }

    /// An edit notifies nobody, so news is also a reply that the channel sees.
    async fn rewrite(&self, mut body: Value, channel: &str, ts: &str, is_news: bool) -> Result<(), ChannelError> {
        (body["channel"], body["ts"], body["parse"]) = (channel.into(), ts.into(), "none".into());
        self.call("chat.update", &body).await?;
        if is_news {
            let reply = json!({"channel": channel, "thread_ts": ts, "reply_broadcast": true, "text": body["text"]});
            self.call("chat.postMessage", &reply).await?;
        }
        Ok(())
    }
}

fn refusal(answer: &Value) -> ChannelError {
    let code = answer["error"].as_str().filter(|code| code.len() < 60).unwrap_or("unreadable_answer");
    ChannelError { is_transient: PASSING.contains(&code), ..ChannelError::lasting(code) }
}

#[async_trait]
impl Channel for SlackBot {
    fn name(&self) -> &str {
        &self.name
    }

    fn edits(&self) -> bool {
        true
    }

    async fn post(&self, post: Post<'_>) -> Result<Option<String>, ChannelError> {
        let mut body = slack::body(Message::of(post), self.buttons);
        if let Some((channel, ts)) = post.earlier.and_then(|earlier| earlier.split_once(' ')) {
            let is_news = matches!(post.topic, Topic::Incident(notice) if notice.tone == Tone::FollowUp);
            match self.rewrite(body.clone(), channel, ts, is_news).await {
                Err(error) if UNEDITABLE.contains(&error.message.as_str()) => {}
                result => return result.map(|()| None),
            }
        }
        body["channel"] = self.channel.as_str().into();
        let answer = self.call("chat.postMessage", &body).await?;
        Ok(answer["channel"].as_str().zip(answer["ts"].as_str()).map(|(channel, ts)| format!("{channel} {ts}")))
    }

    async fn check(&self) -> Result<String, ChannelError> {
        let answer = self.call("auth.test", &json!({})).await?;
        Ok(format!("Slack takes the token, in team {}", answer["team_id"].as_str().unwrap_or("?")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn too_many_messages_can_pass_and_a_wrong_channel_cannot() {
        let is_transient = |code| refusal(&json!({"ok": false, "error": code})).is_transient;
        assert_eq!(["rate_limited", "ratelimited", "channel_not_found"].map(is_transient), [true, true, false]);
    }
}
