//! What holds a resource that someone tried to delete.

use serde::{Deserialize, Serialize};

use crate::{Owner, Reason, Relation, ResourceId, Verdict};

/// A resource that someone tried to delete, and what holds it.
#[derive(Clone, Debug, PartialEq)]
pub struct Blocked {
    pub id: ResourceId,
    pub kind: String,
    pub name: String,
    pub network: Option<String>,
    pub status: Blockage,
    /// Its deletion is under way.
    pub is_leaving: bool,
    /// What leaves its holders in doubt.
    pub unread: Option<String>,
    /// Kinds of holder that were not looked for. With any, `Free` is no promise.
    pub omissions: Vec<String>,
    /// The tree, depth first.
    pub holders: Vec<Holder>,
    /// What has to happen, holders first.
    pub order: Vec<Move>,
    /// All that holds each resource in the order is known, so that it works.
    pub order_is_complete: bool,
    /// Indexes of the steps after which nothing holds it.
    pub freed_by: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Move {
    pub id: ResourceId,
    pub kind: MoveKind,
    pub summary: String,
    /// With the vendor's command line, if it is advised and unsnag could make the change itself.
    pub command: Option<String>,
    /// False while anything that must stay is in the way.
    pub is_advised: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MoveKind {
    Delete,
    Update,
    Wait,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Blockage {
    /// Nothing holds it.
    Free,
    /// All that holds it is leaving by itself.
    Clearing,
    /// The plan's steps free it.
    Clearable,
    /// Something holds it that unsnag will not touch.
    Held,
    /// Not all that could hold it was read.
    Unknown,
    /// The cloud does not show it.
    Gone,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Holder {
    pub id: ResourceId,
    pub kind: String,
    pub name: String,
    /// What it holds: the blocked resource or another holder.
    pub holds: ResourceId,
    pub via: Option<ResourceId>,
    pub relation: Relation,
    /// 1 for what holds the blocked resource itself.
    pub depth: usize,
    pub owner: Option<Owner>,
    pub part_of: Option<ResourceId>,
    pub verdict: Verdict,
    pub reason: Reason,
}
