//! What is in the way of a blocked resource: as a tree, and as the order that clears it.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::planner::context::PlanningContext;
use crate::planner::graph::Graph;
use crate::planner::judgement::goes;
use crate::planner::ownership::Owners;
use crate::planner::{Judgement, Treatment};
use crate::{
    Claim, ClusterState, Edge, Holder, Move, MoveKind, Protection, Reason, Relation, Resource, ResourceId, Role,
    Verdict,
};

pub(super) struct Way<'a, 'b> {
    context: PlanningContext<'a>,
    graph: &'b Graph<'b>,
    judgements: &'b [Judgement],
    /// For a resource, the holds of users that the inventory names and does not describe.
    strangers: HashMap<&'a ResourceId, Vec<&'a Edge>>,
}

impl<'a, 'b> Way<'a, 'b> {
    pub(super) fn new(context: PlanningContext<'a>, graph: &'b Graph<'b>, judgements: &'b [Judgement]) -> Self {
        let mut strangers: HashMap<_, Vec<_>> = HashMap::new();
        let is_strangers = |edge: &&Edge| edge.relation != Relation::Precedes && graph.position(&edge.user).is_none();
        if graph.stranger.iter().any(Option::is_some) {
            for edge in context.inventory.edges.iter().filter(is_strangers) {
                strangers.entry(&edge.used).or_default().push(edge);
            }
        }
        Self { context, graph, judgements, strangers }
    }

