//! What unsnag itself does during a run. None of its failures is the command's, so they are only warnings.

mod clusters;
mod refusals;

use std::collections::HashMap;
use std::time::Duration;

use jiff::Timestamp;
use unsnag_app::{App, DoomedNetworks, Located, RecordedClusters, Request, Teardown, TerraformPlan};
use unsnag_cloud::text;
use unsnag_core::Action;
use unsnag_engine::{Outcome, Report};

use crate::terminal::Terminal;

const PAUSE: Duration = Duration::from_secs(3);
/// Looking takes at most a fifth of the time, so that the command keeps most of the rate limit.
const PAUSE_PER_LOOK: u32 = 4;

/// A plan that the user has agreed to.
#[derive(Clone, Copy)]
pub(super) struct Confirmed<'a> {
    pub plan: &'a TerraformPlan,
    /// Its JSON.
    pub file: &'a str,
    pub at: Timestamp,
}

pub(super) struct Rescue<'a> {
    pub app: &'a App,
    pub terminal: &'a Terminal,
    pub teardown: Teardown<'a>,
    /// All that was done.
    pub done: Report,
    /// What was last seen in the command's way.
    pub in_the_way: Report,
    /// What was last seen of the clusters that went.
    left: Report,
    /// The deletions that the forecast says need help.
    watched: Located,
    doomed: DoomedNetworks,
    recorded: RecordedClusters,
    /// The scopes in which a stand-in was made.
    with_stand_ins: Vec<Located>,
    /// They are gone by the time that anyone runs a suggested command.
    temporary_files: Vec<String>,
}

impl<'a> Rescue<'a> {
    pub(super) fn new(app: &'a App, request: Request, terminal: &'a Terminal) -> Self {
        let teardown = Teardown::new(app, request);
        Self {
            app,
            terminal,
            teardown,
            done: Default::default(),
            in_the_way: Default::default(),
            left: Default::default(),
            watched: Default::default(),
            doomed: Default::default(),
            recorded: Default::default(),
            with_stand_ins: Default::default(),
            temporary_files: Default::default(),
        }
    }

    /// How many changes have been made.
    pub(super) fn changes(&self) -> usize {
        self.done.steps.iter().filter(|step| step.outcome == Outcome::Done).count()
    }

    /// Whether a listener in the state is missing through a fault that can pass. Terraform then makes it again
    /// itself, which keeps its state right.
    pub(super) async fn listener_may_pass(&mut self, state: &str) -> bool {
        let hosts = self.app.listener_hosts(state).await.unwrap_or_default();
        let located = self.teardown.locate(&hosts, Some(state)).await;
        let mut may_pass = false;
        for job in &located.jobs {
            let Ok(survey) = job.engine.survey(&job.run_request).await else { continue };
            if survey.granted().any(|step| step.remedy.action == Action::Create) {
                may_pass = true;
                continue;
            }
            for failure in survey.report().open_findings().filter(|finding| finding.kind == "listener") {
                self.terminal.warn(&format!("listener {}: {}", failure.name, failure.reason));
            }
        }
        may_pass
    }

    pub(super) async fn remove_stand_ins(&mut self) {
        for job in std::mem::take(&mut self.with_stand_ins).iter().flat_map(|located| &located.jobs) {
            let report = job.remove_stand_ins().await.unwrap_or_else(|error| job.failure(&error));
            for left in report.findings.iter().filter(|finding| !finding.resolved) {
                let (name, reason) = (&left.name, &left.reason);
                self.terminal.say(&format!("unsnag: {name} stays for the next sweep or `unsnag fix`: {reason}."));
            }
            self.note(report);
        }
    }

    /// Shows what was done and what remains, and gives it as one report.
    pub(super) fn conclude(self, succeeded: bool) -> Report {
        let mut report = self.done;
        if !succeeded {
            report.absorb(self.in_the_way);
        }
        let mut page = self.terminal.page();
        page.steps(&report).explanations(&report);
        if self.left.findings.iter().any(|finding| finding.is_open() || finding.unjudged) {
            self.terminal.show(&page);
            self.terminal.say("unsnag: these remain after the clusters that went:");
            page = self.terminal.page();
            page.findings(&self.left);
        }
        report.absorb(self.left);
        // What stopped it was said when it happened.
        let unsaid = Report { stopped: Vec::new(), ..report.clone() };
        self.terminal.show(page.approvals(&report).gaps(&unsaid).store(&report));
        report
    }

    /// Keeps what was done, and gives back the rest.
    fn note(&mut self, mut seen: Report) -> Report {
        for file in self.temporary_files.iter().chain(&self.teardown.plans_of_units()) {
            let flag = format!(" {}", text::command(["--terraform", file]));
            let of_blocked = seen.blocked.iter_mut().map(|it| &mut it.command);
            let commands = of_blocked.chain(seen.findings.iter_mut().map(|it| &mut it.command)).flatten();
            commands.for_each(|command| *command = command.replace(&flag, ""));
        }
        for problem in std::mem::take(&mut seen.errors).into_iter().chain(std::mem::take(&mut seen.stopped)) {
            if !self.done.stopped.contains(&problem) {
                self.terminal.warn(&problem);
                self.done.stopped.push(problem);
            }
        }
        let mut steps = std::mem::take(&mut seen.steps);
        steps.retain(|step| !matches!(step.outcome, Outcome::Planned | Outcome::NeedsApproval));
        let numbers: HashMap<usize, usize> = steps.iter().map(|step| step.step).zip(1..).collect();
        for step in &mut steps {
            step.step = numbers[&step.step];
            step.after = step.after.iter().filter_map(|before| numbers.get(before).copied()).collect();
        }
        let findings = seen.findings.extract_if(.., |finding| finding.resolved).collect();
        let (scopes, store) = (seen.scopes.clone(), seen.store.take());
        self.done.scopes.retain(|known| scopes.iter().all(|it| (&it.id, &it.region) != (&known.id, &known.region)));
        self.done.absorb(Report { steps, findings, scopes, store, ..Report::default() });
        seen
    }

    /// How long to pause after a look that began then.
    fn pause_after(&self, began: Timestamp, changes_before: usize, shortest: Duration) -> Duration {
        let took = self.app.platform.clock.now().duration_since(began).unsigned_abs();
        if self.changes() == changes_before { shortest.max(took * PAUSE_PER_LOOK) } else { shortest }
    }
}
