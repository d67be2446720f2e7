//! A JSON object with few members. Thousands are held at once, and a map takes room for eleven.

use std::collections::BTreeMap;

use serde::Deserialize;
use unsnag_core::Text;

#[derive(Clone, Debug, Deserialize)]
#[serde(from = "BTreeMap<Text, V>")]
pub(crate) struct Named<V>(Box<[(Text, V)]>);

impl<V> Default for Named<V> {
    fn default() -> Self {
        Self(Box::default())
    }
}

impl<V> From<BTreeMap<Text, V>> for Named<V> {
    fn from(members: BTreeMap<Text, V>) -> Self {
        Self(members.into_iter().collect())
    }
}

impl<V> Named<V> {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &(Text, V)> {
        self.0.iter()
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &V> {
        self.iter().map(|(_, value)| value)
    }

    pub(crate) fn get(&self, name: &str) -> Option<&V> {
        self.iter().find(|(own, _)| own == name).map(|(_, value)| value)
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
