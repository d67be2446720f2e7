//! Work requests that failed or have not ended. A request does not name its part: only its Audit record does.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use unsnag_core::{Cause, Failure};

use super::reading::Reading;
use super::requests::History;
use crate::audit;
use crate::audit::Call;
use crate::balancer::Part;
use crate::work_request::{Noun, Verb, WorkRequest};

/// An older failure is history, unless its part is known and still there.
const REPORTED_FOR: SignedDuration = SignedDuration::from_hours(7 * 24);
const LOOKED_UP_FOR: SignedDuration = SignedDuration::from_hours(24);
/// Audit files a record under the time when it was processed.
const AUDIT_LAG: SignedDuration = SignedDuration::from_mins(20);

impl Reading<'_> {
    pub(super) async fn failed_requests(&mut self, history: &History) {
        // Safety rule 9: unsnag never reacts to its own requests.
        let own = &self.read_request.memory.own_operations;
        let others = history.requests.iter().filter(|it| !own.contains_key(&it.id.as_str().into()));
        let mut unfinished: Vec<&WorkRequest> = others.filter(|it| it.failed() || it.is_running()).collect();
        let mut failures = self.missing_listeners(history, &mut unfinished);
        for request in unfinished {
            failures.extend(match request.what() {
                _ if request.is_running() => Some(running(history, request)),
                (Verb::Create, Noun::Balancer) => None,
                (Verb::Delete, Noun::Balancer) => Some(self.failed_deletion(history, request)),
                (Verb::Delete, _) => match self.part_of(history, request).await {
                    Some(part) => self.failed_part_deletion(history, request, &part),
                    None => self.unidentified(history, request),
                },
                _ => self.unidentified(history, request),
            });
        }
        let latest: BTreeMap<_, _> = failures.into_iter().map(|failure| (failure.subject.clone(), failure)).collect();
        self.inventory.failures.extend(latest.into_values());
    }

    fn failed_deletion(&self, history: &History, request: &WorkRequest) -> Failure {
        let wanted_again = history.since(request).any(|later| later.what().0 != Verb::Delete);
        Failure {
            subject: history.balancer.id.as_str().into(),
            cause: if wanted_again { Cause::Overtaken } else { request.cause() },
            retry: self.offers().delete(history.flavour.kind(), &history.balancer),
            ..failure(history, request)
        }
    }

    /// Nothing if the part has gone meanwhile.
    fn failed_part_deletion(&self, history: &History, request: &WorkRequest, part: &Part) -> Option<Failure> {
        let History { flavour, balancer, .. } = history;
        let noun = request.what().1;
        // A later request may have made the part anew, or come to rely on it.
        let overtakes = |later: &WorkRequest| match later.what() {
            (Verb::Delete, _) => false,
            (_, Noun::Backend | Noun::BackendSet) => noun != Noun::Listener,
            (_, Noun::Listener) => noun != Noun::Backend,
            _ => false,
        };
        balancer.own.has(part).then(|| Failure {
            subject: part.id(*flavour, &balancer.id).into(),
            aliases: vec![request.id.clone()],
            kind: part.kind().to_owned(),
            name: format!("{} of {}", part.name(), balancer.name()),
            cause: if history.since(request).any(overtakes) { Cause::Overtaken } else { request.cause() },
            retry: Some(self.offers().delete_part(*flavour, balancer, part)),
            ..failure(history, request)
        })
    }

    fn unidentified(&self, history: &History, request: &WorkRequest) -> Option<Failure> {
        let mut failure = failure(history, request);
        if history.since(request).any(|later| later.operation == request.operation && later.succeeded()) {
            failure.cause = Cause::Overtaken;
            failure.advice.clear();
        } else {
            failure.advice.push(match request.what() {
                (Verb::Create, Noun::Listener) => {
                    "The Terraform state may hold a listener that was never made. OCI keeps no spec of it: give one \
                     with --terraform STATE_OR_PLAN, or as a [[listener]] in unsnag.toml"
                }
                (Verb::Delete, _) => "Audit does not say which part it was for, and unsnag does not guess. Send the deletion again",
                _ => "OCI keeps no spec of what was asked for. Apply the change again from where it is written",
            }.to_owned());
        }
        request.time_accepted.is_some_and(|at| self.now.duration_since(at) < REPORTED_FOR).then_some(failure)
    }

    async fn part_of(&mut self, history: &History, request: &WorkRequest) -> Option<Part> {
        let told = self.read_request.memory.requests.get(&request.id.as_str().into()).map(|(call, _)| call.clone());
        let call = match told.filter(|call| !call.is_empty()) {
            Some(call) => call,
            None => self.look_up(&history.balancer.compartment_id, request).await?,
        };
        let Call { method, segments } = Call::parse(&call);
        let part = Part::from_segments(segments.get(2..)?)?;
        let noun = match part {
            Part::Listener(_) => Noun::Listener,
            Part::BackendSet(_) => Noun::BackendSet,
            Part::Backend { .. } => Noun::Backend,
        };
        (method == "DELETE" && segments[1] == history.balancer.id && noun == request.what().1).then_some(part)
    }

    async fn look_up(&mut self, compartment: &str, request: &WorkRequest) -> Option<String> {
        let at = request.time_accepted.filter(|at| self.now.duration_since(*at) < LOOKED_UP_FOR)?;
        let mut known = self.oci.requests.lock().await;
        if !known.contains_key(&request.id) {
            let (from, to) = (at.checked_sub(SignedDuration::from_mins(1)).ok()?, at.checked_add(AUDIT_LAG).ok()?);
            match audit::changes(&self.oci.client, compartment, from, to.min(self.now)).await {
                Ok(records) => {
                    known.extend(
                        records.iter().filter_map(|it| Some((it.work_request()?.to_owned(), Some(it.request())))),
                    );
                    known.entry(request.id.clone()).or_default();
                }
                Err(error) => drop(self.gaps.note(format!("the Audit records of {compartment}"), error)),
            }
        }
        known.get(&request.id)?.clone()
    }
}

/// What the request itself says.
pub(super) fn failure(history: &History, request: &WorkRequest) -> Failure {
    let cause = request.cause();
    let hint = "Correct what OCI names, in the Terraform configuration or the Service, and apply it again";
    Failure {
        subject: request.id.as_str().into(),
        aliases: Vec::new(),
        kind: "work-request".to_owned(),
        name: format!("{} on {}", request.operation, history.balancer.name()),
        host: history.balancer.id.as_str().into(),
        cause,
        at: request.time_accepted,
        account: request.account(),
        retry: None,
        advice: Vec::from_iter((cause == Cause::Lasting).then(|| hint.to_owned())),
    }
}

fn running(history: &History, request: &WorkRequest) -> Failure {
    Failure {
        cause: Cause::Running,
        account: format!("the work request {}", request.operation),
        ..failure(history, request)
    }
}
