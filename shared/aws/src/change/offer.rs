//! Each deletion as a remedy, with the same change in the `aws` command's words.

use std::collections::BTreeSet;

use serde_json::json;
use unsnag_cloud::text;
use unsnag_core::{Action, Remedy, Resource};

use super::detail::by_call;
use crate::Aws;
use crate::change::detail::Detail;
use crate::kinds::Kind;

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
            qualifier: resource.incarnation.as_deref().map(Into::into),
            command: Some(command),
            if_refused: calls.if_refused.map(str::to_owned),
            detail: if detail.rules.is_empty() && detail.border_group.is_none() {
                Default::default()
            } else {
                json!(detail).into()
            },
            ..Remedy::new(Action::Delete, resource.id.clone(), summary)
        })
    }

    pub(crate) fn command(&self, words: Vec<&str>) -> String {
        let profile = self.profile.iter().flat_map(|name| ["--profile", name]);
        text::command(["aws"].into_iter().chain(words).chain(["--region", self.region()]).chain(profile))
    }
}
