//! Changes to a balancer, which are accepted at once and carried out later.

use std::collections::HashMap;

use jiff::Timestamp;
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::work_requests::{self, Failure};
use crate::faults::Schedule;
use crate::oci::Oci;
use crate::oci::kind::Kind;
use crate::oci::routes::Operation;
use crate::time;
use crate::wire::Reply;

#[derive(Default)]
pub(in crate::oci) struct Work {
    faults: Vec<(Regex, Schedule, Outcome)>,
    busy_until: HashMap<String, Timestamp>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Outcome {
    InternalError,
    BadInput,
    Hang,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OperationFault {
    #[serde(rename = "match", deserialize_with = "crate::faults::pattern")]
    pattern: Regex,
    outcome: Outcome,
    times: Option<u64>,
    #[serde(default)]
    skip: u64,
}

impl Oci {
    pub(crate) fn add_operation_fault(&mut self, fault: Value) -> Result<(), String> {
        let OperationFault { pattern, outcome, times, skip } =
            serde_json::from_value(fault).map_err(|it| it.to_string())?;
        self.work.faults.push((pattern, Schedule { skip, times }, outcome));
        Ok(())
    }

    pub(crate) fn clear_operation_faults(&mut self) {
        self.work.faults.clear();
    }

    /// Opens a work request that will run `apply` in its turn. An error from that is bad input.
    pub(super) fn submit(
        &mut self,
        operation: &Operation,
        balancer: &str,
        apply: impl FnOnce(&mut Self, &str) -> Result<(), String> + Send + 'static,
    ) -> Reply {
        let is_network = operation.kind == Kind::NetworkLoadBalancer;
        let passing_state = match operation.name.strip_suffix(operation.kind.name()) {
            Some("Create") => Some("CREATING"),
            Some("Delete") => Some("DELETING"),
            _ => is_network.then_some("UPDATING"),
        };
        if let Some(state) = passing_state {
            self.store.set_state(balancer, state);
        }
        let id = self.open_work_request(operation, balancer);
        let reply = Reply::empty(if is_network { 202 } else { 204 }).with("opc-work-request-id", &id);

        let start = self.work.busy_until.get(balancer).map_or(self.now, |until| self.now.max(*until));
        let end = time::after(start, self.settings.operation_time);
        self.work.busy_until.insert(balancer.into(), end);
        let started = id.clone();
        self.at(start, move |oci| oci.start_work_request(&started));

        let injected = match self.injected_outcome(operation) {
            Some(Outcome::Hang) => return reply,
            Some(Outcome::InternalError) => Some(Failure::Internal),
            Some(Outcome::BadInput) => Some(Failure::BadInput("The request's input is not valid.".into())),
            None => None,
        };
        let balancer = balancer.to_owned();
        self.at(end, move |oci| {
            let failure = injected.or_else(|| apply(oci, &balancer).err().map(Failure::BadInput));
            if passing_state.is_some() {
                oci.store.set_state(&balancer, if failure.is_some() { "FAILED" } else { "ACTIVE" });
            }
            oci.finish_work_request(&id, failure);
        });
        reply
    }

    /// A network load balancer's operations also answer to a load balancer's names for them.
    fn injected_outcome(&mut self, operation: &Operation) -> Option<Outcome> {
        let names = [
            operation.name.to_owned(),
            operation.name.replace("NetworkLoadBalancer", "LoadBalancer"),
            work_requests::type_of(operation),
        ];
        self.work.faults.iter_mut().find_map(|(pattern, schedule, outcome)| {
            (names.iter().any(|name| pattern.is_match(name)) && schedule.strikes()).then(|| outcome.clone())
        })
    }
}
