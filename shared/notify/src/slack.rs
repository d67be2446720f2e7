//! Slack, by incoming webhook.

use async_trait::async_trait;
use serde_json::{Value, json};
use unsnag_engine::{Channel, ChannelError, Notice};

use crate::WebhookUrl;
use crate::message::{Message, Section};

const HEADER_LIMIT: usize = 150;
const SECTION_LIMIT: usize = 3000;
const CONTEXT_LIMIT: usize = 600;
/// Slack refuses a large message without saying how large; this is well below what it is known to take.
const MESSAGE_LIMIT: usize = 10_000;

pub struct SlackWebhook {
    pub name: String,
    pub url: WebhookUrl,
    pub http: reqwest::Client,
}

#[async_trait]
impl Channel for SlackWebhook {
    fn name(&self) -> &str {
        &self.name
    }

    async fn post(&self, notice: &Notice) -> Result<(), ChannelError> {
        self.url.post(&self.http, &body(&Message::of(notice))).await
    }
}

fn body(message: &Message) -> Value {
    let mut blocks = vec![json!({"type": "header", "text": plain(&message.headline, HEADER_LIMIT)})];
    let mut room = MESSAGE_LIMIT;
    for section in &message.sections {
        let new = section_blocks(section);
        let Some(left) = room.checked_sub(new.iter().map(|block| block.to_string().chars().count()).sum()) else {
            blocks.push(
                json!({"type": "section", "text": plain("There is more; `unsnag scan` lists it.", SECTION_LIMIT)}),
            );
            break;
        };
        room = left;
        blocks.extend(new);
    }
    blocks.push(json!({"type": "context", "elements": [plain(&message.footer, CONTEXT_LIMIT)]}));
    json!({"text": message.headline, "blocks": blocks, "unfurl_links": false})
}

fn section_blocks(section: &Section) -> Vec<Value> {
    let markup = |text: String| json!({"type": "mrkdwn", "verbatim": true, "text": text});
    let heading = section.heading.map(|heading| json!({"type": "section", "text": markup(format!("*{heading}*"))}));
    let text = json!({"type": "section", "text": plain(&section.lines.join("\n"), SECTION_LIMIT)});
    let link = section.link.as_ref().filter(|link| !link.contains(['|', ' ']) && link.len() < CONTEXT_LIMIT);
    let link = link.map(|link| markup(format!("<{}|Open in the console>", escape(link, usize::MAX))));
    heading.into_iter().chain([text]).chain(link.map(|link| json!({"type": "context", "elements": [link]}))).collect()
}

/// Plain text cannot format, and once escaped it cannot mention or link either.
fn plain(text: &str, limit: usize) -> Value {
    json!({"type": "plain_text", "emoji": false, "text": escape(text, limit)})
}

/// Measures after escaping, and never cuts inside an escape.
fn escape(text: &str, limit: usize) -> String {
    let (mut escaped, mut length) = (String::new(), 0);
    for character in text.chars() {
        let entity = match character {
            '&' => Some("&amp;"),
            '<' => Some("&lt;"),
            '>' => Some("&gt;"),
            _ => None,
        };
        length += entity.map_or(character.len_utf16(), str::len);
        match entity {
            _ if length >= limit => return escaped + "…",
            Some(entity) => escaped.push_str(entity),
            None => escaped.push(character),
        }
    }
    escaped
}
