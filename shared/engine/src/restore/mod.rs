//! Brings back what an incident deleted or detached, from its backups, in the reverse of the order in which it went.

mod plan;

use std::collections::{BTreeMap, HashMap};
use std::pin::pin;
use std::time::Duration;

use futures::future::{Either, select};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use unsnag_cloud::{Budget, CloudError, ErrorKind, Restored, Restorer, Reversal, dns, with_retries};
use unsnag_core::{Action, RecordSet, Remedy};

use crate::incident::{Entry, Incident};
use crate::store::{Lease, digest};
use crate::{Engine, EngineError, Outcome, Progress, Report, RestoreReport, StoreError};
use plan::Undo;

pub use plan::Restoration;

#[derive(Serialize, Deserialize)]
struct Attempt {
    at: jiff::Timestamp,
    restored: Option<Restored>,
}

impl Engine {
    fn restorer(&self) -> Result<&dyn Restorer, CloudError> {
        let cloud = &self.cloud.scope().cloud;
        let unable =
            || CloudError::new(ErrorKind::Permanent, format!("this release of unsnag cannot restore on {cloud}"));
        self.cloud.restorer().ok_or_else(unable)
    }

    /// Reads the journal and the backups, and changes nothing.
    pub async fn plan_restore(&self, incident: &str) -> Result<Restoration, EngineError> {
        let restorer = self.restorer()?;
        let (mut undos, mut positions) = (Vec::<Undo>::new(), HashMap::<_, usize>::new());
        for entry in self.store.entries(incident, "-started.json").await?.into_iter().rev() {
            let Entry::Started { change, finding, backup, .. } = entry else { continue };
            let remedy = change.remedy();
            let saved = Incident::backup(&self.store, incident, &remedy.target, &backup).await?;
            if let Some(&at) = positions.get(&remedy.key()) {
                restorer.merge(&mut undos[at].saved, &saved.unwrap_or_default());
                let records = &mut undos[at].remedy.records;
                records.extend(Vec::from_iter(remedy.records.into_iter().filter(|it| !records.contains(it))));
                continue;
            }
            let reversal = match &saved {
                Some(saved) => restorer.reversal(&remedy, saved),
                None => Some(Reversal {
                    summary: format!("undo \"{}\"", remedy.summary),
                    losses: vec!["its backup is missing from the store".to_owned()],
                    possible: false,
                }),
            };
            let Some(mut reversal) = reversal else { continue };
            if !reversal.possible && !remedy.records.is_empty() {
                reversal.losses.push(dns::in_words(&remedy.records));
            }
            let folder = format!("restores/{incident}/{}", digest(&serde_json::json!(remedy.key()).to_string()));
            let attempts = self.store.list(&folder).await?;
            let restored = match attempts.last() {
                Some(latest) => self.store.get::<Attempt>(latest).await?.and_then(|attempt| attempt.restored),
                None => None,
            };
            let (finding, saved, failures) = (finding.id, saved.unwrap_or_default(), attempts.len());
            positions.insert(remedy.key(), undos.len());
            undos.push(Undo { remedy, finding, saved, reversal, wanted: true, folder, failures, restored });
        }
        undos.sort_by_key(|undo| restorer.comes_last(&undo.remedy));
        Ok(Restoration { incident: incident.to_owned(), undos })
    }

    /// It works while unsnag is paused, since pausing is the first thing that one does after a wrong deletion.
    ///
    /// # Guarantees
    /// Running it again creates nothing twice, and goes on with what failed.
    pub async fn restore(&self, restoration: Restoration, budget: Budget) -> Result<Report, EngineError> {
        let mut report = Report { store: Some(self.store.name().to_owned()), ..Report::default() };
        let Some(lease) = self.lease(budget).await? else {
            report.stopped.push(format!("another run is working on {}", self.cloud.scope()));
            return Ok(report);
        };
        let span = tracing::info_span!("restore", incident = restoration.incident);
        let ended = {
            let work = pin!(tracing::Instrument::instrument(self.undo_all(restoration.undos), span));
            match select(work, pin!(self.renew(&lease))).await {
                Either::Left((reports, _)) => reports.map(Some),
                Either::Right((lost, _)) => lost.map(|()| None).map_err(Into::into),
            }
        };
        if let Err(error) = lease.release().await {
            tracing::warn!(%error, "the lease was not released, and will run out by itself");
        }
        match ended? {
            Some(reports) => report.restored = reports,
            None => report.errors.push("another run has taken over; restore again to go on".to_owned()),
        }
        let failed = report.restored.iter().filter(|it| it.outcome == Outcome::Failed);
        report.errors.extend(failed.map(|it| format!("could not {}", it.summary)));
        Ok(report)
    }

