//! Chat: Slack's incoming webhook and Web API, Teams, Google Chat, Discord, and a receiver of signed webhooks.

mod blocks;
mod mentions;
mod others;
mod slack;

use jiff::Timestamp;
use serde_json::Value;

use crate::Handle;
use crate::environment::owned;
use crate::faults::Refusal;
use crate::wire::{Request, Response};

pub(crate) const WEBHOOK_PATH: &str = "/services/T0SIM/B0SIM/EXAMPLE-SECRET-WEBHOOK-NEVER-LOG";

#[derive(Default)]
pub(crate) struct Chat {
    pub now: Timestamp,
    /// A message that is edited keeps its place.
    pub messages: Vec<Value>,
    pub mentions: Vec<String>,
}

impl Chat {
    pub(crate) fn serve(&mut self, request: &Request) -> Response {
        let message = serde_json::from_slice::<Value>(&request.body).ok().filter(Value::is_object);
        let message = message.filter(|_| request.method == "POST" && request.has_json_content_type());
        let service = match request.path.split('/').skip(2).collect::<Vec<_>>()[..] {
            _ if request.path == WEBHOOK_PATH => "slack",
            ["api", method] => method,
            [service, "EXAMPLE-SECRET"] => service,
            _ => return Response::text(404, "no_service"),
        };
        let Some(message) = message else { return Response::text(400, "invalid_payload") };
        match service {
            "slack" => self.serve_slack_webhook(message),
            "teams" => self.serve_teams(request, message),
            "google-chat" => self.serve_google_chat(request, message),
            "discord" => self.serve_discord(request, message),
            "webhook" => self.serve_signed(request, message),
            method => self.serve_slack_api(request, method, message),
        }
    }
}

impl Handle {
    /// The variables that give unsnag a channel of this name, such as `teams` or `slack-bot`.
    pub fn channel_environment(&self, channel: &str) -> Vec<(String, String)> {
        let url = format!("{}/services/{channel}/EXAMPLE-SECRET", self.url());
        match channel {
            "slack-bot" => owned([
                ("UNSNAG_SLACK_API", &format!("{}/services/api", self.url())),
                ("UNSNAG_SLACK_BOT_TOKEN", slack::BOT_TOKEN),
                ("UNSNAG_SLACK_CHANNEL", "#ops"),
            ]),
            "webhook" => owned([("UNSNAG_WEBHOOK_URL", &url), ("UNSNAG_WEBHOOK_SECRET", &others::webhook_secret())]),
            "oci-topic" => owned([("UNSNAG_OCI_TOPIC", "ocid1.onstopic.oc1.iad.alerts")]),
            _ => vec![(format!("UNSNAG_{}_WEBHOOK", channel.to_uppercase().replace('-', "_")), url)],
        }
    }
}

pub(crate) fn refuse(refusal: &Refusal) -> Response {
    let usual = match refusal.status {
        400 => "invalid_payload",
        403 => "action_prohibited",
        404 => "no_service",
        410 => "channel_is_archived",
        429 => "rate_limited",
        _ => "rollup_error",
    };
    match refusal.code.as_deref().unwrap_or(usual) {
        code if refusal.status == 200 => slack::not_ok(code),
        code => Response::text(refusal.status, code),
    }
}
