//! Elastic Load Balancing, in both its versions.

mod balancers;
mod classic;
mod listeners;
mod tagging;
mod target_groups;

use serde_json::{Value, json};

pub(super) use self::classic::ACTIONS as CLASSIC_ACTIONS;
use super::api::{Action, Api};
use super::error::{Error, Result};
use super::kind::Kind;
use super::paging::Style;
use super::region::Region;
use super::tags;
use crate::json::Fields;

pub(super) const V2_ACTIONS: [&[Action]; 4] =
    [balancers::ACTIONS, listeners::ACTIONS, tagging::ACTIONS, target_groups::ACTIONS];

const PAGING: Style = Style {
    size: "PageSize",
    sizes: 1..=400,
    default_size: Some(400),
    token: "Marker",
    next_token: "NextMarker",
    bad_size: "ValidationError",
    bad_token: "ValidationError",
};
const LARGEST_BATCH: usize = 20;

fn invalid(message: impl Into<String>) -> Error {
    Api::Elbv2.invalid(message)
}

fn batch<'a>(input: &'a Value, field: &str) -> Result<Vec<&'a str>> {
    let members = input.texts(field);
    match members.len() {
        1..=LARGEST_BATCH => Ok(members),
        _ => Err(invalid(format!("{field} must have between 1 and {LARGEST_BATCH} members"))),
    }
}

/// No description holds tags.
fn shown(resource: &Value) -> Value {
    let fields = resource.as_object().into_iter().flatten();
    let served = fields.filter(|(name, _)| *name != "Tags" && name.starts_with(char::is_uppercase));
    served.map(|(name, value)| (name.clone(), value.clone())).collect()
}

fn new_tags(input: &Value) -> Result {
    tags::with(Api::Elbv2, &Value::Null, &input["Tags"])
}

fn check_name(name: &str) -> Result<()> {
    let is_valid = (1..=32).contains(&name.len())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-')
        && name.trim_matches('-') == name;
    if is_valid { Ok(()) } else { Err(invalid(format!("The name '{name}' is not valid"))) }
}

impl Region {
    /// Lists all of a kind, or those that one of the request's fields names. One that is gone fails the call.
    fn describe_balancing(&self, kind: Kind, list: &str, input: &Value, arns: &str, names: &str) -> Result {
        let page = self.page(&PAGING, list, input)?;
        let show = |resource| shown(&self.view(kind, resource));
        let found: Result<Vec<_>> = match (input[arns].is_null(), input[names].is_null()) {
            (true, true) => {
                let all = self.store.listed(kind, &page.after);
                return Ok(page.fill(all.map(|resource| (resource.id().to_owned(), resource)), show));
            }
            (false, true) => batch(input, arns)?.iter().map(|arn| self.get(kind, arn)).collect(),
            (true, false) => batch(input, names)?.iter().map(|name| self.by_name(kind, name)).collect(),
            (false, false) => Err(invalid("ARNs and names cannot be specified at the same time")),
        };
        Ok(json!({list: found?.into_iter().map(show).collect::<Value>()}))
    }

    fn by_name(&self, kind: Kind, name: &str) -> Result<&Value> {
        self.store.named(kind, name).ok_or_else(|| Error::not_found(kind, name))
    }

    /// Whether a new balancer can have these subnets and the request's groups.
    fn check_network(&self, subnets: &[&str], input: &Value) -> Result<()> {
        let missing = |id| Error::new("SubnetNotFound", format!("The subnet ID '{id}' is not valid"));
        let subnets = subnets.iter().map(|id| self.store.get(Kind::Subnet, id).ok_or_else(|| missing(id)));
        let subnets = subnets.collect::<Result<Vec<_>>>()?;
        let vpc = &subnets.first().ok_or_else(|| invalid("At least one subnet must be specified"))?["VpcId"];
        if subnets.iter().any(|subnet| subnet["VpcId"] != *vpc) {
            return Err(Error::new("InvalidConfigurationRequest", "The subnets must be in one VPC"));
        }
        let is_usable = |id: &&str| self.store.get(Kind::SecurityGroup, id).is_some_and(|group| group["VpcId"] == *vpc);
        match input.texts("SecurityGroups").iter().all(is_usable) {
            true => Ok(()),
            false => Err(Error::new("InvalidSecurityGroup", "One or more security groups are invalid")),
        }
    }

    fn attributes(&self, kind: Kind, input: &Value) -> Result {
        Ok(json!({"Attributes": tags::as_list(&self.get(kind, input.text(kind.names().id_field))?["attributes"])}))
    }

    fn modify_attributes(&mut self, kind: Kind, input: &Value) -> Result {
        self.set(kind, input.text(kind.names().id_field), json!({"attributes": tags::as_map(&input["Attributes"])}))?;
        self.attributes(kind, input)
    }

    fn instance_state(&self, id: &str) -> Option<&str> {
        self.store.get(Kind::Instance, id).map(|instance| instance["State"].text("Name"))
    }
}
