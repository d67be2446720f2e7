//! Clears what is in the way of the command's deletions: before they are refused, meanwhile, and after.

use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::watch;
use unsnag_app::{Located, TerraformPlan};
use unsnag_cloud::text::count;
use unsnag_core::{Action, Blockage};
use unsnag_engine::{BlockedReport, Report};
use unsnag_terraform::CloudId;

use super::{Confirmed, PAUSE, Rescue};
use crate::run::output::Seen;

/// Between looks for clusters that have gone, each of which reads the whole scope.
const CLUSTER_PAUSE: Duration = Duration::from_secs(15);

impl Rescue<'_> {
    /// Says what will be refused, and keeps what unsnag may be able to help with.
    pub(in crate::run) async fn foresee(&mut self, plan: &TerraformPlan, file: &str) {
        self.temporary_files.push(file.to_owned());
        let mut located = self.teardown.locate(&plan.deletions(), Some(file)).await;
        let mut report = located.trace().await;
        let watched = report.blocked.iter().filter(|it| may_change(it) || plan.releases(it));
        let watched: Vec<_> = watched.map(|it| it.id.clone()).collect();
        located.jobs.iter_mut().for_each(|job| job.run_request.blocked.retain(|id| watched.contains(id)));
        located.jobs.retain(|job| !job.run_request.blocked.is_empty());
        self.watched = Located { jobs: located.jobs, rest: Report::default() };
        plan.warnings(&report).iter().for_each(|warning| self.terminal.warn(warning));
        let has_nodes = report.blocked.iter().flat_map(|it| &it.holders).any(|it| it.kind == "instance");
        if has_nodes && plan.doomed_nodes(Timestamp::UNIX_EPOCH).is_some() {
            self.terminal.say(
                "This plan deletes a cluster and its subnets. unsnag terminates any node of it that outlives it there.",
            );
        }
        plan.foresee(&mut report);
        self.terminal.present(self.terminal.page().forecasts(&report));
        self.in_the_way = self.note(report);
    }

    /// Names the leftovers for which the plan will stand in for proof. No others go on its word.
    pub(in crate::run) async fn list_unproven(&mut self, plan: &TerraformPlan, file: &str) {
        if self.watched.jobs.is_empty() {
            return;
        }
        self.doomed = self.teardown.doomed_networks(plan, file).await;
        for (network, leftovers) in self.doomed.leftovers() {
            self.terminal.say(&format!(
                "This plan deletes the network {network}, which has {} of a Kubernetes controller with no proven \
                 owner. Once no cluster or machine is left there, unsnag deletes those that show no sign of use:",
                count(leftovers.len(), "resource")
            ));
            leftovers.iter().for_each(|it| self.terminal.say(&format!("  {} {} ({})", it.kind, it.name, it.id)));
        }
    }

    /// From the start of the apply to its end, so that the provider's first try, or its own retry, succeeds.
    pub(in crate::run) async fn clear_during_apply(
        &mut self,
        confirmed: Confirmed<'_>,
        mut seen: watch::Receiver<Seen>,
    ) {
        let (located, clock) = (std::mem::take(&mut self.watched), &self.app.platform.clock);
        // An apply whose plan is stale, or whose state is locked, never gets this far.
        let _ = seen.wait_for(|seen| seen.applying || !seen.refused.is_empty() || seen.ended).await;
        while !located.jobs.is_empty() && !seen.borrow().ended {
            let (began, changes) = (clock.now(), self.changes());
            let report = self.clear(&located, Some(confirmed)).await;
            let is_clear = report.errors.is_empty() && report.blocked.iter().all(BlockedReport::is_clear);
            let is_over = is_clear || !report.stopped.is_empty();
            self.in_the_way = self.note(report);
            if is_over {
                break;
            }
            self.pause_unless_ended(self.pause_after(began, changes, PAUSE), &mut seen).await;
        }
        self.keep_if_stand_ins(located);
    }

    /// Follows the deletions that the output shows, and the clusters that go, until the command has ended.
    pub(in crate::run) async fn clear_during_command(
        &mut self,
        mut seen: watch::Receiver<Seen>,
        watches_clusters: bool,
        is_left_to_units: impl Fn() -> bool,
    ) {
        let clock = &self.app.platform.clock;
        let (mut held, mut taken, mut located) = (Vec::<CloudId>::new(), 0, Located::default());
        let (mut pause, mut clusters_due) = (PAUSE / 3, clock.now() + CLUSTER_PAUSE);
        loop {
            self.pause_unless_ended(pause, &mut seen).await;
            if seen.borrow().ended || is_left_to_units() {
                return;
            }
            let (began, changes) = (clock.now(), self.changes());
            if watches_clusters && began >= clusters_due {
                self.look_at_clusters().await;
                clusters_due = clock.now() + self.pause_after(began, changes, CLUSTER_PAUSE);
            }
            let new = seen.borrow().undeleted[taken..].to_vec();
            taken += new.len();
            if !new.is_empty() {
                held.extend(new);
                located = self.teardown.locate(&held, None).await;
            }
            pause = PAUSE / 3;
            if held.is_empty() {
                continue;
            }
            let report = self.clear(&located, None).await;
            let is_held = |id: &CloudId| report.blocked.iter().any(|it| it.id.as_str() == id.id && may_change(it));
            held.retain(|id| is_held(id) && report.stopped.is_empty());
            self.in_the_way = self.note(report);
            pause = self.pause_after(began, changes, PAUSE);
        }
    }

    /// For a command that went on past its refusals, and succeeded.
    pub(in crate::run) async fn clear_in_passing(&mut self, refused: &[CloudId]) {
        let located = self.teardown.locate(refused, None).await;
        let report = self.clear(&located, None).await;
        self.note(report);
    }

    /// Whether the way is now clear for all that was refused. If it is not, chat is told.
    pub(in crate::run) async fn clear_refused(
        &mut self,
        refused: &[CloudId],
        confirmed: Option<Confirmed<'_>>,
        deadline: Timestamp,
    ) -> bool {
        let located = self.teardown.locate(refused, confirmed.map(|it| it.file)).await;
        let mut may_act = confirmed.is_some();
        for job in &located.jobs {
            may_act = may_act || self.teardown.may_act_without_plan(job).await;
        }
        let (clock, mut waiting) = (&self.app.platform.clock, false);
        let is_clear = loop {
            let changes = self.changes();
            let mut report = self.clear(&located, confirmed).await;
            let traced = report.errors.is_empty() && !report.blocked.is_empty();
            let is_free_to_act = traced && may_act && report.stopped.is_empty();
            if let Some(confirmed) = confirmed {
                confirmed.plan.foresee(&mut report);
            }
            report.blocked.retain(|it| !it.is_clear());
            self.in_the_way = self.note(report);
            let Report { blocked, resume_after_seconds, .. } = &self.in_the_way;
            if traced && blocked.is_empty() {
                break true;
            } else if self.changes() > changes && is_free_to_act {
                continue;
            }
            let clearing = blocked.iter().all(|it| it.status == Blockage::Clearing);
            if !is_free_to_act || !clearing && resume_after_seconds.is_none() || clock.now() >= deadline {
                // Without a plan, what the user's own resources hold may be the command's to delete next.
                let only_users_own = blocked.iter().all(|it| !may_change(it) && it.status != Blockage::Clearing);
                break confirmed.is_none() && traced && only_users_own && self.freed_any(refused);
            }
            if !std::mem::replace(&mut waiting, true) {
                self.say_waiting(deadline, "what is in the way");
            }
            clock.sleep(PAUSE).await;
        };
        if !is_clear {
            let told = self.teardown.tell_blocked(&located, &self.in_the_way).await;
            let told = self.note(told);
            self.in_the_way.approvals = told.approvals;
        }
        self.keep_if_stand_ins(located);
        is_clear
    }

    /// Whether some of what was refused is free now, and unsnag has removed something.
    fn freed_any(&self, refused: &[CloudId]) -> bool {
        self.changes() > 0 && self.in_the_way.blocked.len() < refused.len()
    }

    async fn clear(&mut self, located: &Located, confirmed: Option<Confirmed<'_>>) -> Report {
        if let Some(Confirmed { plan, at, .. }) = confirmed {
            let report = self.teardown.clear_networks(&self.doomed, plan, at).await;
            self.note(report);
        }
        self.teardown.clear(located, confirmed.map(|it| (it.plan, it.at))).await
    }

    fn keep_if_stand_ins(&mut self, located: Located) {
        if self.done.steps.iter().any(|step| step.action == Action::Repoint) {
            self.with_stand_ins.push(located);
        }
    }

    pub(super) fn say_waiting(&self, deadline: Timestamp, what: &str) {
        let seconds = self.app.platform.clock.now().duration_until(deadline).as_secs_f64().round();
        let left = jiff::SignedDuration::from_secs(seconds as i64);
        self.terminal.say(&format!("unsnag: waiting up to {left:#} for {what}."));
    }

    async fn pause_unless_ended(&self, pause: Duration, seen: &mut watch::Receiver<Seen>) {
        tokio::select! {
            _ = seen.wait_for(|seen| seen.ended) => {}
            () = self.app.platform.clock.sleep(pause) => {}
        }
    }
}

/// Whether a controller's resource holds it, or might.
fn may_change(blocked: &BlockedReport) -> bool {
    let is_unread = blocked.status == Blockage::Unknown && blocked.was_traced();
    !blocked.is_clear() && (is_unread || blocked.holders.iter().any(|holder| holder.owner.is_some()))
}
