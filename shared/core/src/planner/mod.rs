//! The planner: a pure function from what is known to verdicts and steps.
//!
//! Each resource is first judged alone, by its owner and its signs of use. Verdicts then flow along the edges, users first, so that nothing goes
//! that a survivor needs. Steps follow the same order.

mod alone;
mod blocked;
mod by_owner;
mod candidates;
mod chains;
mod context;
mod doomed;
mod failures;
mod findings;
mod focus;
mod graph;
mod holding;
mod intents;
mod judgement;
mod losses;
mod ownership;
mod prices;
mod selection;
mod signs;
mod steps;
mod tidy;

use crate::planner::context::PlanningContext;
use crate::{Finding, KeepList, Plan};
use graph::Graph;
use judgement::{Judgement, Treatment};

pub use candidates::candidates;
pub use context::PlanningInput;

/// Judges every resource and orders the work. No step is granted until [`crate::permit`] has seen the plan.
pub fn plan(input: PlanningInput<'_>) -> Plan {
    let PlanningInput { inventory, memory, policy, plan_request, now } = input;
    let (inventory, keep) = (&*tidy::tidied(inventory), &KeepList::new(policy, memory));
    let context = PlanningContext { inventory, memory, policy, plan_request, now, keep };
    let resources = &inventory.resources;
    let graph = Graph::new(inventory);
    let owners = ownership::Owners::new(context);
    let intents = intents::Intents::new(context);
    let signs = signs::Signs::new(context, &owners);
    let seen = signs.of_all(&graph);
    let mut judgements = alone::judge_all(context, &owners, &signs, &seen);
    drop(signs);
    doomed::weigh(context, &graph, &mut judgements);
    let mut plan = Plan::default();
    for ((resource, judgement), seen) in resources.iter().zip(&judgements).zip(seen) {
        plan.watching.extend(judgement.watches.iter().map(|watch| (*watch, resource.identity())));
        plan.signs_to_remember.extend(seen.to_remember.into_iter().map(|kind| (resource.identity(), kind)));
        plan.with_workload.extend(seen.with_workload.then(|| resource.identity()));
    }

    let targets = blocked::targets(context, &graph);
    let chains = chains::Chains::new(context, &graph, &judgements);
    let of_trigger = focus::select(context, &graph, &owners, &targets, &judgements);
    let mut in_focus = of_trigger.clone();
    if !plan_request.selection.is_empty() {
        let selected = focus::with_parts(context, &graph, selection::heads(context, &owners, &chains));
        in_focus.iter_mut().zip(selected).for_each(|(in_focus, selected)| *in_focus &= selected);
    }
    holding::settle(context, &graph, &intents, &targets, &in_focus, &mut judgements);

    let freeing = steps::add(context, &graph, &intents, &in_focus, &judgements, &mut plan);
    plan.blocked = blocked::describe(context, &graph, &owners, &targets, &judgements, &freeing, &plan.steps);
    let prices = prices::monthly_usd(inventory, &graph, &judgements);
    let chains = chains::Chains::new(context, &graph, &judgements);
    for (at, (resource, judgement)) in resources.iter().zip(&judgements).enumerate() {
        if findings::is_listed(context, resource, judgement, in_focus[at]) {
            let (chain, monthly_usd) = (resources[chains.head[at]].id.clone(), prices[at]);
            plan.findings.push(Finding { chain, monthly_usd, ..findings::describe(&owners, resource, judgement) });
        }
        if in_focus[at] {
            plan.look_again.extend(judgement.look_again.map(|when| (resource.id.clone(), when)));
        }
    }
    failures::add_for_parts(context, &graph, &owners, &intents, &of_trigger, &judgements, &mut plan);
    plan.findings.sort_by_cached_key(|finding| finding.verdict);
    plan
}
