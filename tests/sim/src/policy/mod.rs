//! Access policies, as each cloud evaluates them. See `tests/sim/policies.md`.
//!
//! What a call needs is in each cloud's `permissions.rs`. It is taken from the vendors' references, and never from
//! the product's own table.

mod aws;
mod enforce;
mod gcp;
mod oci;
mod oci_verbs;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Call;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Cloud {
    Aws,
    Gcp,
    Oci,
}

/// One permission that a call needs.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Access {
    pub cloud: Cloud,
    /// A role's name, an IAM member, or an OCID.
    pub principal: String,
    pub permission: String,
    /// An ARN, a resource name, or the compartments from the tenancy down with slashes between them.
    pub resource: String,
    /// What conditions can test.
    #[serde(default)]
    pub context: BTreeMap<String, String>,
}

impl Access {
    pub(crate) fn new(cloud: Cloud, principal: &str, permission: &str, resource: &str) -> Self {
        let (principal, permission, resource) = (principal.into(), permission.into(), resource.into());
        Self { cloud, principal, permission, resource, context: BTreeMap::new() }
    }

    pub(crate) fn with(mut self, key: &str, value: &str) -> Self {
        self.context.insert(key.into(), value.into());
        self
    }

    fn variable(&self, key: &str) -> Option<&str> {
        self.context.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value.as_str())
    }
}

/// The smallest part that can be taken out of a policy.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Grant {
    pub principal: String,
    /// An action, a permission, a predefined role, or OCI's verb and resource type.
    pub permission: String,
    /// Its resources and conditions.
    pub limits: String,
}

struct Rule {
    cloud: Cloud,
    grant: Grant,
    denies: bool,
    covers: Box<dyn Fn(&Access) -> bool + Send>,
    /// Whether it was ever the only one to allow a call.
    is_needed: bool,
}

impl Rule {
    fn allowing(cloud: Cloud, grant: Grant, covers: impl Fn(&Access) -> bool + Send + 'static) -> Self {
        Self { cloud, grant, denies: false, covers: Box::new(covers), is_needed: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Decision {
    Allowed,
    NotGranted,
    Denied,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Section {
    /// By role.
    #[serde(default)]
    aws: BTreeMap<String, Vec<Value>>,
    gcp: Option<Vec<gcp::Binding>>,
    oci: Option<Vec<String>>,
    /// The members of each group and dynamic group. Without it, everybody is in every group.
    oci_groups: Option<BTreeMap<String, Vec<String>>>,
}

#[derive(Default)]
pub(crate) struct Policies {
    rules: Vec<Rule>,
    clouds: BTreeSet<Cloud>,
    /// Any other role may do everything.
    aws_roles: BTreeSet<String>,
    denials: Vec<String>,
    /// Each call that needed a permission.
    log: Vec<(Call, Vec<Access>)>,
}

impl Policies {
    pub(crate) fn load(section: Value) -> Result<Self, String> {
        Self::parse(section).map_err(|mistake| format!("policies: {mistake}"))
    }

    fn parse(section: Value) -> Result<Self, String> {
        let section: Section = serde_json::from_value(section).map_err(|error| error.to_string())?;
        let mut rules = Vec::new();
        for (role, documents) in &section.aws {
            documents.iter().try_for_each(|document| aws::rules(role, document).map(|more| rules.extend(more)))?;
        }
        for binding in section.gcp.iter().flatten() {
            rules.extend(gcp::rules(binding)?);
        }
        for statement in section.oci.iter().flatten() {
            rules.extend(oci::rules(statement, section.oci_groups.as_ref())?);
        }
        let given = [
            (Cloud::Aws, !section.aws.is_empty()),
            (Cloud::Gcp, section.gcp.is_some()),
            (Cloud::Oci, section.oci.is_some()),
        ];
        let clouds = given.into_iter().filter_map(|(cloud, is_given)| is_given.then_some(cloud)).collect();
        Ok(Self { rules, clouds, aws_roles: section.aws.into_keys().collect(), ..Self::default() })
    }

    fn governs(&self, cloud: Cloud) -> bool {
        self.clouds.contains(&cloud)
    }

    /// The decision, and the rule without which it would have been another.
    fn evaluate(&self, access: &Access) -> (Decision, Option<usize>) {
        if !self.governs(access.cloud) || access.cloud == Cloud::Aws && !self.aws_roles.contains(&access.principal) {
            return (Decision::Allowed, None);
        }
        let covering = self.rules.iter().enumerate().filter(|(_, it)| it.cloud == access.cloud && (it.covers)(access));
        match Vec::from_iter(covering).as_slice() {
            all if all.iter().any(|(_, rule)| rule.denies) => (Decision::Denied, None),
            [] => (Decision::NotGranted, None),
            [(only, _)] => (Decision::Allowed, Some(*only)),
            _ => (Decision::Allowed, None),
        }
    }

    /// Answers a question about a call, which does not count as making it.
    pub(crate) fn simulate(&self, access: &Access) -> Decision {
        self.evaluate(access).0
    }

    fn authorize(&mut self, access: &Access) -> Decision {
        let (decision, only) = self.evaluate(access);
        if let Some(only) = only {
            self.rules[only].is_needed = true;
        }
        if decision != Decision::Allowed {
            self.denials.push(format!("{} on {}", access.permission, access.resource));
        }
        decision
    }
}

/// `*` stands for any text, and `?` for one character.
fn fits(pattern: &str, text: &str) -> bool {
    let (mut wanted, mut given) = (pattern.chars(), text.chars());
    loop {
        let rest = given.as_str();
        match (wanted.next(), given.next()) {
            (Some('*'), _) => {
                let starts = rest.char_indices().map(|(at, _)| at).chain([rest.len()]);
                return starts.into_iter().any(|at| fits(wanted.as_str(), &rest[at..]));
            }
            (None, None) => return true,
            (Some(wanted), Some(given)) if wanted == given || wanted == '?' => {}
            _ => return false,
        }
    }
}
