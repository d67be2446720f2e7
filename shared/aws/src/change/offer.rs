//! Each deletion as a remedy, with the same change in the `aws` command's words.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::json;
use unsnag_core::{Action, Remedy, Resource};
use unsnag_engine::{CloudError, text};

use super::by_call;
use crate::Aws;
use crate::id::{Kind, tail};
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
    pub(super) fn of(remedy: &Remedy) -> Result<Self, CloudError> {
        Option::deserialize(&remedy.detail)
            .map(Option::unwrap_or_default)
            .map_err(|_| CloudError::unknown_change(&remedy.summary))
    }
}

impl Aws {
    /// Nothing for the kinds that unsnag only reports.
    pub(crate) fn offer(&self, resource: &Resource, detail: Detail) -> Option<Remedy> {
        let id = resource.id.as_str();
        let kind = Kind::of(id)?;
        let mut deletion = match kind {
            Kind::ClassicBalancer => vec!["elb", "delete-load-balancer", "--load-balancer-name", tail(id)],
            Kind::Balancer => vec!["elbv2", "delete-load-balancer", "--load-balancer-arn", id],
            Kind::TargetGroup => vec!["elbv2", "delete-target-group", "--target-group-arn", id],
            Kind::Group => vec!["ec2", "delete-security-group", "--group-id", id],
            Kind::Rule => vec![],
            Kind::Interface => vec!["ec2", "delete-network-interface", "--network-interface-id", id],
            Kind::Address => vec!["ec2", "release-address", "--allocation-id", id],
            Kind::Instance | Kind::Subnet | Kind::Vpc | Kind::Gateway => return None,
        };
        deletion.extend(detail.border_group.iter().flat_map(|group| ["--network-border-group", group]));
        let revocations = by_call(&detail.rules).into_iter().map(|((group, egress), ids)| {
            let verb = if egress { "revoke-security-group-egress" } else { "revoke-security-group-ingress" };
            [vec!["ec2", verb, "--group-id", group, "--security-group-rule-ids"], ids].concat()
        });
        let calls = revocations.chain([deletion]).filter(|words| !words.is_empty());
        let command = calls.map(|words| self.command(words)).collect::<Vec<_>>().join(" && ");

        let groups =
            Vec::from_iter(detail.rules.iter().map(|rule| rule.group.as_str()).collect::<BTreeSet<_>>()).join(", ");
        let summary = match kind {
            Kind::Address => format!("release {}", resource.label()),
            Kind::Rule => format!("revoke {} in {groups}", resource.label()),
            _ if detail.rules.is_empty() => format!("delete {}", resource.label()),
            _ => format!(
                "delete {}, with {} naming it in {groups}",
                resource.label(),
                text::count(detail.rules.len(), "rule")
            ),
        };
        let if_refused = "If its deletion protection is on, only you can turn that off";
        Some(Remedy {
            qualifier: resource.incarnation.clone(),
            command: Some(command),
            if_refused: (kind == Kind::Balancer).then(|| if_refused.to_owned()),
            detail: if detail.rules.is_empty() && detail.border_group.is_none() { json!(null) } else { json!(detail) },
            ..Remedy::new(Action::Delete, resource.id.clone(), summary)
        })
    }

    fn command(&self, words: Vec<&str>) -> String {
        let profile = self.profile.iter().flat_map(|name| ["--profile", name]);
        text::command(["aws"].into_iter().chain(words).chain(["--region", self.region()]).chain(profile))
    }
}
