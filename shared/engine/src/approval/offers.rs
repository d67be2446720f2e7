//! The plans that a report offers for approval.

use std::collections::{BTreeSet, HashSet};

use unsnag_cloud::{Trigger, text};
use unsnag_core::{Mode, Step};

use super::Ruling;
use super::portions::{Cutter, Portion};
use super::signs::signs_in_words;
use crate::approval::records::Offer;
use crate::execute::task::Execution;
use crate::store::digest;
use crate::{ApprovalReport, Engine, Outcome, Report, Survey};

impl Engine {
    /// An offer keeps its name and its expiry for as long as it is unchanged and unanswered.
    pub(crate) fn offers(
        &self,
        run: Execution<'_>,
        survey: &Survey,
        report: &Report,
        rulings: &[Ruling],
    ) -> Vec<Offer> {
        let Execution { run_request, incident, journal, .. } = run;
        // Whoever runs by hand has been asked already.
        if run_request.mode == Mode::Report || run_request.trigger == Trigger::Manual {
            return Vec::new();
        }
        let done = report.steps.iter().filter(|step| step.outcome == Outcome::Done);
        let done: HashSet<_> = done.map(|step| (&step.id, &step.finding, &step.summary)).collect();
        let is_done = |step: &Step| done.contains(&(&step.remedy.target, &step.finding, &step.remedy.summary));

        let offer = |portion: Portion<'_>| {
            let unchanged = journal.standing.offers.iter().find(|earlier| {
                earlier.fingerprint == portion.fingerprint
                    && earlier.shown.over_cap.is_some() == portion.over_cap.is_some()
                    && rulings.iter().all(|ruling| ruling.shown.plan != earlier.shown.plan)
            });
            unchanged.cloned().unwrap_or_else(|| self.new_offer(&incident.id, journal.len(), portion))
        };
        let needs_approval =
            |it: &Portion<'_>| run_request.mode == Mode::Ask || !it.suspects.is_empty() || it.over_cap.is_some();
        let portions = Cutter::new(survey, self.policy.caps, is_done).all(run_request.chains_elsewhere);
        portions.into_iter().filter(needs_approval).map(offer).collect()
    }

    /// The name is not random, so that a run cut off between queueing and journalling gives the same again.
    fn new_offer(&self, incident: &str, entries: usize, portion: Portion<'_>) -> Offer {
        let plan = format!("{:08x}", digest(&format!("{incident} {entries} {}", portion.fingerprint)).as_fields().0);
        let findings: BTreeSet<_> = portion.changes().map(|step| step.finding.clone()).collect();
        let shown = ApprovalReport {
            incident: incident.to_owned(),
            suspect: portion.suspects.first().map(|suspect| suspect.id.clone()),
            suspects: portion.suspects.iter().map(|suspect| suspect.id.clone()).collect(),
            cluster: portion.cluster().map(|cluster| cluster.name.as_str().into()),
            signs: portion.findings.iter().copied().flat_map(signs_in_words).collect(),
            findings: findings.into_iter().collect(),
            steps: portion.changes().map(|step| step.remedy.summary.clone()).collect(),
            over_cap: portion.over_cap,
            expires: self.clock.now() + self.policy.approval_lifetime,
            command: text::command(["unsnag", "approve", incident, "--plan", &plan, "--state", self.store.name()]),
            plan,
        };
        Offer { shown, fingerprint: portion.fingerprint }
    }
}
