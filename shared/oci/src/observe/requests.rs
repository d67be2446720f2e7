//! Each load balancer's work requests, which say what its lifecycle state does not.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use unsnag_cloud::answers::found;
use unsnag_cloud::{CloudError, ErrorKind};
use unsnag_core::{Focus, Presence, ResourceId};

use super::reading::{Reading, side_by_side};
use crate::balancer::{Balancer, Flavour};
use crate::client::Route;
use crate::error::needing;
use crate::model::Item;
use crate::work_request::{Noun, Verb, WorkRequest};

/// One load balancer with its work requests, oldest first.
pub(super) struct History {
    pub flavour: Flavour,
    pub balancer: Box<Item<Balancer>>,
    pub requests: Vec<WorkRequest>,
}

impl History {
    /// The requests that were accepted no earlier than this one.
    pub(super) fn since<'a>(&'a self, request: &'a WorkRequest) -> impl Iterator<Item = &'a WorkRequest> {
        let first = self.requests.partition_point(|other| other.time_accepted < request.time_accepted);
        self.requests[first..].iter().filter(|other| other.id != request.id)
    }

    fn latest(&self, what: (Verb, Noun)) -> Option<&WorkRequest> {
        self.requests.iter().rfind(|request| request.what() == what)
    }

    fn presence(&self) -> Presence {
        let creation = self.latest((Verb::Create, Noun::Balancer)).filter(|creation| creation.failed());
        // A FAILED one may be serving: a single failed change is enough for that state.
        let never_served = self.balancer.own.ip_addresses.is_empty()
            || creation.is_some() && !self.requests.iter().any(WorkRequest::succeeded);
        match (self.latest((Verb::Delete, Noun::Balancer)), self.balancer.lifecycle_state.as_str()) {
            (Some(deletion), _) if deletion.is_running() || deletion.succeeded() => {
                Presence::Leaving { since: deletion.time_accepted }
            }
            (_, "FAILED") if never_served => Presence::Stillborn {
                error: creation.map_or("it is FAILED and has no address".to_owned(), WorkRequest::account),
            },
            (Some(_), "DELETING") => Presence::Settled,
            _ => self.balancer.presence(),
        }
    }
}

impl Reading<'_> {
    pub(super) async fn work_requests(&mut self, candidates: &BTreeSet<ResourceId>) {
        for (id, requests) in self.list_requests(self.worth_following(candidates)).await {
            let Some((flavour, balancer)) = self.balancers.get(id.as_str()).cloned() else { continue };
            let mut requests = match requests {
                Ok(requests) => requests,
                Err(error)
                    if error.kind == ErrorKind::NotFound
                        && matches!(self.get::<Balancer>(flavour.kind(), &id).await, Ok(None)) =>
                {
                    self.update(&id, |resource| resource.presence = Presence::Leaving { since: None });
                    continue;
                }
                Err(error) => {
                    let why = self
                        .gaps
                        .note(format!("the work requests of {id}"), needing(&flavour.kind().grant("read"))(error));
                    self.mark_unread(&id, Some(why));
                    continue;
                }
            };
            requests.sort_by_key(|request| request.time_accepted);
            for request in &mut requests {
                if let Err(error) = found(request.load_errors(&self.oci.client, flavour).await) {
                    self.gaps.note(format!("the errors of {}", request.id), error);
                }
            }
            let history = History { flavour, balancer, requests };
            let running = history.requests.iter().find(|request| request.is_running());
            let (presence, now) = (history.presence(), self.now);
            self.update(&id, |resource| {
                resource.presence = presence.clone();
                resource.busy_since = running.map(|request| request.time_accepted.unwrap_or(now));
            });
            if matches!(presence, Presence::Settled | Presence::Creating) {
                self.failed_requests(&history).await;
            }
        }
    }

    /// OCI lists them for one load balancer at a time, so only a sweep's first reading asks for all.
    fn worth_following(&self, candidates: &BTreeSet<ResourceId>) -> Vec<String> {
        let failed_earlier: BTreeSet<&str> = self
            .read_request
            .earlier
            .iter()
            .flat_map(|earlier| &earlier.failures)
            .map(|failure| failure.host.as_str())
            .collect();
        let worth_it = |id: &str, item: &Item<Balancer>| {
            let in_focus = match &self.read_request.plan_request.focus {
                Focus::Everything => self.read_request.earlier.is_none(),
                Focus::Resources(ids) => ids.contains(&id.into()),
                Focus::Cluster(_) => false,
            };
            let holds_a_target = self.inventory.get(id).is_some_and(|resource| !resource.attachments.is_empty());
            let unsettled = item.lifecycle_state != "ACTIVE" || failed_earlier.contains(id);
            self.is_in_scope(item)
                && self.is_near(id)
                && (in_focus || holds_a_target || unsettled || candidates.contains(&id.into()))
        };
        self.balancers.iter().filter(|(id, (_, item))| worth_it(id, item)).map(|(id, _)| id.to_string()).collect()
    }

    async fn list_requests(&self, balancers: Vec<String>) -> Vec<(String, Result<Vec<WorkRequest>, CloudError>)> {
        let client = &self.oci.client;
        let mut calls = Vec::new();
        let mut network: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        for id in balancers {
            match self.balancers.get(id.as_str()) {
                Some((Flavour::Network, item)) => network.entry(&item.compartment_id).or_default().push(id),
                _ => calls.push(async move {
                    let requests = client.list(&Flavour::Classic.kind().one(&id).join("workRequests"), &[]).await;
                    (id, requests)
                }),
            }
        }
        let mut listed = side_by_side(calls).await;
        for (compartment, ids) in network {
            let route = Route::new(Flavour::Network.kind().service, "workRequests");
            let mut by_balancer = client.list(&route, &[("compartmentId", compartment)]).await.map(by_balancer);
            for id in ids {
                let requests =
                    by_balancer.as_mut().map(|all| all.remove(&id).unwrap_or_default()).map_err(|error| error.clone());
                listed.push((id, requests));
            }
        }
        listed
    }
}

fn by_balancer(requests: Vec<WorkRequest>) -> HashMap<String, Vec<WorkRequest>> {
    let mut all: HashMap<String, Vec<WorkRequest>> = HashMap::new();
    for request in &requests {
        for id in BTreeSet::from_iter(request.touched()) {
            all.entry(id.to_owned()).or_default().push(request.clone());
        }
    }
    all
}
