//! `unsnag fix`: shows the plan, asks, and carries out only the steps that were shown.

mod picker;
mod question;

use std::collections::{HashMap, HashSet};

use unsnag_app::{App, Error, Job};
use unsnag_cloud::text::{count, minute_up, to_wait};
use unsnag_core::{Mode, Verdict};
use unsnag_engine::{FindingReport, Preview, Report, RunRequest, chains_in, grouping};

use crate::args::Fix;
use crate::terminal::Terminal;
use question::Answer;

struct Session<'a> {
    app: &'a App,
    terminal: &'a Terminal,
    yes: bool,
    /// The flags that printed commands repeat.
    repeated: Vec<[String; 2]>,
    jobs: Vec<Job>,
    /// What is known before any scope is read.
    opening: Report,
    /// The chains of earlier passes, which count against the same cap.
    earlier_chains: usize,
    /// What the operator did not pick, and so is left.
    unpicked: Vec<FindingReport>,
    passes: usize,
}

/// What one reading of all scopes gave.
struct Reading {
    /// By job. One that could not be read has none.
    previews: Vec<Option<Preview>>,
    /// The opening, the errors and the warnings.
    problems: Report,
    /// Those, with the findings and the steps.
    plan: Report,
    /// The chains of the whole run, this reading's included.
    chains: usize,
}

enum Pass {
    CarriedOut(Report),
    Declined(Report),
}

pub(crate) async fn run(app: &App, Fix { yes, mut wait, what }: Fix, terminal: &Terminal) -> Result<Report, Error> {
    let (request, repeated) = what.request(app);
    let (mut jobs, mut opening) = app.open(&request).await?;
    jobs.iter_mut().for_each(|job| job.run_request.mode = Mode::Fix);
    opening.regions_left_out = app.regions_left_out(&jobs).await;
    let end = jobs.iter().map(|job| job.engine.end_of_waiting()).max();
    let mut session = Session {
        app,
        terminal,
        yes,
        repeated,
        jobs,
        opening,
        earlier_chains: Default::default(),
        unpicked: Default::default(),
        passes: Default::default(),
    };

    let mut report = Report::default();
    loop {
        match session.pass().await? {
            Pass::CarriedOut(pass) => report = report.followed_by(pass),
            Pass::Declined(plan) => return Ok(report.followed_by(plan)),
        }
        let Some(due) = end.and_then(|end| report.due_by(end)) else { break };
        let chains = grouping::chains(&report.findings);
        let waiting = chains.iter().filter(|it| it.head.verdict == Verdict::Waiting && it.until() <= Some(due));
        let (waiting, period) =
            (count(waiting.count(), "chain"), to_wait(app.platform.clock.now().duration_until(due)));
        wait = wait || !yes && terminal.is_attended() && terminal.agrees(&format!("Wait {period} for {waiting}?"));
        if !wait {
            break;
        }
        terminal.note(&format!("Waiting until {} for {waiting}. It is safe to interrupt.", minute_up(due)));
        app.sleep_until(due).await;
    }
    let mut page = terminal.page();
    page.steps(&report);
    for blocked in report.blocked.iter().filter(|_| !report.steps.is_empty()) {
        page.state_of(blocked);
    }
    terminal.show(page.summary(&report));
    Ok(report)
}

