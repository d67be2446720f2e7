//! Data goes only once its snapshot is complete.

use std::time::Duration;

use jiff::Timestamp;
use unsnag_cloud::Snapshot;
use unsnag_core::Remedy;

use super::executor::Executor;
use super::setback::Setback;
use crate::incident::ending::Ending;
use crate::store::digest;
use crate::{DigestSnapshot, FindingReport, Outcome};

const POLL: Duration = Duration::from_secs(3);

impl Executor<'_> {
    /// Returns with the snapshot's id in the backup, or else says why the deletion must wait.
    pub(super) async fn preserve(
        &self,
        remedy: &Remedy,
        finding: &FindingReport,
        saved: &mut Snapshot,
        began: Timestamp,
    ) -> Result<(), Setback> {
        let (engine, incident) = (self.run.engine, self.run.incident);
        if let Some(why) = engine.store.paused().await {
            return Err(Setback::Final(Ending::new(Outcome::Skipped, why)));
        }
        self.hold_lease().await?;
        // An older snapshot, or one from before the volume was last used, may lack data.
        let (day, idle_since) = (began.strftime("%F"), self.rechecker.idle_since(&remedy.target));
        let token = digest(&serde_json::json!([incident.id, remedy.key(), day.to_string(), idle_since]).to_string());
        let mut has_waited = false;
        let snapshot = loop {
            match engine.cloud.snapshot_data(remedy, saved, token).await? {
                Some(snapshot) => break snapshot,
                None => self.wait(began, POLL, "its snapshot is not complete yet").await?,
            }
            has_waited = true;
        };
        let record = DigestSnapshot {
            incident: incident.id.clone(),
            scope: incident.root.clone(),
            id: snapshot.id.clone(),
            of: finding.label(),
            taken: self.now(),
            monthly_usd: (snapshot.monthly_usd * 100.0).round() / 100.0,
        };
        engine.store.note_snapshot(engine.cloud.scope(), &record).await?;
        if has_waited {
            return Err(Setback::NotYet("it must be judged again, now that its snapshot is complete".to_owned()));
        }
        saved.configuration["snapshot"] = snapshot.id.as_str().into();
        Ok(incident.back_up(&engine.store, remedy, saved).await?)
    }
}
