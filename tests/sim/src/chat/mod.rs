//! A Slack incoming webhook.

mod blocks;
mod mentions;

use serde_json::Value;

use crate::faults::Refusal;
use crate::json::Fields;
use crate::wire::{Request, Response};

pub(crate) const WEBHOOK_PATH: &str = "/services/T0SIM/B0SIM/EXAMPLE-SECRET-WEBHOOK-NEVER-LOG";
const MAX_TEXT: usize = 40_000;

#[derive(Default)]
pub(crate) struct Chat {
    pub messages: Vec<Value>,
    pub mentions: Vec<String>,
}

impl Chat {
    pub(crate) fn serve(&mut self, request: &Request) -> Response {
        if request.path != WEBHOOK_PATH {
            return Response::text(404, "no_service");
        }
        let mut message = match serde_json::from_slice::<Value>(&request.body) {
            Ok(message) if message.is_object() && request.method == "POST" && request.has_json_content_type() => {
                message
            }
            _ => return Response::text(400, "invalid_payload"),
        };
        if !message["blocks"].is_null() && !blocks::are_valid(&message["blocks"]) {
            return Response::text(400, "invalid_blocks");
        }
        if message.text("text").is_empty() && message.items("blocks").is_empty() {
            return Response::text(400, "no_text");
        }
        if message.text("text").chars().count() > MAX_TEXT {
            message["text"] = message.text("text").chars().take(MAX_TEXT).collect::<String>().into();
        }
        self.mentions.extend(mentions::of(&message));
        self.messages.push(message);
        Response::text(200, "ok")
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
    Response::text(refusal.status, refusal.code.as_deref().unwrap_or(usual))
}
