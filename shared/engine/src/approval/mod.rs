//! Approvals. A report offers plans; a decision claims one, once; the next run under the lease rules on the claim.

mod fingerprint;
mod offers;
mod portions;
mod ruling;
mod signs;

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unsnag_cloud::Budget;
use unsnag_core::{Mode, ResourceId};

use crate::incident::{Incident, Journal};
use crate::{Engine, EngineError, Report, RunRequest};
pub(crate) use offers::Offer;
pub(crate) use ruling::Ruling;

/// A plan that waits for someone's word.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ApprovalReport {
    pub incident: String,
    /// Names these very steps, and no later plan.
    pub plan: String,
    /// The first of `suspects`.
    pub suspect: Option<ResourceId>,
    /// Suspects have plans to themselves, so that approving what is proven never takes one along.
    #[serde(default)]
    pub suspects: Vec<ResourceId>,
    /// The name of the cluster whose suspects it covers, if it covers several.
    pub cluster: Option<String>,
    /// The signs of use on what it would change. A new one voids the plan.
    #[serde(default)]
    pub signs: Vec<String>,
    pub findings: Vec<ResourceId>,
    /// Their summaries, in order.
    pub steps: Vec<String>,
    /// The cap that approving it overrides.
    pub over_cap: Option<String>,
    pub expires: Timestamp,
    pub command: String,
}

impl ApprovalReport {
    /// Format 1 began with only one.
    fn all_suspects(&self) -> &[ResourceId] {
        if self.suspects.is_empty() { self.suspect.as_slice() } else { &self.suspects }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    Approve,
    /// Puts the plan's findings on the keep list.
    Keep,
}

/// Someone's word on a plan. The caller has made sure that they may give it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub plan: String,
    pub choice: Choice,
    pub by: String,
    pub at: Timestamp,
    /// Why it had no effect.
    pub refused: Option<String>,
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { plan, by, .. } = self;
        match (self.choice, &self.refused) {
            (Choice::Approve, None) => write!(f, "{by} approved plan {plan}"),
            (Choice::Keep, None) => write!(f, "{by} chose to keep what plan {plan} would change"),
            (_, Some(why)) => write!(f, "{by} answered plan {plan}, but nothing was changed: {why}"),
        }
    }
}

fn claim_key(incident: &str, plan: &str) -> String {
    format!("decisions/{incident}/{plan}.json")
}

impl Engine {
    /// Carries out a decision and nothing else. A refusal is in the report's `stopped`.
    ///
    /// `mode` is the scope's, where this process knows it; otherwise that of the run that offered the plan holds.
    ///
    /// # Guarantees
    /// A repeat goes on with the work that the first began, and does nothing once that has been reported.
    pub async fn decide(
        &self,
        incident: &str,
        decision: Decision,
        mode: Option<Mode>,
        budget: Budget,
    ) -> Result<Report, EngineError> {
        let store = Some(self.store.name().to_owned());
        let refuse = |why: String| Report { stopped: vec![why], store: store.clone(), ..Report::default() };
        let open = Incident::all_open(&self.store, self.cloud.scope()).await?;
        if open.iter().all(|open| open.id != incident) {
            return Ok(refuse(format!("incident {incident} is closed, so nothing in it waits for approval")));
        }
        let standing = Journal::load(&self.store, incident).await?.standing;
        let approvals: Vec<_> = standing.offers.into_iter().map(|offer| offer.shown).collect();
        let superseded = format!("plan {} has been used, or a newer one has replaced it", decision.plan);
        let Some(trigger) = standing.trigger.filter(|_| approvals.iter().any(|it| it.plan == decision.plan)) else {
            return Ok(Report { approvals, ..refuse(superseded) });
        };
        if decision.choice == Choice::Approve
            && let Some(paused) = self.store.paused().await
        {
            return Ok(Report { approvals, ..refuse(paused) });
        }

        let key = claim_key(incident, &decision.plan);
        if !self.store.create(&key, &decision).await?
            && let Some(first) = self.store.get::<Decision>(&key).await?
            && first.choice != decision.choice
        {
            return Ok(refuse(format!("{first} first")));
        }
        let order =
            RunRequest { confirmed: Some([].into()), ..RunRequest::new(trigger, mode.unwrap_or(standing.mode)) };
        let mut report = self.handle(&order, budget).await?;
        match report.decisions.iter().find(|ruled| ruled.plan == decision.plan) {
            Some(ruled) => report.stopped.extend(ruled.refused.clone()),
            // Another run holds the lease, and the claim waits for the next.
            None if report.scopes.is_empty() => {}
            None => report.stopped.push(superseded),
        }
        Ok(report)
    }
}
