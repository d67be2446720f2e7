//! The DNS records that go just before a step's target, and come back if that stays.

use unsnag_cloud::{CloudError, dns};
use unsnag_core::{RecordSet, Remedy};

use super::executor::Executor;
use crate::Outcome;
use crate::incident::ending::Ending;

impl Executor<'_> {
    pub(super) async fn remove_records(&self, remedy: &Remedy, removed: &mut Vec<RecordSet>) -> Result<(), CloudError> {
        if remedy.records.is_empty() {
            return Ok(());
        }
        let dns = self.run.engine.cloud.dns().ok_or_else(|| CloudError::unknown_change(&remedy.summary))?;
        dns.remove(&remedy.records, removed).await
    }

    pub(super) async fn put_records_back(&self, remedy: &Remedy, removed: &[RecordSet], ending: &mut Ending) {
        let cloud = &self.run.engine.cloud;
        let stays = matches!(ending.outcome, Outcome::Failed | Outcome::Skipped) && !removed.is_empty();
        let Some(dns) = cloud.dns().filter(|_| stays) else { return };
        // A record that is missing does less harm than one that dangles.
        let attempt = async { if cloud.is_done(remedy).await? { Ok(()) } else { dns.put_back(removed).await } };
        if let Err(error) = attempt.await {
            let (note, records) = (ending.note.take().unwrap_or_default(), dns::in_words(removed));
            ending.note = Some(format!("{note}; {records} are gone ({error}), and `unsnag restore` puts them back"));
        }
    }
}
