//! What a reading is for.

use std::collections::BTreeSet;

use jiff::Timestamp;
use unsnag_core::{Claim, Inventory, Memory, PlanRequest, PlanningInput, Policy, Presence, Resource, ResourceId, Role};

/// What to read. It never says what is there.
#[derive(Clone, Copy)]
pub struct ReadRequest<'a> {
    pub plan_request: &'a PlanRequest,
    pub memory: &'a Memory,
    pub policy: &'a Policy,
    /// Set when reading again before a change. What cannot bear on this inventory's resources may be skipped.
    pub earlier: Option<&'a Inventory>,
    /// When reading again, the targets of the steps that wait for it. No other verdict of this reading is used.
    pub about: &'a BTreeSet<ResourceId>,
}

impl ReadRequest<'_> {
    /// Which of the resources read so far are worth the calls that a cloud takes for only one at a time.
    pub fn candidates(&self, inventory: &Inventory, now: Timestamp) -> BTreeSet<ResourceId> {
        let Self { plan_request, memory, policy, .. } = *self;
        unsnag_core::candidates(PlanningInput { inventory, memory, policy, plan_request, now })
    }

    /// Whether a plan could send, await or quote its removal. Most resources are healthy, and are spared that memory.
    pub fn needs_removal(&self, resource: &Resource, candidates: &BTreeSet<ResourceId>) -> bool {
        candidates.contains(&resource.id)
            || !matches!(resource.claim, Claim::Controller { .. })
            || !matches!(resource.role, Role::Balancer | Role::Other)
            || resource.presence != Presence::Settled
            || !self.plan_request.blocked.is_empty()
    }
}
