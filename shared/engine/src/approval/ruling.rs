//! Holds each claim against a fresh plan, journals the result, and widens the run's order by what was approved.

use std::collections::BTreeSet;

use unsnag_cloud::text::minute;
use unsnag_core::{Mode, ResourceId};

use super::portions::Cutter;
use super::signs::signs_in_words;
use super::{Choice, Decision, Offer, claim_key};
use crate::approval::records::{Grant, Ruling};
use crate::execute::task::Execution;
use crate::report::summary::summarise;
use crate::{Engine, EngineError, Outcome, RunRequest, StoreError, Survey};

impl Engine {
    /// The rulings since the last report, with those on the claims that have come in since.
    pub(crate) async fn rule_on_claims(&self, run: Execution<'_>) -> Result<Vec<Ruling>, EngineError> {
        let Execution { incident, journal, run_request, .. } = run;
        let mut rulings = journal.rulings.clone();
        self.void_where_used(run_request, &mut rulings).await?;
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
                    let kept =
                        if offer.shown.suspect.is_some() { offer.shown.all_suspects() } else { &offer.shown.findings };
                    self.store.keep_all(kept).await?;
                    Ruling { shown: claim, grant: None }
                }
                Choice::Approve => match self.grant(offer, &claim, run_request).await? {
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
        run_request: &RunRequest,
    ) -> Result<Result<Grant, String>, EngineError> {
        let shown = &offer.shown;
        if run_request.mode == Mode::Report {
            return Ok(Err("the scope is in report mode now".to_owned()));
        } else if self.clock.now() >= shown.expires {
            return Ok(Err(format!("the plan expired at {}", minute(shown.expires))));
        } else if self.has_lapsed(claim) {
            return Ok(Err(format!("the approval took more than {:#} to arrive", self.policy.intent_lifetime)));
        }
        let survey = self.survey(run_request).await?;
        let fresh = Cutter::new(&survey, self.policy.caps, |_| false).again(shown.all_suspects());
        let same = fresh.filter(|portion| portion.fingerprint == offer.fingerprint);
        let grant = same.map(|portion| Grant {
            steps: portion.keys(),
            findings: shown.findings.clone(),
            suspect: shown.suspect.clone(),
            suspects: shown.suspects.clone(),
            signs: survey.signs_on(&shown.findings),
            past_caps: shown.over_cap.is_some(),
        });
        let findings: BTreeSet<_> = shown.findings.iter().collect();
        let mut signs = survey.plan.findings.iter().filter(|it| findings.contains(&it.id)).flat_map(signs_in_words);
        let new_sign =
            signs.find(|sign| !shown.signs.contains(sign)).map(|it| format!(", with a new sign of use on {it}"));
        Ok(grant.ok_or_else(|| format!("a fresh reading gives a different plan{}", new_sign.unwrap_or_default())))
    }

    /// A run that goes on with a suspect's approval must not find it in use by now.
    async fn void_where_used(&self, run_request: &RunRequest, rulings: &mut [Ruling]) -> Result<(), EngineError> {
        if self.grants(run_request, rulings).iter().all(|(_, grant)| grant.suspect.is_none()) {
            return Ok(());
        }
        let survey = self.survey(run_request).await?;
        for ruling in rulings {
            if ruling.grant.take_if(|grant| !survey.signs_on(&grant.findings).is_subset(&grant.signs)).is_some() {
                ruling.shown.refused = Some("a new sign of use has appeared since".to_owned());
            }
        }
        Ok(())
    }

    fn has_lapsed(&self, decision: &Decision) -> bool {
        self.clock.now().duration_since(decision.at) >= self.policy.intent_lifetime
    }

    fn grants<'a>(&self, run_request: &RunRequest, rulings: &'a [Ruling]) -> Vec<(&'a Decision, &'a Grant)> {
        let standing =
            rulings.iter().filter(|ruling| run_request.mode != Mode::Report && !self.has_lapsed(&ruling.shown));
        standing.filter_map(|ruling| Some((&ruling.shown, ruling.grant.as_ref()?))).collect()
    }

    /// The order that runs the approved steps and no others.
    ///
    /// Only suspects are approved by name. The rest must still be proven when each is judged again.
    pub(crate) fn as_approved(&self, run_request: &RunRequest, rulings: &[Ruling]) -> RunRequest {
        let mut approved = run_request.clone();
        for (decision, grant) in self.grants(run_request, rulings) {
            approved.mode = Mode::Fix;
            approved.confirmed.get_or_insert_default().extend(grant.steps.iter().cloned());
            approved.past_caps |= grant.past_caps;
            let suspects: BTreeSet<_> = grant.suspect.iter().chain(&grant.suspects).collect();
            suspects.into_iter().for_each(|suspect| approved.approve(suspect.clone(), decision.at));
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
        let grants = self.grants(run.run_request, &rulings[run.journal.rulings.len()..]);
        let approved: BTreeSet<&ResourceId> = grants.iter().flat_map(|(_, grant)| &grant.findings).collect();
        if approved.is_empty() {
            return Ok(());
        }
        let mut report = summarise(survey, run.run_request.mode, &run.journal.steps, &Default::default());
        let under_way = report.steps.iter_mut().filter(|step| approved.contains(&step.finding));
        under_way.for_each(|step| step.outcome = Outcome::Waiting);
        self.tell_progress(run, rulings, report).await?;
        for channel in self.channels.iter().filter(|channel| channel.edits()) {
            self.deliver_to(channel.as_ref()).await?;
        }
        Ok(())
    }
}
