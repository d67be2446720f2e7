//! Values that several tables of the configuration hold.

use jiff::SignedDuration;
use serde::{Deserialize, Deserializer, de};
use unsnag_cloud::text;
use unsnag_core::Rule;

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Rules {
    pub(crate) retry_failed_requests: Option<bool>,
    pub(crate) finish_deletions: Option<bool>,
    pub(crate) detach_security_lists: Option<bool>,
    pub(crate) repoint_instance_pools: Option<bool>,
    pub(crate) remove_failed_load_balancers: Option<bool>,
    pub(crate) remove_nodes: Option<bool>,
    pub(crate) remove_volumes: Option<bool>,
}

impl Rules {
    pub(crate) fn settings(self) -> [(Rule, Option<bool>); 7] {
        [
            (Rule::RetryFailedRequests, self.retry_failed_requests),
            (Rule::FinishDeletions, self.finish_deletions),
            (Rule::Detach, self.detach_security_lists),
            (Rule::Repoint, self.repoint_instance_pools),
            (Rule::RemoveFailedBalancers, self.remove_failed_load_balancers),
            (Rule::RemoveNodes, self.remove_nodes),
            (Rule::RemoveVolumes, self.remove_volumes),
        ]
    }
}

/// One of an enum's words, in any letter case.
pub(crate) fn any_case<'de, D: Deserializer<'de>, T: de::DeserializeOwned>(source: D) -> Result<Option<T>, D::Error> {
    let word = String::deserialize(source)?.trim().to_lowercase();
    T::deserialize(de::value::StringDeserializer::new(word)).map(Some)
}

pub(crate) fn period<'de, D: Deserializer<'de>>(source: D) -> Result<Option<SignedDuration>, D::Error> {
    text::period(&String::deserialize(source)?).map(Some).map_err(de::Error::custom)
}
