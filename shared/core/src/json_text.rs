//! JSON that is kept as text. A tree takes several times the memory, and each resource may have one.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Value", into = "Value")]
pub struct JsonText(Option<Box<str>>);

impl JsonText {
    pub fn value(&self) -> Value {
        self.0.as_ref().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }
}

impl From<Value> for JsonText {
    fn from(value: Value) -> Self {
        Self((!value.is_null()).then(|| value.to_string().as_str().into()))
    }
}

impl From<JsonText> for Value {
    fn from(text: JsonText) -> Self {
        text.value()
    }
}
