//! What unsnag itself does during a run. None of its failures is the command's, so they are only warnings.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tokio::sync::watch;
use unsnag_app::{App, Around, Reach, Request, TerraformPlan};
use unsnag_core::{Action, Blockage};
use unsnag_engine::{BlockedReport, Outcome, Report, describe_error, text};
use unsnag_terraform::CloudId;

use crate::terminal::Terminal;

const PAUSE: Duration = Duration::from_secs(3);
/// Looking takes at most a fifth of the time, so that Terraform keeps most of the rate limit.
const PAUSE_PER_LOOK: u32 = 4;

pub(super) struct Rescue<'a> {
    pub app: &'a App,
    pub request: Request,
    pub terminal: &'a Terminal,
    pub patience: SignedDuration,
    /// All that was done, and what was last seen in the way.
    pub report: Report,
    /// The scopes in which a stand-in was made.
    pub with_stand_ins: Vec<Around>,
}

impl Rescue<'_> {
    /// Says what will be refused, and returns what a controller's resources are in the way of.
    pub(super) async fn foresee(&mut self, plan: &TerraformPlan, file: &str) -> Around {
        let deletions = plan.deletions();
        let mut around = self.around(&deletions, file).await;
        let mut report = around.trace().await;
        let worth_watching =
            |it: &&BlockedReport| it.status == Blockage::Unknown || it.holders.iter().any(|it| it.owner.is_some());
        let watched: Vec<_> = report.blocked.iter().filter(worth_watching).map(|it| it.id.clone()).collect();
        around.jobs.iter_mut().for_each(|job| job.order.blocked.retain(|id| watched.contains(id)));
        around.jobs.retain(|job| !job.order.blocked.is_empty());
        plan.warnings(&report).iter().for_each(|warning| self.terminal.warn(warning));
        plan.foresee(&mut report);
        self.terminal.present(self.terminal.page().forecasts(&report));
        self.note(report, file);
        around
    }

    /// Until the apply has `ended`, so that the provider's own retry succeeds.
    pub(super) async fn clear_meanwhile(
        &mut self,
        around: &Around,
        plan: &TerraformPlan,
        file: &str,
        mut ended: watch::Receiver<bool>,
    ) {
        // The first pause is for an apply that never starts, since its plan is stale or its state is locked.
        let (clock, mut pause) = (&self.app.platform.clock, Some(PAUSE).filter(|_| !around.jobs.is_empty()));
        while let Some(period) = pause {
            tokio::select! {
                biased;
                _ = ended.wait_for(|ended| *ended) => return,
                () = clock.sleep(period) => {}
            }
            let began = clock.now();
            let report = around.clear(plan, None).await;
            let is_over = report.errors.is_empty() && report.blocked.iter().all(BlockedReport::is_clear);
            let looking = report.steps.is_empty().then(|| clock.now().duration_since(began).unsigned_abs());
            pause = (!is_over).then(|| PAUSE.max(looking.unwrap_or_default() * PAUSE_PER_LOOK));
            self.note(report, file);
        }
    }

    /// Whether the way is now clear for all that was refused.
    pub(super) async fn clear_refused(
        &mut self,
        refused: &[CloudId],
        plan: &TerraformPlan,
        file: &str,
        confirmed: Timestamp,
    ) -> bool {
        let (around, clock) = (self.around(refused, file).await, &self.app.platform.clock);
        let (deadline, mut waiting) = (clock.now() + self.patience, false);
        let is_clear = loop {
            let mut report = around.clear(plan, Some(confirmed)).await;
            let traced = report.errors.is_empty() && !report.blocked.is_empty();
            plan.foresee(&mut report);
            let is_clear = traced && report.blocked.is_empty();
            let clearing = report.blocked.iter().all(|it| it.status == Blockage::Clearing);
            let may_pass = traced && report.stopped.is_empty() && (clearing || report.resume_after_seconds.is_some());
            self.note(report, file);
            if is_clear || !may_pass || clock.now() >= deadline {
                break is_clear;
            }
            if !std::mem::replace(&mut waiting, true) {
                self.terminal.say(&format!("unsnag: waiting up to {:#} for what is in the way.", self.patience));
            }
            clock.sleep(PAUSE).await;
        };
        if self.report.steps.iter().any(|step| step.action == Action::Repoint) {
            self.with_stand_ins.push(around);
        }
        is_clear
    }

    /// Whether a listener in the state is missing through a fault that can pass. Terraform then makes it again
    /// itself, which keeps its state right.
    pub(super) async fn listener_may_pass(&mut self, state: &str) -> bool {
        let hosts = self.app.listener_hosts(state).await.unwrap_or_default();
        let around = self.around(&hosts, state).await;
        let mut may_pass = false;
        for job in &around.jobs {
            let Ok(survey) = job.engine.survey(&job.order).await else { continue };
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
        for job in std::mem::take(&mut self.with_stand_ins).iter().flat_map(|around| &around.jobs) {
            let report = job.remove_stand_ins().await.unwrap_or_else(|error| job.failure(&error));
            for left in report.findings.iter().filter(|finding| !finding.resolved) {
                let (name, reason) = (&left.name, &left.reason);
                self.terminal.say(&format!("unsnag: {name} stays for the next sweep or `unsnag fix`: {reason}."));
            }
            self.note(report, "");
        }
    }

    async fn around(&mut self, ids: &[CloudId], terraform_file: &str) -> Around {
        let request = Request { terraform: vec![terraform_file.to_owned()], ..self.request.clone() };
        let around = self.app.around(ids, &request, Reach::WithinScopes).await;
        around.unwrap_or_else(|error| Around { rest: Report::of_error(describe_error(&error)), jobs: Vec::new() })
    }

    /// Keeps what was done, and lets the rest replace the last look.
    fn note(&mut self, mut seen: Report, terraform_file: &str) {
        // The file is gone by the time that anyone runs a suggested command.
        let flag = format!(" {}", text::command(["--terraform", terraform_file]));
        let commands =
            seen.blocked.iter_mut().map(|it| &mut it.command).chain(seen.findings.iter_mut().map(|it| &mut it.command));
        commands.flatten().for_each(|command| *command = command.replace(&flag, ""));

        for problem in std::mem::take(&mut seen.errors).into_iter().chain(std::mem::take(&mut seen.stopped)) {
            if !self.report.stopped.contains(&problem) {
                self.terminal.warn(&problem);
                self.report.stopped.push(problem);
            }
        }
        let report = &mut self.report;
        if seen.steps.iter().all(|step| step.outcome == Outcome::Planned) {
            seen.steps.clear();
        }
        seen.scopes
            .retain(|scope| report.scopes.iter().all(|known| (&known.id, &known.region) != (&scope.id, &scope.region)));
        report.findings.retain(|finding| finding.resolved);
        (report.blocked, report.gaps, report.quotas, report.resume_after_seconds) = Default::default();
        report.absorb(seen);
    }
}
