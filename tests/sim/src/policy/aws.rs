//! IAM's identity policies. Whatever is not understood is refused, so that it cannot pass for a limit.

use serde_json::{Value, json};

use super::{Access, Cloud, Grant, Rule, fits};

const MANAGED_PREFIX: &str = "arn:aws:iam::aws:policy/service-role/";
const LOGGING: [&str; 3] = ["logs:CreateLogGroup", "logs:CreateLogStream", "logs:PutLogEvents"];
const INTERFACES: [&str; 6] = [
    "ec2:CreateNetworkInterface",
    "ec2:DescribeNetworkInterfaces",
    "ec2:DescribeSubnets",
    "ec2:DeleteNetworkInterface",
    "ec2:AssignPrivateIpAddresses",
    "ec2:UnassignPrivateIpAddresses",
];
const FIELDS: [&str; 6] = ["Sid", "Effect", "Action", "Resource", "NotResource", "Condition"];

#[derive(Clone, Copy)]
enum Comparison {
    IsAbsent,
    Equals,
    /// For a key with several values, which have spaces between them.
    AllEqual,
    Like,
}

#[derive(Clone)]
struct Condition {
    comparison: Comparison,
    is_negated: bool,
    if_exists: bool,
    key: String,
    values: Vec<String>,
}

impl Condition {
    fn parse(operator: &str, key: &str, values: &Value) -> Result<Self, String> {
        let plain = operator.trim_end_matches("IfExists");
        let comparison = match plain.replacen("Not", "", 1).as_str() {
            "Null" => Comparison::IsAbsent,
            "StringEquals" | "Bool" => Comparison::Equals,
            "ForAllValues:StringEquals" if !plain.contains("Not") => Comparison::AllEqual,
            "StringLike" | "ArnLike" | "ArnEquals" => Comparison::Like,
            _ => return Err(format!("the operator {operator} is not simulated")),
        };
        if key.contains('*') {
            return Err(format!("a condition's key takes no wildcard: {key}"));
        }
        let (is_negated, if_exists) = (plain.contains("Not"), plain != operator);
        Ok(Self { comparison, is_negated, if_exists, key: key.into(), values: texts(values)? })
    }

    fn holds(&self, access: &Access) -> bool {
        let mut values = self.values.iter();
        match (self.comparison, access.variable(&self.key)) {
            (Comparison::IsAbsent, given) => values.any(|value| (value == "true") == given.is_none()),
            (Comparison::AllEqual, given) => {
                given.unwrap_or_default().split_whitespace().all(|one| self.values.iter().any(|it| it == one))
            }
            (_, None) => self.is_negated || self.if_exists,
            (Comparison::Equals, Some(given)) => values.any(|value| value == given) != self.is_negated,
            (Comparison::Like, Some(given)) => values.any(|value| fits(value, given)) != self.is_negated,
        }
    }
}

fn one_or_many(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

fn texts(value: &Value) -> Result<Vec<String>, String> {
    let text = |item: &Value| match item {
        Value::String(text) if !text.contains("${") => Ok(text.clone()),
        Value::Bool(value) => Ok(value.to_string()),
        other => Err(format!("{other} is not plain text")),
    };
    one_or_many(value).iter().map(text).collect()
}

/// `document` is a policy, or the ARN of one that AWS manages.
pub(super) fn rules(role: &str, document: &Value) -> Result<Vec<Rule>, String> {
    let managed =
        |actions: &[&str]| of_statement(role, &json!({"Effect": "Allow", "Action": actions, "Resource": "*"}));
    match document.as_str().map(|arn| arn.trim_start_matches(MANAGED_PREFIX)) {
        Some("AWSLambdaBasicExecutionRole") => managed(&LOGGING),
        Some("AWSLambdaVPCAccessExecutionRole") => managed(&[&LOGGING[..], &INTERFACES].concat()),
        Some(other) => Err(format!("the managed policy {other} is not simulated")),
        None => {
            let all = one_or_many(&document["Statement"]).iter().map(|statement| of_statement(role, statement));
            Ok(all.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
        }
    }
}

fn of_statement(role: &str, statement: &Value) -> Result<Vec<Rule>, String> {
    let is_excluding = !statement["NotResource"].is_null();
    let resources = texts(&statement[if is_excluding { "NotResource" } else { "Resource" }])?;
    let (actions, denies) = (texts(&statement["Action"])?, statement["Effect"] == "Deny");
    let is_known = statement.as_object().is_some_and(|fields| fields.keys().all(|it| FIELDS.contains(&it.as_str())));
    if !is_known || actions.is_empty() || resources.is_empty() || !denies && statement["Effect"] != "Allow" {
        return Err(format!("this statement is malformed or not simulated: {statement}"));
    }
    let mut conditions = Vec::new();
    for (operator, tests) in statement["Condition"].as_object().into_iter().flatten() {
        for (key, values) in tests.as_object().ok_or_else(|| format!("{operator} has no keys"))? {
            conditions.push(Condition::parse(operator, key, values)?);
        }
    }
    let limits = crate::json::only(statement, &["Resource", "NotResource", "Condition"]).to_string();
    let rule = |action: String| {
        let (role, pattern) = (role.to_owned(), action.to_lowercase());
        let grant = Grant { principal: role.clone(), permission: action, limits: limits.clone() };
        let (resources, conditions) = (resources.clone(), conditions.clone());
        let covers = move |access: &Access| {
            access.principal == role
                && fits(&pattern, &access.permission.to_lowercase())
                && resources.iter().any(|resource| fits(resource, &access.resource)) != is_excluding
                && conditions.iter().all(|condition| condition.holds(access))
        };
        Rule { denies, ..Rule::allowing(Cloud::Aws, grant, covers) }
    };
    Ok(actions.into_iter().map(rule).collect())
}
