//! Adds what a log's errors say to what was read. The cloud's own words outrank unsnag's list of kinds.

use std::collections::{HashMap, HashSet};

use unsnag_core::{Blockage, MoveKind, Relation, ResourceId, Verdict};
use unsnag_engine::{BlockedReport, HolderReport, MoveReport};
use unsnag_terraform::{Cause, CloudId, Context, FailedDeletion, Log, Subject};

use super::commands::command_line;
use crate::providers::is_traced;

/// Keeps a log whose errors form one long chain from costing its square.
const MOST_CITED: usize = 100;

/// Each failed deletion by its id.
pub(super) struct Citations<'a>(HashMap<&'a str, (&'a CloudId, &'a FailedDeletion)>);

impl<'a> Citations<'a> {
    pub(super) fn new(log: &'a Log) -> Self {
        let by_id = log.failed.iter().filter_map(|deletion| match &deletion.subject {
            Subject::Cloud(id) => Some((id.id.as_str(), (id, deletion))),
            _ => None,
        });
        Self(by_id.collect())
    }

    pub(super) fn add_to(&self, blocked: &mut BlockedReport) {
        let Some(&(id, deletion)) = self.0.get(blocked.id.as_str()) else { return };
        blocked.reason.clone_from(&deletion.reason);
        match deletion.cause() {
            Cause::Unstated => {}
            Cause::TracedKind => blocked.notes.extend(blocked.usual_cause.take()),
            Cause::Holders | Cause::Other => blocked.usual_cause = None,
        }
        if blocked.status == Blockage::Gone {
            return;
        }
        if blocked.moves.is_empty() {
            let step = MoveReport { id: blocked.id.clone(), action: MoveKind::Delete, advised: false };
            blocked.insert_move(0, format!("delete {} {}", blocked.kind, id.id), None, step);
        }

        let read = blocked.holders.iter().flat_map(|it| [Some(&it.id), it.via.as_ref(), it.part_of.as_ref()]);
        let mut shown: HashSet<ResourceId> = read.flatten().chain([&blocked.id]).cloned().collect();
        let mut pending = Vec::from_iter(blocked.holders.iter().map(|it| (it.id.clone(), blocked.was_traced())));
        pending.push((blocked.id.clone(), blocked.was_traced()));
        let mut added = 0;
        while let Some((held, was_read)) = pending.pop() {
            let Some(&(held_id, deletion)) = self.0.get(held.as_str()) else { continue };
            if was_read && deletion.cause() == Cause::Other {
                add_reason(blocked, &held, deletion);
            }
            for holder in deletion.holders.iter().filter(|holder| shown.insert(holder.id.as_str().into())) {
                if was_read && is_listed(holder, held_id) {
                    blocked.notes.push(format!("The error names {}, which no longer holds it.", holder.id));
                } else if added < MOST_CITED {
                    added += 1;
                    add_holder(blocked, held_id, holder);
                    pending
                        .extend(held_id.traits().takes_its_holders_along.then(|| (holder.id.as_str().into(), false)));
                }
            }
        }
    }
}

/// Whether a reading of what holds `held` would have found it.
fn is_listed(holder: &CloudId, held: &CloudId) -> bool {
    let traits = holder.traits();
    (is_traced(holder) || traits.is_listed) && !traits.is_hidden && holder.grammar.lists_beside(&held.id, &holder.id)
}

/// Where the step that removes `held` is, or the first if it goes with something else.
fn step_of(blocked: &BlockedReport, held: &ResourceId) -> usize {
    blocked.moves.iter().position(|step| step.id == *held).unwrap_or_default()
}

/// A reason that unsnag has no way to check still stands.
fn add_reason(blocked: &mut BlockedReport, held: &ResourceId, deletion: &FailedDeletion) {
    if blocked.holders.iter().any(|holder| holder.holds == *held) {
        blocked.order_is_complete = false;
        return;
    }
    let summary = format!("deal with what the error says: {}", deletion.reason.as_deref().unwrap_or_default());
    let step = MoveReport { id: held.clone(), action: MoveKind::Update, advised: true };
    blocked.insert_move(step_of(blocked, held), summary, None, step);
    blocked.doubt("the error gives a reason that unsnag cannot check");
}

fn add_holder(blocked: &mut BlockedReport, held: &CloudId, holder: &CloudId) {
    let (must_go, held) = (held.traits().takes_its_holders_along, &ResourceId::from(held.id.as_str()));
    let parent = blocked.holders.iter().position(|it| it.id == *held);
    let depth = parent.map_or(1, |at| blocked.holders[at].depth + 1);
    let reason = holder.traits().advice_as_holder.unwrap_or("The error names it. unsnag has not looked at it.");
    let entry = HolderReport {
        id: holder.id.as_str().into(),
        kind: holder.kind().to_owned(),
        name: holder.id.clone(),
        holds: held.clone(),
        via: None,
        relation: Some(Relation::Blocks),
        depth,
        owner: None,
        part_of: None,
        mutual: false,
        verdict: Verdict::Kept,
        reason: reason.to_owned(),
    };
    blocked.holders.insert(parent.map_or(blocked.holders.len(), |at| at + 1), entry);

    // As the rest of the order, it has no command while something that must stay is in the way.
    let advised = !blocked.was_traced() || blocked.moves.iter().any(|step| step.advised);
    let context = Context { holds: Some(held.as_str()), ..Context::default() };
    let (action, summary) = match holder.traits().advice_as_holder {
        Some(_) => (MoveKind::Delete, format!("get rid of {}", holder.id)),
        None if must_go => (MoveKind::Delete, format!("delete {}", holder.id)),
        None => (MoveKind::Update, format!("update {} so that it lets go", holder.id)),
    };
    let command = command_line(&holder.id, context).filter(|_| advised && action == MoveKind::Delete);
    let step = MoveReport { id: holder.id.as_str().into(), action, advised };
    blocked.insert_move(step_of(blocked, held), summary, command, step);
    blocked.order_is_complete = false;
    if blocked.was_traced() {
        blocked.doubt("the error names a holder that unsnag cannot list");
        blocked.status = Blockage::Held;
    }
}
