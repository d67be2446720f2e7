//! Records the clusters before the command, and clears what those that went have left.

use jiff::Timestamp;
use unsnag_app::{Aftermath, SavedClusters};

use super::{Confirmed, PAUSE, Rescue};

impl Rescue<'_> {
    pub(in crate::run) async fn record(&mut self, confirmed: Option<Confirmed<'_>>) {
        let (recorded, report) = self.teardown.record(confirmed.map(|it| (it.plan, it.file))).await;
        for gap in self.note(report).gaps {
            self.terminal.warn(&format!("{} could not be recorded: {}", gap.what, gap.error));
        }
        self.recorded = recorded;
    }

    pub(in crate::run) fn saved_clusters(&self) -> SavedClusters {
        self.recorded.saved()
    }

    /// Once all of Terragrunt's units have ended.
    pub(in crate::run) async fn take_over_clusters(&mut self, mut of_units: Vec<SavedClusters>) {
        of_units.push(self.recorded.saved());
        let (recorded, report) = self.teardown.reopen(of_units).await;
        self.note(report);
        self.recorded = recorded;
    }

    pub(in crate::run) async fn clear_after_clusters(&mut self, deadline: Timestamp) {
        let (clock, mut waiting) = (&self.app.platform.clock, false);
        loop {
            let (began, changes) = (clock.now(), self.changes());
            let Aftermath { deleting, unknown, due, .. } = self.look_at_clusters().await;
            let soon = clock.now() + self.pause_after(began, changes, PAUSE);
            let next = if deleting.is_empty() { due.map(|due| due.max(soon)) } else { Some(soon) };
            let Some(next) = next.filter(|next| *next <= deadline) else {
                for (clusters, why) in [(deleting, "is still being deleted"), (unknown, "could not be read again")] {
                    for cluster in clusters {
                        let warning = format!("cluster {cluster} {why}; `unsnag fix` clears what it leaves");
                        self.done.warnings.push(warning);
                    }
                }
                return;
            };
            if !std::mem::replace(&mut waiting, true) {
                match deleting.first() {
                    Some(cluster) => self.say_waiting(deadline, &format!("cluster {cluster} to go")),
                    None => self.say_waiting(deadline, "leftovers that may not be deleted yet"),
                }
            }
            clock.sleep(clock.now().duration_until(next).unsigned_abs()).await;
        }
    }

    pub(super) async fn look_at_clusters(&mut self) -> Aftermath {
        let mut aftermath = self.teardown.clear_after(&mut self.recorded).await;
        for cluster in &aftermath.left_nothing {
            self.terminal.say(&format!("unsnag: cluster {cluster} is gone, and no leftover of it was found."));
        }
        self.left = self.note(std::mem::take(&mut aftermath.report));
        aftermath
    }
}
