//! Pages. A token names the last entry served, so that a list costs the same wherever it resumes.

use std::ops::RangeInclusive;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::digits;
use super::error::{Error, Result};
use super::region::Region;

/// How one API pages.
pub(super) struct Style {
    pub size: &'static str,
    pub sizes: RangeInclusive<u64>,
    /// `None`: without a size, there is one page.
    pub default_size: Option<u64>,
    pub token: &'static str,
    pub next_token: &'static str,
    pub bad_size: &'static str,
    pub bad_token: &'static str,
}

pub(super) struct Page<'a> {
    style: &'a Style,
    list: &'a str,
    /// The key of the last entry served, or empty.
    pub after: String,
    size: usize,
    is_empty: bool,
}

impl Region {
    /// `list` is the field that holds the entries.
    pub(super) fn page<'a>(&self, style: &'a Style, list: &'a str, input: &Value) -> Result<Page<'a>> {
        let size = match &input[style.size] {
            Value::Null => style.default_size,
            given => Some(
                (given.as_u64().or_else(|| given.as_str()?.parse().ok()))
                    .filter(|size| style.sizes.contains(size))
                    .ok_or_else(|| {
                        Error::new(style.bad_size, format!("{} must be in {:?}", style.size, style.sizes))
                    })?,
            ),
        };
        let (was_empty, after) = match input[style.token].as_str() {
            None => (false, String::new()),
            Some(token) => decode(list, token).ok_or_else(|| Error::new(style.bad_token, "The token is invalid"))?,
        };
        let is_empty = size.is_some() && self.settings.empty_pages && !was_empty;
        let size = size.map_or(usize::MAX, |size| self.settings.page_size.get().min(size as usize));
        Ok(Page { style, list, after, size: if is_empty { 0 } else { size }, is_empty })
    }
}

impl Page<'_> {
    /// `entries` are in the order of their keys, and may start before the page does.
    pub(super) fn fill<T>(self, entries: impl Iterator<Item = (String, T)>, show: impl Fn(T) -> Value) -> Value {
        let mut entries = entries.skip_while(|(key, _)| *key <= self.after).peekable();
        let (keys, shown): (Vec<_>, Vec<_>) = entries.by_ref().take(self.size).map(|(key, it)| (key, show(it))).unzip();
        let mut reply = json!({});
        reply[self.list] = shown.into();
        if entries.peek().is_some() {
            reply[self.style.next_token] = encode(self.list, self.is_empty, keys.last().unwrap_or(&self.after)).into();
        }
        reply
    }

    pub(super) fn fill_in_order(self, entries: Vec<Value>) -> Value {
        self.fill(entries.into_iter().enumerate().map(|(index, entry)| (format!("{index:09}"), entry)), |entry| entry)
    }
}

/// It survives the trip only if the client encodes it.
fn encode(list: &str, is_empty: bool, after: &str) -> String {
    let state = BASE64_STANDARD.encode(format!("{}{after}", u8::from(is_empty)));
    format!("{}+/={state}", digits(&format!("{list} {state}"), 8))
}

fn decode(list: &str, token: &str) -> Option<(bool, String)> {
    let state = String::from_utf8(BASE64_STANDARD.decode(token.split_once("+/=")?.1).ok()?).ok()?;
    let (flag, after) = state.split_at_checked(1)?;
    (encode(list, flag == "1", after) == token).then(|| (flag == "1", after.to_owned()))
}
