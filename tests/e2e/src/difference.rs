//! How one state of the whole cloud differs from another.

use std::collections::BTreeMap;

use serde_json::Value;

/// Two runs that do the same things at other times disagree on these.
const INCIDENTAL: [&str; 6] = ["id", "etag", "timeCreated", "timeUpdated", "creationTimestamp", "fingerprint"];

/// `-COLLECTION/NAME` for what went, `~` for what changed and `+` for what came, sorted, each with its present fields.
pub(crate) fn between(before: &Value, after: &Value) -> Vec<(String, Value)> {
    let (before, after) = (by_identity(before), by_identity(after));
    let gone = before.iter().filter(|(identity, _)| !after.contains_key(*identity));
    let mut lines: Vec<_> = gone.map(|(_, (label, _))| (format!("-{label}"), Value::Null)).collect();
    for (identity, (label, now)) in &after {
        let sign = match before.get(identity) {
            Some((_, earlier)) if earlier == now => continue,
            Some(_) => '~',
            None => '+',
        };
        let mut fields = now.as_object().cloned().unwrap_or_default();
        fields.retain(|name, _| !INCIDENTAL.contains(&name.as_str()));
        lines.push((format!("{sign}{label}"), fields.into()));
    }
    lines.sort_by_key(|(line, fields)| (line.clone(), fields.to_string()));
    lines
}

fn by_identity(world: &Value) -> BTreeMap<String, (String, &Value)> {
    let mut all = BTreeMap::new();
    let collections = ["oci", "gcp", "aws"].into_iter().filter_map(|cloud| world[cloud].as_object()).flatten();
    for (collection, items) in collections {
        for item in items.as_array().into_iter().flatten() {
            let first = |fields: [&str; 3]| {
                fields.iter().find_map(|field| item[field].as_str()).map_or(item.to_string(), Into::into)
            };
            let identity = format!("{collection} {}", first(["selfLink", "id", "name"]));
            all.insert(identity, (format!("{collection}/{}", first(["displayName", "name", "id"])), item));
        }
    }
    all
}
