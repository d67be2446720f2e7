//! Teams, Google Chat, Discord and signed webhooks. Text that would ping, link or format counts as a mention.

use std::time::Duration;

use aws_lc_rs::hmac;
use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};

use super::Chat;
use crate::json::Fields;
use crate::time;
use crate::wire::{Request, Response};

const WEBHOOK_KEY: &[u8] = b"EXAMPLE-SECRET-of-thirty-2-bytes";

pub(super) fn webhook_secret() -> String {
    format!("whsec_{}", BASE64_STANDARD.encode(WEBHOOK_KEY))
}

fn markdown_of_card(element: &Value) -> Vec<&str> {
    let own = (element["type"] == "TextBlock").then(|| element.text("text"));
    own.into_iter()
        .chain(["body", "items"].iter().flat_map(|it| element.items(it)).flat_map(markdown_of_card))
        .collect()
}

/// What stands outside code blocks.
fn unfenced(text: &str) -> impl Iterator<Item = &str> {
    text.split("```").step_by(2)
}

impl Chat {
    fn note<'a>(&mut self, texts: impl Iterator<Item = &'a str>, signs: &[&str]) {
        self.mentions.extend(texts.filter(|text| signs.iter().any(|sign| text.contains(sign))).map(str::to_owned));
    }

    /// A flow answers before it reads the body, so a card that it cannot use is lost without a word.
    pub(super) fn serve_teams(&mut self, request: &Request, message: Value) -> Response {
        let attachment = &message["attachments"][0];
        let is_card = attachment["contentType"] == "application/vnd.microsoft.card.adaptive";
        if is_card && attachment["content"]["type"] == "AdaptiveCard" && request.body.len() <= 28_000 {
            self.note(markdown_of_card(&attachment["content"]).into_iter(), &["](", "<at>"]);
            self.messages.push(message);
        }
        Response::empty(202)
    }

    pub(super) fn serve_google_chat(&mut self, request: &Request, message: Value) -> Response {
        let mut fields = message.as_object().into_iter().flat_map(|fields| fields.keys());
        if request.body.len() > 32_000 || fields.any(|field| !["text", "cardsV2", "thread"].contains(&field.as_str())) {
            return Response::json(400, &json!({"error": {"code": 400, "status": "INVALID_ARGUMENT"}}));
        }
        self.note([message.text("text")].into_iter(), &["<users/"]);
        self.note(unfenced(message.text("text")), &["example.com"]);
        self.messages.push(message);
        Response::json(200, &json!({"name": "spaces/sim/messages/1"}))
    }

    pub(super) fn serve_discord(&mut self, request: &Request, message: Value) -> Response {
        let (embeds, length) = (message.items("embeds"), |it: &Value, field| it.text(field).chars().count());
        let fits = length(&message, "content") <= 2_000
            && embeds.iter().all(|it| length(it, "title") <= 256 && length(it, "description") <= 4_096)
            && embeds.iter().map(|it| length(it, "title") + length(it, "description")).sum::<usize>() <= 6_000;
        let is_taken = fits && embeds.len() <= 10 && (length(&message, "content") > 0 || !embeds.is_empty());
        if is_taken {
            let pings = message["allowed_mentions"]["parse"] != json!([]);
            self.note(pings.then(|| message.text("content")).into_iter(), &["@"]);
            self.note(embeds.iter().flat_map(|it| unfenced(it.text("description"))), &["example.com", "<@"]);
            self.messages.push(message.clone());
        }
        match (request.parameter("wait"), is_taken) {
            (Some("true"), true) => Response::json(200, &json!({"id": "1"})),
            (Some("true"), false) => Response::json(400, &json!({"code": 50035, "message": "Invalid Form Body"})),
            _ => Response::empty(204),
        }
    }

    pub(super) fn serve_signed(&mut self, request: &Request, message: Value) -> Response {
        let [id, second, signature] =
            ["webhook-id", "webhook-timestamp", "webhook-signature"].map(|it| request.header(it).unwrap_or(""));
        let signed = [format!("{id}.{second}.").as_bytes(), &request.body].concat();
        let wanted = BASE64_STANDARD.encode(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, WEBHOOK_KEY), &signed));
        let at = second.parse().ok().and_then(|second| jiff::Timestamp::from_second(second).ok());
        if id.is_empty()
            || signature != format!("v1,{wanted}")
            || !at.is_some_and(|at| time::is_fresh(at, self.now, Duration::from_mins(5)))
        {
            return Response::text(401, "invalid_signature");
        } else if request.body.len() > 20_000 {
            return Response::text(413, "too_large");
        }
        self.messages.push(message);
        Response::empty(204)
    }
}
