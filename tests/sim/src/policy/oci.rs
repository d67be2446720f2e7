//! OCI's policy statements.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::{Access, Cloud, Grant, Rule, fits, oci_verbs};

static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
    let subject = r"(?:any-user|(?:group|dynamic-group) id (?<group>\S+))";
    let place = r"(?:tenancy|compartment id (?<compartment>\S+))";
    let rights = r"(?:\{(?<permissions>[A-Z_, ]+)\}|(?<verb>[a-z]+) (?<type>[a-z-]+))";
    let pattern = format!(r"^[Aa]llow {subject} to {rights} in (?<limits>{place}(?: where (?<condition>.+))?)$");
    Regex::new(&pattern).expect("the pattern is valid")
});

#[derive(Clone)]
enum Condition {
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Test { variable: String, pattern: String, is_negated: bool },
}

impl Condition {
    /// Reads one condition off the front of `text`.
    fn parse(text: &mut &str) -> Option<Self> {
        let end = text.find(['{', '=', '!'])?;
        let word = text[..end].trim();
        *text = &text[end..];
        if take(text, "{") {
            let mut parts = vec![Self::parse(text)?];
            while take(text, ",") {
                parts.push(Self::parse(text)?);
            }
            return match (word.to_lowercase().as_str(), take(text, "}")) {
                ("all", true) => Some(Self::All(parts)),
                ("any", true) => Some(Self::Any(parts)),
                _ => None,
            };
        }
        let is_negated = take(text, "!");
        let rest = text.strip_prefix('=')?.trim_start();
        let quote = rest.chars().next().filter(|quote| ['\'', '/'].contains(quote))?;
        let (value, rest) = rest[1..].split_once(quote)?;
        *text = rest;
        // Only a pattern between slashes takes a wildcard.
        (quote == '/' || !value.contains('*')).then(|| Self::Test {
            variable: word.into(),
            pattern: value.to_lowercase(),
            is_negated,
        })
    }

    fn holds(&self, access: &Access) -> bool {
        match self {
            Self::All(parts) => parts.iter().all(|part| part.holds(access)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(access)),
            Self::Test { variable, pattern, is_negated } => {
                let value = match variable.as_str() {
                    "request.permission" => Some(access.permission.as_str()),
                    "request.principal.id" => Some(access.principal.as_str()),
                    other => access.variable(other),
                };
                // A variable that does not apply to the call makes its test false, negated or not.
                value.is_some_and(|value| fits(pattern, &value.to_lowercase()) != *is_negated)
            }
        }
    }
}

fn take(text: &mut &str, token: &str) -> bool {
    text.trim_start().strip_prefix(token).map(|rest| *text = rest).is_some()
}

pub(super) fn rules(statement: &str, groups: Option<&BTreeMap<String, Vec<String>>>) -> Result<Vec<Rule>, String> {
    let malformed = || format!("this statement is malformed or not simulated: {statement}");
    let parts = STATEMENT.captures(statement).ok_or_else(malformed)?;
    let part = |name| parts.name(name).map(|found| found.as_str());
    let whole = |mut text: &str| Condition::parse(&mut text).filter(|_| text.trim().is_empty()).ok_or_else(malformed);
    let condition = part("condition").map(whole).transpose()?;
    let granted = match part("permissions") {
        Some(list) => {
            let one = |name: &str| oci_verbs::named(name.trim()).map(|it| (it.to_owned(), vec![it]));
            list.split(',').map(one).collect::<Result<_, _>>()?
        }
        None => vec![(
            format!("{} {}", &parts["verb"], &parts["type"]),
            oci_verbs::permissions(&parts["verb"], &parts["type"])?,
        )],
    };
    let members = part("group").zip(groups).map(|(group, groups)| groups.get(group).cloned().unwrap_or_default());
    let rule = |(permission, permissions): (String, Vec<&'static str>)| {
        let principal = part("group").unwrap_or("any-user").into();
        let grant = Grant { principal, permission, limits: parts["limits"].into() };
        let (members, condition, compartment) =
            (members.clone(), condition.clone(), part("compartment").map(String::from));
        Rule::allowing(Cloud::Oci, grant, move |access: &Access| {
            permissions.contains(&access.permission.as_str())
                && members.as_ref().is_none_or(|members| members.contains(&access.principal))
                && compartment.as_ref().is_none_or(|wanted| access.resource.split('/').any(|it| it == wanted))
                && condition.as_ref().is_none_or(|condition| condition.holds(access))
        })
    };
    Ok(granted.into_iter().map(rule).collect())
}
