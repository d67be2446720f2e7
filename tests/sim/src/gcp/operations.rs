//! Changes, which are accepted at once and carried out later.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use jiff::Timestamp;
use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::dispatch::Call;
use super::error::{Error, Result};
use super::kind::{Kind, Level};
use super::link::Link;
use super::{Gcp, numeric_id, pacific, uuid};
use crate::faults::Schedule;
use crate::json::{Fields, overwrite};
use crate::time;

type Effect = Box<dyn FnOnce(&mut Gcp) + Send>;

#[derive(Default)]
pub(super) struct Work {
    /// What will happen, by time and then by order of scheduling.
    timeline: BTreeMap<(Timestamp, u64), Effect>,
    scheduled: u64,
    faults: Vec<(Regex, Schedule, Outcome, Duration)>,
    /// By resource id, so that a namesake is not affected.
    busy_until: HashMap<String, Timestamp>,
    /// By project and `requestId`.
    first_attempts: HashMap<(String, String), Link>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Outcome {
    InternalError,
    BadInput,
    Hang,
    Slow,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OperationFault {
    #[serde(rename = "match", deserialize_with = "crate::faults::pattern")]
    pattern: Regex,
    outcome: Outcome,
    seconds: Option<u64>,
    times: Option<u64>,
    #[serde(default)]
    skip: u64,
}

impl Gcp {
    pub(crate) fn advance_to(&mut self, now: Timestamp) {
        while let Some(next) = self.work.timeline.first_entry().filter(|next| next.key().0 <= now) {
            self.now = self.now.max(next.key().0);
            next.remove()(self);
        }
        self.now = self.now.max(now);
    }

    pub(crate) fn add_operation_fault(&mut self, fault: Value) -> std::result::Result<(), String> {
        let OperationFault { pattern, outcome, seconds, times, skip } =
            serde_json::from_value(crate::json::without(fault, &["service"])).map_err(|error| error.to_string())?;
        if matches!(outcome, Outcome::Slow) && seconds.is_none() {
            return Err("the outcome SLOW needs `seconds`".into());
        }
        let duration = seconds.map_or(self.settings.operation_time, Duration::from_secs);
        self.work.faults.push((pattern, Schedule { skip, times }, outcome, duration));
        Ok(())
    }

    pub(crate) fn clear_operation_faults(&mut self) {
        self.work.faults.clear();
    }

    pub(super) fn is_busy(&self, link: &Link) -> bool {
        let until = self.store.get(link).and_then(|resource| self.work.busy_until.get(resource.id()));
        until.is_some_and(|until| *until > self.now)
    }

    pub(super) fn keep_busy(&mut self, link: &Link, duration: Duration) {
        if let Some(resource) = self.store.get(link) {
            let until = self.work.busy_until.entry(resource.id().into()).or_insert(self.now);
            *until = time::after(self.now, duration).max(*until);
        }
    }

    pub(super) fn next_operation_name(&self) -> String {
        format!("operation-{}-{}", self.now.as_millisecond(), uuid(&self.work.scheduled.to_string()))
    }

    /// Runs `end` when an operation on `target` is due, with the error that it must end in, if any.
    pub(super) fn schedule(
        &mut self,
        verb: &str,
        target: &Link,
        end: impl FnOnce(&mut Self, Result<()>) + Send + 'static,
    ) {
        let line = format!("{verb} {target}");
        let fault = self.work.faults.iter_mut().find_map(|(pattern, schedule, outcome, duration)| {
            (pattern.is_match(&line) && schedule.strikes()).then_some((*outcome, *duration))
        });
        let (result, duration) = match fault {
            None => (Ok(()), self.settings.operation_time),
            Some((Outcome::Slow, duration)) => (Ok(()), duration),
            Some((Outcome::Hang, _)) => (Ok(()), Duration::MAX),
            Some((Outcome::InternalError, duration)) => (Err(Error::usual(503)), duration),
            Some((Outcome::BadInput, duration)) => (Err(Error::usual(400)), duration),
        };
        self.keep_busy(target, duration);
        let (target, id) = (target.clone(), self.id_of(target));
        let effect = move |gcp: &mut Self| {
            let is_same = gcp.id_of(&target) == id;
            end(gcp, if is_same { result } else { Err(Error::not_found(&target)) });
        };
        self.work.scheduled += 1;
        self.work.timeline.insert((time::after(self.now, duration), self.work.scheduled), Box::new(effect));
    }

    pub(super) fn id_of(&self, link: &Link) -> Option<String> {
        self.store.get(link).map(|resource| resource.id().into())
    }

    /// Checks what every change in Compute Engine is checked for. `Some` is the answer to a repeated request.
    pub(super) fn admit_change(&self, call: &Call, project: &str) -> Result<Option<Value>> {
        if let Some(id) = call.request.parameter("requestId") {
            let is_uuid = id.split('-').map(str::len).eq([8, 4, 4, 4, 12])
                && id.chars().all(|letter| letter == '-' || letter.is_ascii_hexdigit());
            if !is_uuid || id.chars().all(|letter| matches!(letter, '0' | '-')) {
                return Err(Error::invalid("requestId", id, "Must be a UUID other than zero."));
            }
            if let Some(first) = self.work.first_attempts.get(&(project.into(), id.into())) {
                return Ok(self.store.get(first).cloned());
            }
        }
        let is_full = self.work.timeline.len() >= self.settings.concurrent_operations;
        if is_full { Err(Error::too_many_operations()) } else { Ok(None) }
    }

    /// Opens a Compute Engine operation. `apply` is told whether it may succeed, and says whether it did.
    pub(super) fn start_operation(
        &mut self,
        call: &Call,
        verb: &str,
        target: &Link,
        apply: impl FnOnce(&mut Self, Result<()>) -> Result<()> + Send + 'static,
    ) -> Value {
        let link = Link { kind: Kind::of("operations"), name: self.next_operation_name(), ..target.clone() };
        let mut operation = json!({
            "kind": "compute#operation", "id": numeric_id(&link.name), "name": link.name, "selfLink": link.url(),
            "operationType": verb, "status": "RUNNING", "progress": 0, "user": call.caller,
            "targetLink": target.url(), "targetId": self.id_of(target).unwrap_or_else(|| numeric_id(&link.url())),
            "insertTime": pacific(self.now), "startTime": pacific(self.now),
        });
        match link.level() {
            Level::Region => operation["region"] = link.scope_url().into(),
            Level::Zone => operation["zone"] = link.scope_url().into(),
            Level::Global | Level::Location => {}
        }
        if let Some(id) = call.request.parameter("requestId") {
            operation["clientOperationId"] = id.into();
            self.work.first_attempts.insert((link.project.clone(), id.into()), link.clone());
        }
        self.store.put(&link, operation.clone());
        let first_entry = self.audit_start(call, verb, target, &operation);
        self.schedule(verb, target, move |gcp, result| {
            let result = apply(gcp, result);
            let ending = ending(gcp.now, &result);
            gcp.store.change(&link, |operation| overwrite(operation, ending));
            gcp.audit_end(first_entry, &result);
        });
        operation
    }
}

fn ending(now: Timestamp, result: &Result<()>) -> Value {
    let mut fields = json!({"status": "DONE", "progress": 100, "endTime": pacific(now)});
    if let Err(error) = result {
        let phrase = hyper::StatusCode::from_u16(error.status).ok().and_then(|status| status.canonical_reason());
        fields["error"] = json!({"errors": [{"code": error.operation_code(), "message": error.message}]});
        fields["httpErrorStatusCode"] = error.status.into();
        fields["httpErrorMessage"] = phrase.unwrap_or_default().to_uppercase().into();
    }
    fields
}
