//! The `--json` report. Programs depend on it: fields may be added, never changed.

use std::collections::{BTreeSet, HashSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unsnag_core::{Gap, Mode, ResourceId, Scope};

use crate::{
    ApprovalReport, BlockedReport, CheckReport, Decision, Digest, FindingReport, Outcome, QuotaReport, RestoreReport,
    StepReport, Suggestion,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub format: u32,
    pub scopes: Vec<ScopeReport>,
    pub blocked: Vec<BlockedReport>,
    pub findings: Vec<FindingReport>,
    /// How many `kept` findings a stored report or a response leaves out.
    #[serde(skip_serializing_if = "is_zero")]
    pub kept_left_out: usize,
    /// From `scan` and `fix`: the commands that deal with many chains at once.
    pub suggestions: Vec<Suggestion>,
    pub steps: Vec<StepReport>,
    pub gaps: Vec<GapReport>,
    /// What was not looked at for want of a right that the rest of the work does not need. It leaves the status alone.
    pub omissions: Vec<GapReport>,
    pub regions_left_out: Vec<RegionsLeftOut>,
    /// The quotas of which the findings hold some.
    pub quotas: Vec<QuotaReport>,
    /// What kept a scope or an event from being handled at all.
    pub errors: Vec<String>,
    /// Words of the operator's that had no effect, and the like. They do not change the status.
    pub warnings: Vec<String>,
    /// Why no change was begun: a cap, the pause switch, or another run.
    pub stopped: Vec<String>,
    /// Set when running again after this long will get further.
    pub resume_after_seconds: Option<u64>,
    /// Chat messages that wait in the store for the next run.
    pub unsent_messages: usize,
    pub store: Option<String>,
    /// The plans that wait for someone's word.
    pub approvals: Vec<ApprovalReport>,
    /// The approvals and keeps that this run acted on or refused.
    pub decisions: Vec<Decision>,
    /// The rest come only from the verbs that they are named for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub incidents: Option<Vec<IncidentReport>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<Box<Digest>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paused: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept: Option<Vec<ResourceId>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub restored: Vec<RestoreReport>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<CheckReport>,
    /// The exit status of the command that `run` ran, which is also its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command_status: Option<u8>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScopeReport {
    pub cloud: String,
    pub id: String,
    pub region: Option<String>,
    pub mode: Mode,
    pub incident: Option<String>,
    /// Only a summary of a reading sets it.
    #[serde(default)]
    pub(crate) read: bool,
    /// Selectors or an event narrowed the run, so the report says nothing of the rest of the scope.
    #[serde(default)]
    pub narrowed: bool,
}

impl ScopeReport {
    /// For a scope that was read.
    pub fn of(inventory: &unsnag_core::Inventory, mode: Mode, narrowed: bool) -> Self {
        Self { read: true, narrowed, ..Self::new(&inventory.scope, mode) }
    }

    pub fn new(scope: &Scope, mode: Mode) -> Self {
        let Scope { cloud, root, region, .. } = scope.clone();
        Self { cloud, id: root, region, mode, incident: None, read: false, narrowed: false }
    }
}

/// Regions that a scope spans, and that the run did not read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RegionsLeftOut {
    pub cloud: String,
    pub scope_id: String,
    /// Unset if they could not be listed, so that there may be some.
    pub regions: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GapReport {
    pub cloud: String,
    pub scope_id: Option<String>,
    pub region: Option<String>,
    pub what: String,
    pub error: String,
    #[serde(rename = "mend")]
    pub hint: Option<String>,
}

impl GapReport {
    pub fn new(scope: &Scope, gap: &Gap) -> Self {
        Self { region: scope.region.clone(), ..Self::below(&scope.cloud, &scope.root, gap.clone()) }
    }

    /// For a part of a scope that could not be discovered or opened.
    pub fn below(cloud: &str, root: &str, Gap { what, error, hint }: Gap) -> Self {
        Self { cloud: cloud.to_owned(), scope_id: Some(root.to_owned()), region: None, what, error, hint }
    }

    /// What could not be read, and where if the report is about other scopes too.
    pub fn subject(&self, report: &Report) -> String {
        let is_read = |id: &&String| report.scopes.len() > 1 && report.scopes.iter().any(|it| it.id == **id);
        match (self.scope_id.as_ref().filter(is_read), &self.region) {
            (Some(id), Some(region)) if !id.ends_with(region) => format!("{}, in {id} {region}", self.what),
            (Some(id), _) => format!("{}, in {id}", self.what),
            (None, _) => self.what.clone(),
        }
    }
}

/// The command's exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Clean = 0,
    Failed = 1,
    FindingsRemain = 3,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Default for Report {
    fn default() -> Self {
        Self {
            format: 1,
            scopes: Default::default(),
            blocked: Default::default(),
            findings: Default::default(),
            steps: Default::default(),
            gaps: Default::default(),
            omissions: Vec::new(),
            kept_left_out: 0,
            suggestions: Vec::new(),
            regions_left_out: Vec::new(),
            quotas: Vec::new(),
            errors: Default::default(),
            warnings: Vec::new(),
            stopped: Default::default(),
            resume_after_seconds: Default::default(),
            unsent_messages: Default::default(),
            store: Default::default(),
            approvals: Default::default(),
            decisions: Default::default(),
            incidents: Default::default(),
            digest: Default::default(),
            paused: Default::default(),
            kept: Default::default(),
            restored: Default::default(),
            checks: Vec::new(),
            command_status: None,
        }
    }
}

impl Report {
    pub fn of_error(error: impl Into<String>) -> Self {
        Self { errors: vec![error.into()], ..Self::default() }
    }

    /// Drops the findings that are neither blocked, nor in the way, nor the subject of a step.
    pub fn keep_to_blocked(&mut self) {
        let holders = self.blocked.iter().flat_map(|it| it.holders.iter().map(|holder| &holder.id).chain([&it.id]));
        let involved: HashSet<_> = holders.chain(self.steps.iter().map(|step| &step.finding)).collect();
        self.findings.retain(|finding| involved.contains(&finding.id));
    }

    pub fn resume_within(&mut self, seconds: Option<u64>) {
        self.resume_after_seconds = self.resume_after_seconds.into_iter().chain(seconds).min();
    }

    /// The findings that still want someone's attention.
    pub fn open_findings(&self) -> impl Iterator<Item = &FindingReport> {
        self.findings.iter().filter(|finding| finding.is_open())
    }

    /// [`Self::regions_left_out`] in sentences.
    pub fn unread_regions(&self) -> BTreeSet<String> {
        let sentence = |it: &RegionsLeftOut| match &it.regions {
            Some(regions) => {
                format!("Subscribed, but not read: {}. Read them with --region all, or name each.", regions.join(", "))
            }
            None => "The tenancy's regions could not be listed, so it may have others, which were not read.".to_owned(),
        };
        self.regions_left_out.iter().map(sentence).collect()
    }

    /// [`Self::omissions`] in sentences, one for each thing that was left out, in however many scopes.
    pub fn not_looked_at(&self) -> Vec<String> {
        let mut told = HashSet::new();
        let sentence = |it: &GapReport| {
            format!("Not looked at: {}. {}.", it.what, it.hint.as_ref().unwrap_or(&it.error).trim_end_matches('.'))
        };
        self.omissions.iter().filter(|it| told.insert(&it.what)).map(sentence).collect()
    }

    /// What the resolved findings cost a month.
    pub fn monthly_usd_saved(&self) -> f64 {
        self.findings.iter().filter(|finding| finding.resolved).fold(0.0, |sum, finding| sum + finding.monthly_usd)
    }

    /// What the open findings cost a month.
    pub fn monthly_usd_open(&self) -> f64 {
        self.open_findings().fold(0.0, |sum, finding| sum + finding.monthly_usd)
    }

    pub fn status(&self) -> Status {
        let step_failed = self.steps.iter().any(|step| step.outcome == Outcome::Failed);
        if step_failed || self.checks.iter().any(|check| !check.ok) || !self.gaps.is_empty() || !self.errors.is_empty()
        {
            Status::Failed
        } else if self.open_findings().next().is_some()
            || !self.stopped.is_empty()
            || self.blocked.iter().any(BlockedReport::needs_attention)
        {
            Status::FindingsRemain
        } else {
            Status::Clean
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IncidentReport {
    pub id: String,
    pub cloud: String,
    pub scope: String,
    pub region: Option<String>,
    pub cause: String,
    pub opened: Timestamp,
    pub closed: Option<Timestamp>,
    /// Findings resolved since it opened.
    pub fixed: usize,
    pub monthly_usd_saved: f64,
    /// Findings that its latest report left open.
    pub remaining: usize,
    /// Plans that wait for approval.
    pub awaiting_approval: usize,
    /// The latest report. Only when one incident is shown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub report: Option<Box<Report>>,
    /// Only when one incident is shown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub journal: Option<Vec<JournalLine>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JournalLine {
    pub at: Timestamp,
    /// `started`, `accepted`, `ended`, `decided` or `reported`.
    pub entry: String,
    pub text: String,
}
