//! Resources whose deletion was refused: safety rule 3, and the tree of what holds them.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::graph::Graph;
use super::intents::Intents;
use super::ownership::Owners;
use super::{Judgement, Situation, Treatment, alone, goes};
use crate::{Action, Blockage, Blocked, Claim, Edge, Holder, Move, Reason, Resource, Rule, Source, Step, Verdict};

/// The positions, in order, of the resources that someone tried or asked to delete.
pub(super) fn targets(situation: Situation<'_>, graph: &Graph<'_>) -> Vec<usize> {
    let refused = situation.brief.blocked.iter().filter_map(|id| graph.position(id));
    let named = situation.brief.intents.iter().filter_map(|intent| graph.position(&intent.resource)).filter(|&at| {
        let resource = &situation.inventory.resources[at];
        resource.finished_under.is_some() && resource.claim == Claim::Foreign
    });
    let mut targets: Vec<usize> = refused.chain(named).collect();
    targets.sort_unstable();
    targets.dedup();
    targets
}

/// Judges a blocked resource that is not Kubernetes', once its users are judged.
pub(super) fn judge(
    situation: Situation<'_>,
    graph: &Graph<'_>,
    intents: &Intents<'_>,
    at: usize,
    judgements: &[Judgement],
) -> Judgement {
    let resources = &situation.inventory.resources;
    let resource = &resources[at];
    let staying: Vec<(usize, &Edge)> =
        graph.users[at].iter().copied().filter(|(at, _)| !goes(&judgements[*at])).collect();
    let advice = staying.iter().flat_map(|(_, edge)| edge.advice.iter().cloned()).collect();

    if let Some(&(holder, _)) = staying.iter().find(|(user, edge)| !can_release(situation, &resources[*user], edge)) {
        let protected = matches!(judgements[holder].reason, Reason::Protected(_));
        let reason = Reason::HeldBy { holder: resources[holder].label(), protected };
        return Judgement { advice, ..Judgement::report(Verdict::Suspect, reason) };
    }
    let mut judgement = match (intent(situation, graph, intents, at, !staying.is_empty()), staying.first()) {
        (Some(source), _) => {
            Judgement::remove(Verdict::Stuck, Reason::DeletionWanted { by_operator: source == Source::Operator })
        }
        (None, Some((holder, _))) => {
            Judgement::remove(Verdict::Suspect, Reason::NeedsIntent { holder: resources[*holder].label() })
        }
        (None, None) => return Judgement::keep(Reason::Foreign),
    };
    (judgement.advice, judgement.released) = (advice, true);
    let mut releases = staying.iter().filter_map(|(_, edge)| edge.release.as_ref()).flat_map(|it| &it.remedies);
    if releases.any(|remedy| situation.gave_up_on(&remedy.key())) {
        judgement.doubt(Reason::GaveUp);
    }
    alone::guard(situation, resource, &mut judgement);
    Judgement { blocks: true, ..judgement }
}

fn can_release(situation: Situation<'_>, user: &Resource, edge: &Edge) -> bool {
    edge.release.is_some() && situation.untouchable(user).is_none() && user.unread.is_none()
}

/// Whose word there is for deleting the resource, with or without changing its users.
fn intent(
    situation: Situation<'_>,
    graph: &Graph<'_>,
    intents: &Intents<'_>,
    at: usize,
    changes_users: bool,
) -> Option<Source> {
    let resource = &situation.inventory.resources[at];
    let rules = &situation.policy.rules;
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
    situation: Situation<'a>,
    graph: &Graph<'_>,
    owners: &Owners<'a>,
    targets: &[usize],
    judgements: &[Judgement],
    freeing: &HashMap<usize, Vec<usize>>,
    steps: &[Step],
) -> Vec<Blocked> {
    let resources = &situation.inventory.resources;
    let present = targets.iter().map(|&at| {
        let resource = &resources[at];
        let freed_by = freeing.get(&at).cloned().unwrap_or_default();
        let held = graph.stranger[at].is_some()
            || (graph.users[at].iter())
                .any(|(user, edge)| !(goes(&judgements[*user]) || judgements[at].released && edge.release.is_some()));
        let status = match () {
            () if held => Blockage::Held,
            () if resource.unread.is_some() => Blockage::Unknown,
            () if freed_by.is_empty() => Blockage::Free,
            () if freed_by.iter().all(|&step| steps[step].remedy.action == Action::Wait) => Blockage::Clearing,
            () => Blockage::Clearable,
        };
        let (id, kind, name) = (resource.id.clone(), resource.kind.clone(), resource.name.clone());
        let (holders, mut order) =
            (tree(situation, graph, owners, at, judgements), order(situation, graph, at, judgements));
        if matches!(status, Blockage::Held | Blockage::Unknown) || situation.protection(resource).is_some() {
            order.iter_mut().for_each(|step| step.command = None);
        }
        Blocked { id, kind, name, status, holders, order, freed_by }
    });
    let absent = situation.brief.blocked.iter().filter(|id| graph.position(id).is_none()).map(|id| Blocked {
        id: id.clone(),
        kind: "resource".to_owned(),
        name: id.to_string(),
        status: if situation.inventory.gaps.is_empty() { Blockage::Gone } else { Blockage::Unknown },
        holders: Vec::new(),
        order: Vec::new(),
        freed_by: Vec::new(),
    });
    present.chain(absent).collect()
}

