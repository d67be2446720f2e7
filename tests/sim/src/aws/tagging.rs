//! The Resource Groups Tagging API, for load balancers and target groups.

use serde_json::{Value, json};

use super::api::{Action, Api};
use super::error::Result;
use super::kind::Kind;
use super::region::Region;
use crate::json::Fields;

pub(super) const ACTIONS: &[Action] =
    &[("GetResources", "ResourceARNList!", |region, input| region.get_resources(input))];

impl Region {
    /// What does not exist, or has no tags, is left out.
    fn get_resources(&self, input: &Value) -> Result {
        let arns = input.texts("ResourceARNList");
        if !(1..=100).contains(&arns.len()) {
            return Err(Api::Tagging.invalid("ResourceARNList must have 1 to 100 members"));
        }
        let mapping = |arn: &str| {
            let classic = || self.store.named(Kind::ClassicBalancer, arn.split_once(":loadbalancer/")?.1);
            let modern = [Kind::Balancer, Kind::TargetGroup].into_iter().find_map(|kind| self.store.get(kind, arn));
            let tags = modern.or_else(classic)?.items("Tags");
            (!tags.is_empty()).then(|| json!({"ResourceARN": arn, "Tags": tags}))
        };
        Ok(
            json!({"PaginationToken": "", "ResourceTagMappingList": Value::from_iter(arns.into_iter().filter_map(mapping))}),
        )
    }
}
