//! What a remedy carries for its kind.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use unsnag_cloud::CloudError;
use unsnag_core::Remedy;

use crate::model::Rule;

/// Journalled, so fields are only ever added.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Detail {
    /// The rule itself, or those elsewhere that name the group. They go in one step with it, so they stay if it does.
    pub rules: Vec<RuleRef>,
    /// Set for an address of a Local Zone.
    pub border_group: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct RuleRef {
    pub id: String,
    pub group: String,
    pub egress: bool,
}

impl From<&Rule> for RuleRef {
    fn from(rule: &Rule) -> Self {
        Self { id: rule.id.clone(), group: rule.group.clone(), egress: rule.is_egress }
    }
}

impl Detail {
    pub(crate) fn of(remedy: &Remedy) -> Result<Self, CloudError> {
        Option::deserialize(remedy.detail.value())
            .map(Option::unwrap_or_default)
            .map_err(|_| CloudError::unknown_change(&remedy.summary))
    }
}

/// One call takes the rules of one group in one direction.
pub(crate) fn by_call(rules: &[RuleRef]) -> BTreeMap<(&str, bool), Vec<&str>> {
    let mut calls: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for rule in rules {
        calls.entry((rule.group.as_str(), rule.egress)).or_default().push(rule.id.as_str());
    }
    calls
}
