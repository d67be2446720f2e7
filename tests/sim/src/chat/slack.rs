//! Slack. A webhook refuses with a status, and the Web API with status 200.

use serde_json::{Value, json};

use super::{Chat, blocks, mentions};
use crate::json::Fields;
use crate::wire::{Request, Response};

pub(super) const BOT_TOKEN: &str = "xoxb-EXAMPLE-SECRET-NEVER-LOG";
const CHANNEL_ID: &str = "C0SIM";
const MAX_TEXT: usize = 40_000;
const MAX_EDITED_TEXT: usize = 4_000;

pub(super) fn not_ok(code: &str) -> Response {
    Response::json(200, &json!({"ok": false, "error": code}))
}

impl Chat {
    fn accept(&mut self, message: &mut Value) -> Result<(), &'static str> {
        if !message["blocks"].is_null() && !blocks::are_valid(&message["blocks"]) {
            return Err("invalid_blocks");
        } else if message.text("text").is_empty() && message.items("blocks").is_empty() {
            return Err("no_text");
        } else if message.text("text").chars().count() > MAX_TEXT {
            message["text"] = message.text("text").chars().take(MAX_TEXT).collect::<String>().into();
        }
        self.mentions.extend(mentions::of(message));
        Ok(())
    }

    pub(super) fn serve_slack_webhook(&mut self, mut message: Value) -> Response {
        if let Err(code) = self.accept(&mut message) {
            return Response::text(400, code);
        }
        self.messages.push(message);
        Response::text(200, "ok")
    }

    pub(super) fn serve_slack_api(&mut self, request: &Request, method: &str, mut message: Value) -> Response {
        let earlier = self.messages.iter().position(|it| it["ts"].is_string() && it["ts"] == message["ts"]);
        let place = match (method, earlier) {
            _ if request.header("authorization") != Some(&format!("Bearer {BOT_TOKEN}")) => {
                return not_ok("invalid_auth");
            }
            ("auth.test", _) => return Response::json(200, &json!({"ok": true, "team_id": "T0SIM"})),
            ("chat.postMessage", _) if !["#ops", CHANNEL_ID].contains(&message.text("channel")) => {
                Err("channel_not_found")
            }
            ("chat.postMessage", _) => Ok(self.messages.len()),
            // An edit takes the channel's id, never its name.
            ("chat.update", _) if message["channel"] != CHANNEL_ID => Err("channel_not_found"),
            ("chat.update", _) if message.text("text").chars().count() > MAX_EDITED_TEXT => Err("msg_too_long"),
            ("chat.update", earlier) => earlier.ok_or("message_not_found"),
            _ => Err("unknown_method"),
        };
        let place = match place.and_then(|place| self.accept(&mut message).map(|()| place)) {
            Ok(place) => place,
            Err(code) => return not_ok(code),
        };
        message["ts"] = format!("1773134047.{place:05}0").into();
        let answer = Response::json(200, &json!({"ok": true, "channel": CHANNEL_ID, "ts": message["ts"]}));
        self.messages.splice(place..self.messages.len().min(place + 1), [message]);
        answer
    }
}
