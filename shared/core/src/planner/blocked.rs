//! Resources whose deletion was refused: safety rule 3, and the tree of what holds them.

mod way;

use std::collections::HashMap;

use super::context::PlanningContext;
use super::graph::Graph;
use super::intents::Intents;
use super::judgement::goes;
use super::ownership::Owners;
use super::{Judgement, alone};
use crate::planner::blocked::way::can_release;
use crate::{Action, Blockage, Blocked, Claim, Edge, Presence, Protection, Reason, Role, Rule, Source, Step, Verdict};
use way::Way;

/// The positions, in order, of the resources that someone tried or asked to delete.
pub(super) fn targets(context: PlanningContext<'_>, graph: &Graph<'_>) -> Vec<usize> {
    let refused = context.plan_request.blocked.iter().filter_map(|id| graph.position(id));
    let named =
        context.plan_request.intents.iter().filter_map(|intent| graph.position(&intent.resource)).filter(|&at| {
            let resource = &context.inventory.resources[at];
            resource.finished_under.is_some() && resource.claim == Claim::Foreign
        });
    let mut targets: Vec<usize> = refused.chain(named).collect();
    targets.sort_unstable();
    targets.dedup();
    targets
}

/// Judges a blocked resource that is not Kubernetes', once its users are judged.
pub(super) fn judge(
    context: PlanningContext<'_>,
    graph: &Graph<'_>,
    intents: &Intents<'_>,
    at: usize,
    judgements: &[Judgement],
) -> Judgement {
    let resources = &context.inventory.resources;
    let resource = &resources[at];
    let staying: Vec<(usize, &Edge)> =
        graph.users[at].iter().copied().filter(|(at, _)| !goes(&judgements[*at])).collect();
    let advice = staying.iter().flat_map(|(_, edge)| edge.advice.iter().cloned()).collect();

    if let Some(&(holder, _)) = staying.iter().find(|(user, edge)| !can_release(context, &resources[*user], edge)) {
        let protected = matches!(judgements[holder].reason, Reason::Protected(_));
        let reason = Reason::HeldBy { holder: resources[holder].label().into(), protected };
        return Judgement { advice, ..Judgement::report(Verdict::Suspect, reason) };
    }
    let mut judgement = match (intent(context, graph, intents, at, !staying.is_empty()), staying.first()) {
        (Some(source), _) => {
            Judgement::remove(Verdict::Stuck, Reason::DeletionWanted { by_operator: source == Source::Operator })
        }
        (None, Some((holder, _))) => {
            Judgement::remove(Verdict::Suspect, Reason::NeedsIntent { holder: resources[*holder].label().into() })
        }
        (None, None) => return Judgement::keep(Reason::Foreign),
    };
    (judgement.advice, judgement.released) = (advice, true);
    let mut releases = staying.iter().filter_map(|(_, edge)| edge.release.as_ref()).flat_map(|it| &it.remedies);
    if releases.any(|remedy| context.gave_up_on(&remedy.key())) {
        judgement.doubt(Reason::GaveUp);
    }
    alone::guard(context, resource, &mut judgement);
    Judgement { blocks: true, ..judgement }
}

/// Whose word there is for deleting the resource, with or without changing its users.
fn intent(
    context: PlanningContext<'_>,
    graph: &Graph<'_>,
    intents: &Intents<'_>,
    at: usize,
    changes_users: bool,
) -> Option<Source> {
    let resource = &context.inventory.resources[at];
    let rules = &context.policy.rules;
    let under_a_rule = match resource.finished_under? {
        rule if changes_users => rule != Rule::FinishDeletions && rules.contains(&rule),
        rule => rules.contains(&rule) || rules.contains(&Rule::FinishDeletions),
    };
    [Source::Operator]
        .into_iter()
        .chain(under_a_rule.then_some(Source::Request))
        .find(|source| intents.stands(*source, graph, at))
}

/// `freeing` gives, for each resource, the steps after which its users are gone or have let go.
pub(super) fn describe<'a>(
    context: PlanningContext<'a>,
    graph: &Graph<'_>,
    owners: &Owners<'a>,
    targets: &[usize],
    judgements: &[Judgement],
    freeing: &HashMap<usize, Vec<usize>>,
    steps: &[Step],
) -> Vec<Blocked> {
    let resources = &context.inventory.resources;
    let way = Way::new(context, graph, judgements);
    let present = targets.iter().map(|&at| {
        let resource = &resources[at];
        let freed_by = freeing.get(&at).cloned().unwrap_or_default();
        let held = graph.stranger[at].is_some()
            || resource.protection == Some(Protection::Cloud)
            || (graph.users[at].iter())
                .any(|(user, edge)| !(goes(&judgements[*user]) || judgements[at].released && edge.release.is_some()));
        let user_unseen = matches!(resource.role, Role::Address { in_use: true, .. }) && graph.users[at].is_empty();
        let unread = resource.unread.clone().or(user_unseen.then(|| "it is in use, and no user is listed".to_owned()));
        let status = if held {
            Blockage::Held
        } else if unread.is_some() {
            Blockage::Unknown
        } else if freed_by.is_empty() {
            Blockage::Free
        } else if freed_by.iter().all(|&step| steps[step].remedy.action == Action::Wait) {
            Blockage::Clearing
        } else {
            Blockage::Clearable
        };
        let (order, order_is_complete) = way.order(at);
        Blocked {
            id: resource.id.clone(),
            kind: resource.kind.to_string(),
            name: resource.name.to_string(),
            network: resource.network.as_deref().map(Into::into),
            status,
            is_leaving: matches!(resource.presence, Presence::Leaving { .. }),
            order_is_complete: order_is_complete && unread.is_none(),
            unread,
            omissions: resource.omissions.to_vec(),
            holders: way.tree(owners, at),
            order,
            freed_by,
        }
    });
    let absent = context.plan_request.blocked.iter().filter(|id| graph.position(id).is_none()).map(|id| {
        let unread = context.inventory.gaps.first().map(|gap| format!("{} could not be read", gap.what));
        Blocked {
            id: id.clone(),
            kind: "resource".to_owned(),
            name: id.to_string(),
            network: None,
            status: if unread.is_none() { Blockage::Gone } else { Blockage::Unknown },
            is_leaving: false,
            unread,
            omissions: Vec::new(),
            holders: Vec::new(),
            order: Vec::new(),
            order_is_complete: false,
            freed_by: Vec::new(),
        }
    });
    present.chain(absent).collect()
}
