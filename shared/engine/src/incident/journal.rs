//! What happened in one incident, entry by entry, so that whoever comes next can go on.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unsnag_cloud::{Snapshot, Trigger};
use unsnag_core::{Action, Mode, OperationId, RecordSet, Remedy, ResourceId, StepKey};
use uuid::Uuid;

use super::ending::Ending;
use crate::approval::{Offer, Ruling};
use crate::outbox::Addressee;
use crate::{FindingReport, Outcome, Report, Store, StoreError};

#[derive(Serialize, Deserialize)]
#[serde(tag = "entry", rename_all = "snake_case")]
pub(crate) enum Entry {
    /// Written before the call, so a lost reply leaves a trace.
    Started {
        at: Timestamp,
        change: Box<Change>,
        finding: Box<FindingReport>,
        /// The version of the backup that was made for it.
        #[serde(default)]
        backup: String,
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
    Decided {
        ruling: Box<Ruling>,
    },
    /// Sums up all before it, so nothing earlier is read again.
    Reported {
        at: Timestamp,
        facts: BTreeSet<String>,
        report: Box<Report>,
        #[serde(default)]
        standing: Box<Notified>,
    },
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Change {
    action: Action,
    target: ResourceId,
    qualifier: Option<String>,
    summary: String,
    detail: unsnag_core::JsonText,
    attachments: Vec<ResourceId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    records: Vec<RecordSet>,
}

impl Change {
    pub(crate) fn remedy(&self) -> Remedy {
        let plain = Remedy::new(self.action, self.target.clone(), self.summary.clone());
        Remedy {
            qualifier: self.qualifier.clone(),
            detail: self.detail.clone(),
            records: self.records.clone(),
            ..plain
        }
    }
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
    pub standing: Notified,
    /// The decisions journalled since the last report.
    pub rulings: Vec<Ruling>,
    /// The entries that could not be read. Each run plans afresh, so losing one can only repeat a message or a question.
    pub damage: Vec<String>,
}

impl<'a> Journal<'a> {
    pub(crate) async fn load(store: &'a Store, incident: &str) -> Result<Self, StoreError> {
        let folder = format!("journal/{incident}");
        let mut keys = store.list(&folder).await?;
        let entries = AtomicUsize::new(keys.len());
        let summed_up = keys.iter().rposition(|key| key.ends_with("-reported.json")).map_or(0, |last| last + 1);
        let recent = keys.split_off(summed_up.saturating_sub(1));
        let read = store.salvage::<Entry>(recent).await?;
        let damage = read.damage.clone();
        let mut journal = Self {
            store,
            folder,
            entries,
            summed_up,
            steps: Default::default(),
            facts: Default::default(),
            standing: Default::default(),
            rulings: Default::default(),
            damage,
        };
        read.values().for_each(|entry| journal.replay(entry));
        Ok(journal)
    }

    fn replay(&mut self, entry: Entry) {
        match entry {
            Entry::Started { at, change, finding, .. } => {
                let (remedy, attachments) = (change.remedy(), change.attachments);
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
                if let Some(step) = self.step(&step) {
                    step.operation = Some(operation.clone());
                }
            }
            Entry::Ended { step, outcome, note, .. } => {
                self.step(&step)
                    .into_iter()
                    .for_each(|step| step.ending = Some(Ending { outcome, note: note.clone() }));
            }
            Entry::Decided { ruling } => self.rulings.push(*ruling),
            Entry::Reported { facts, standing, .. } => (self.facts, self.standing) = (facts, *standing),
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
        snapshot: &Snapshot,
    ) -> Result<(), StoreError> {
        let Remedy { action, target, qualifier, summary, detail, records, .. } = remedy.clone();
        let change =
            Box::new(Change { action, target, qualifier, summary, detail, attachments: attachments.to_vec(), records });
        let backup = super::version_of(&snapshot.configuration);
        self.append("started", Entry::Started { at, change, finding: Box::new(finding.clone()), backup }).await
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

    pub(crate) async fn ruled(&self, ruling: &Ruling) -> Result<(), StoreError> {
        self.append("decided", Entry::Decided { ruling: Box::new(ruling.clone()) }).await
    }

    pub(crate) async fn reported(
        &self,
        at: Timestamp,
        facts: BTreeSet<String>,
        report: Report,
        standing: Notified,
    ) -> Result<(), StoreError> {
        let (report, standing) = (Box::new(report), Box::new(standing));
        self.append("reported", Entry::Reported { at, facts, report, standing }).await
    }

    async fn append(&self, kind: &str, entry: Entry) -> Result<(), StoreError> {
        let number = self.entries.fetch_add(1, Ordering::Relaxed) + 1;
        // The random part keeps a writer that lost its lease from taking its successor's number.
        let key = format!("{}/{number:06}-{:08x}-{kind}.json", self.folder, Uuid::new_v4().as_fields().0);
        self.store.create(&key, &entry).await.map(drop)
    }
}

/// What a report leaves for later runs, besides its facts.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Notified {
    pub offers: Vec<Offer>,
    /// How the run that made the offers was ordered, so that whoever decides sees the same plan.
    pub trigger: Option<Trigger>,
    pub mode: Mode,
    pub channels: Vec<Addressee>,
    pub history: Vec<String>,
}
