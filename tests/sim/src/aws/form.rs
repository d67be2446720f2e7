//! The query protocols' flat forms, read into the nested values that they stand for.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::api::Api;
use super::error::Result;
use crate::wire::Request;

const NUMBERS: [&str; 24] = [
    "Size",
    "Iops",
    "Throughput",
    "DeviceIndex",
    "DurationSeconds",
    "EmitInterval",
    "FromPort",
    "HealthCheckIntervalSeconds",
    "HealthCheckTimeoutSeconds",
    "HealthyThreshold",
    "HealthyThresholdCount",
    "IdleTimeout",
    "InstancePort",
    "Interval",
    "LoadBalancerPort",
    "MaxResults",
    "Order",
    "PageSize",
    "Port",
    "Timeout",
    "ToPort",
    "UnhealthyThreshold",
    "UnhealthyThresholdCount",
    "Weight",
];
const BOOLEANS: [&str; 6] =
    ["DryRun", "Enabled", "Force", "HealthCheckEnabled", "IncludeManagedResources", "IsDefault"];
const LONGEST_LIST: usize = 1_000;

pub(super) fn pairs(request: &Request) -> impl Iterator<Item = (Cow<'_, str>, Cow<'_, str>)> {
    let is_form = request.header("content-type").is_some_and(|it| it.starts_with("application/x-www-form-urlencoded"));
    let body: &[u8] = if is_form { &request.body } else { &[] };
    url::form_urlencoded::parse(request.query.as_bytes()).chain(url::form_urlencoded::parse(body))
}

pub(super) fn parse(api: Api, request: &Request) -> Result {
    let mut input = json!({});
    // An empty list is sent as an empty value.
    for (key, text) in pairs(request).filter(|(key, text)| key != "Action" && key != "Version" && !text.is_empty()) {
        let value = typed(&key, &text).ok_or_else(|| api.invalid(format!("Invalid value '{text}' for {key}")))?;
        *slot(api, &mut input, &key).ok_or_else(|| api.invalid(format!("The parameter {key} is malformed")))? = value;
    }
    Ok(input)
}

fn typed(key: &str, text: &str) -> Option<Value> {
    let name = key.rsplit('.').next()?;
    if NUMBERS.contains(&name) && !key.ends_with("RedirectConfig.Port") {
        text.parse::<i32>().ok().map(Value::from)
    } else if BOOLEANS.contains(&name) {
        text.parse::<bool>().ok().map(Value::from)
    } else {
        Some(text.into())
    }
}

/// EC2 numbers a list's entries directly, and the others under `member`.
fn slot<'a>(api: Api, mut value: &'a mut Value, key: &str) -> Option<&'a mut Value> {
    let mut segments = key.split('.');
    while let Some(segment) = segments.next() {
        let number = match (api == Api::Ec2, segment.parse::<usize>()) {
            (true, Ok(number)) => Some(number),
            (false, Err(_)) if segment == "member" => Some(segments.next()?.parse().ok()?),
            (_, Err(_)) if segment != "member" => None,
            _ => return None,
        };
        if value.is_null() {
            *value = if number.is_some() { json!([]) } else { json!({}) };
        }
        value = match number {
            Some(number @ 1..=LONGEST_LIST) => {
                let items = value.as_array_mut()?;
                items.resize(items.len().max(number), Value::Null);
                &mut items[number - 1]
            }
            Some(_) => return None,
            None => value.as_object_mut()?.entry(segment).or_insert(Value::Null),
        };
    }
    value.is_null().then_some(value)
}
