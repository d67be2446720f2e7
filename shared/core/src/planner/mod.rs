//! The planner: a pure function from what is known to verdicts and steps.
//!
//! Each resource is first judged alone, by its owner and its signs of use. Verdicts then flow along the edges, users first, so that nothing goes
//! that a survivor needs. Steps follow the same order.

mod alone;
mod blocked;
mod by_owner;
mod candidates;
mod chains;
mod doomed;
mod failures;
mod findings;
mod focus;
mod graph;
mod holding;
mod intents;
mod judgement;
mod ownership;
mod prices;
mod selection;
mod signs;
mod steps;
mod tidy;

use jiff::{SignedDuration, Timestamp};

use crate::{Finding, Inventory, KeepList, Memory, Plan, PlanRequest, Policy, Protection, Resource, StepKey, Watch};
pub use candidates::candidates;
use graph::Graph;
use judgement::{Judgement, Treatment};

/// All that the planner may know.
#[derive(Clone, Copy)]
pub struct PlanningInput<'a> {
    pub inventory: &'a Inventory,
    /// Must have learnt from this inventory.
    pub memory: &'a Memory,
    pub policy: &'a Policy,
    pub brief: &'a PlanRequest,
    pub now: Timestamp,
}

/// The input, with its keep lists joined.
#[derive(Clone, Copy)]
struct PlanningContext<'a> {
    inventory: &'a Inventory,
    memory: &'a Memory,
    policy: &'a Policy,
    brief: &'a PlanRequest,
    now: Timestamp,
    keep: &'a KeepList,
}

/// Judges every resource and orders the work. No step is granted until [`crate::permit`] has seen the plan.
pub fn plan(input: PlanningInput<'_>) -> Plan {
    let PlanningInput { inventory, memory, policy, brief, now } = input;
    let (inventory, keep) = (&*tidy::tidied(inventory), &KeepList::new(policy, memory));
    let situation = PlanningContext { inventory, memory, policy, brief, now, keep };
    let resources = &inventory.resources;
    let graph = Graph::new(inventory);
    let owners = ownership::Owners::new(situation);
    let intents = intents::Intents::new(situation);
    let signs = signs::Signs::new(situation, &owners);
    let seen = signs.of_all(&graph);
    let mut judgements = alone::judge_all(situation, &owners, &signs, &seen);
    doomed::weigh(situation, &graph, &mut judgements);
    let mut plan = Plan::default();
    for ((resource, judgement), seen) in resources.iter().zip(&judgements).zip(seen) {
        plan.watching.extend(judgement.watches.iter().map(|watch| (*watch, resource.identity())));
        plan.signs_to_remember.extend(seen.to_remember.into_iter().map(|kind| (resource.identity(), kind)));
        plan.with_workload.extend(seen.with_workload.then(|| resource.identity()));
    }

    let targets = blocked::targets(situation, &graph);
    let chains = chains::Chains::new(situation, &graph, &judgements);
    let of_trigger = focus::select(situation, &graph, &owners, &targets);
    let mut in_focus = of_trigger.clone();
    if !brief.selection.is_empty() {
        let selected = focus::with_parts(situation, &graph, selection::heads(situation, &owners, &chains));
        in_focus.iter_mut().zip(selected).for_each(|(in_focus, selected)| *in_focus &= selected);
    }
    holding::settle(situation, &graph, &intents, &targets, &in_focus, &mut judgements);

    let freeing = steps::add(situation, &graph, &intents, &in_focus, &judgements, &mut plan);
    plan.blocked = blocked::describe(situation, &graph, &owners, &targets, &judgements, &freeing, &plan.steps);
    let prices = prices::monthly_usd(inventory, &graph, &judgements);
    let chains = chains::Chains::new(situation, &graph, &judgements);
    for (at, (resource, judgement)) in resources.iter().zip(&judgements).enumerate() {
        if findings::is_listed(situation, resource, judgement, in_focus[at]) {
            let (chain, monthly_usd) = (resources[chains.head[at]].id.clone(), prices[at]);
            plan.findings.push(Finding { chain, monthly_usd, ..findings::describe(&owners, resource, judgement) });
        }
        if in_focus[at] {
            plan.look_again.extend(judgement.look_again.map(|when| (resource.id.clone(), when)));
        }
    }
    failures::add_for_parts(situation, &graph, &owners, &intents, &of_trigger, &judgements, &mut plan);
    plan.findings.sort_by_key(|finding| finding.verdict);
    plan
}

impl PlanningContext<'_> {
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
        if self.keep.keeps(resource) {
            Some(Protection::KeepList)
        } else if resource.place.as_ref().is_some_and(|place| self.policy.spared_places.contains(place)) {
            Some(Protection::StricterScope)
        } else {
            resource.protection
        }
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
