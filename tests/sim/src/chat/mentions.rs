use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::blocks;
use crate::json::Fields;

static ESCAPED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(<(?:@|!(?:channel|here|everyone|group|subteam))[^>]*>)").expect("valid pattern"));
static BARE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:^|[^A-Za-z0-9<])(@[A-Za-z][A-Za-z0-9._-]*)").expect("valid pattern"));

/// The mentions in a message that would ping someone.
pub(super) fn of(message: &Value) -> Vec<String> {
    let links_names = message["link_names"] == true || message["link_names"] == 1 || message["parse"] == "full";
    let mut mentions = in_text(message.text("text"), links_names);
    for text in blocks::text_objects(&message["blocks"]).into_iter().filter(|text| text["type"] == "mrkdwn") {
        mentions.extend(in_text(text.text("text"), text["verbatim"] != true));
    }
    mentions
}

fn in_text(text: &str, bare_names_ping: bool) -> Vec<String> {
    let bare = bare_names_ping.then(|| BARE.captures_iter(text)).into_iter().flatten();
    ESCAPED.captures_iter(text).chain(bare).map(|found| found[1].to_owned()).collect()
}
