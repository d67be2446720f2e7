//! Unattended, a discovered scope only reports at first. Nobody chose it, and its owners have yet to mark what they keep.

use jiff::SignedDuration;
use unsnag_core::Mode;
use unsnag_engine::{DiscoveredScope, Report};

use crate::{Error, Job};

const PROBATION: SignedDuration = SignedDuration::from_hours(7 * 24);

impl Job {
    /// For a run that nobody watches. A scope that spans projects counts from the newest.
    /// Gives a warning if that lowers its mode.
    pub(crate) async fn heed_probation(&mut self) -> Option<String> {
        let mode = self.run_request.mode;
        for record in self.records() {
            let since = self.engine.store.discovered_since(&record).await;
            let since = since.inspect_err(|error| tracing::warn!(%error, "a discovered scope only reports"));
            if !matches!(since, Ok(Some(since)) if record.since.duration_since(since) >= PROBATION) {
                self.run_request.mode = Mode::Report;
            }
        }
        (self.run_request.mode != mode)
            .then(|| "a discovered scope only reports until 7 days after its first sweep".to_owned())
    }

    /// The days count from the first sweep that could read the scope.
    pub(crate) async fn note_swept(&self, report: &Report) -> Result<(), Error> {
        let was_read = report.gaps.is_empty() || report.open_findings().next().is_some();
        if was_read && report.errors.is_empty() && !report.scopes.is_empty() {
            for record in self.records() {
                self.engine.store.note_discovered(&record).await?;
            }
        }
        Ok(())
    }

    /// As of now. None for a scope that was written out.
    fn records(&self) -> Vec<DiscoveredScope> {
        let (Some(found_by), scope) = (&self.settings.found_by, self.engine.cloud.scope()) else { return Vec::new() };
        let record = |root: &String| DiscoveredScope {
            cloud: scope.cloud.clone(),
            root: root.clone(),
            region: scope.region.clone(),
            found_by: found_by.clone(),
            since: self.engine.clock.now(),
        };
        self.settings.spec.members().map(record).collect()
    }
}