impl Session<'_> {
    async fn pass(&mut self) -> Result<Pass, Error> {
        let terminal = self.terminal;
        let mut reading = self.read().await?;
        let can_pick = |plan: &Report| terminal.is_attended() && picker::has_a_choice(plan);
        if self.yes || reading.plan.steps.is_empty() && (self.passes > 0 || !can_pick(&reading.plan)) {
            terminal.show(terminal.page().findings(&reading.plan));
            return Ok(Pass::CarriedOut(self.carry_out(reading, false).await));
        }
        terminal.present(terminal.page().findings(&reading.plan));
        let mut may_pick = can_pick(&reading.plan);
        loop {
            terminal.present(terminal.page().steps(&reading.plan).signs(&reading.plan).quotas(&reading.plan));
            let past_caps = self.warn_of_caps(&reading);
            let why = match question::ask(reading.plan.steps.len(), past_caps, may_pick, terminal) {
                Answer::Yes => return Ok(Pass::CarriedOut(self.carry_out(reading, past_caps).await)),
                Answer::No(why) => why,
                Answer::Pick => match picker::pick(&reading.plan, terminal) {
                    Some(picked) => {
                        let now = self.app.platform.clock.now();
                        self.jobs.iter_mut().for_each(|job| picked.narrow(&mut job.run_request, now));
                        self.unpicked.extend(picked.rest);
                        (reading, may_pick) = (self.read().await?, false);
                        continue;
                    }
                    None if reading.plan.steps.is_empty() => {
                        return Ok(Pass::CarriedOut(self.carry_out(reading, false).await));
                    }
                    None => "nothing was picked",
                },
            };
            let lead = if self.earlier_chains == 0 { "Nothing" } else { "Nothing more" };
            terminal.say(&format!("{lead} was changed: {why}."));
            reading.plan.stopped.push(why.to_owned());
            return Ok(Pass::Declined(self.with_unpicked(reading.plan)));
        }
    }

    async fn read(&self) -> Result<Reading, Error> {
        let (mut previews, mut problems) = (Vec::new(), self.opening.clone());
        let all = self.app.each(&self.jobs, async |job| job.engine.preview(&job.run_request).await).await;
        for (job, preview) in self.jobs.iter().zip(all) {
            previews.push(preview.map_err(|error| problems.absorb(job.failure(&error))).ok());
        }
        let read = || self.jobs.iter().zip(&previews).filter_map(|(job, it)| Some((&it.as_ref()?.survey, job)));
        // Once some of the work is done or picked, the words fit less than they did.
        if self.passes == 0 && self.unpicked.is_empty() {
            problems.warnings.extend(self.app.check_words(read().map(|(survey, job)| (survey, &job.engine.policy)))?);
            problems.warnings.iter().for_each(|warning| self.terminal.warn(warning));
        }
        let store = read().next().map(|(_, job)| job.engine.store.name().to_owned());
        let mut plan = Report { store, ..problems.clone() };
        plan.absorb_all(read().map(|(survey, _)| survey.report_with_suggestions()));
        plan.extend_commands(&self.repeated);
        let chains = self.earlier_chains + chains_in(read().map(|(survey, _)| survey));
        Ok(Reading { previews, problems, plan, chains })
    }

    /// Whether the plan is over one.
    fn warn_of_caps(&self, reading: &Reading) -> bool {
        let caps = self.jobs.iter().zip(&reading.previews).filter_map(|(job, preview)| {
            let elsewhere = job.counting(reading.chains, preview.as_ref()).chains_elsewhere;
            preview.as_ref()?.survey.exceeded_cap(&job.engine.policy, elsewhere)
        });
        caps.map(|cap| self.terminal.warn(&cap.to_string())).count() > 0
    }

    async fn carry_out(&mut self, reading: Reading, past_caps: bool) -> Report {
        let Reading { previews, problems: mut report, plan, chains } = reading;
        let read = self.jobs.iter().zip(previews).filter_map(|(job, preview)| Some((job, preview?)));
        let run = async |job: &Job, seen: Preview| {
            let run_request =
                RunRequest { confirmed: Some(seen.survey.steps()), past_caps, ..job.counting(chains, Some(&seen)) };
            job.engine
                .carry_out(&run_request, job.patient(), Some(seen))
                .await
                .unwrap_or_else(|error| job.failure(&error))
        };
        report.absorb_all(self.app.side_by_side(read, run).await);
        report.warnings.extend(newly_in_use(&plan, &report));
        report.extend_commands(&self.repeated);
        report.suggestions = plan.suggestions.into_iter().filter(|it| it.verdict != Verdict::Orphaned).collect();
        report.drop_spent_suggestions();
        (self.earlier_chains, self.passes) = (chains, self.passes + 1);
        self.with_unpicked(report)
    }

    fn with_unpicked(&self, report: Report) -> Report {
        let mut all = Report { findings: self.unpicked.clone(), ..Report::default() };
        all.absorb(report);
        all
    }
}

/// What was to go, and was left since a sign of use appeared after the plan was shown.
fn newly_in_use(plan: &Report, outcome: &Report) -> Vec<String> {
    let planned: HashSet<_> = plan.steps.iter().map(|step| &step.finding).collect();
    let shown: HashMap<_, _> = plan.findings.iter().map(|finding| (&finding.id, &finding.signs)).collect();
    let left = outcome.findings.iter().filter(|it| !it.resolved && planned.contains(&it.id));
    let in_use = left.filter(|it| it.signs.iter().any(|sign| shown.get(&it.id).is_none_or(|old| !old.contains(sign))));
    in_use.map(|it| format!("{} shows a new sign of use, so it was left: {}", it.label(), it.reason)).collect()
}
