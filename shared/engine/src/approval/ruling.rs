//! Holds each claim against a fresh plan, journals the result, and widens the run's order by what was approved.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use unsnag_core::{Mode, ResourceId, StepKey};

use super::offers::portions;
use super::{Choice, Decision, Offer, claim_key};
use crate::execute::Execution;
use crate::summary::summarise;
use crate::text::minute;
use crate::{Engine, EngineError, Order, Outcome, StoreError, Survey};

/// A decision as it is journalled. It holds until the incident's next report, which uses it up.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Ruling {
    pub shown: Decision,
    grant: Option<Grant>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Grant {
    steps: BTreeSet<StepKey>,
    findings: Vec<ResourceId>,
    suspect: Option<ResourceId>,
    past_caps: bool,
}

impl Engine {
    /// The rulings since the last report, with those on the claims that have come in since.
    pub(crate) async fn rule_on_claims(&self, run: Execution<'_>) -> Result<Vec<Ruling>, EngineError> {
        let Execution { incident, journal, order, .. } = run;
        let mut rulings = journal.rulings.clone();
        if journal.standing.offers.is_empty() {
            return Ok(rulings);
        }
        let claims = self.store.list(&format!("decisions/{}", incident.id)).await?;
        for offer in &journal.standing.offers {
            let key = claim_key(&incident.id, &offer.shown.plan);
            if !claims.contains(&key) || rulings.iter().any(|ruling| ruling.shown.plan == offer.shown.plan) {
                continue;
            }
            let Some(claim) = self.store.get_if_sound::<Decision>(&key).await? else { continue };
            let ruling = match claim.choice {
                Choice::Keep => {
                    let kept = offer.shown.suspect.as_ref().map_or(&offer.shown.findings[..], std::slice::from_ref);
                    self.store.keep_all(kept).await?;
                    Ruling { shown: claim, grant: None }
                }
                Choice::Approve => match self.grant(offer, &claim, order).await? {
                    Ok(grant) => Ruling { shown: claim, grant: Some(grant) },
                    Err(why) => Ruling { shown: Decision { refused: Some(why), ..claim }, grant: None },
                },
            };
            tracing::info!(decision = %ruling.shown, "decision journalled");
            journal.ruled(&ruling).await?;
            rulings.push(ruling);
        }
        Ok(rulings)
    }

    async fn grant(
        &self,
        offer: &Offer,
        claim: &Decision,
        order: &Order,
    ) -> Result<Result<Grant, String>, EngineError> {
        let shown = &offer.shown;
        if order.mode == Mode::Report {
            return Ok(Err("the scope is in report mode now".to_owned()));
        } else if self.clock.now() >= shown.expires {
            return Ok(Err(format!("the plan expired at {}", minute(shown.expires))));
        } else if self.has_lapsed(claim) {
            return Ok(Err(format!("the approval took more than {:#} to arrive", self.policy.intent_lifetime)));
        }
        let survey = self.survey(order).await?;
        let portions = portions(&survey, &self.policy, 0, &vec![false; survey.plan.steps.len()]);
        let same = portions.iter().find(|portion| portion.fingerprint == offer.fingerprint);
        let grant = same.map(|portion| Grant {
            steps: portion.keys(),
            findings: shown.findings.clone(),
            suspect: shown.suspect.clone(),
            past_caps: shown.over_cap.is_some(),
        });
        Ok(grant.ok_or_else(|| "a fresh reading gives a different plan".to_owned()))
    }

    fn has_lapsed(&self, decision: &Decision) -> bool {
        self.clock.now().duration_since(decision.at) >= self.policy.intent_lifetime
    }

    fn grants<'a>(&self, order: &Order, rulings: &'a [Ruling]) -> Vec<(&'a Decision, &'a Grant)> {
        let standing = rulings.iter().filter(|ruling| order.mode != Mode::Report && !self.has_lapsed(&ruling.shown));
        standing.filter_map(|ruling| Some((&ruling.shown, ruling.grant.as_ref()?))).collect()
    }

    /// The order that runs the approved steps and no others.
    ///
    /// Only a suspect is approved by name. The rest must still be proven when each is judged again.
    pub(crate) fn as_approved(&self, order: &Order, rulings: &[Ruling]) -> Order {
        let mut approved = order.clone();
        for (decision, grant) in self.grants(order, rulings) {
            approved.mode = Mode::Fix;
            approved.confirmed.get_or_insert_default().extend(grant.steps.iter().cloned());
            approved.past_caps |= grant.past_caps;
            grant.suspect.iter().for_each(|suspect| approved.approve(suspect.clone(), decision.at));
        }
        approved
    }

    /// Shows whoever has just approved that the work has begun, before it takes its time.
    pub(crate) async fn acknowledge(
        &self,
        run: Execution<'_>,
        survey: &Survey,
        rulings: &[Ruling],
    ) -> Result<(), StoreError> {
        let grants = self.grants(run.order, &rulings[run.journal.rulings.len()..]);
        let approved: BTreeSet<&ResourceId> = grants.iter().flat_map(|(_, grant)| &grant.findings).collect();
        if approved.is_empty() {
            return Ok(());
        }
        let mut report = summarise(survey, run.order.mode, &run.journal.steps, &Default::default());
        let under_way = report.steps.iter_mut().filter(|step| approved.contains(&step.finding));
        under_way.for_each(|step| step.outcome = Outcome::Waiting);
        self.tell_progress(run, rulings, report).await?;
        for channel in self.channels.iter().filter(|channel| channel.edits()) {
            self.deliver_to(channel.as_ref()).await?;
        }
        Ok(())
    }
}
