//! Brings back what an incident deleted or detached, from its backups, in the reverse of the order in which it went.

use std::collections::{BTreeMap, HashSet};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures::future::{Either, select};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use unsnag_core::{Action, Remedy, ResourceId};
use uuid::Uuid;

use crate::incident::{Entry, Incident};
use crate::store::{Lease, digest};
use crate::{
    Budget, Clock, CloudError, Engine, EngineError, ErrorKind, Outcome, Progress, Report, StoreError, with_retries,
};

const LONGEST_CREATION: Duration = Duration::from_mins(30);

/// What a cloud supplies so that its changes can be undone.
#[async_trait]
pub trait Restorer: Send + Sync {
    /// What undoing the remedy means. Nothing if it took nothing away.
    fn reversal(&self, remedy: &Remedy, saved: &Value) -> Option<Reversal>;

    /// Undoes it, and returns once a read shows that. Ids of what has come back already are the new ones.
    ///
    /// A repeat carries the same token. Only after an [`ErrorKind::Lasting`] failure does the next carry another, so
    /// that kind must mean that nothing usable was created.
    async fn restore(&self, remedy: &Remedy, saved: &Value, token: Uuid) -> Result<Restored, CloudError>;
}

pub struct Reversal {
    /// As an order: "recreate load-balancer web".
    pub summary: String,
    /// What will not be as it was.
    pub losses: Vec<String>,
    /// Unset if the losses leave nothing to create.
    pub possible: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Restored {
    /// What was created. It goes on the keep list, or the next sweep would delete it again.
    pub created: Option<ResourceId>,
    /// Old ids and addresses, and what takes their place in whatever is restored after it.
    pub replaced: BTreeMap<String, String>,
    /// Losses that only trying showed.
    pub losses: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RestoreReport {
    /// The resource that the incident changed.
    pub id: ResourceId,
    pub summary: String,
    pub outcome: Outcome,
    pub new_id: Option<ResourceId>,
    /// What cannot come back.
    pub losses: Vec<String>,
    /// Why it failed or was skipped.
    pub note: Option<String>,
}

/// The changes to undo, in order. It holds backups, and so secrets.
pub struct Restoration {
    incident: String,
    undos: Vec<Undo>,
}

struct Undo {
    remedy: Remedy,
    finding: ResourceId,
    saved: Value,
    reversal: Reversal,
    wanted: bool,
    /// Where its attempts are recorded.
    folder: String,
    failures: usize,
    restored: Option<Restored>,
}

#[derive(Serialize, Deserialize)]
struct Attempt {
    at: jiff::Timestamp,
    restored: Option<Restored>,
}

impl Undo {
    /// Whether the saved configuration names what the other one deleted.
    fn needs(&self, other: &Self) -> bool {
        other.remedy.action == Action::Delete && mentions(&self.saved, other.remedy.target.as_str())
    }

    fn report(&self, outcome: Outcome, note: Option<String>) -> RestoreReport {
        let Restored { created, losses, .. } = self.restored.clone().unwrap_or_default();
        let losses = self.reversal.losses.iter().cloned().chain(losses).collect();
        let (id, summary) = (self.remedy.target.clone(), self.reversal.summary.clone());
        RestoreReport { id, summary, outcome, new_id: created, losses, note }
    }

    /// The outcome, if it is known without trying.
    fn foregone(&self, missing: &[&Self]) -> Option<RestoreReport> {
        let skipped = |why: String| Some(self.report(Outcome::Skipped, Some(why)));
        match missing.iter().find(|other| self.needs(other)) {
            _ if self.restored.is_some() => Some(self.report(Outcome::Done, Some("it was restored earlier".into()))),
            _ if !self.reversal.possible => skipped("it cannot come back".to_owned()),
            Some(other) => skipped(format!("it needs {}, which has not come back", other.remedy.target)),
            None => None,
        }
    }
}

impl Restoration {
    pub fn plan(&self) -> Vec<RestoreReport> {
        let (mut reports, mut missing) = (Vec::new(), Vec::new());
        for undo in self.undos.iter().filter(|undo| undo.wanted) {
            let report = undo.foregone(&missing).unwrap_or_else(|| undo.report(Outcome::Planned, None));
            missing.extend((report.outcome == Outcome::Skipped).then_some(undo));
            reports.push(report);
        }
        reports
    }

    /// Narrows it to these resources and what they need. Returns the ids that name nothing in it.
    pub fn narrow<'a>(&mut self, only: &'a [String]) -> Vec<&'a String> {
        let names = |undo: &Undo, id: &String| [&undo.remedy.target, &undo.finding].iter().any(|it| it.as_str() == id);
        for at in (0..self.undos.len()).rev() {
            let undo = &self.undos[at];
            let needed = self.undos[at + 1..].iter().any(|user| user.wanted && user.needs(undo));
            self.undos[at].wanted = needed || only.iter().any(|id| names(undo, id));
        }
        only.iter().filter(|id| !self.undos.iter().any(|undo| names(undo, id))).collect()
    }
}

