//! The read-only half of a run: observe, then plan.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use unsnag_cloud::ReadRequest;
use unsnag_core::{
    Claim, Inventory, Memory, Mode, Permission, Plan, PlanRequest, PlanningInput, Policy, ResourceId, Step, StepKey,
    permit, plan,
};

use crate::store::{Lease, Lull, Recollection, StoredMemory};
use crate::{Engine, EngineError, Progress, RunRequest};

pub(crate) const DAY: SignedDuration = SignedDuration::from_hours(24);
/// A judgement older than this is made again.
pub(crate) const FRESH_FOR: SignedDuration = SignedDuration::from_secs(10);

pub struct Survey {
    pub(crate) inventory: Inventory,
    pub(crate) memory: Memory,
    /// Permitted as in `fix` mode, whatever the order's mode is.
    pub(crate) plan: Plan,
    pub(crate) plan_request: PlanRequest,
    pub(crate) at: Timestamp,
    /// The chains begun in the last day.
    pub(crate) begun: BTreeSet<String>,
}

pub struct Preview {
    pub survey: Survey,
    lull: Option<Lull>,
}

/// All that is needed to plan again without a cloud or a store.
#[derive(Serialize, Deserialize)]
pub struct SavedInventory {
    taken: Timestamp,
    inventory: Inventory,
    memory: StoredMemory,
    keep: BTreeSet<ResourceId>,
    blocked: BTreeSet<ResourceId>,
}

impl Engine {
    /// Reads the scope and plans. It changes nothing in the cloud, and records what it saw in the store.
    pub async fn survey(&self, run_request: &RunRequest) -> Result<Survey, EngineError> {
        let (scope, plan_request) = (self.cloud.scope(), run_request.plan_request());
        self.tell(Progress::Reading(scope));
        let mut known = self.store.recall(scope).await?.memory;
        run_request.trigger.teach(&mut known, self.clock.now());
        known.keep = self.store.keep_list().await?;
        let read_request = ReadRequest {
            plan_request: &plan_request,
            memory: &known,
            policy: &self.policy,
            earlier: None,
            about: &BTreeSet::new(),
        };
        let mut inventory = self.cloud.observe(read_request).await?;
        inventory.sort();
        inventory.gaps.extend(self.cloud.skew().gap());
        self.judge(run_request, inventory, known.keep, self.clock.now()).await
    }

    /// A survey that [`Self::carry_out`] can go on from.
    pub async fn preview(&self, run_request: &RunRequest) -> Result<Preview, EngineError> {
        let lull = Lease::lull(&self.store, self.cloud.scope(), self.clock.as_ref()).await?;
        Ok(Preview { survey: self.survey(run_request).await?, lull })
    }

    /// Reads the scope, unless the preview is fresh and no other run has been at work since before it began.
    pub(crate) async fn survey_under(
        &self,
        lease: &Lease<'_>,
        run_request: &RunRequest,
        preview: Option<Preview>,
    ) -> Result<Survey, EngineError> {
        let Some(Preview { survey: shown, lull }) = preview else { return self.survey(run_request).await };
        if lull == Some(lease.ends) && self.clock.now().duration_since(shown.at) < FRESH_FOR {
            return self.judge(run_request, shown.inventory, self.store.keep_list().await?, shown.at).await;
        }
        let mut survey = self.survey(run_request).await?;
        survey.plan.void_approvals_since(&shown.plan);
        Ok(Survey { plan: permit(survey.plan, Mode::Fix), ..survey })
    }

    async fn judge(
        &self,
        run_request: &RunRequest,
        inventory: Inventory,
        keep: BTreeSet<ResourceId>,
        at: Timestamp,
    ) -> Result<Survey, EngineError> {
        let (scope, plan_request) = (self.cloud.scope(), run_request.plan_request());
        let learn_and_plan = |Recollection { memory, .. }: &mut Recollection| {
            memory.keep.clone_from(&keep);
            run_request.trigger.teach(memory, at);
            memory.learn(&inventory, at);
            let plan = plan_as_fix(&inventory, memory, &self.policy, &plan_request, at);
            memory.watch(&inventory, &plan, at);
            plan
        };
        let (Recollection { memory, chains }, plan) = if self.cloud.skew().gap().is_some() {
            // A sighting with the wrong time would shorten a later run's grace period.
            let mut known = self.store.recall(scope).await?;
            let plan = learn_and_plan(&mut known);
            (known, plan)
        } else {
            self.store.remember(scope, learn_and_plan).await?
        };
        let begun = chains.into_iter().filter(|(_, begun)| at.duration_since(*begun) < DAY).map(|(chain, _)| chain);
        Ok(Survey { inventory, memory, plan, plan_request, at, begun: begun.collect() })
    }
}

pub(crate) fn plan_as_fix(
    inventory: &Inventory,
    memory: &Memory,
    policy: &Policy,
    plan_request: &PlanRequest,
    now: Timestamp,
) -> Plan {
    permit(plan(PlanningInput { inventory, memory, policy, plan_request, now }), Mode::Fix)
}

impl Survey {
    /// Plans as of the time when the inventory was taken: time that passed unseen proves nothing.
    pub fn from_saved(saved: SavedInventory, policy: &Policy, run_request: &RunRequest) -> Self {
        let SavedInventory { taken, inventory, memory, keep, blocked } = saved;
        let memory = Memory { keep, ..Recollection::from(memory).memory };
        let mut plan_request = run_request.plan_request();
        plan_request.blocked.extend(blocked);
        plan_request.intents.iter_mut().for_each(|intent| intent.at = taken);
        let plan = plan_as_fix(&inventory, &memory, policy, &plan_request, taken);
        Self { inventory, memory, plan, plan_request, at: taken, begun: BTreeSet::new() }
    }

    pub fn into_saved(self) -> SavedInventory {
        SavedInventory {
            taken: self.at,
            inventory: self.inventory,
            keep: self.memory.keep.clone(),
            memory: Recollection { memory: self.memory, ..Recollection::default() }.into(),
            blocked: self.plan.blocked.into_iter().map(|blocked| blocked.id).collect(),
        }
    }

    /// The steps that `fix` would take.
    pub fn steps(&self) -> BTreeSet<StepKey> {
        self.granted().map(|step| step.remedy.key()).collect()
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    pub fn inventory(&self) -> &Inventory {
        &self.inventory
    }

    pub fn granted(&self) -> impl Iterator<Item = &Step> {
        self.plan.steps.iter().filter(|step| step.permission == Permission::Granted)
    }

    pub fn stand_ins(&self) -> impl Iterator<Item = &ResourceId> {
        self.inventory.resources.iter().filter(|resource| resource.claim == Claim::StandIn).map(|resource| &resource.id)
    }
}

impl SavedInventory {
    pub fn scope(&self) -> &unsnag_core::Scope {
        &self.inventory.scope
    }
}
