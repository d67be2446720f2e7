//! CloudTrail's records: how they are written, looked up, and wrapped by EventBridge.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::api::{Action, Api, Operation, is_read};
use super::auth::Caller;
use super::error::{Error, Result};
use super::paging::Style;
use super::region::Region;
use super::{lower_camel, uuid};
use crate::json::{Fields, overwrite, texts_at};
use crate::time;

pub(super) const ACTIONS: &[Action] =
    &[("LookupEvents", "LookupAttributes StartTime EndTime MaxResults NextToken", Region::lookup_events)];

const PAGING: Style = Style {
    size: "MaxResults",
    sizes: 1..=50,
    default_size: Some(50),
    token: "NextToken",
    next_token: "NextToken",
    bad_size: "InvalidMaxResultsException",
    bad_token: "InvalidNextTokenException",
};
const HISTORY: SignedDuration = SignedDuration::from_hours(90 * 24);
/// Each attribute that can be looked up, and where an entry has it.
const ATTRIBUTES: [(&str, &str); 6] = [
    ("EventId", "EventId"),
    ("EventName", "EventName"),
    ("EventSource", "EventSource"),
    ("ReadOnly", "ReadOnly"),
    ("ResourceName", "Resources.ResourceName"),
    ("Username", "Username"),
];

impl Region {
    pub(super) fn record(&mut self, caller: &Caller, operation: &Operation, input: &Value, result: &Result) {
        if !is_read(&operation.action) {
            let record = self.new_record(caller, operation, input, result);
            self.history.insert((self.now, self.history.len()), record.clone());
            self.unannounced.push(record);
        }
    }

    pub(super) fn new_record(&self, caller: &Caller, operation: &Operation, input: &Value, result: &Result) -> Value {
        let seed = format!("{:?} {} {}", self.place, self.history.len(), operation.action);
        let issuer = format!("arn:aws:iam::{}:role/{}", caller.account, caller.role);
        let mut record = json!({
            "eventVersion": "1.10",
            "userIdentity": {
                "type": "AssumedRole", "principalId": caller.id(), "arn": caller.arn(), "accountId": caller.account,
                "sessionContext": {"sessionIssuer": {
                    "type": "Role", "arn": issuer, "accountId": caller.account, "userName": caller.role}},
            },
            "eventTime": format!("{:.0}", self.now),
            "eventSource": format!("{}.amazonaws.com", operation.api.signing_name()),
            "eventName": operation.action,
            "awsRegion": self.place.region,
            "sourceIPAddress": "198.51.100.24",
            "requestParameters": in_lower_camel(input),
            "responseElements": result.as_ref().ok().map(in_lower_camel),
            "requestID": uuid(&format!("request {seed}")),
            "eventID": uuid(&seed),
            "readOnly": false,
            "eventType": "AwsApiCall",
            "managementEvent": true,
            "recipientAccountId": self.place.account,
            "eventCategory": "Management",
        });
        if let Err(error) = result {
            let party = match operation.api {
                Api::Ec2 if error.status < 500 => "Client.",
                Api::Ec2 => "Server.",
                _ => "",
            };
            overwrite(
                &mut record,
                json!({"errorCode": format!("{party}{}", error.code), "errorMessage": error.message}),
            );
        }
        record
    }

    fn lookup_events(&mut self, input: &Value) -> Result {
        let bad_attribute = || Error::new("InvalidLookupAttributesException", "One valid attribute may be given");
        let wanted = match input.items("LookupAttributes") {
            [] => None,
            [attribute] => {
                let known = ATTRIBUTES.iter().find(|(key, _)| attribute["AttributeKey"] == *key);
                Some((known.ok_or_else(bad_attribute)?.1, attribute.text("AttributeValue").to_owned()))
            }
            _ => return Err(bad_attribute()),
        };
        let (start, end) = (epoch_time(&input["StartTime"])?, epoch_time(&input["EndTime"])?);
        if start.zip(end).is_some_and(|(start, end)| start > end) {
            return Err(Error::new("InvalidTimeRangeException", "The start time is after the end time"));
        }
        let page = self.page(&PAGING, "Events", input)?;
        let start = start.unwrap_or(Timestamp::MIN).max(self.now - HISTORY);
        let end = end.unwrap_or(Timestamp::MAX).min(self.now - self.settings.audit_delay);
        let newest_first = self.history.range(..=(end, usize::MAX)).rev().take_while(|((time, _), _)| *time >= start);
        let keyed = newest_first.map(|((time, number), record)| {
            (
                format!("{:024} {:020}", Timestamp::MAX.as_nanosecond() - time.as_nanosecond(), usize::MAX - number),
                (time, record),
            )
        });
        let after = page.after.clone();
        let entries = keyed
            .skip_while(|(key, _)| *key <= after)
            .map(|(key, (time, record))| (key, (summary(*time, record), record)));
        let found = entries.filter(|(_, (entry, _))| {
            wanted.as_ref().is_none_or(|(path, value)| texts_at(entry, path).contains(value))
        });
        Ok(page.fill(found, |(mut entry, record)| {
            entry["CloudTrailEvent"] = record.to_string().into();
            entry
        }))
    }
}

fn summary(time: Timestamp, record: &Value) -> Value {
    // EKS's records name no resource.
    let parameters = record["requestParameters"].as_object().into_iter().flatten();
    let ids = parameters.filter(|(name, _)| name.ends_with("Id") || name.ends_with("Arn"));
    json!({
        "EventId": record["eventID"],
        "EventName": record["eventName"],
        "EventSource": record["eventSource"],
        "EventTime": time.as_second(),
        "ReadOnly": record["readOnly"].to_string(),
        "Username": record["userIdentity"].text("arn").rsplit('/').next(),
        "Resources": ids.map(|(_, id)| json!({"ResourceName": id})).collect::<Value>(),
    })
}

fn epoch_time(value: &Value) -> Result<Option<Timestamp>> {
    let time = value.as_f64().and_then(|seconds| Timestamp::from_millisecond((seconds * 1e3) as i64).ok());
    match time {
        None if !value.is_null() => Err(Error::new("SerializationException", "A time must be a number of seconds")),
        time => Ok(time),
    }
}

/// As JSON APIs give a time.
pub(super) fn epoch_seconds(text: &str, now: Timestamp) -> std::result::Result<Value, String> {
    Ok((time::parse_time(text, now)?.as_millisecond() as f64 / 1e3).into())
}

fn in_lower_camel(value: &Value) -> Value {
    match value {
        Value::Object(fields) => (fields.iter())
            .map(|(name, value)| {
                (lower_camel(name), if name == "tags" { value.clone() } else { in_lower_camel(value) })
            })
            .collect(),
        Value::Array(items) => items.iter().map(in_lower_camel).collect(),
        other => other.clone(),
    }
}

pub(super) fn event(record: &Value) -> Value {
    json!({
        "version": "0",
        "id": uuid(record.text("eventID")),
        "detail-type": "AWS API Call via CloudTrail",
        "source": format!("aws.{}", record.text("eventSource").trim_end_matches(".amazonaws.com")),
        "account": record["recipientAccountId"],
        "time": record["eventTime"],
        "region": record["awsRegion"],
        "resources": [],
        "detail": record,
    })
}
