//! Safety rule 3: intent names a resource, lapses, and is void after any later change.

use std::collections::HashMap;

use jiff::Timestamp;

use super::context::PlanningContext;
use super::graph::Graph;
use crate::{Resource, Source};

/// The time of the latest intent that has not lapsed, by the name that it gives.
pub(super) struct Intents<'a> {
    context: PlanningContext<'a>,
    approvals: HashMap<&'a str, Timestamp>,
    requests: HashMap<&'a str, Timestamp>,
}

impl<'a> Intents<'a> {
    pub(super) fn new(context: PlanningContext<'a>) -> Self {
        let (mut approvals, mut requests) = (HashMap::new(), HashMap::new());
        for intent in context.plan_request.intents.iter().filter(|intent| context.is_fresh(intent.at)) {
            let by_name = match intent.source {
                Source::Operator => &mut approvals,
                Source::Request => &mut requests,
            };
            let latest = by_name.entry(intent.resource.as_str()).or_insert(intent.at);
            *latest = intent.at.max(*latest);
        }
        Self { context, approvals, requests }
    }

    /// Whether intent names the resource, and neither it nor a user of it has changed since.
    pub(super) fn stands(&self, source: Source, graph: &Graph<'_>, at: usize) -> bool {
        let resources = &self.context.inventory.resources;
        let by_name = match source {
            Source::Operator => &self.approvals,
            Source::Request => &self.requests,
        };
        let mut involved = graph.users[at].iter().map(|(user, _)| &resources[*user]).chain([&resources[at]]);
        by_name.get(resources[at].id.as_str()).is_some_and(|given| involved.all(|it| unchanged_since(it, *given)))
    }

    /// Whether an approval gives this name for work on the host, which has not changed since.
    pub(super) fn approves_work(&self, name: &str, host: &Resource) -> bool {
        self.approvals.get(name).is_some_and(|given| unchanged_since(host, *given))
    }
}

pub(super) fn unchanged_since(resource: &Resource, time: Timestamp) -> bool {
    [resource.created, resource.changed].into_iter().flatten().all(|change| change <= time)
}
