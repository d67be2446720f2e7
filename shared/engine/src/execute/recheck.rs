//! Safety rule 7: just before a change, read everything again and judge again.

use std::collections::{HashMap, HashSet};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use futures::future::select;
use jiff::Timestamp;
use tokio::sync::{Mutex, RwLock, RwLockReadGuard};
use unsnag_cloud::ReadRequest;
use unsnag_core::{
    Action, Focus, Gap, Intent, Memory, OperationId, Permission, Plan, PlanRequest, PlanningInput, Presence, Remedy,
    ResourceId, Selection, Source, Step, StepKey, Watch, permit, plan,
};

use super::task::Execution;
use crate::{EngineError, StoreError, Survey};

/// How long a reading waits for the steps that are about to ask for one.
const GATHER_FOR: Duration = Duration::from_secs(3);

/// Steps that ask at about the same time share one reading, as long as it began after each of them asked.
pub(super) struct Rechecker<'a> {
    run: Execution<'a>,
    survey: &'a Survey,
    /// What the cloud is asked to read.
    read_request: PlanRequest,
    /// What the planner is told. A part stays in focus and approved once the head of its chain has gone.
    plan_request: PlanRequest,
    memory: Mutex<Memory>,
    /// The target of each step that waits for a reading.
    waiting: Mutex<Vec<ResourceId>>,
    /// Shared by the steps that are making their backups.
    expected: RwLock<()>,
    readings_begun: AtomicU64,
    latest: Mutex<Option<(u64, Arc<Fresh>)>>,
}

/// A plan from a reading just made.
pub(super) struct Fresh {
    pub at: Timestamp,
    steps: HashMap<StepKey, Step>,
    reasons: HashMap<ResourceId, String>,
    leaving: HashSet<ResourceId>,
    present: HashSet<ResourceId>,
    /// A gap that the first reading did not have.
    gap: Option<String>,
}

