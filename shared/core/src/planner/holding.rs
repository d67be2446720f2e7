//! Safety rule 4: whatever a survivor needs stays too.

use super::context::PlanningContext;
use super::graph::Graph;
use super::intents::Intents;
use super::judgement::goes;
use super::{Judgement, Treatment, blocked, focus};
use crate::{Reason, Relation, Role, Verdict};

/// Revises each judgement in the light of its users', which are final by then.
pub(super) fn settle(
    context: PlanningContext<'_>,
    graph: &Graph<'_>,
    intents: &Intents<'_>,
    targets: &[usize],
    in_focus: &[bool],
    judgements: &mut [Judgement],
) {
    let resources = &context.inventory.resources;
    let in_the_way = focus::holders_of(graph, targets);
    for &at in &graph.order {
        let is_target = targets.binary_search(&at).is_ok();
        judgements[at].blocks = in_the_way[at] && !is_target;
        if is_target && judgements[at].reason == Reason::Foreign {
            let judgement = blocked::judge(context, graph, intents, at, judgements);
            judgements[at].blocks = judgement.blocks;
            judgements[at].overrule(judgement);
        } else if is_target {
            judgements[at].blocks = true;
        }
        if judgements[at].treatment != Treatment::Remove {
            continue;
        }
        let holds = || graph.users[at].iter().filter(|(_, edge)| edge.relation != Relation::Precedes);
        let users = || holds().map(|(user, edge)| (&resources[*user], &judgements[*user], *edge));
        let released = judgements[at].released;
        let will_go = |user: &Judgement| goes(user) || user.hold.is_some();
        // Every member of a cycle is reported as one, not only the first to be judged.
        let excused = |user: &Judgement| will_go(user) || graph.in_cycle[at] && user.reason == Reason::InCycle;
        let survivor = users().find(|(_, user, edge)| !(excused(user) || released && edge.release.is_some()));
        let survivor = survivor.map(|(user, ..)| user.label()).or(graph.stranger[at].map(ToString::to_string));
        let suspects = || users().filter(|(_, user, _)| will_go(user) && user.verdict == Verdict::Suspect);
        let suspect = suspects().next().map(|(user, ..)| user.label());
        let users_are_unproven = suspects().all(|(_, user, _)| user.unproven);
        let held = users().filter_map(|(user, judgement, _)| Some((judgement.hold.as_ref()?.until, user)));
        let held = held.max_by_key(|(until, _)| *until).map(|(until, user)| (until, user.label()));

        let judgement = &mut judgements[at];
        if let Some(user) = survivor {
            judgement.overrule(Judgement::keep(Reason::NeededBy { user: user.into() }));
        } else if matches!(resources[at].role, Role::Address { in_use: true, .. }) && graph.users[at].is_empty() {
            judgement.overrule(Judgement::keep(Reason::AddressInUse));
        } else if graph.in_cycle[at] {
            judgement.overrule(Judgement::report(Verdict::Suspect, Reason::InCycle));
        } else if !in_focus[at] {
            judgement.defer();
            (judgement.treatment, judgement.hold) = (Treatment::Leave, None);
        } else {
            if let Some(user) = suspect {
                let has_no_doubt_of_its_own = judgement.unproven || judgement.verdict == Verdict::Orphaned;
                judgement.doubt(Reason::PartOfSuspect { user: user.into() });
                judgement.unproven = has_no_doubt_of_its_own && users_are_unproven;
            }
            // An address cannot be had back.
            judgement.unproven &= !matches!(resources[at].role, Role::Address { .. });
            if let Some((until, user)) = held {
                judgement.hold_until(until, Reason::AfterUser { user: user.into() });
            }
            judgement.defer();
        }
    }
}
