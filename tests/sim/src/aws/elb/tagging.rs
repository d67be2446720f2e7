//! The tags of whatever has an ARN in the second version.

use serde_json::{Value, json};

use super::listeners::DEFAULT_RULE;
use super::{batch, invalid};
use crate::aws::api::{Action, Api};
use crate::aws::error::Result;
use crate::aws::kind::Kind;
use crate::aws::region::Region;
use crate::aws::tags;
use crate::json::Fields;

pub(super) const ACTIONS: &[Action] = &[
    ("DescribeTags", "ResourceArns!", |region, input| {
        let describe = |arn| Ok(json!({"ResourceArn": arn, "Tags": region.tags_of(arn)?}));
        Ok(json!({"TagDescriptions": batch(input, "ResourceArns")?.into_iter().map(describe).collect::<Result>()?}))
    }),
    ("AddTags", "ResourceArns! Tags!", |region, input| {
        region.retag_arns(input, |old| tags::with(Api::Elbv2, old, &input["Tags"]))
    }),
    ("RemoveTags", "ResourceArns! TagKeys!", |region, input| {
        region.retag_arns(input, |old| Ok(tags::without(old, &input.texts("TagKeys"))))
    }),
];

/// `None` for a listener or a rule.
fn kind_of(arn: &str) -> Result<Option<Kind>> {
    match arn.rsplit(':').next().and_then(|resource| resource.split_once('/')) {
        Some(("loadbalancer", rest)) if rest.contains('/') => Ok(Some(Kind::Balancer)),
        Some(("targetgroup", _)) => Ok(Some(Kind::TargetGroup)),
        Some(("listener" | "listener-rule", _)) => Ok(None),
        _ => Err(invalid(format!("'{arn}' must be in ARN format"))),
    }
}

impl Region {
    fn tags_of(&self, arn: &str) -> Result {
        Ok(match (kind_of(arn)?, arn.strip_suffix(DEFAULT_RULE)) {
            (Some(kind), _) => self.get(kind, arn)?["Tags"].clone(),
            (None, Some(rest)) => self.part(&rest.replacen(":listener-rule/", ":listener/", 1)).map(|_| json!([]))?,
            (None, None) => self.part(arn)?["Tags"].clone(),
        })
    }

    fn retag_arns(&mut self, input: &Value, change: impl Fn(&Value) -> Result) -> Result {
        let changed = batch(input, "ResourceArns")?.into_iter().map(|arn| Ok((arn, change(&self.tags_of(arn)?)?)));
        for (arn, tags) in changed.collect::<Result<Vec<_>>>()? {
            let retag = |resource: &mut Value| {
                resource["Tags"] = tags;
                Ok(())
            };
            match kind_of(arn)? {
                Some(kind) => self.update(kind, arn, retag)?,
                None => self.update_part(arn, retag)?,
            }
        }
        Ok(json!({}))
    }
}
