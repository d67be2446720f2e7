//! What the deletions of several kinds share.

pub(crate) mod detail;
mod groups;
mod lookup;
mod offer;

use unsnag_cloud::CloudError;
use unsnag_core::Remedy;

use crate::kinds::Kind;

pub(crate) use crate::change::detail::{Detail, RuleRef};

pub(crate) fn kind_of(remedy: &Remedy) -> Result<Kind, CloudError> {
    Kind::of(remedy.target.as_str()).ok_or_else(|| CloudError::unknown_change(&remedy.summary))
}
