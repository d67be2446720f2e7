//! The `fields` parameter: `a,b/c,d(e,f),g/*/h`.

use serde_json::{Map, Value};

pub(super) struct FieldMask(Vec<Vec<String>>);

impl FieldMask {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let mut paths = Vec::new();
        let mut enclosing = vec![Vec::new()];
        let mut follows_group = false;
        for piece in format!("{text},").split_inclusive([',', '(', ')']) {
            let (names, mark) = piece.split_at(piece.len() - 1);
            let mut path = enclosing.last()?.clone();
            path.extend(names.trim().split('/').map(String::from));
            if follows_group != path.iter().any(String::is_empty) {
                return None;
            }
            match mark {
                "(" => enclosing.push(path),
                _ if follows_group => {}
                _ => paths.push(path),
            }
            follows_group = mark == ")";
            if follows_group {
                enclosing.pop();
            }
        }
        (enclosing.len() == 1).then_some(Self(paths))
    }

    pub(super) fn apply(&self, value: Value) -> Value {
        trim(value, &self.0.iter().map(Vec::as_slice).collect::<Vec<_>>()).unwrap_or_else(|| Map::new().into())
    }
}

fn trim(value: Value, paths: &[&[String]]) -> Option<Value> {
    match value {
        _ if paths.iter().any(|path| path.is_empty()) => Some(value),
        _ if paths.is_empty() => None,
        Value::Array(items) => Some(items.into_iter().filter_map(|item| trim(item, paths)).collect()),
        Value::Object(fields) => {
            let kept = fields.into_iter().filter_map(|(key, value)| {
                let rest: Vec<_> =
                    paths.iter().filter(|path| path[0] == key || path[0] == "*").map(|path| &path[1..]).collect();
                Some((key, trim(value, &rest)?))
            });
            Some(kept.collect())
        }
        _ => None,
    }
}
