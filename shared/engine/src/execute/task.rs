//! What the executor is given.

use unsnag_cloud::Budget;
use unsnag_core::{Remedy, ResourceId};

use crate::incident::{Incident, Journal, StepOnRecord};
use crate::store::Lease;
use crate::{Engine, FindingReport, RunRequest};

#[derive(Clone, Copy)]
pub(crate) struct Execution<'a> {
    pub engine: &'a Engine,
    pub run_request: &'a RunRequest,
    pub incident: &'a Incident,
    pub journal: &'a Journal<'a>,
    pub lease: &'a Lease<'a>,
    pub budget: Budget,
}

pub(crate) struct Task<'a> {
    pub(crate) remedy: &'a Remedy,
    pub(crate) attachments: &'a [ResourceId],
    /// Journalled with the change, for the report of whoever finishes it.
    pub(crate) finding: Option<FindingReport>,
    /// Indexes of other tasks.
    pub(crate) after: Vec<usize>,
    /// Unset for a step that this run only follows to its end.
    pub(crate) may_start: bool,
    pub(crate) on_record: Option<&'a StepOnRecord>,
    pub(crate) urgency: Urgency,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Urgency {
    HoldsRefusedDeletion,
    HoldsNetwork,
    Other,
}