impl Engine {
    fn restorer(&self) -> Result<&dyn Restorer, CloudError> {
        let cloud = &self.cloud.scope().cloud;
        let unable =
            || CloudError::new(ErrorKind::Lasting, format!("this release of unsnag cannot restore on {cloud}"));
        self.cloud.restorer().ok_or_else(unable)
    }

    /// Reads the journal and the backups, and changes nothing.
    pub async fn plan_restore(&self, incident: &str) -> Result<Restoration, EngineError> {
        let restorer = self.restorer()?;
        let (mut undos, mut seen) = (Vec::new(), HashSet::new());
        for entry in self.store.entries(incident, "-started.json").await?.into_iter().rev() {
            let Entry::Started { change, finding, backup, .. } = entry else { continue };
            let remedy = change.remedy();
            if !seen.insert(remedy.key()) {
                continue;
            }
            let saved = Incident::backup(&self.store, incident, &remedy.target, &backup).await?;
            let reversal = match &saved {
                Some(saved) => restorer.reversal(&remedy, saved),
                None => Some(Reversal {
                    summary: format!("undo \"{}\"", remedy.summary),
                    losses: vec!["its backup is missing from the store".to_owned()],
                    possible: false,
                }),
            };
            let Some(reversal) = reversal else { continue };
            let folder = format!("restores/{incident}/{}", digest(&serde_json::json!(remedy.key()).to_string()));
            let attempts = self.store.list(&folder).await?;
            let restored = match attempts.last() {
                Some(latest) => self.store.get::<Attempt>(latest).await?.and_then(|attempt| attempt.restored),
                None => None,
            };
            let (finding, saved, failures) = (finding.id, saved.unwrap_or_default(), attempts.len());
            undos.push(Undo { remedy, finding, saved, reversal, wanted: true, folder, failures, restored });
        }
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

    async fn undo(
        &self,
        undo: &mut Undo,
        replaced: &mut BTreeMap<String, String>,
    ) -> Result<RestoreReport, EngineError> {
        if !with_retries(&self.clock, 2, || self.cloud.is_done(&undo.remedy)).await? {
            return Ok(undo.report(Outcome::Skipped, Some("it is there: the change has not taken effect".to_owned())));
        }
        let (mut remedy, mut saved) = (undo.remedy.clone(), undo.saved.clone());
        substitute(&mut remedy.detail, replaced);
        substitute(&mut saved, replaced);
        let (restorer, key) = (self.restorer()?, format!("{}/{:06}.json", undo.folder, undo.failures));
        let attempt = || async {
            self.cloud.turn(&remedy).await;
            restorer.restore(&remedy, &saved, digest(&key)).await
        };
        let result = with_retries(&self.clock, 3, attempt).await;
        if let Ok(Restored { created: Some(id), .. }) = &result {
            self.store.keep(id).await?;
        }
        if result.as_ref().err().is_none_or(|error| error.kind == ErrorKind::Lasting) {
            self.store.create(&key, &Attempt { at: self.clock.now(), restored: result.clone().ok() }).await?;
        }
        let restored = undo.restored.insert(result?);
        replaced.extend(restored.replaced.clone());
        Ok(undo.report(Outcome::Done, None))
    }
}

/// Asks until the answer is there. A failure to ask is never [`ErrorKind::Lasting`], since the work may yet succeed.
pub async fn await_restored<T, Ask>(clock: &Arc<dyn Clock>, mut ask: impl FnMut() -> Ask) -> Result<T, CloudError>
where
    Ask: Future<Output = Result<Option<T>, CloudError>>,
{
    let end = clock.now() + LONGEST_CREATION;
    while clock.now() < end {
        match ask().await.map_err(half_restored)? {
            Some(answer) => return Ok(answer),
            None => clock.sleep(Duration::from_secs(1)).await,
        }
    }
    Err(CloudError::new(ErrorKind::Conflict, "it has not finished after 30 minutes; restore again to go on waiting"))
}

/// For a failure after something was created, which a repeat must find instead of creating another.
pub fn half_restored(error: CloudError) -> CloudError {
    CloudError { kind: if error.kind == ErrorKind::Lasting { ErrorKind::Conflict } else { error.kind }, ..error }
}

/// An id may be written as it is, or end a URL.
fn mentions(value: &Value, id: &str) -> bool {
    match value {
        Value::String(text) => text.strip_suffix(id).is_some_and(|before| before.is_empty() || before.ends_with('/')),
        Value::Array(items) => items.iter().any(|item| mentions(item, id)),
        Value::Object(fields) => fields.values().any(|field| mentions(field, id)),
        _ => false,
    }
}

fn substitute(value: &mut Value, replaced: &BTreeMap<String, String>) {
    match value {
        Value::String(text) => replaced.get(text).into_iter().for_each(|new| text.clone_from(new)),
        Value::Array(items) => items.iter_mut().for_each(|item| substitute(item, replaced)),
        Value::Object(fields) => fields.values_mut().for_each(|field| substitute(field, replaced)),
        _ => {}
    }
}
