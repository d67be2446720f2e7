//! What is assumed of Audit, of work requests, and of clusters that were deleted.

use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use unsnag_cloud::answers::found;
use unsnag_cloud::assumption::{Assumption, Evidence, SAMPLE};
use unsnag_cloud::{CloudError, Decoded, ErrorKind, Trigger};
use unsnag_core::Cause;

use super::balancers::Sample;
use super::{Cases, text};
use crate::Oci;
use crate::audit::Record;
use crate::balancer::Flavour;
use crate::client::{Route, typed};
use crate::endpoint::Service;
use crate::kind::Kind;
use crate::kinds::CLUSTER;
use crate::work_request::WorkRequest;

const DELETED_CLUSTER: Assumption = Assumption::new(
    "oci-deleted-cluster",
    "A deleted cluster reads DELETED until the next sweep",
    "a cluster that was deleted an hour ago or more, and is still listed",
);
const FAULT_CODES: Assumption = Assumption::new(
    "oci-fault-codes",
    "A failed work request has a code that unsnag knows as passing or as lasting",
    "a load balancer with a failed work request",
);
const AUDIT_REQUEST_ID: Assumption = Assumption::new(
    "oci-audit-request-id",
    "Audit keeps a call's opc-work-request-id",
    "a load balancer that was changed in the last two hours",
);
const AUDIT_REFUSAL: Assumption = Assumption::new(
    "oci-audit-refusal",
    "Audit records a refused deletion in a form that wakes unsnag",
    "a deletion that was refused in the last two hours",
);
const AUDIT_LAG: Assumption = Assumption::new(
    "oci-audit-lag",
    "Audit shows a change within 15 minutes",
    "a load balancer that was changed between 15 minutes and two hours ago",
);

const WINDOW: SignedDuration = SignedDuration::from_hours(2);
const LAG: SignedDuration = SignedDuration::from_mins(15);
const SWEEP_INTERVAL: SignedDuration = SignedDuration::from_hours(1);
/// In each compartment. Audit lists reads too, and cannot filter.
const MOST_PAGES: usize = 50;

/// The calls of the last two hours that were not reads.
struct Trail {
    records: Vec<(Record, Value)>,
    is_whole: bool,
}

impl Oci {
    pub(super) async fn check_history(&self, sample: Sample<'_>) -> Vec<Evidence> {
        let now = self.client.platform.clock.now();
        let (trail, requests) = (self.trail(now).await, self.work_requests(sample).await);
        let (trail, requests) = (|| trail.as_ref().map_err(Clone::clone), || requests.as_deref().map_err(Clone::clone));
        let failed =
            |all: &[WorkRequest]| all.iter().filter(|it| it.failed()).map(|it| it.cause() != Cause::Unclear).collect();
        vec![
            DELETED_CLUSTER.after(self.deleted_clusters(trail().ok(), now).await),
            FAULT_CODES.after(requests().map(failed)),
            AUDIT_REQUEST_ID
                .after(trail().map(|trail| trail.on_balancers().map(|it| it.work_request().is_some()).collect())),
            AUDIT_REFUSAL.after(trail().map(Trail::refusals)),
            AUDIT_LAG.after(trail().and_then(|trail| Ok(trail.shows(requests()?, now)))),
        ]
    }

    async fn trail(&self, now: Timestamp) -> Result<Trail, CloudError> {
        let [start, end] =
            [now - WINDOW, now + SignedDuration::from_mins(1)].map(|it| it.strftime("%FT%R:00Z").to_string());
        let (route, mut trail) =
            (Route::new(Service::Audit, "auditEvents"), Trail { records: Vec::new(), is_whole: true });
        for compartment in self.compartments().await? {
            let query = [("compartmentId", compartment.as_str()), ("startTime", &start), ("endTime", &end)];
            let mut pages = 0;
            let take = |page: Vec<Value>| {
                pages += 1;
                let records = page.into_iter().filter_map(|raw| Some((typed::<Record>(raw.clone()).ok()?, raw)));
                trail.records.extend(records.filter(|(record, _)| record.call().method != "GET"));
            };
            match self.client.each_page(&route, &query, MOST_PAGES, take).await {
                Err(error) if error.kind == ErrorKind::Permanent && pages == MOST_PAGES => trail.is_whole = false,
                result => result?,
            }
        }
        Ok(trail)
    }

