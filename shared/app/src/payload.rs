//! Sorts whatever a function is sent into pieces of work.

use std::collections::HashMap;

use serde_json::Value;
use unsnag_cloud::{Decoded, Trigger, secret};
use unsnag_provider::Event;

use crate::operate::Press;
use crate::requeue::QueuedWork;
use crate::{Action, Request, providers};

/// A payload with any of these keys, or none at all, is a manual invoke.
const MANUAL_KEYS: [&str; 5] = ["action", "oci", "gcp", "aws", "blocked"];
/// Where a batch has its records: bare, as OCI's command, Logging search, a CloudTrail file, `lookup-events` and
/// Cloud Logging's API give them.
const BATCHES: [&str; 7] = ["", "/data", "/data/results", "/results", "/Records", "/Events", "/entries"];
/// The rest are only counted.
const MOST_MALFORMED: usize = 100;

pub(crate) enum Work {
    Event(Event),
    Manual(Box<Request>),
    QueuedWork(QueuedWork),
    Press(Press),
    Ignored(String),
    Malformed(String),
}

/// An SQS batch's messages, each with its id. Nothing for any other payload.
pub(crate) fn queue_messages(payload: &Value) -> Option<Vec<(String, Vec<Work>)>> {
    let records = payload.get("Records")?.as_array()?;
    let message = |record: &Value| {
        let id = record.get("messageId").filter(|_| record["eventSource"] == "aws:sqs")?.as_str()?;
        let work = match serde_json::from_str(record["body"].as_str().unwrap_or_default()) {
            Ok(body) => sort(&body),
            Err(error) => vec![Work::Malformed(format!("the body of message {id} is not JSON: {error}"))],
        };
        Some((id.to_owned(), work))
    };
    records.iter().map(message).collect()
}

/// One record or a batch of them. Of the repeats of one refusal only the latest is left.
pub(crate) fn sort(payload: &Value) -> Vec<Work> {
    let batch = BATCHES.iter().find_map(|pointer| payload.pointer(pointer)?.as_array());
    let (mut work, mut positions, mut malformed) = (Vec::new(), HashMap::new(), 0);
    for record in batch.map_or(std::slice::from_ref(payload), Vec::as_slice) {
        // `lookup-events` gives each record as text.
        let next = match record["CloudTrailEvent"].as_str().map(serde_json::from_str) {
            Some(Ok(inner)) => of_record(&inner, false),
            Some(Err(error)) => Work::Malformed(format!("a CloudTrailEvent is not JSON: {error}")),
            None => of_record(record, batch.is_none()),
        };
        malformed += usize::from(matches!(next, Work::Malformed(_)));
        let Work::Event(event) = next else {
            work.extend((malformed <= MOST_MALFORMED || !matches!(next, Work::Malformed(_))).then_some(next));
            continue;
        };
        let at = *positions.entry(repeat_key(&event)).or_insert(work.len());
        match work.get_mut(at) {
            Some(Work::Event(earlier)) if refused_at(&event.trigger) > refused_at(&earlier.trigger) => *earlier = event,
            Some(_) => {}
            None => work.push(Work::Event(event)),
        }
    }
    if malformed > MOST_MALFORMED {
        work.push(Work::Malformed(format!("{} more records are malformed", malformed - MOST_MALFORMED)));
    }
    work
}

fn of_record(record: &Value, alone: bool) -> Work {
    let Some(fields) = record.as_object() else { return Work::Malformed("an event must be a JSON object".to_owned()) };
    match providers::decode(record) {
        Some(Decoded::Event(event)) => Work::Event(event),
        Some(Decoded::Ignored(why)) => Work::Ignored(why),
        Some(Decoded::Malformed(why)) => Work::Malformed(why),
        None if record["detail-type"] == "Scheduled Event" => {
            Work::Manual(Box::new(Request { action: Some(Action::Sweep), ..Request::default() }))
        }
        // A record inside a batch comes from a log, and must never pass for an operator's word.
        None if alone && fields.contains_key(QueuedWork::KEY) => typed(&record[QueuedWork::KEY], Work::QueuedWork),
        None if alone && fields.contains_key("slack_press") => typed(&record["slack_press"], Work::Press),
        None if alone && (fields.is_empty() || MANUAL_KEYS.iter().any(|key| fields.contains_key(*key))) => {
            match secret::find("", record, &secret::is_misplaced) {
                Some(key) => Work::Malformed(secret::refusal(key)),
                None => typed(record, Work::Manual),
            }
        }
        None => Work::Ignored("it is no event that unsnag knows".to_owned()),
    }
}

fn typed<T: serde::de::DeserializeOwned>(payload: &Value, work: fn(T) -> Work) -> Work {
    let wrong =
        |error: serde_path_to_error::Error<_>| format!("the payload is wrong at {}: {}", error.path(), error.inner());
    serde_path_to_error::deserialize(payload).map_or_else(|error| Work::Malformed(wrong(error)), work)
}

/// The same for repeats. Clusters in two projects may share a name, so an equal trigger is not enough.
fn repeat_key(event: &Event) -> (String, String) {
    let trigger = &event.trigger;
    (event.origin.clone(), if refused_at(trigger).is_some() { trigger.cause() } else { format!("{trigger:?}") })
}

fn refused_at(trigger: &Trigger) -> Option<jiff::Timestamp> {
    match trigger {
        Trigger::DeletionRefused { at, .. } => Some(*at),
        _ => None,
    }
}