    fn resource(&self, at: usize) -> &'a Resource {
        &self.context.inventory.resources[at]
    }

    fn strangers_of(&self, at: usize) -> &[&'a Edge] {
        self.strangers.get(&self.resource(at).id).map_or(&[], Vec::as_slice)
    }

    /// Depth first. A holder of several things is shown under the first.
    pub(super) fn tree(&self, owners: &Owners<'a>, target: usize) -> Vec<Holder> {
        let mut holders = Vec::new();
        let mut shown = HashSet::from([target]);
        let mut unshown_users = |at: usize, depth: usize| -> Vec<(Option<usize>, &Edge, usize)> {
            let users = self.graph.users[at].iter().filter(|(user, _)| shown.insert(*user));
            let users = users.map(|(user, edge)| (Some(*user), *edge, depth));
            let mut users: Vec<_> =
                users.chain(self.strangers_of(at).iter().map(|edge| (None, *edge, depth))).collect();
            users.reverse();
            users
        };
        let mut pending = unshown_users(target, 1);
        while let Some((at, edge, depth)) = pending.pop() {
            let resource = at.map(|at| self.resource(at));
            holders.push(Holder {
                id: edge.user.clone(),
                kind: resource.map_or("resource", |it| &it.kind).to_owned(),
                name: resource.map_or(edge.user.as_str(), |it| &it.name).to_owned(),
                holds: edge.used.clone(),
                via: edge.via.clone(),
                relation: edge.relation,
                depth,
                owner: resource.and_then(|it| owners.describe(it)),
                part_of: resource.and_then(|it| it.part_of.clone()),
                verdict: at.map_or(Verdict::Kept, |at| self.judgements[at].verdict),
                reason: at.map_or(Reason::Foreign, |at| self.judgements[at].reason.clone()),
            });
            pending.extend(at.map(|at| unshown_users(at, depth + 1)).unwrap_or_default());
        }
        holders
    }

    /// With whether all that holds each thing in it is known.
    pub(super) fn order(&self, target: usize) -> (Vec<Move>, bool) {
        let lets_go = |(user, edge): &(usize, &Edge)| {
            !goes(&self.judgements[*user]) && (edge.release.is_some() || !edge.advice.is_empty())
        };
        let letting_go: HashMap<usize, &Edge> = self.graph.users[target].iter().copied().filter(lets_go).collect();
        let (mut involved, mut pending) = (BTreeSet::new(), vec![target]);
        while let Some(at) = pending.pop() {
            // A holder that lets go stays, so its own users are not in the way.
            if involved.insert((self.graph.rank[at], at)) && !letting_go.contains_key(&at) {
                pending.extend(self.graph.users[at].iter().map(|(user, _)| user));
            }
        }
        let going = || involved.iter().map(|(_, at)| *at).filter(|at| !letting_go.contains_key(at));
        let is_complete = going().all(|at| {
            let is_read = self.resource(at).unread.is_none() && self.resource(at).omissions.is_empty();
            is_read && !self.graph.in_cycle[at] && self.strangers_of(at).is_empty()
        });
        // Clearing the rest of the way would harm what stays, and free nothing.
        let is_futile = self.context.protection(self.resource(target)).is_some()
            || self.resource(target).unread.is_some()
            || going().any(|at| at != target && self.is_wanted(at))
            || letting_go.iter().any(|(at, edge)| edge.release.is_some() && !self.can_let_go(*at, edge));

        let (mut moves, mut listed, mut deleted) = (Vec::new(), HashSet::new(), HashSet::new());
        for &(_, at) in &involved {
            let resource = self.resource(at);
            let (label, id) = (resource.label(), &resource.id);
            let step = |kind, summary| Move { id: id.clone(), kind, summary, command: None, is_advised: !is_futile };
            match letting_go.get(&at) {
                Some(Edge { release: Some(release), .. }) => {
                    for remedy in release.remedies.iter().filter(|it| listed.insert(&it.summary)) {
                        moves.push(Move {
                            command: remedy.command.clone(),
                            ..step(MoveKind::Update, remedy.summary.clone())
                        });
                    }
                }
                Some(_) => moves.push(step(MoveKind::Update, format!("update {label} ({id}) so that it lets go"))),
                None => {
                    for user in self.strangers_of(at).iter().map(|edge| &edge.user).filter(|it| deleted.insert(*it)) {
                        moves.push(Move { id: user.clone(), ..step(MoveKind::Delete, format!("delete {user}")) });
                    }
                    if resource.part_of.as_ref().is_some_and(|whole| deleted.contains(whole)) {
                        deleted.insert(id);
                        continue;
                    }
                    deleted.insert(id);
                    if self.judgements[at].treatment == Treatment::Await {
                        moves.push(step(MoveKind::Wait, format!("wait for {label} ({id}) to go")));
                        continue;
                    }
                    if resource.protection == Some(Protection::Cloud) {
                        moves.push(step(
                            MoveKind::Update,
                            format!("turn off the deletion protection of {label} ({id})"),
                        ));
                    }
                    let command = resource.removal.as_ref().and_then(|removal| removal.command.clone());
                    let deletion = step(MoveKind::Delete, format!("delete {label} ({id})"));
                    moves.push(Move { command, is_advised: !is_futile && !self.is_wanted(at), ..deletion });
                }
            }
        }
        moves.iter_mut().filter(|step| !step.is_advised).for_each(|step| step.command = None);
        (moves, is_complete)
    }

    fn can_let_go(&self, at: usize, edge: &Edge) -> bool {
        crate::planner::blocked::way::can_release(self.context, self.resource(at), edge)
    }

    /// Whether more is known to keep it than that it is not Kubernetes'.
    fn is_wanted(&self, at: usize) -> bool {
        let (resource, judgement) = (self.resource(at), &self.judgements[at]);
        let is_merely_foreign = resource.claim == Claim::Foreign
            && (judgement.reason == Reason::Foreign || matches!(resource.role, Role::Address { .. }));
        let is_living_cluster = |whole: &ResourceId| {
            let mut living =
                self.context.inventory.clusters.iter().filter(|it| matches!(it.state, ClusterState::Alive(_)));
            living.any(|cluster| cluster.id.as_str() == whole.as_str() || cluster.name == whole.as_str())
        };
        self.context.protection(resource).is_some()
            || judgement.verdict == Verdict::Kept
                && !goes(judgement)
                && !matches!(judgement.reason, Reason::NeededBy { .. })
                && (!is_merely_foreign || resource.part_of.as_ref().is_some_and(is_living_cluster))
    }
}

pub(super) fn can_release(context: PlanningContext<'_>, user: &Resource, edge: &Edge) -> bool {
    edge.release.is_some() && context.untouchable(user).is_none() && user.unread.is_none()
}
