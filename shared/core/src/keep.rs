//! The operator's keep lists and marks. They keep all that they fit, in any letter case.

use std::collections::HashSet;

use crate::{Memory, Policy, Resource, Text};

/// The configuration's entries and the store's, together.
pub struct KeepList(HashSet<String>);

impl KeepList {
    pub fn new(policy: &Policy, memory: &Memory) -> Self {
        let entries = policy.keep.iter().map(String::as_str).chain(memory.keep.iter().map(|id| id.as_str()));
        Self(entries.map(normalised).collect())
    }

    /// Whether an entry is one of these ids or names.
    pub fn fits<'a>(&self, words: impl IntoIterator<Item = &'a str>) -> bool {
        !self.0.is_empty() && words.into_iter().any(|word| self.0.contains(&normalised(word)))
    }

    pub(crate) fn keeps(&self, resource: &Resource) -> bool {
        let others = resource.aliases.iter().chain(&resource.usage.addresses).map(Text::as_str);
        self.fits([resource.id.as_str(), &resource.name].into_iter().chain(others))
    }
}

/// A DNS name may end in a dot.
fn normalised(word: &str) -> String {
    word.trim().trim_end_matches('.').to_lowercase()
}

/// Whether the key of a tag or label is this mark.
pub fn is_mark(key: &str, mark: &str) -> bool {
    key.trim().eq_ignore_ascii_case(mark)
}
