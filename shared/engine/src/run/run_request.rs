//! Why a run happens, and what the operator has said about it.

use std::collections::BTreeSet;

use jiff::Timestamp;
use unsnag_cloud::Trigger;
use unsnag_core::{
    DoomedNetwork, DoomedNodes, Focus, Intent, Mode, PlanRequest, ResourceId, Selection, Source, StepKey,
};

#[derive(Clone, Debug)]
pub struct RunRequest {
    pub trigger: Trigger,
    pub mode: Mode,
    /// Resources whose holders are to be traced.
    pub blocked: BTreeSet<ResourceId>,
    /// Only what is in their way may change.
    pub only_blockers: bool,
    /// What the operator approved by name.
    pub approvals: Vec<Intent>,
    /// Clusters that the operator vouches are gone.
    pub gone: BTreeSet<String>,
    pub selection: Selection,
    /// The operator's word for the selected suspects that lack only proof.
    pub suspects: bool,
    /// The networks that a confirmed plan deletes.
    pub doomed: Vec<DoomedNetwork>,
    pub doomed_nodes: Option<DoomedNodes>,
    /// The steps that the operator saw and agreed to. When set, no other step starts.
    pub confirmed: Option<BTreeSet<StepKey>>,
    /// The operator approved this very plan although it is over a cap.
    pub past_caps: bool,
    /// The chains that the same run changes in its other scopes, or has changed already. They count against its cap.
    pub chains_elsewhere: usize,
    /// A queue will bring it back, so it does not wait for another run to end.
    pub gives_way: bool,
}

impl RunRequest {
    pub fn new(trigger: Trigger, mode: Mode) -> Self {
        Self {
            trigger,
            mode,
            blocked: Default::default(),
            only_blockers: Default::default(),
            approvals: Default::default(),
            gone: Default::default(),
            selection: Default::default(),
            suspects: Default::default(),
            doomed: Vec::new(),
            doomed_nodes: None,
            confirmed: Default::default(),
            past_caps: Default::default(),
            chains_elsewhere: Default::default(),
            gives_way: false,
        }
    }

    pub fn approve(&mut self, resource: ResourceId, at: Timestamp) {
        self.approvals.push(Intent { resource, source: Source::Operator, at });
    }

    pub(crate) fn plan_request(&self) -> PlanRequest {
        let (mut blocked, mut intents) = (self.blocked.clone(), self.approvals.clone());
        let focus = match &self.trigger {
            Trigger::Sweep | Trigger::Manual if self.only_blockers => {
                Focus::Resources(self.approvals.iter().map(|it| &it.resource).chain(&self.blocked).cloned().collect())
            }
            Trigger::Sweep | Trigger::Manual => Focus::Everything,
            Trigger::ClusterDeleted { cluster, .. } | Trigger::ServiceDeleted { cluster, .. } => {
                Focus::Cluster(cluster.clone())
            }
            Trigger::WorkRequested { resource, .. } => Focus::Resources(BTreeSet::from([resource.clone()])),
            Trigger::DeletionRefused { resource, at } => {
                blocked.insert(resource.clone());
                intents.push(Intent { resource: resource.clone(), source: Source::Request, at: *at });
                Focus::Resources(BTreeSet::new())
            }
        };
        PlanRequest {
            focus,
            blocked,
            intents,
            gone: self.gone.clone(),
            doomed: self.doomed.clone(),
            doomed_nodes: self.doomed_nodes.clone(),
            selection: self.selection.clone(),
            suspects: self.suspects,
        }
    }
}
