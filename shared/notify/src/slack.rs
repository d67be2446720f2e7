//! A message as Slack's Block Kit.

use serde_json::{Value, json};

use crate::message::{Message, Section};

const HEADER_LIMIT: usize = 150;
const SECTION_LIMIT: usize = 3000;
const CONTEXT_LIMIT: usize = 600;
const MOST_BLOCKS: usize = 50;
/// Slack refuses a large message without saying how large; this is well below what it is known to take.
const MESSAGE_LIMIT: usize = 12_000;

pub(crate) fn body(message: Message, buttons: bool) -> Value {
    let render = |message: &Message| {
        let header = json!({"type": "header", "text": plain(&message.headline, HEADER_LIMIT)});
        let footer = json!({"type": "context", "elements": [plain(&message.footer, CONTEXT_LIMIT)]});
        let sections = message.sections.iter().flat_map(|section| section_blocks(section, buttons));
        let blocks: Vec<Value> = [header].into_iter().chain(sections).chain([footer]).collect();
        json!({"text": message.headline, "blocks": blocks, "unfurl_links": false})
    };
    let fits =
        |body: &Value| body["blocks"][MOST_BLOCKS].is_null() && body.to_string().chars().count() <= MESSAGE_LIMIT;
    message.fitted(render, fits)
}

fn section_blocks(section: &Section, buttons: bool) -> Vec<Value> {
    let markup = |text: String| json!({"type": "mrkdwn", "verbatim": true, "text": text});
    let heading = section.heading.map(|heading| json!({"type": "section", "text": markup(format!("*{heading}*"))}));
    let words = if buttons { section.lines.join("\n") } else { section.text() };
    let text = json!({"type": "section", "text": plain(&words, SECTION_LIMIT)});
    let link = section.link.as_ref().filter(|link| !link.contains(['|', ' ']) && link.len() < CONTEXT_LIMIT);
    let link = link.map(|link| markup(format!("<{}|Open in the console>", escape(link, usize::MAX))));
    let link = link.map(|link| json!({"type": "context", "elements": [link]}));
    let actions = section.ballot.as_ref().filter(|_| buttons).map(|ballot| {
        let button =
            |id, label| json!({"type": "button", "action_id": id, "value": ballot.value, "text": plain(label, 75)});
        let mut approve = button("approve", "Approve");
        approve["style"] = "danger".into();
        json!({"type": "actions", "block_id": ballot.value, "elements": [approve, button("keep", "Keep")]})
    });
    heading.into_iter().chain([text]).chain(link).chain(actions).collect()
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