    /// Those of classic load balancers, whose list also gives their errors.
    async fn work_requests(&self, sample: Sample<'_>) -> Result<Vec<WorkRequest>, CloudError> {
        let mut requests = Vec::new();
        for (flavour, item) in sample?.iter().filter(|(flavour, _)| *flavour == Flavour::Classic) {
            requests.extend(self.client.list(&flavour.kind().one(&item.id).join("workRequests"), &[]).await?);
        }
        Ok(requests)
    }

    async fn deleted_clusters(&self, trail: Option<&Trail>, now: Timestamp) -> Cases {
        let clusters: Vec<Value> = self.list_all(&CLUSTER, &[]).await?;
        let deleted = clusters.iter().filter(|it| it["lifecycleState"] == "DELETED");
        let ends = deleted.filter_map(|it| text(&it["metadata"]["timeDeleted"]).parse::<Timestamp>().ok());
        let mut cases: Vec<bool> = ends.filter(|at| now.duration_since(*at) >= SWEEP_INTERVAL).map(|_| true).collect();
        let records = trail.iter().flat_map(|trail| &trail.records).map(|(record, _)| record);
        let recent = records.filter(|it| it.is_accepted_change() && now.duration_since(it.time) < SWEEP_INTERVAL);
        let ids: Vec<String> = recent.filter_map(deleted_id).filter(|id| Kind::of_id(id) == Some(&CLUSTER)).collect();
        for id in ids.iter().take(SAMPLE) {
            cases.extend(found(self.client.get::<Value>(&CLUSTER.one(id)).await)?.is_none().then_some(false));
        }
        Ok(cases)
    }
}

fn deleted_id(record: &Record) -> Option<String> {
    let mut call = record.call();
    (call.method == "DELETE" && call.segments.len() == 2).then(|| call.segments.swap_remove(1))
}

impl Trail {
    fn on_balancers(&self) -> impl Iterator<Item = &Record> {
        let is_on_one = |record: &&Record| record.call().segments.get(1).is_some_and(|id| Flavour::of_id(id).is_some());
        self.records.iter().map(|(record, _)| record).filter(|record| record.is_accepted_change()).filter(is_on_one)
    }

    /// A 400 may be a refusal too, but only 409 and 412 are sure to be.
    fn refusals(&self) -> Vec<bool> {
        let can_be_blocked =
            |record: &Record| deleted_id(record).and_then(|id| Kind::of_id(&id)).is_some_and(Kind::can_be_blocked);
        let refused = self
            .records
            .iter()
            .filter(|(it, _)| matches!(it.status(), Some(409 | 412)) && !it.is_ours() && can_be_blocked(it));
        let wakes = |raw| matches!(crate::events::decode(raw), Some(Decoded::Event(it)) if matches!(it.trigger, Trigger::DeletionRefused { .. }));
        refused.map(|(_, raw)| wakes(raw)).collect()
    }

    /// For each request that is old enough, whether Audit has its call.
    fn shows(&self, requests: &[WorkRequest], now: Timestamp) -> Vec<bool> {
        let ids: HashSet<&str> = self.records.iter().filter_map(|(record, _)| record.work_request()).collect();
        // Without the ids, a request cannot be matched to its call.
        if ids.is_empty() && self.on_balancers().next().is_some() {
            return Vec::new();
        }
        let is_due = |request: &&WorkRequest| {
            request.time_accepted.is_some_and(|at| (LAG..WINDOW).contains(&now.duration_since(at)))
        };
        let shown = requests.iter().filter(is_due).map(|request| ids.contains(request.id.as_str()));
        shown.filter(|shown| *shown || self.is_whole).collect()
    }
}
