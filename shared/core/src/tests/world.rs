//! Builds a situation, and plans it the way that a run does.

use jiff::{SignedDuration, Timestamp};

use super::sketch::*;
use crate::*;

pub(super) const NOTHING: [&str; 0] = [];

#[derive(Clone, Debug)]
pub(super) struct World {
    pub inventory: Inventory,
    pub memory: Memory,
    pub policy: Policy,
    pub plan_request: PlanRequest,
    pub now: Timestamp,
}

pub(super) fn world() -> World {
    let scope = Scope { cloud: "any".to_owned(), account: "one".to_owned(), root: "all".to_owned(), region: None };
    World {
        inventory: Inventory::new(scope),
        memory: Default::default(),
        policy: Default::default(),
        plan_request: Default::default(),
        now: NOW,
    }
}

/// A world in which the cluster `dead` is proven gone.
pub(super) fn aftermath() -> World {
    world().cluster("dead", gone())
}

impl World {
    pub(super) fn edit(mut self, edit: impl FnOnce(&mut Self)) -> Self {
        edit(&mut self);
        self
    }

    pub(super) fn with(self, sketch: Sketch) -> Self {
        self.edit(|it| it.inventory.resources.push(sketch.0))
    }

    /// Adds the resource, or replaces the one with its id.
    pub(super) fn now_with(self, sketch: Sketch) -> Self {
        self.edit(|it| it.inventory.resources.retain(|old| old.id != sketch.0.id)).with(sketch)
    }

    /// Adds the cluster, or replaces the one with its id.
    pub(super) fn cluster(self, id: &str, state: ClusterState) -> Self {
        self.cluster_called(&format!("{id}-name"), id, state)
    }

    pub(super) fn cluster_called(mut self, name: &str, id: &str, state: ClusterState) -> Self {
        self.inventory.clusters.retain(|old| old.id.as_str() != id);
        let naming_ids = [format!("{id}-tag")].into();
        self.inventory.clusters.push(Cluster { naming_ids, ..Cluster::new(id, name, state) });
        self
    }

    pub(super) fn clusters_unread(self) -> Self {
        self.edit(|it| it.inventory.clusters_unread = Some("429".to_owned()))
    }

    pub(super) fn edge(self, edge: Edge) -> Self {
        self.edit(|it| it.inventory.edges.push(edge))
    }

    pub(super) fn uses(self, user: &str, used: &str) -> Self {
        self.edge(Edge::new(user.into(), Relation::Blocks, used.into()))
    }

    pub(super) fn can_let_go(self, user: &str, used: &str, remedies: Vec<Remedy>) -> Self {
        self.edge(Edge { release: Some(Release { remedies }), ..Edge::new(user.into(), Relation::Blocks, used.into()) })
    }

    pub(super) fn can_detach(self, user: &str, used: &str) -> Self {
        self.can_let_go(user, used, vec![Remedy { qualifier: Some(used.to_owned()), ..remedy(Action::Detach, user) }])
    }

    pub(super) fn failure(self, failure: Failure) -> Self {
        self.edit(|it| it.inventory.failures.push(failure))
    }

    pub(super) fn rule(mut self, rule: Rule) -> Self {
        self.policy.rules.insert(rule);
        self
    }

    pub(super) fn keep_list(self, word: &str) -> Self {
        self.edit(|it| it.policy.keep.extend([word.to_owned()]))
    }

    pub(super) fn without_grace(self) -> Self {
        self.edit(|it| it.policy.grace = SignedDuration::ZERO)
    }

    pub(super) fn vouching_for(self, word: &str) -> Self {
        self.edit(|it| it.plan_request.gone.extend([word.to_owned()]))
    }

    pub(super) fn focus(self, focus: Focus) -> Self {
        self.edit(|it| it.plan_request.focus = focus)
    }

    pub(super) fn blocked(self, id: &str) -> Self {
        self.edit(|it| it.plan_request.blocked.extend([id.into()]))
    }

    pub(super) fn refused(self, id: &str, minutes: i64) -> Self {
        self.blocked(id).intent(id, Source::Request, minutes)
    }

    pub(super) fn approved(self, id: &str, minutes: i64) -> Self {
        self.intent(id, Source::Operator, minutes)
    }

    fn intent(self, id: &str, source: Source, minutes: i64) -> Self {
        self.edit(|it| it.plan_request.intents.push(Intent { resource: id.into(), source, at: ago(minutes) }))
    }

    pub(super) fn service_deleted(self, service: &str, minutes: i64) -> Self {
        self.edit(|it| it.memory.services_deleted.extend([(uid(service), ago(minutes))]))
    }

    pub(super) fn tried(self, remedy: &Remedy, times: usize) -> Self {
        self.edit(|it| it.memory.failed_attempts.extend([(remedy.key(), vec![ago(1); times])]))
    }

    /// A run records what it sees, and then time passes.
    pub(super) fn seen_then(mut self, minutes: i64) -> Self {
        let plan = self.run(Mode::Report);
        self.memory.learn(&self.inventory, self.now);
        self.memory.watch(&self.inventory, &plan, self.now);
        self.now += SignedDuration::from_mins(minutes);
        self
    }

    pub(super) fn run(&self, mode: Mode) -> Plan {
        let Self { inventory, policy, plan_request, now, .. } = self;
        let mut memory = self.memory.clone();
        memory.learn(inventory, *now);
        permit(plan(PlanningInput { inventory, memory: &memory, policy, plan_request, now: *now }), mode)
    }

    pub(super) fn candidates(&self) -> std::collections::BTreeSet<ResourceId> {
        let Self { inventory, memory, policy, plan_request, now } = self;
        candidates(PlanningInput { inventory, memory, policy, plan_request, now: *now })
    }

    pub(super) fn fix(&self) -> Plan {
        self.run(Mode::Fix)
    }

    /// What `fix` mode changes, sorted.
    pub(super) fn changes(&self) -> Vec<String> {
        self.fix().changes()
    }

    #[track_caller]
    pub(super) fn assert_untouched(&self, id: &str, verdict: Verdict) {
        let plan = self.fix();
        assert_eq!(plan.changes(), NOTHING);
        assert_eq!(plan.finding(id).verdict, verdict, "{}", plan.finding(id).reason);
    }
}

impl Plan {
    pub(super) fn granted_changes(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| step.permission == Permission::Granted && step.remedy.action != Action::Wait)
    }

    pub(super) fn changes(&self) -> Vec<String> {
        let mut changes: Vec<_> = self.granted_changes().map(|step| step.remedy.summary.clone()).collect();
        changes.sort();
        changes
    }

    #[track_caller]
    pub(super) fn finding(&self, id: &str) -> &Finding {
        self.findings.iter().find(|finding| finding.id.as_str() == id).expect("no such finding")
    }

    /// The steps that directly precede the one with this summary, sorted.
    #[track_caller]
    pub(super) fn before(&self, summary: &str) -> Vec<&str> {
        let step = self.steps.iter().find(|step| step.remedy.summary == summary).expect("no such step");
        let mut before: Vec<_> = step.after.iter().map(|&at| self.steps[at].remedy.summary.as_str()).collect();
        before.sort_unstable();
        before
    }
}
