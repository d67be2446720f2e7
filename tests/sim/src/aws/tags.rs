//! Tags, which are stored as lists of `Key` and `Value`.

use serde_json::{Map, Value, json};

use super::api::Api;
use super::error::Result;
use crate::json::Fields;

const MOST_TAGS: usize = 50;

/// Takes a list of `Key` and `Value`, or a map.
pub(super) fn as_map(tags: &Value) -> Map<String, Value> {
    match tags {
        Value::Object(map) => map.clone(),
        other => {
            let entries = other.as_array().into_iter().flatten();
            entries.map(|tag| (tag.text("Key").to_owned(), tag.text("Value").into())).collect()
        }
    }
}

pub(super) fn as_list(tags: &Value) -> Value {
    as_map(tags).into_iter().map(|(key, value)| json!({"Key": key, "Value": value})).collect()
}

/// `tags` with those that a caller `added`.
pub(super) fn with(api: Api, tags: &Value, added: &Value) -> Result {
    let (mut all, added) = (as_map(tags), as_map(added));
    if added.keys().any(|key| key.starts_with("aws:")) {
        return Err(api.invalid("Tag keys starting with 'aws:' are reserved for internal use"));
    }
    if added
        .iter()
        .any(|(key, value)| !(1..=128).contains(&key.len()) || value.as_str().is_none_or(|it| it.len() > 256))
    {
        return Err(api.invalid("A tag's key or value is of the wrong length"));
    }
    all.extend(added);
    if all.len() > MOST_TAGS {
        return Err(api.invalid("A resource cannot have more than 50 tags"));
    }
    Ok(as_list(&all.into()))
}

pub(super) fn without(tags: &Value, keys: &[&str]) -> Value {
    as_list(&crate::json::without(as_map(tags).into(), keys))
}
