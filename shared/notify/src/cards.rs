//! A message for Microsoft Teams, Google Chat and Discord. Users' text goes where each reads no markup.

use serde_json::{Value, json};

use crate::message::{Message, Section};

const TEAMS_BYTES: usize = 20_000;
const GOOGLE_CHAT_CHARACTERS: usize = 4_000;
const DISCORD_CHARACTERS: usize = 4_096;

/// A `TextRun` shows its text as it is, where a `TextBlock` reads Markdown.
pub(crate) fn teams(message: Message) -> Value {
    let own =
        |text: &str, size| json!({"type": "TextBlock", "wrap": true, "weight": "bolder", "size": size, "text": text});
    let run = |text: &str| json!({"type": "RichTextBlock", "spacing": "none", "inlines": [{"type": "TextRun", "text": text}]});
    let section = |it: &Section| {
        let open = |url| json!({"type": "ActionSet", "actions": [{"type": "Action.OpenUrl", "title": "Open in the console", "url": url}]});
        let heading = it.heading.map(|heading| own(heading, "default"));
        let items: Vec<Value> =
            heading.into_iter().chain(it.text().lines().map(run)).chain(it.link.iter().map(open)).collect();
        json!({"type": "Container", "items": items})
    };
    let render = |message: &Message| {
        let (headline, footer) = (own(&message.headline, "large"), run(&message.footer));
        let body: Vec<Value> =
            [headline].into_iter().chain(message.sections.iter().map(section)).chain([footer]).collect();
        let card = json!({"type": "AdaptiveCard", "version": "1.2", "msteams": {"width": "full"}, "body": body,
            "$schema": "http://adaptivecards.io/schemas/adaptive-card.json"});
        json!({"type": "message", "attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "content": card}]})
    };
    message.fitted(render, |body| body.to_string().len() <= TEAMS_BYTES)
}

pub(crate) fn google_chat(message: Message) -> Value {
    let render =
        |it: &Message| format!("*{}*\n{}", it.headline, fenced(it, "*", |url| format!("<{url}|Open in the console>")));
    json!({"text": message.fitted(render, |text| text.chars().count() <= GOOGLE_CHAT_CHARACTERS)})
}

pub(crate) fn discord(message: Message) -> Value {
    let title = message.headline.clone();
    let render = |it: &Message| fenced(it, "**", |url| format!("[Open in the console]({url})"));
    let description = message.fitted(render, |text| text.encode_utf16().count() <= DISCORD_CHARACTERS);
    json!({"embeds": [{"title": title, "description": description}], "allowed_mentions": {"parse": []}})
}

/// A code block neither formats nor links. What could end it, or mention someone from inside, becomes a look-alike.
fn fenced(message: &Message, bold: &str, link: impl Fn(&str) -> String) -> String {
    let fence = |text: &str| format!("```\n{}\n```", text.replace('`', "ˋ").replace('<', "‹").replace('>', "›"));
    let section = |it: &Section| {
        let heading = it.heading.map(|heading| format!("{bold}{heading}{bold}"));
        let url = it.link.as_deref().filter(|url| !url.contains(['|', ' ', ')', '>']));
        heading.into_iter().chain([fence(&it.text())]).chain(url.map(&link)).collect::<Vec<_>>()
    };
    message.sections.iter().flat_map(section).chain([fence(&message.footer)]).collect::<Vec<_>>().join("\n")
}
