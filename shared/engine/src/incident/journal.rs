//! What happened in one incident, entry by entry, so that whoever comes next can go on.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unsnag_core::{Action, OperationId, Remedy, ResourceId, StepKey};
use uuid::Uuid;

use crate::execute::Ending;
use crate::{FindingReport, Outcome, Report, Store, StoreError};

#[derive(Serialize, Deserialize)]
#[serde(tag = "entry", rename_all = "snake_case")]
enum Entry {
    /// Written before the call, so a lost reply leaves a trace.
    Started {
        at: Timestamp,
        change: Box<Change>,
        finding: Box<FindingReport>,
    },
    Accepted {
        at: Timestamp,
        step: StepKey,
        operation: OperationId,
    },
    Ended {
        at: Timestamp,
        step: StepKey,
        outcome: Outcome,
        note: Option<String>,
    },
    /// Sums up all before it, so nothing earlier is read again.
    Reported {
        at: Timestamp,
        facts: BTreeSet<String>,
        report: Box<Report>,
    },
}

#[derive(Serialize, Deserialize)]
struct Change {
    action: Action,
    target: ResourceId,
    qualifier: Option<String>,
    summary: String,
    detail: serde_json::Value,
    attachments: Vec<ResourceId>,
}

/// A step that some run began.
pub(crate) struct StepOnRecord {
    pub remedy: Remedy,
    pub attachments: Vec<ResourceId>,
    pub finding: FindingReport,
    pub started: Timestamp,
    pub operation: Option<OperationId>,
    pub ending: Option<Ending>,
}

pub(crate) struct Journal<'a> {
    store: &'a Store,
    folder: String,
    entries: AtomicUsize,
    /// How many entries the last report sums up, itself included.
    summed_up: usize,
    /// The steps begun since the last report.
    pub steps: Vec<StepOnRecord>,
    /// What the last report said.
    pub facts: BTreeSet<String>,
}

impl<'a> Journal<'a> {
    pub(crate) async fn load(store: &'a Store, incident: &str) -> Result<Self, StoreError> {
        let folder = format!("journal/{incident}");
        let mut keys = store.list(&folder).await?;
        let entries = AtomicUsize::new(keys.len());
        let summed_up = keys.iter().rposition(|key| key.ends_with("-reported.json")).map_or(0, |last| last + 1);
        let recent = keys.split_off(summed_up.saturating_sub(1));
        let reads = stream::iter(recent).map(|key| async move { store.get::<Entry>(&key).await });
        let read: Vec<Option<Entry>> = reads.buffered(16).try_collect().await?;
        let mut journal = Self { store, folder, entries, summed_up, steps: Vec::new(), facts: BTreeSet::new() };
        read.into_iter().flatten().for_each(|entry| journal.replay(entry));
        Ok(journal)
    }

    fn replay(&mut self, entry: Entry) {
        match entry {
            Entry::Started { at, change, finding } => {
                let Change { action, target, qualifier, summary, detail, attachments } = *change;
                let remedy = Remedy { qualifier, detail, ..Remedy::new(action, target, summary) };
                self.steps.retain(|step| step.remedy.key() != remedy.key());
                let finding = *finding;
                self.steps.push(StepOnRecord {
                    remedy,
                    attachments,
                    finding,
                    started: at,
                    operation: None,
                    ending: None,
                });
            }
            Entry::Accepted { step, operation, .. } => {
                self.step(&step).into_iter().for_each(|step| step.operation = Some(operation.clone()));
            }
            Entry::Ended { step, outcome, note, .. } => {
                self.step(&step)
                    .into_iter()
                    .for_each(|step| step.ending = Some(Ending { outcome, note: note.clone() }));
            }
            Entry::Reported { facts, .. } => self.facts = facts,
        }
    }

    fn step(&mut self, key: &StepKey) -> Option<&mut StepOnRecord> {
        self.steps.iter_mut().find(|step| step.remedy.key() == *key)
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.load(Ordering::Relaxed)
    }

    pub(crate) fn has_unreported_steps(&self) -> bool {
        self.len() > self.summed_up
    }

    pub(crate) async fn started(
        &self,
        at: Timestamp,
        remedy: &Remedy,
        attachments: &[ResourceId],
        finding: &FindingReport,
    ) -> Result<(), StoreError> {
        let Remedy { action, target, qualifier, summary, detail, .. } = remedy.clone();
        let change = Box::new(Change { action, target, qualifier, summary, detail, attachments: attachments.to_vec() });
        self.append("started", Entry::Started { at, change, finding: Box::new(finding.clone()) }).await
    }

    pub(crate) async fn accepted(
        &self,
        at: Timestamp,
        step: StepKey,
        operation: OperationId,
    ) -> Result<(), StoreError> {
        self.append("accepted", Entry::Accepted { at, step, operation }).await
    }

    pub(crate) async fn ended(&self, at: Timestamp, step: StepKey, ending: &Ending) -> Result<(), StoreError> {
        self.append("ended", Entry::Ended { at, step, outcome: ending.outcome, note: ending.note.clone() }).await
    }

    pub(crate) async fn reported(
        &self,
        at: Timestamp,
        facts: BTreeSet<String>,
        report: &Report,
    ) -> Result<(), StoreError> {
        self.append("reported", Entry::Reported { at, facts, report: Box::new(report.clone()) }).await
    }

    async fn append(&self, kind: &str, entry: Entry) -> Result<(), StoreError> {
        let number = self.entries.fetch_add(1, Ordering::Relaxed) + 1;
        // The random part keeps a writer that lost its lease from taking its successor's number.
        let key = format!("{}/{number:06}-{:08x}-{kind}.json", self.folder, Uuid::new_v4().as_fields().0);
        self.store.create(&key, &entry).await.map(drop)
    }
}
