//! What the deletions of several kinds share.

mod groups;
mod lookup;
mod offer;

use std::collections::BTreeMap;

use unsnag_cloud::CloudError;
use unsnag_core::Remedy;

pub(crate) use lookup::Batchers;
pub(crate) use offer::{Detail, RuleRef};

use crate::kinds::Kind;

/// One call takes the rules of one group in one direction.
fn by_call(rules: &[RuleRef]) -> BTreeMap<(&str, bool), Vec<&str>> {
    let mut calls: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for rule in rules {
        calls.entry((rule.group.as_str(), rule.egress)).or_default().push(rule.id.as_str());
    }
    calls
}

pub(crate) fn kind_of(remedy: &Remedy) -> Result<Kind, CloudError> {
    Kind::of(remedy.target.as_str()).ok_or_else(|| CloudError::unknown_change(&remedy.summary))
}
