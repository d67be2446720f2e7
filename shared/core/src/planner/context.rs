//! All that the planner may know, and the questions that it asks of that.

use jiff::{SignedDuration, Timestamp};

use crate::{Inventory, KeepList, Memory, PlanRequest, Policy, Protection, Resource, StepKey, Watch};

/// All that the planner may know.
#[derive(Clone, Copy)]
pub struct PlanningInput<'a> {
    pub inventory: &'a Inventory,
    /// Must have learnt from this inventory.
    pub memory: &'a Memory,
    pub policy: &'a Policy,
    pub plan_request: &'a PlanRequest,
    pub now: Timestamp,
}

/// The input, with its keep lists joined.
#[derive(Clone, Copy)]
pub(super) struct PlanningContext<'a> {
    pub(super) inventory: &'a Inventory,
    pub(super) memory: &'a Memory,
    pub(super) policy: &'a Policy,
    pub(super) plan_request: &'a PlanRequest,
    pub(super) now: Timestamp,
    pub(super) keep: &'a KeepList,
}

impl PlanningContext<'_> {
    /// Since when the resource has been seen in this condition; now, if this is the first sighting.
    pub(super) fn seen_since(&self, watch: Watch, resource: &Resource) -> Timestamp {
        self.memory.sightings.get(&(watch, resource.identity())).copied().unwrap_or(self.now)
    }

    /// The end of a period that is still running.
    pub(super) fn running_until(&self, start: Timestamp, period: SignedDuration) -> Option<Timestamp> {
        Some(start.checked_add(period).unwrap_or(Timestamp::MAX)).filter(|end| self.now < *end)
    }

    pub(super) fn too_young_until(&self, born: Timestamp) -> Option<Timestamp> {
        self.running_until(born, Policy::MINIMUM_AGE).filter(|_| !self.policy.grace.is_zero())
    }

    pub(super) fn is_fresh(&self, at: Timestamp) -> bool {
        // Clocks differ a little, but a time far ahead must not stay fresh for ever.
        let age = self.now.duration_since(at);
        -SignedDuration::from_mins(5) <= age && age < self.policy.intent_lifetime
    }

    pub(super) fn protection(&self, resource: &Resource) -> Option<Protection> {
        if self.keep.keeps(resource) {
            Some(Protection::KeepList)
        } else if resource.place.as_deref().is_some_and(|place| self.policy.spared_places.contains(place)) {
            Some(Protection::StricterScope)
        } else {
            resource.protection
        }
    }

    /// A protection that forbids every change, not only deletion.
    pub(super) fn untouchable(&self, resource: &Resource) -> Option<Protection> {
        self.protection(resource).filter(|protection| *protection != Protection::Cloud)
    }

    pub(super) fn gave_up_on(&self, step: &StepKey) -> bool {
        self.memory.failed_attempts.get(step).is_some_and(|times| times.len() >= Policy::ATTEMPTS)
    }

    pub(super) fn is_busy(&self, resource: &Resource) -> bool {
        resource.busy_since.is_some_and(|since| self.running_until(since, self.policy.hang_limit).is_some())
    }

    pub(super) fn soon(&self) -> Option<Timestamp> {
        self.running_until(self.now, SignedDuration::from_mins(1))
    }
}