pub(super) enum Recheck<'a> {
    Due(&'a Remedy),
    /// Its deletion has been accepted already.
    Leaving,
    NotYet(&'static str),
    Withdrawn {
        why: String,
        behind_gap: bool,
    },
}

impl<'a> Rechecker<'a> {
    pub(super) fn new(run: Execution<'a>, survey: &'a Survey, plan: &Plan) -> Self {
        let read_request = run.run_request.plan_request();
        let mut plan_request =
            PlanRequest { focus: Focus::Everything, selection: Selection::default(), ..read_request.clone() };
        if let Some(at) = run.run_request.approvals.iter().map(|approval| approval.at).min() {
            let parts = plan.steps.iter().filter(|step| step.approved && step.is_part);
            plan_request.intents.extend(parts.map(|step| Intent {
                resource: step.finding.clone(),
                source: Source::Operator,
                at,
            }));
        }
        let mut memory = survey.memory.clone();
        let on_record = run.journal.steps.iter().filter_map(|step| Some((step.operation.clone()?, step.started)));
        memory.own_operations.extend(on_record);
        Self {
            run,
            survey,
            read_request,
            plan_request,
            memory: memory.into(),
            waiting: Default::default(),
            expected: Default::default(),
            readings_begun: Default::default(),
            latest: Default::default(),
        }
    }

    /// While this is held, a reading waits a little, so that the holder can share it.
    pub(super) fn expect(&self) -> Option<RwLockReadGuard<'_, ()>> {
        self.expected.try_read().ok()
    }

    /// The target is among those waiting from before it asks until it has its answer, so each reading covers it.
    pub(super) async fn read(&self, target: &ResourceId) -> Result<Arc<Fresh>, EngineError> {
        self.waiting.lock().await.push(target.clone());
        let fresh = self.next_reading().await;
        let mut waiting = self.waiting.lock().await;
        if let Some(at) = waiting.iter().position(|other| other == target) {
            waiting.swap_remove(at);
        }
        fresh
    }

    async fn next_reading(&self) -> Result<Arc<Fresh>, EngineError> {
        let begun_before_asking = self.readings_begun.load(Ordering::SeqCst);
        let mut latest = self.latest.lock().await;
        if let Some((_, fresh)) = latest.as_ref().filter(|(number, _)| *number > begun_before_asking) {
            return Ok(Arc::clone(fresh));
        }
        if self.expected.try_write().is_err() {
            select(pin!(self.expected.write()), self.run.engine.clock.sleep(GATHER_FOR)).await;
        }
        let number = self.readings_begun.fetch_add(1, Ordering::SeqCst) + 1;
        let fresh = Arc::new(Box::pin(self.observe_and_plan()).await?);
        *latest = Some((number, Arc::clone(&fresh)));
        Ok(fresh)
    }

    async fn observe_and_plan(&self) -> Result<Fresh, EngineError> {
        let engine = self.run.engine;
        let mut memory = self.memory.lock().await.clone();
        let (earlier, about) = (Some(&self.survey.inventory), &self.waiting.lock().await.iter().cloned().collect());
        // The cloud needs the keep list for what a change touches besides its target, and the planner needs it fresh.
        memory.keep = engine.store.keep_list().await?;
        // A reading that is cut down to the targets would not show a machine that has come into their network.
        let earlier = earlier.filter(|_| self.read_request.doomed.is_empty());
        let read_request =
            ReadRequest { plan_request: &self.read_request, memory: &memory, policy: &engine.policy, earlier, about };
        let inventory = engine.cloud.observe(read_request).await?;
        memory.keep = engine.store.keep_list().await?;
        let now = engine.clock.now();
        memory.learn(&inventory, now);
        let input = PlanningInput {
            inventory: &inventory,
            memory: &memory,
            policy: &engine.policy,
            plan_request: &self.plan_request,
            now,
        };
        let mut plan = plan(input);
        plan.void_approvals_since(&self.survey.plan);
        self.memory.lock().await.remember_signs(&plan, now);
        let plan = permit(plan, self.run.run_request.mode);
        let leaving = inventory.resources.iter().filter(|it| matches!(it.presence, Presence::Leaving { .. }));
        let is_new = |gap: &&Gap| self.survey.inventory.gaps.iter().all(|earlier| earlier.what != gap.what);
        Ok(Fresh {
            at: now,
            steps: plan.steps.into_iter().map(|step| (step.remedy.key(), step)).collect(),
            reasons: plan
                .findings
                .into_iter()
                .map(|it| (it.id, format!("it is now {}: {}", it.verdict, it.reason)))
                .collect(),
            present: inventory.resources.iter().map(|resource| resource.id.clone()).collect(),
            leaving: leaving.map(|resource| resource.id.clone()).collect(),
            gap: inventory.gaps.iter().find(is_new).map(|gap| format!("could not read {}: {}", gap.what, gap.error)),
        })
    }

    /// Since when the first reading's volume has been seen unattached.
    pub(super) fn idle_since(&self, id: &ResourceId) -> Option<Timestamp> {
        let resource = self.survey.inventory.resources.iter().find(|resource| resource.id == *id)?;
        self.survey.memory.sightings.get(&(Watch::Idle, resource.identity())).copied()
    }

    pub(super) async fn note_own(&self, operation: OperationId) {
        self.memory.lock().await.own_operations.insert(operation, self.run.engine.clock.now());
    }

    pub(super) async fn failed_attempts(&self, step: &StepKey) -> usize {
        self.memory.lock().await.failed_attempts.get(step).map_or(0, Vec::len)
    }

    /// Stored at once, so that the bound on attempts holds across a crash.
    pub(super) async fn note_failures(&self, step: StepKey, count: usize) -> Result<(), StoreError> {
        let now = self.run.engine.clock.now();
        self.memory.lock().await.failed_attempts.entry(step).or_default().extend(std::iter::repeat_n(now, count));
        self.persist().await
    }

    pub(super) async fn persist(&self) -> Result<(), StoreError> {
        let (engine, memory) = (self.run.engine, self.memory.lock().await);
        let update = engine.store.remember(engine.cloud.scope(), |known| {
            known.memory.own_operations.extend(memory.own_operations.clone());
            known.memory.failed_attempts.extend(memory.failed_attempts.clone());
            for (identity, signs) in &memory.signs {
                known.memory.signs.entry(identity.clone()).or_default().extend(signs.clone());
            }
        });
        update.await.map(drop)
    }
}

impl Fresh {
    pub(super) fn lacks(&self, id: &ResourceId) -> bool {
        self.gap.is_none() && !self.present.contains(id)
    }

    pub(super) fn standing(&self, remedy: &Remedy, finding: &ResourceId) -> Recheck<'_> {
        if remedy.action == Action::Delete && self.leaving.contains(&remedy.target) {
            return Recheck::Leaving;
        }
        match self.steps.get(&remedy.key()).filter(|step| step.permission == Permission::Granted) {
            Some(step) if !step.after.is_empty() => Recheck::NotYet("something still uses it"),
            Some(step) if step.target_busy => Recheck::NotYet("another operation is running on it"),
            Some(step) => Recheck::Due(&step.remedy),
            None => {
                let why = self.reasons.get(finding).or(self.gap.as_ref()).cloned();
                let why = why.unwrap_or_else(|| "a fresh read no longer calls for it".to_owned());
                Recheck::Withdrawn { why, behind_gap: self.gap.is_some() }
            }
        }
    }
}
