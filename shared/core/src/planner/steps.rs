//! Turns final judgements into steps, ordered by the edges.

use std::collections::HashMap;

use super::context::PlanningContext;
use super::graph::Graph;
use super::intents::Intents;
use super::judgement::goes;
use super::{Judgement, Treatment};
use crate::{Action, Claim, Permission, Plan, Relation, Remedy, Resource, Source, Step, StepKey, Verdict, WorkloadRef};

/// Adds the steps, and returns for each used resource those after which its users are gone or have let go.
pub(super) fn add(
    context: PlanningContext<'_>,
    graph: &Graph<'_>,
    intents: &Intents<'_>,
    in_focus: &[bool],
    judgements: &[Judgement],
    plan: &mut Plan,
) -> HashMap<usize, Vec<usize>> {
    let resources = &context.inventory.resources;
    let mut step_of: Vec<Option<usize>> = vec![None; resources.len()];
    let mut release_steps: HashMap<StepKey, usize> = HashMap::new();
    let mut freeing = HashMap::new();
    for &at in &graph.order {
        let (resource, judgement) = (&resources[at], &judgements[at]);
        let by_selection = context.plan_request.suspects && judgement.is_only_unproven();
        let approved = by_selection || intents.stands(Source::Operator, graph, at);
        // The word for a selection covers no part that has a doubt of its own.
        let goes_with_whole = by_selection || !context.plan_request.suspects;
        let step = |remedy: Remedy, after: Vec<usize>| Step {
            remedy,
            after,
            finding: resource.id.clone(),
            verdict: judgement.verdict,
            approved,
            is_part: goes_with_whole && resource.claim != Claim::Foreign && !resource.role.is_head(),
            chain: chain(resource),
            target_busy: false,
            attachments: Vec::new(),
            permission: Permission::Withheld,
        };

        let mut after = Vec::new();
        for (user, edge) in &graph.users[at] {
            let only_suspect = judgements[*user].verdict == Verdict::Suspect && judgement.verdict != Verdict::Suspect;
            if edge.relation == Relation::Precedes && only_suspect {
                continue;
            }
            after.extend(step_of[*user]);
            let Some(release) = edge.release.as_ref().filter(|_| judgement.released && !goes(&judgements[*user]))
            else {
                continue;
            };
            let mut previous = None;
            for remedy in &release.remedies {
                previous = Some(*release_steps.entry(remedy.key()).or_insert_with(|| {
                    let target_busy = remedy.target == edge.user && resources[*user].busy_since.is_some();
                    plan.steps.push(Step { target_busy, ..step(remedy.clone(), Vec::from_iter(previous)) });
                    plan.steps.len() - 1
                }));
            }
            after.extend(previous);
        }
        after.sort_unstable();
        after.dedup();
        if !after.is_empty() {
            freeing.insert(at, after.clone());
        }

        let holds_up_work = || graph.used[at].iter().any(|&used| judgements[used].treatment == Treatment::Remove);
        let remedy = match (judgement.treatment, &resource.removal) {
            (Treatment::Remove, Some(removal)) => Remedy::clone(removal),
            (Treatment::Await, _)
                if judgement.blocks || holds_up_work() || (in_focus[at] && judgement.verdict == Verdict::Orphaned) =>
            {
                wait_for(resource)
            }
            _ => continue,
        };
        step_of[at] = Some(plan.steps.len());
        plan.steps.push(Step {
            target_busy: remedy.action != Action::Wait && context.is_busy(resource),
            attachments: resource.attachments.iter().map(|attachment| attachment.id.clone()).collect(),
            ..step(remedy, after)
        });
    }
    freeing
}

fn wait_for(resource: &Resource) -> Remedy {
    let summary = format!("wait for {} to go", resource.label());
    match &resource.removal {
        Some(removal) => Remedy {
            action: Action::Wait,
            summary,
            command: None,
            lock: None,
            snapshot_first: false,
            records: Vec::new(),
            ..Remedy::clone(removal)
        },
        None => Remedy::new(Action::Wait, resource.id.clone(), summary),
    }
}

/// The headless parts of one workload are one chain.
fn chain(resource: &Resource) -> String {
    match &resource.claim {
        _ if resource.role.is_head() => resource.identity(),
        Claim::Controller { workload: Some(WorkloadRef::Uid(uid)), .. } => uid.as_str().to_owned(),
        Claim::Controller { cluster: Some(cluster), workload: Some(WorkloadRef::Named(_, name)) } => {
            format!("{cluster}/{name}")
        }
        _ => resource.identity(),
    }
}