/// What holds the target, depth first. A holder of several things is shown under the first.
fn tree<'a>(
    situation: Situation<'a>,
    graph: &Graph<'_>,
    owners: &Owners<'a>,
    target: usize,
    judgements: &[Judgement],
) -> Vec<Holder> {
    let mut holders = Vec::new();
    let mut shown = HashSet::from([target]);
    let mut unshown_users = |at: usize, depth: usize| -> Vec<(usize, &Edge, usize)> {
        let users = graph.users[at].iter().filter(|(user, _)| shown.insert(*user));
        let mut users: Vec<_> = users.map(|(user, edge)| (*user, *edge, depth)).collect();
        users.reverse();
        users
    };
    let mut pending = unshown_users(target, 1);
    while let Some((at, edge, depth)) = pending.pop() {
        let resource = &situation.inventory.resources[at];
        holders.push(Holder {
            id: resource.id.clone(),
            kind: resource.kind.clone(),
            name: resource.name.clone(),
            holds: edge.used.clone(),
            via: edge.via.clone(),
            relation: edge.relation,
            depth,
            owner: owners.describe(resource),
            part_of: resource.part_of.clone(),
            verdict: judgements[at].verdict,
            reason: judgements[at].reason.clone(),
        });
        pending.extend(unshown_users(at, depth + 1));
    }
    holders
}

fn order(situation: Situation<'_>, graph: &Graph<'_>, target: usize, judgements: &[Judgement]) -> Vec<Move> {
    let lets_go = |(user, edge): &(usize, &Edge)| {
        !goes(&judgements[*user]) && (edge.release.is_some() || !edge.advice.is_empty())
    };
    let letting_go: HashMap<usize, &Edge> = graph.users[target].iter().copied().filter(lets_go).collect();
    let (mut involved, mut pending) = (BTreeSet::new(), vec![target]);
    while let Some(at) = pending.pop() {
        // A holder that lets go stays, so its own users are not in the way.
        if involved.insert((graph.rank[at], at)) && !letting_go.contains_key(&at) {
            pending.extend(graph.users[at].iter().map(|(user, _)| user));
        }
    }

    let (mut lines, mut listed) = (Vec::new(), HashSet::new());
    for (_, at) in involved {
        let resource = &situation.inventory.resources[at];
        let (label, id) = (resource.label(), &resource.id);
        let by_hand = |summary| Move { summary, command: None };
        match letting_go.get(&at) {
            Some(Edge { release: Some(release), .. }) => {
                let remedies = release.remedies.iter().filter(|it| listed.insert(&it.summary));
                lines.extend(remedies.map(|it| Move { summary: it.summary.clone(), command: it.command.clone() }));
            }
            Some(_) => lines.push(by_hand(format!("update {label} ({id}) so that it lets go"))),
            None if judgements[at].treatment == Treatment::Await => {
                lines.push(by_hand(format!("wait for {label} ({id}) to go")));
            }
            None => {
                // A blocked resource that a living owner claims gets no command, though nothing holds it.
                let wanted = judgements[at].verdict == Verdict::Kept && resource.claim != Claim::Foreign;
                let command = resource.removal.as_ref().filter(|_| !wanted).and_then(|removal| removal.command.clone());
                lines.push(Move { summary: format!("delete {label} ({id})"), command });
            }
        }
    }
    lines
}
