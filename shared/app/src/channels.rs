//! Chat channels. Each is a variable, so that no secret is ever in the configuration.
//!
//! `UNSNAG_TEAMS_WEBHOOK` gives the channel `teams`, and `UNSNAG_TEAMS_WEBHOOK_OPS` gives `teams-ops`.

use std::sync::Arc;

use unsnag_cloud::Platform;
use unsnag_engine::Channel;
use unsnag_notify::{ChatWebhook, Dialect, SignedWebhook, SlackBot, WebhookUrl};

use crate::Error;

#[derive(Clone, Copy)]
enum Kind {
    Chat(Dialect),
    SlackBot,
    Signed,
    Topic,
}

const KINDS: [(&str, &str, Kind); 7] = [
    ("UNSNAG_SLACK_WEBHOOK", "slack", Kind::Chat(Dialect::Slack)),
    ("UNSNAG_SLACK_CHANNEL", "slack-bot", Kind::SlackBot),
    ("UNSNAG_TEAMS_WEBHOOK", "teams", Kind::Chat(Dialect::Teams)),
    ("UNSNAG_GOOGLE_CHAT_WEBHOOK", "google-chat", Kind::Chat(Dialect::GoogleChat)),
    ("UNSNAG_DISCORD_WEBHOOK", "discord", Kind::Chat(Dialect::Discord)),
    ("UNSNAG_WEBHOOK_URL", "webhook", Kind::Signed),
    ("UNSNAG_OCI_TOPIC", "oci-topic", Kind::Topic),
];

pub(crate) struct Channels(pub Vec<Arc<dyn Channel>>);

impl Channels {
    pub(crate) fn find(platform: &Platform, buttons: bool) -> Result<Self, Error> {
        let mut channels = Vec::new();
        for (variable, value) in platform.environment.iter().filter(|(_, value)| !value.trim().is_empty()) {
            for (prefix, name, kind) in KINDS {
                let Some(suffix) = variable.strip_prefix(prefix).filter(|it| it.is_empty() || it.starts_with('_'))
                else {
                    continue;
                };
                let name = format!("{name}{}", suffix.to_lowercase().replace('_', "-"));
                let opened = open(platform, kind, name, value.trim(), suffix, buttons);
                channels.push(opened.map_err(|why| Error::Setup(format!("{variable}: {why}")))?);
            }
        }
        Ok(Self(channels))
    }

    /// Those that a scope names, or else those whose variables have no suffix.
    pub(crate) fn routed(&self, names: Option<&[String]>) -> Vec<Arc<dyn Channel>> {
        self.0.iter().filter(|channel| hears(channel.name(), names)).cloned().collect()
    }

    pub(crate) fn lacks(&self, name: &str) -> bool {
        self.0.iter().all(|channel| !channel.name().eq_ignore_ascii_case(name))
    }
}

pub(crate) fn hears(channel: &str, names: Option<&[String]>) -> bool {
    match names {
        Some(names) => names.iter().any(|name| name.eq_ignore_ascii_case(channel)),
        None => KINDS.iter().any(|(_, name, _)| *name == channel),
    }
}

fn open(
    platform: &Platform,
    kind: Kind,
    name: String,
    value: &str,
    suffix: &str,
    buttons: bool,
) -> Result<Arc<dyn Channel>, String> {
    let url = || WebhookUrl::parse(value).map_err(|error| error.to_string());
    let needed = |variable: &str| platform.environment.get(variable).ok_or(format!("it needs {variable} too"));
    Ok(match kind {
        Kind::Chat(dialect) => Arc::new(ChatWebhook::new(platform, name, dialect, url()?)),
        Kind::SlackBot => {
            let bot = SlackBot::new(platform, name, needed("UNSNAG_SLACK_BOT_TOKEN")?, value, buttons);
            Arc::new(bot.map_err(|error| format!("UNSNAG_SLACK_API: {error}"))?)
        }
        Kind::Signed => {
            let variable = format!("UNSNAG_WEBHOOK_SECRET{suffix}");
            let webhook = SignedWebhook::new(platform, name, url()?, needed(&variable)?);
            Arc::new(
                webhook.ok_or(format!(
                    "{variable} must be base64 for 24 bytes or more, as from `openssl rand -base64 32`"
                ))?,
            )
        }
        Kind::Topic => Arc::new(crate::services::TopicChannel::new(platform, name, value)?),
    })
}
