//! Sorts whatever a function is sent into pieces of work.

use serde_json::Value;
use unsnag_engine::{Decoded, Trigger};

use crate::later::Errand;
use crate::operate::Press;
use crate::site::{self, Event};
use crate::{Action, Request};

/// A payload with any of these keys, or none at all, is a manual invoke.
const MANUAL_KEYS: [&str; 5] = ["action", "oci", "gcp", "aws", "blocked"];

pub(crate) enum Work {
    Event(Event),
    Manual(Box<Request>),
    Errand(Errand),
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
    let batch = payload.as_array().or(payload.get("data").and_then(Value::as_array));
    let mut work: Vec<Work> = Vec::new();
    for record in batch.map_or(std::slice::from_ref(payload), Vec::as_slice) {
        let next = of_record(record, batch.is_none());
        let earlier = work.iter_mut().find_map(|earlier| match (earlier, &next) {
            (Work::Event(earlier), Work::Event(next)) if repeats(earlier, next) => Some((earlier, next)),
            _ => None,
        });
        match earlier {
            Some((earlier, next)) if refused_at(next.trigger()) > refused_at(earlier.trigger()) => {
                *earlier = next.clone()
            }
            Some(_) => {}
            None => work.push(next),
        }
    }
    work
}

fn of_record(record: &Value, alone: bool) -> Work {
    let Some(fields) = record.as_object() else { return Work::Malformed("an event must be a JSON object".to_owned()) };
    match site::decode(record) {
        Some(Decoded::Event(event)) => Work::Event(event),
        Some(Decoded::Ignored(why)) => Work::Ignored(why),
        Some(Decoded::Malformed(why)) => Work::Malformed(why),
        None if record["detail-type"] == "Scheduled Event" => {
            Work::Manual(Box::new(Request { action: Some(Action::Sweep), ..Request::default() }))
        }
        // A record inside a batch comes from a log, and must never pass for an operator's word.
        None if alone && fields.contains_key(Errand::KEY) => typed(&record[Errand::KEY], Work::Errand),
        None if alone && fields.contains_key("slack_press") => typed(&record["slack_press"], Work::Press),
        None if alone && (fields.is_empty() || MANUAL_KEYS.iter().any(|key| fields.contains_key(*key))) => {
            typed(record, Work::Manual)
        }
        None => Work::Ignored("it is no event that unsnag knows".to_owned()),
    }
}

fn typed<T: serde::de::DeserializeOwned>(payload: &Value, work: fn(T) -> Work) -> Work {
    let wrong =
        |error: serde_path_to_error::Error<_>| format!("the payload is wrong at {}: {}", error.path(), error.inner());
    serde_path_to_error::deserialize(payload).map_or_else(|error| Work::Malformed(wrong(error)), work)
}

/// Clusters in two projects may share a name, so an equal trigger is not enough.
fn repeats(earlier: &Event, next: &Event) -> bool {
    let (one, other) = (earlier.trigger(), next.trigger());
    let same_refusal = refused_at(one).and(refused_at(other)).is_some() && one.cause() == other.cause();
    earlier.origin() == next.origin() && (one == other || same_refusal)
}

fn refused_at(trigger: &Trigger) -> Option<jiff::Timestamp> {
    match trigger {
        Trigger::DeletionRefused { at, .. } => Some(*at),
        _ => None,
    }
}
