//! IAM's policy simulator.

use serde_json::{Value, json};

use super::api::Api;
use super::dispatch::unknown_action;
use super::error::Result;
use crate::json::Fields;
use crate::policy::{Access, Cloud, Decision, Policies};

const PARAMETERS: &str = "PolicySourceArn! ActionNames! ResourceArns ContextEntries";

pub(super) fn serve(policies: &Policies, action: &str, input: &Value) -> Result {
    if action != "SimulatePrincipalPolicy" {
        return Err(unknown_action(Api::Iam, action));
    }
    Api::Iam.check(PARAMETERS, input)?;
    let source = input.text("PolicySourceArn");
    // A session's ARN, which GetCallerIdentity gives, is not a source.
    let role = source.strip_prefix("arn:aws:iam::").and_then(|rest| rest.rsplit_once('/'));
    let (_, role) = role.ok_or_else(|| Api::Iam.invalid(format!("Invalid Entity Arn: {source}")))?;
    let resources = Some(input.texts("ResourceArns")).filter(|given| !given.is_empty()).unwrap_or(vec!["*"]);
    let evaluate = |permission: &str, resource: &str| {
        let access = Access::new(Cloud::Aws, role, permission, resource);
        let access = input.items("ContextEntries").iter().fold(access, |access, entry| {
            access.with(entry.text("ContextKeyName"), entry["ContextKeyValues"][0].as_str().unwrap_or_default())
        });
        let decision = match policies.simulate(&access) {
            Decision::Allowed => "allowed",
            Decision::NotGranted => "implicitDeny",
            Decision::Denied => "explicitDeny",
        };
        json!({"EvalActionName": permission, "EvalResourceName": resource, "EvalDecision": decision})
    };
    let actions = input.texts("ActionNames").into_iter();
    let results = actions.flat_map(|permission| resources.iter().map(move |resource| evaluate(permission, resource)));
    Ok(json!({"EvaluationResults": results.collect::<Value>(), "IsTruncated": false}))
}
