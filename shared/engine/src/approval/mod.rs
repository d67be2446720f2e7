//! Approvals. A report offers plans; a decision claims one, once; the next run under the lease rules on the claim.

mod fingerprint;
mod offers;
mod portions;
pub(crate) mod records;
mod ruling;
mod signs;

use unsnag_cloud::Budget;
use unsnag_core::Mode;

use crate::incident::{Incident, Journal};
use crate::{Choice, Decision, Engine, EngineError, Report, RunRequest};

pub(crate) use crate::approval::records::Offer;
pub(crate) use crate::approval::records::Ruling;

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
        let run_request =
            RunRequest { confirmed: Some([].into()), ..RunRequest::new(trigger, mode.unwrap_or(standing.mode)) };
        let mut report = self.handle(&run_request, budget).await?;
        match report.decisions.iter().find(|ruled| ruled.plan == decision.plan) {
            Some(ruled) => report.stopped.extend(ruled.refused.clone()),
            // Another run holds the lease, and the claim waits for the next.
            None if report.scopes.is_empty() => {}
            None => report.stopped.push(superseded),
        }
        Ok(report)
    }
}
