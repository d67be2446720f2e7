//! Resources are plain JSON. These helpers keep the code that reads them short.

use serde_json::Value;

/// Reads fields of an object, taking what is missing or of another type for empty.
pub(crate) trait Fields {
    fn text(&self, key: &str) -> &str;
    fn items(&self, key: &str) -> &[Value];

    fn texts(&self, key: &str) -> Vec<&str> {
        self.items(key).iter().filter_map(Value::as_str).collect()
    }

    fn id(&self) -> &str {
        self.text("id")
    }
}

impl Fields for Value {
    fn text(&self, key: &str) -> &str {
        self[key].as_str().unwrap_or_default()
    }

    fn items(&self, key: &str) -> &[Value] {
        self[key].as_array().map_or(&[], Vec::as_slice)
    }
}

/// Adds the fields that `object` lacks. A field whose type differs from its default's is a mistake.
pub(crate) fn fill(object: &mut Value, defaults: Value) -> Result<(), String> {
    let (Value::Object(fields), Value::Object(defaults)) = (&mut *object, defaults) else {
        return Err(format!("expected an object, found {}", type_name(object)));
    };
    for (key, default) in defaults {
        match fields.get(&key) {
            None | Some(Value::Null) if default.is_null() => {}
            None | Some(Value::Null) => drop(fields.insert(key, default)),
            Some(given) if default.is_null() || type_name(given) == type_name(&default) => {}
            Some(given) => return Err(format!("{key} must be {}, not {}", type_name(&default), type_name(given))),
        }
    }
    Ok(())
}

pub(crate) fn without(mut object: Value, keys: &[&str]) -> Value {
    if let Value::Object(fields) = &mut object {
        for key in keys {
            fields.remove(*key);
        }
    }
    object
}

/// Removes a field, and returns it or null.
pub(crate) fn take(object: &mut Value, key: &str) -> Value {
    object.as_object_mut().and_then(|fields| fields.remove(key)).unwrap_or_default()
}

/// Appends to a list, which it starts if there is none.
pub(crate) fn push(list: &mut Value, item: Value) {
    match list {
        Value::Array(items) => items.push(item),
        absent => *absent = vec![item].into(),
    }
}

/// The text of every value at a path such as `Groups.GroupId`, which passes through lists.
pub(crate) fn texts_at(value: &Value, path: &str) -> Vec<String> {
    match (value, path) {
        (Value::Null, _) => Vec::new(),
        (Value::Array(items), _) => items.iter().flat_map(|item| texts_at(item, path)).collect(),
        (Value::String(text), "") => vec![text.clone()],
        (other, "") => vec![other.to_string()],
        _ => {
            let (field, rest) = path.split_once('.').unwrap_or((path, ""));
            texts_at(&value[field], rest)
        }
    }
}

/// The named fields of `object` that are set.
pub(crate) fn only(object: &Value, keys: &[&str]) -> Value {
    keys.iter().filter(|key| !object[**key].is_null()).map(|key| (*key, object[*key].clone())).collect()
}

/// Replaces whole fields, as a PUT does.
pub(crate) fn overwrite(object: &mut Value, changes: Value) {
    if let (Value::Object(fields), Value::Object(changes)) = (object, changes) {
        fields.extend(changes);
    }
}

fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "an array",
        Value::Object(_) => "an object",
    }
}
