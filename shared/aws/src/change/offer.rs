//! Each deletion as a remedy, with the same change in the `aws` command's words.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::json;
use unsnag_cloud::{CloudError, text};
use unsnag_core::{Action, Remedy, Resource};

use super::by_call;
use crate::Aws;
use crate::kinds::Kind;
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
        let calls = &kind.spec().api;
        let mut deletion = calls.command?(id);
        deletion.extend(detail.border_group.iter().flat_map(|group| ["--network-border-group", group]));
        let revocations = by_call(&detail.rules).into_iter().map(|((group, egress), ids)| {
            let verb = if egress { "revoke-security-group-egress" } else { "revoke-security-group-ingress" };
            [vec!["ec2", verb, "--group-id", group, "--security-group-rule-ids"], ids].concat()
        });
        let commands = revocations.chain([deletion]).filter(|words| !words.is_empty());
        let command = commands.map(|words| self.command(words)).collect::<Vec<_>>().join(" && ");

        let groups =
            Vec::from_iter(detail.rules.iter().map(|rule| rule.group.as_str()).collect::<BTreeSet<_>>()).join(", ");
        let step = format!("{} {}", calls.verb, resource.label());
        let summary = match detail.rules.len() {
            0 => step,
            _ if kind == Kind::Rule => format!("{step} in {groups}"),
            rules => format!("{step}, with {} naming it in {groups}", text::count(rules, "rule")),
        };
        Some(Remedy {
            qualifier: resource.incarnation.clone(),
            command: Some(command),
            if_refused: calls.if_refused.map(str::to_owned),
            detail: if detail.rules.is_empty() && detail.border_group.is_none() { json!(null) } else { json!(detail) },
            ..Remedy::new(Action::Delete, resource.id.clone(), summary)
        })
    }

    fn command(&self, words: Vec<&str>) -> String {
        let profile = self.profile.iter().flat_map(|name| ["--profile", name]);
        text::command(["aws"].into_iter().chain(words).chain(["--region", self.region()]).chain(profile))
    }
}
