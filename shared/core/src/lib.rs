//! unsnag's model, planner and safety policy: no I/O, no clock, and no cloud's name.
//!
//! An [`Inventory`] says what is there, [`Memory`] what earlier runs saw, and a [`PlanRequest`] what was asked.
//! [`plan`] turns them into verdicts and steps, and [`permit`] says which steps may run.

mod blocked;
mod cost;
mod failure;
mod id;
mod inventory;
mod json_text;
mod keep;
mod memory;
mod owner;
mod permit;
mod plan;
mod planner;
mod policy;
mod reason;
mod remedy;
mod request;
mod resource;
mod rule;
#[cfg(test)]
mod tests;
mod text;
mod usage;
mod verdict;

pub use crate::plan::Permission;
pub use crate::plan::Watch;

pub use crate::rule::Rule;
pub use crate::verdict::Verdict;
pub use blocked::*;
pub use cost::{Quota, Tariff};
pub use failure::{Cause, Failure};
pub use id::{ClusterId, OperationId, ResourceId, ServiceUid};
pub use inventory::{Edge, Gap, Inventory, Relation, Release, Scope};
pub use json_text::JsonText;
pub use keep::{KeepList, is_mark};
pub use memory::{KnownCluster, KnownVolume, Memory, Tie};
pub use owner::{
    Claim, Cluster, ClusterRef, ClusterState, Life, Naming, Owner, Proof, Volume, Workload, WorkloadKind, WorkloadList,
    WorkloadRef, Workloads,
};
pub use permit::{CapExceeded, over_cap, permit};
pub use plan::{Finding, Plan, Step};
pub use planner::{PlanningInput, candidates, plan};
pub use policy::{Caps, KEEP_MARK, Managed, Mode, Policy, RELEASE_MARK};
pub use reason::{Caution, Reason};
pub use remedy::{Action, CREATE_FIRST_ADVICE, RecordSet, Remedy, StepKey};
pub use request::{DoomedNetwork, DoomedNodes, Focus, Intent, PlanRequest, Selection, Source};
pub use resource::{Attachment, Presence, Protection, Resource, Role};
pub use text::Text;
/// For the lists that every resource has, and that are mostly empty.
pub use thin_vec::ThinVec;
pub use usage::{Backends, Health, Hosts, Probe, Sign, SignKind, Usage};
