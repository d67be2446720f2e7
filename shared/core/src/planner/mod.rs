//! The planner: a pure function from what is known to verdicts and steps.
//!
//! Each resource is first judged alone. Verdicts then flow along the edges, users first, so that nothing goes
//! that a survivor needs. Steps follow the same order.

mod alone;
mod blocked;
mod failures;
mod focus;
mod graph;
mod holding;
mod intents;
mod judgement;
mod ownership;
mod prices;
mod steps;
mod tidy;

use jiff::{SignedDuration, Timestamp};

use crate::{
    Brief, Claim, Finding, Inventory, Memory, Plan, Policy, Protection, Resource, Role, StepKey, Verdict, Watch,
};
use graph::Graph;
use judgement::{Judgement, Treatment};

/// All that the planner may know.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub inventory: &'a Inventory,
    /// Must have learnt from this inventory.
    pub memory: &'a Memory,
    pub policy: &'a Policy,
    pub brief: &'a Brief,
    pub now: Timestamp,
}

/// Judges every resource and orders the work. No step is granted until [`crate::permit`] has seen the plan.
pub fn plan(situation: Situation<'_>) -> Plan {
    let situation = Situation { inventory: &tidy::tidied(situation.inventory), ..situation };
    let resources = &situation.inventory.resources;
    let graph = Graph::new(situation.inventory);
    let owners = ownership::Owners::new(situation);
    let intents = intents::Intents::new(situation);
    let mut judgements = alone::judge_all(situation, &owners);
    let watching = resources
        .iter()
        .zip(&judgements)
        .flat_map(|(resource, judgement)| judgement.watches.iter().map(|watch| (*watch, resource.identity())))
        .collect();

    let targets = blocked::targets(situation, &graph);
    let in_focus = focus::select(situation, &graph, &owners, &targets);
    holding::settle(situation, &graph, &intents, &targets, &in_focus, &mut judgements);

    let mut plan = Plan { watching, ..Plan::default() };
    let freeing = steps::add(situation, &graph, &intents, &in_focus, &judgements, &mut plan);
    plan.blocked = blocked::describe(situation, &graph, &owners, &targets, &judgements, &freeing, &plan.steps);
    let prices = prices::monthly_usd(situation.inventory, &graph, &judgements);
    for (index, (resource, judgement)) in resources.iter().zip(&judgements).enumerate() {
        if is_listed(resource, judgement, in_focus[index]) {
            plan.findings.push(finding(resource, judgement, prices[index]));
        }
        if in_focus[index] {
            plan.look_again.extend(judgement.look_again.map(|at| (resource.id.clone(), at)));
        }
    }
    failures::add_for_parts(situation, &graph, &intents, &in_focus, &judgements, &mut plan);
    plan.findings.sort_by_key(|finding| finding.verdict);
    plan
}

fn is_listed(resource: &Resource, judgement: &Judgement, in_focus: bool) -> bool {
    let kept = judgement.verdict == Verdict::Kept;
    match resource.role {
        Role::Balancer => in_focus || kept,
        Role::Address { .. } => in_focus,
        Role::Other => in_focus && (!kept || resource.claim != Claim::Foreign || judgement.blocks),
    }
}

fn finding(resource: &Resource, judgement: &Judgement, monthly_usd: f64) -> Finding {
    // Advice on something that stays is noise.
    let own_advice = resource.advice.iter().filter(|_| judgement.verdict != Verdict::Kept);
    Finding {
        id: resource.id.clone(),
        aliases: Vec::new(),
        kind: resource.kind.clone(),
        name: resource.name.clone(),
        verdict: judgement.verdict,
        reason: judgement.reason.clone(),
        monthly_usd,
        link: resource.link.clone(),
        advice: judgement.advice.iter().chain(own_advice).cloned().collect(),
    }
}

impl Situation<'_> {
    /// Since when the resource has been seen in this condition; now, if this is the first sighting.
    fn seen_since(&self, watch: Watch, resource: &Resource) -> Timestamp {
        self.memory.sightings.get(&(watch, resource.identity())).copied().unwrap_or(self.now)
    }

    /// The end of a period that is still running.
    fn running_until(&self, start: Timestamp, period: SignedDuration) -> Option<Timestamp> {
        Some(start.checked_add(period).unwrap_or(Timestamp::MAX)).filter(|end| self.now < *end)
    }

    fn too_young_until(&self, born: Timestamp) -> Option<Timestamp> {
        self.running_until(born, Policy::MINIMUM_AGE).filter(|_| !self.policy.grace.is_zero())
    }

    fn is_fresh(&self, at: Timestamp) -> bool {
        // Clocks differ a little, but a time far ahead must not stay fresh for ever.
        let age = self.now.duration_since(at);
        -SignedDuration::from_mins(5) <= age && age < self.policy.intent_lifetime
    }

    fn protection(&self, resource: &Resource) -> Option<Protection> {
        let listed = self.is_on_keep_list(resource.id.as_str()) || self.policy.keep.contains(&resource.name);
        if listed { Some(Protection::KeepList) } else { resource.protection }
    }

    fn is_on_keep_list(&self, id: &str) -> bool {
        self.policy.keep.contains(id) || self.memory.keep.contains(&id.into())
    }

    /// A protection that forbids every change, not only deletion.
    fn untouchable(&self, resource: &Resource) -> Option<Protection> {
        self.protection(resource).filter(|protection| *protection != Protection::Cloud)
    }

    fn gave_up_on(&self, step: &StepKey) -> bool {
        self.memory.failed_attempts.get(step).is_some_and(|times| times.len() >= Policy::ATTEMPTS)
    }

    fn is_busy(&self, resource: &Resource) -> bool {
        resource.busy_since.is_some_and(|since| self.running_until(since, self.policy.hang_limit).is_some())
    }

    fn soon(&self) -> Option<Timestamp> {
        self.running_until(self.now, SignedDuration::from_mins(1))
    }
}

/// Whether the plan ends with the resource gone.
fn goes(judgement: &Judgement) -> bool {
    judgement.treatment != Treatment::Leave
}
