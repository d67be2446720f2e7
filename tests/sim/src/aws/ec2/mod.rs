//! EC2: networks, security groups, interfaces and addresses.

mod describe;
mod filters;
mod instances;
mod interfaces;
mod network;
mod security_groups;
mod volumes;

use serde_json::{Value, json};

use super::api::{Action, Api};
use super::error::{Error, Result};
use super::kind::Kind;
use super::region::Region;
use super::tags;
use crate::json::Fields;

pub(super) use self::security_groups::permissions;

pub(super) const ACTIONS: [&[Action]; 7] = [
    describe::ACTIONS,
    instances::ACTIONS,
    interfaces::ACTIONS,
    volumes::ACTIONS,
    network::ACTIONS,
    security_groups::ACTIONS,
    TAG_ACTIONS,
];

const TAG_ACTIONS: &[Action] = &[
    ("CreateTags", "ResourceId! Tag!", |region, input| {
        region.retag(input, |old| tags::with(Api::Ec2, old, &input["Tag"]))
    }),
    ("DeleteTags", "ResourceId! Tag!", |region, input| {
        let keys: Vec<_> = input.items("Tag").iter().map(|tag| tag.text("Key")).collect();
        region.retag(input, |old| Ok(tags::without(old, &keys)))
    }),
];

fn done() -> Result {
    Ok(json!({"Return": true}))
}

/// The tags that a request gives to what it creates.
fn new_tags(input: &Value, resource_type: &str) -> Result {
    match input.items("TagSpecification") {
        [] => Ok(json!([])),
        [only] if only["ResourceType"] == resource_type => tags::with(Api::Ec2, &Value::Null, &only["Tag"]),
        _ => Err(Api::Ec2.invalid(format!("Only the resource type '{resource_type}' can be tagged by this operation"))),
    }
}

impl Region {
    fn retag(&mut self, input: &Value, change: impl Fn(&Value) -> Result) -> Result {
        let mut kinds = Vec::new();
        for id in input.texts("ResourceId") {
            // From the end, so that `vpce-svc-` is tried before `vpce-`.
            let kind =
                Kind::ALL.into_iter().rfind(|it| !it.names().prefix.is_empty() && id.starts_with(it.names().prefix));
            let kind = kind.ok_or_else(|| Error::new("InvalidID", format!("The ID '{id}' is not valid")))?;
            self.get(kind, id)?;
            kinds.push((kind, id));
        }
        for (kind, id) in kinds {
            self.update(kind, id, |resource| {
                resource[kind.tags_field()] = change(&resource[kind.tags_field()])?;
                Ok(())
            })?;
        }
        done()
    }
}