    /// Returns only when the lease is lost.
    async fn renew(&self, lease: &Lease<'_>) -> Result<(), StoreError> {
        while lease.hold().await? {
            self.clock.sleep(Duration::from_secs(10)).await;
        }
        Ok(())
    }

    async fn undo_all(&self, mut undos: Vec<Undo>) -> Result<Vec<RestoreReport>, EngineError> {
        let earlier = undos.iter().filter_map(|undo| undo.restored.clone());
        let mut replaced: BTreeMap<String, String> = earlier.flat_map(|restored| restored.replaced).collect();
        undos.retain(|undo| undo.wanted);
        self.tell(Progress::Executing { steps: undos.len() });
        let (mut reports, mut missing) = (Vec::new(), Vec::new());
        for undo in &mut undos {
            let (report, is_there) = match undo.foregone(&missing) {
                Some(report) => (report, undo.restored.is_some()),
                None => match self.undo(undo, &mut replaced).await {
                    Ok(report) => (report, true),
                    Err(EngineError::Cloud(error)) => (undo.report(Outcome::Failed, Some(error.to_string())), false),
                    Err(error) => return Err(error),
                },
            };
            tracing::info!(step = report.summary, outcome = report.outcome.word(), note = report.note, "step ended");
            let remedy = Remedy::new(Action::Create, report.id.clone(), report.summary.clone());
            self.tell(Progress::StepEnded { remedy: &remedy, outcome: report.outcome });
            missing.extend((!is_there).then_some(&*undo));
            reports.push(report);
        }
        Ok(reports)
    }

    /// Returns the loss, if they cannot come back.
    async fn restore_records(&self, sets: &[RecordSet], replaced: &BTreeMap<String, String>) -> Option<String> {
        let why = match (self.cloud.dns(), dns::repointed(sets, replaced)) {
            _ if sets.is_empty() => return None,
            (Some(dns), Some(sets)) => dns.put_back(&sets).await.err()?.to_string(),
            _ => "they pointed at an address that it no longer has".to_owned(),
        };
        Some(format!("{}: {why}", dns::in_words(sets)))
    }

    async fn undo(
        &self,
        undo: &mut Undo,
        replaced: &mut BTreeMap<String, String>,
    ) -> Result<RestoreReport, EngineError> {
        if !with_retries(&self.clock, 2, || self.cloud.is_done(&undo.remedy)).await? {
            if let Some(dns) = self.cloud.dns() {
                dns.put_back(&undo.remedy.records).await?;
            }
            return Ok(match self.restorer()?.roll_back(&undo.saved).await? {
                Some(what) => undo.report(Outcome::Done, Some(format!("it is there, and {what}"))),
                None => undo.report(Outcome::Skipped, Some("it is there: the change has not taken effect".to_owned())),
            });
        }
        let (mut remedy, mut saved) = (undo.remedy.clone(), undo.saved.clone());
        let mut detail = remedy.detail.value();
        substitute(&mut detail, replaced);
        remedy.detail = detail.into();
        substitute(&mut saved, replaced);
        let (restorer, key) = (self.restorer()?, format!("{}/{:06}.json", undo.folder, undo.failures));
        let attempt = || async {
            self.cloud.turn(&remedy).await;
            restorer.restore(&remedy, &saved, digest(&key)).await
        };
        let mut result = with_retries(&self.clock, 3, attempt).await;
        if let Ok(restored) = &mut result {
            let loss = self.restore_records(&remedy.records, &restored.replaced).await;
            restored.losses.extend(loss);
        }
        if let Ok(Restored { created: Some(id), .. }) = &result {
            self.store.keep(id).await?;
        }
        if result.as_ref().err().is_none_or(|error| error.kind == ErrorKind::Permanent) {
            self.store.create(&key, &Attempt { at: self.clock.now(), restored: result.clone().ok() }).await?;
        }
        let restored = undo.restored.insert(result?);
        replaced.extend(restored.replaced.clone());
        Ok(undo.report(Outcome::Done, None))
    }
}

fn substitute(value: &mut Value, replaced: &BTreeMap<String, String>) {
    match value {
        Value::String(text) => {
            if let Some(new) = replaced.get(text) {
                text.clone_from(new);
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| substitute(item, replaced)),
        Value::Object(fields) => fields.values_mut().for_each(|field| substitute(field, replaced)),
        _ => {}
    }
}
