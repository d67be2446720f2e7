//! Compares the listeners that are wanted with those that exist, and ties a missing one to the request that failed.

use unsnag_core::{Cause, Failure};

use super::failed_requests::failure;
use super::reading::Reading;
use super::requests::History;
use crate::ListenerSpec;
use crate::work_request::{Noun, Verb, WorkRequest};

impl Reading<'_> {
    /// Takes the requests that it explains out of `unexplained`.
    pub(super) fn missing_listeners(&self, history: &History, unexplained: &mut Vec<&WorkRequest>) -> Vec<Failure> {
        let is_creation = |request: &WorkRequest| request.what() == (Verb::Create, Noun::Listener);
        let specs = self.oci.desired_state.listeners_of(&history.balancer.id);
        let (present, missing): (Vec<_>, Vec<_>) =
            specs.partition(|spec| history.balancer.own.listeners.has(&spec.name));

        let mut take_recorded = |spec: &ListenerSpec| {
            let id = spec.in_state.as_ref()?.id.as_ref()?;
            Some(unexplained.remove(unexplained.iter().position(|request| request.id == *id && request.failed())?))
        };
        for spec in &present {
            take_recorded(spec);
        }
        let mut ties: Vec<(&ListenerSpec, Option<&WorkRequest>)> =
            missing.into_iter().map(|spec| (spec, take_recorded(spec))).collect();

        // Without an id, a request is tied only if recent failures are enough to account for every missing listener.
        // Once a listener has been deleted, a missing one may be a port that someone closed.
        let any_deleted = history.requests.iter().any(|request| request.what() == (Verb::Delete, Noun::Listener));
        let failed: Vec<&WorkRequest> =
            unexplained.iter().copied().filter(|it| is_creation(it) && it.failed()).collect();
        let lifetime = self.read_request.policy.intent_lifetime;
        let latest = failed.last().and_then(|request| request.time_accepted);
        let is_recent = |it: &&WorkRequest| {
            it.time_accepted.zip(latest).is_some_and(|(at, latest)| latest.duration_since(at) < lifetime)
        };
        let recent: Vec<&WorkRequest> = failed.into_iter().filter(is_recent).collect();
        let any_pending = ties.iter().any(|(spec, request)| spec.pending && request.is_none());
        let untied: Vec<_> =
            ties.iter_mut().filter(|(spec, request)| request.is_none() && spec.pending == any_pending).collect();
        if !any_deleted && (1..=recent.len()).contains(&untied.len()) {
            let worst = recent.iter().rfind(|request| request.cause() != Cause::Passing).or(recent.last()).copied();
            untied.into_iter().for_each(|(_, request)| *request = worst);
            unexplained.retain(|request| recent.iter().all(|tied| tied.id != request.id));
        }

        let misrecorded = present.into_iter().filter(|spec| !spec.state_mends().is_empty()).map(|spec| Failure {
            cause: Cause::Overtaken,
            account: "Terraform does not record the listener as made".to_owned(),
            ..wanted(history, spec)
        });
        ties.into_iter()
            .map(|(spec, request)| self.missing_listener(history, spec, request))
            .chain(misrecorded)
            .collect()
    }

    fn missing_listener(&self, history: &History, spec: &ListenerSpec, request: Option<&WorkRequest>) -> Failure {
        let mut missing = wanted(history, spec);
        if let Some(request) = request {
            let Failure { cause, at, account, advice, .. } = failure(history, request);
            let closed_since = history.since(request).any(|later| later.what() == (Verb::Delete, Noun::Listener));
            missing.advice.splice(0..0, advice);
            missing = Failure { cause: if closed_since { Cause::Unclear } else { cause }, at, account, ..missing };
        }
        let on_its_port =
            history.balancer.own.listeners.iter().find(|(_, it)| it.port.is_some_and(|port| spec.body["port"] == port));
        if let Some((other, _)) = on_its_port {
            missing.advice.insert(0, format!("Listener {other} already uses port {}", spec.body["port"]));
        }
        if history.balancer.own.backend_sets.has(&spec.backend_set) {
            missing.retry = Some(self.offers().create_listener(spec, history.balancer.name()));
        } else {
            missing.advice = vec![format!("Its backend set {} does not exist; create that first", spec.backend_set)];
        }
        missing
    }
}

fn wanted(history: &History, spec: &ListenerSpec) -> Failure {
    let mends = spec.state_mends();
    let heading =
        (!mends.is_empty()).then(|| "Once the listener exists, put the Terraform state right with:".to_owned());
    Failure {
        subject: spec.id().into(),
        aliases: spec.in_state.iter().map(|state| state.address.clone()).collect(),
        kind: "listener".to_owned(),
        name: format!("{} of {}", spec.name, history.balancer.name()),
        host: history.balancer.id.as_str().into(),
        cause: Cause::Unclear,
        at: None,
        account: "it is wanted and does not exist, but someone may have closed that port on purpose".to_owned(),
        retry: None,
        advice: heading.into_iter().chain(mends).collect(),
    }
}
