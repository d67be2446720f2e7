//! Block Kit's limits. One overrun refuses the whole message.

use std::collections::HashSet;

use serde_json::Value;

use crate::json::Fields;

/// Slack does not publish this one; messages are reported to fail from about here.
const MAX_TOTAL_TEXT: usize = 13_000;

pub(super) fn are_valid(blocks: &Value) -> bool {
    let Some(list) = blocks.as_array() else { return false };
    let mut ids = HashSet::new();
    list.len() <= 50
        && list.iter().all(is_block)
        && list.iter().filter_map(|block| block["block_id"].as_str()).all(|id| ids.insert(id))
        && text_objects(blocks).iter().map(|text| text.text("text").chars().count()).sum::<usize>() <= MAX_TOTAL_TEXT
}

pub(super) fn text_objects(value: &Value) -> Vec<&Value> {
    match value {
        Value::Object(_) if matches!(value.text("type"), "mrkdwn" | "plain_text") => vec![value],
        Value::Object(fields) => fields.values().flat_map(text_objects).collect(),
        Value::Array(items) => items.iter().flat_map(text_objects).collect(),
        _ => Vec::new(),
    }
}

fn is_block(block: &Value) -> bool {
    optional(&block["block_id"], |id| is_string(id, 255))
        && match block.text("type") {
            "divider" => true,
            "header" => is_plain_text(&block["text"], 150),
            "section" => {
                !(block["text"].is_null() && block["fields"].is_null())
                    && optional(&block["text"], |text| is_text(text, 3_000))
                    && optional(&block["fields"], |fields| is_list(fields, 10, |field| is_text(field, 2_000)))
                    && optional(&block["accessory"], |element| is_button(element) || is_image(element))
            }
            "context" => is_list(&block["elements"], 10, |element| is_text(element, 3_000) || is_image(element)),
            "actions" => {
                let mut ids = HashSet::new();
                is_list(&block["elements"], 25, is_button)
                    && block.items("elements").iter().filter_map(|it| it["action_id"].as_str()).all(|id| ids.insert(id))
            }
            "image" => is_image(block),
            "rich_text" => is_list(&block["elements"], usize::MAX, Value::is_object),
            _ => false,
        }
}

fn is_button(element: &Value) -> bool {
    element["type"] == "button"
        && is_plain_text(&element["text"], 75)
        && optional(&element["action_id"], |id| is_string(id, 255))
        && optional(&element["value"], |value| is_string(value, 2_000))
        && optional(&element["url"], |url| is_string(url, 3_000))
        && optional(&element["style"], |style| style == "primary" || style == "danger")
}

fn is_image(element: &Value) -> bool {
    element["type"] == "image" && is_string(&element["image_url"], 3_000) && is_string(&element["alt_text"], 2_000)
}

fn is_text(text: &Value, limit: usize) -> bool {
    is_plain_text(text, limit) || text["type"] == "mrkdwn" && text["emoji"].is_null() && is_string(&text["text"], limit)
}

fn is_plain_text(text: &Value, limit: usize) -> bool {
    text["type"] == "plain_text" && text["verbatim"].is_null() && is_string(&text["text"], limit)
}

fn is_string(value: &Value, limit: usize) -> bool {
    value.as_str().is_some_and(|text| (1..=limit).contains(&text.chars().count()))
}

fn is_list(value: &Value, limit: usize, is_item: impl Fn(&Value) -> bool) -> bool {
    value.as_array().is_some_and(|items| (1..=limit).contains(&items.len()) && items.iter().all(is_item))
}

fn optional(value: &Value, is_valid: impl Fn(&Value) -> bool) -> bool {
    value.is_null() || is_valid(value)
}
