//! What is worth telling: news is posted once, and an unchanged finding never again.

use std::collections::BTreeSet;

use jiff::Timestamp;
use unsnag_cloud::text::{count, minute};
use unsnag_core::{Action, Blockage, Verdict};

use crate::approval::{Offer, Ruling};
use crate::execute::task::Execution;
use crate::incident::journal::Notified;
use crate::incident::{Incident, Journal};
use crate::outbox::Addressee;
use crate::run::survey::DAY;
use crate::store::digest;
use crate::{Engine, FindingReport, Notice, Outcome, Report, StoreError, Survey, Tone};

const HISTORY_KEPT: usize = 5;

/// Each deleted Service's load balancer waits for a while, and its controller nearly always removes it meanwhile.
fn is_routine(finding: &FindingReport, now: Timestamp) -> bool {
    finding.verdict == Verdict::Waiting && finding.until.is_none_or(|until| now.duration_until(until) < DAY)
}

/// What a report says about the scope, which any other incident there would say too.
fn lasting_facts(report: &Report, now: Timestamp) -> BTreeSet<String> {
    let findings = report.findings.iter().filter(|it| it.verdict != Verdict::Kept && !is_routine(it, now));
    let signs = |it: &FindingReport| if it.signs.is_empty() { "" } else { " in use" };
    let facts = (findings.map(|it| format!("{} {}{}", it.id, it.verdict, signs(it))))
        .chain(report.steps.iter().map(|it| format!("{} {} {}", it.action, it.id, it.outcome.word())))
        .chain(report.gaps.iter().chain(&report.omissions).map(|it| it.what.clone()))
        .chain(report.quotas.iter().filter(|it| it.near_limit).map(|it| format!("{} {}", it.metric, it.place)))
        .chain(report.stopped.iter().cloned());
    facts.map(|fact| digest(&fact).to_string()).collect()
}

/// What a report says, in a form that tells news from a repeat.
fn facts(report: &Report, now: Timestamp) -> BTreeSet<String> {
    let blocked = report.blocked.iter().filter(|it| !matches!(it.status, Blockage::Free | Blockage::Gone));
    let blocked = blocked.map(|it| digest(&format!("{} {:?}", it.id, it.status)).to_string());
    lasting_facts(report, now).into_iter().chain(blocked).collect()
}

impl Engine {
    /// Offers what needs approval, queues the message if there is one, and journals the report if it differs.
    pub(crate) async fn tell_outcome(
        &self,
        run: Execution<'_>,
        survey: &Survey,
        rulings: &[Ruling],
        report: &mut Report,
    ) -> Result<(), StoreError> {
        let Execution { incident, journal, run_request, .. } = run;
        let now = self.clock.now();
        report.warnings.extend(journal.damage.iter().cloned());
        let offers = self.offers(run, survey, report, rulings);
        report.approvals = offers.iter().map(|offer| offer.shown.clone()).collect();

        let mut facts = facts(report, now);
        // Where the store cannot say what was told, a repeat is better than silence.
        let is_news = self.is_news(run, report, &facts).await.unwrap_or(true);
        if is_news || journal.len() > 0 {
            // They are no news, but a message that is there must stay true.
            let routine = report.findings.iter().filter(|finding| is_routine(finding, now));
            facts.extend(routine.map(|it| digest(&format!("{} {}", it.id, it.verdict)).to_string()));
        }
        if !report.gaps.is_empty() {
            // What a gap hides has not gone, and is no news when it shows again.
            facts.extend(journal.facts.iter().cloned());
        }
        let changed = facts != journal.facts || offers != journal.standing.offers || journal.has_unreported_steps();
        if !is_news && !changed {
            return Ok(());
        }
        let tone = match is_news {
            true if journal.facts.is_empty() || !rulings.is_empty() => Tone::News,
            true => Tone::FollowUp,
            false => Tone::Revision,
        };
        let (notice, channels) =
            (notice(incident, journal, rulings, report.abridged(), tone), self.audience(run, rulings));
        let mut history = notice.history.clone();
        self.queue(notice, journal.len(), &channels).await?;

        let fixed = report.tally().fixed;
        history.extend((fixed > 0).then(|| format!("{}: fixed {}", minute(now), count(fixed, "problem"))));
        history.drain(..history.len().saturating_sub(HISTORY_KEPT));
        let standing =
            Notified { offers, trigger: Some(run_request.trigger.clone()), mode: run_request.mode, channels, history };
        journal.reported(now, facts, report.abridged(), standing).await
    }

    /// Shows work under way, in the channels that can replace that with its outcome.
    pub(crate) async fn tell_progress(
        &self,
        run: Execution<'_>,
        rulings: &[Ruling],
        mut report: Report,
    ) -> Result<(), StoreError> {
        if !run.journal.has_unreported_steps() {
            return Ok(());
        }
        let undecided = |offer: &&Offer| rulings.iter().all(|ruling| ruling.shown.plan != offer.shown.plan);
        report.approvals = run.journal.standing.offers.iter().filter(undecided).map(|it| it.shown.clone()).collect();
        report.store = Some(self.store.name().to_owned());
        let notice = notice(run.incident, run.journal, rulings, report, Tone::Progress);
        self.queue(notice, run.journal.len(), &self.audience(run, rulings)).await
    }

    async fn is_news(&self, run: Execution<'_>, report: &Report, facts: &BTreeSet<String>) -> Result<bool, StoreError> {
        let told = &run.journal.facts;
        let free = report.blocked.iter().any(|it| it.status == Blockage::Free);
        let acted = report.steps.iter().any(|it| it.outcome == Outcome::Done && it.action != Action::Wait);
        if acted || free && facts.is_empty() && !told.is_empty() {
            return Ok(true);
        }
        let mut untold: BTreeSet<&String> = facts.difference(told).collect();
        if untold.is_empty() {
            return Ok(false);
        }
        let lasting = lasting_facts(report, self.clock.now());
        let others = Incident::all_open(&self.store, self.cloud.scope()).await?;
        for other in others.iter().filter(|other| other.id != run.incident.id) {
            let told_there = Journal::load(&self.store, &other.id).await?.facts;
            untold.retain(|fact| !(lasting.contains(*fact) && told_there.contains(*fact)));
        }
        Ok(!untold.is_empty())
    }

    /// Whoever was asked hears the answer, even if it was given on a machine without their channel.
    fn audience(&self, run: Execution<'_>, rulings: &[Ruling]) -> Vec<Addressee> {
        let own = self.channels.iter().map(|it| Addressee { name: it.name().to_owned(), edits: it.edits() });
        let mut audience: Vec<Addressee> = own.collect();
        for asked in run.journal.standing.channels.iter().filter(|_| !rulings.is_empty()) {
            audience.extend(audience.iter().all(|it| it.name != asked.name).then(|| asked.clone()));
        }
        audience
    }
}

fn notice(incident: &Incident, journal: &Journal<'_>, rulings: &[Ruling], report: Report, tone: Tone) -> Notice {
    let decided = rulings.iter().map(|ruling| format!("{}: {}", minute(ruling.shown.at), ruling.shown));
    let history = journal.standing.history.iter().cloned().chain(decided).collect();
    Notice { incident: incident.id.clone(), cause: incident.trigger.cause(), report, tone, history }
}
