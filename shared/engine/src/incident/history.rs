//! Incidents as the operator reads them. It takes only the store, and no cloud.

use std::collections::HashSet;

use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use unsnag_cloud::Trigger;
use unsnag_cloud::text::count;
use unsnag_core::Scope;

use super::Incident;
use super::journal::Entry;
use crate::run::damage::Salvaged;
use crate::{IncidentReport, JournalLine, Report, Store, StoreError};

/// An incident, open or closed.
pub(crate) struct Record {
    pub incident: Incident,
    pub closed: Option<Timestamp>,
}

impl Record {
    fn origin(self) -> (Scope, Trigger) {
        let Incident { cloud, account, root, region, trigger, .. } = self.incident;
        (Scope { cloud, account, root, region }, trigger)
    }

    pub(crate) fn describe(&self, reports: &[(Timestamp, Report)]) -> IncidentReport {
        let Incident { id, opened, trigger, cloud, root, region, .. } = self.incident.clone();
        let latest = reports.last().map(|(_, report)| report);
        let findings = reports.iter().flat_map(|(_, report)| &report.findings);
        let saved = reports.iter().fold(0.0, |sum, (_, report)| sum + report.monthly_usd_saved());
        IncidentReport {
            id,
            cloud,
            scope: root,
            region,
            cause: trigger.cause(),
            opened,
            closed: self.closed,
            fixed: findings.filter(|finding| finding.resolved).count(),
            monthly_usd_saved: (saved * 100.0).round() / 100.0,
            remaining: latest.map_or(0, |report| report.open_findings().count()),
            awaiting_approval: latest.filter(|_| self.closed.is_none()).map_or(0, |report| report.approvals.len()),
            report: None,
            journal: None,
        }
    }
}

/// When it closed and its id, which the key of a closed incident holds.
fn closing(key: &str) -> Option<(Timestamp, &str)> {
    let (second, id) = key.rsplit('/').next()?.strip_suffix(".json")?.split_once('_')?;
    Some((Timestamp::from_second(second.parse().ok()?).ok()?, id))
}

impl Store {
    /// Every open incident, then the most recently closed. The newest come first.
    pub async fn incidents(&self, closed: usize) -> Result<Vec<IncidentReport>, StoreError> {
        let (records, _) = self.records(closed, |_, _| true).await?;
        let described = stream::iter(records).map(|it| async move { Ok(it.describe(&self.reports(&it).await?.0)) });
        described.buffered(4).try_collect().await
    }

    /// One incident, with its latest report and its journal.
    pub async fn incident(&self, id: &str) -> Result<Option<IncidentReport>, StoreError> {
        let Some(record) = self.record(id).await? else { return Ok(None) };
        let entries: Vec<Entry> =
            self.salvage(self.entry_keys(&record.incident.id, "").await?).await?.values().collect();
        let journal = Some(lines(&entries));
        let mut reports: Vec<_> = entries.into_iter().filter_map(into_report).collect();
        let described = record.describe(&reports);
        let mut report = reports.pop().map(|(_, report)| Box::new(report));
        report.iter_mut().filter(|_| record.closed.is_some()).for_each(|report| report.approvals.clear());
        Ok(Some(IncidentReport { report, journal, ..described }))
    }

    /// Where the incident is, and what caused it.
    pub async fn origin_of(&self, id: &str) -> Result<Option<(Scope, Trigger)>, StoreError> {
        Ok(self.record(id).await?.map(Record::origin))
    }

    /// The same, for every open incident.
    pub async fn unfinished(&self) -> Result<Vec<(Scope, Trigger)>, StoreError> {
        Ok(self.records(0, |_, _| false).await?.0.into_iter().map(Record::origin).collect())
    }

    async fn record(&self, id: &str) -> Result<Option<Record>, StoreError> {
        Ok(self.records(1, |_, closed| closed == id).await?.0.into_iter().find(|record| record.incident.id == id))
    }

    /// The open incidents, and up to `most` closed ones that `wanted` picks by their time and id. Beside them,
    /// the damage that was passed over.
    pub(crate) async fn records(
        &self,
        most: usize,
        wanted: impl Fn(Timestamp, &str) -> bool,
    ) -> Result<(Vec<Record>, Vec<String>), StoreError> {
        let open = self.list("open").await?;
        let time_if_wanted = |key: &str| closing(key).filter(|(at, id)| wanted(*at, id)).map(|(at, _)| Some(at));
        let closed = if most == 0 { Vec::new() } else { self.list("closed").await? };
        let closed = closed.into_iter().filter_map(|key| Some((time_if_wanted(&key)?, key)));
        let mut closed: Vec<_> = closed.collect();
        closed.sort_by(|one, other| other.cmp(one));
        closed.truncate(most);

        let keys = open.into_iter().chain(closed.into_iter().map(|(_, key)| key)).collect();
        let Salvaged { sound, damage } = self.salvage(keys).await?;
        let record = |(key, incident): (String, Incident)| Record { incident, closed: closing(&key).map(|(at, _)| at) };
        let mut records: Vec<Record> = sound.into_iter().map(record).collect();
        records.sort_by_key(|it| std::cmp::Reverse((it.closed.is_none(), it.closed, it.incident.opened)));
        // A run that was cut off while closing leaves both.
        let mut seen = HashSet::new();
        records.retain(|record| seen.insert(record.incident.id.clone()));
        Ok((records, damage))
    }

    /// Oldest first, and the damage that was passed over.
    pub(crate) async fn reports(&self, record: &Record) -> Result<(Vec<(Timestamp, Report)>, Vec<String>), StoreError> {
        let keys = self.entry_keys(&record.incident.id, "-reported.json").await?;
        let Salvaged { sound, damage } = self.salvage(keys).await?;
        Ok((sound.into_iter().filter_map(|(_, entry)| into_report(entry)).collect(), damage))
    }

    /// The journal's entries whose keys end so, oldest first. A damaged one is an error.
    pub(crate) async fn entries(&self, incident: &str, ending: &str) -> Result<Vec<Entry>, StoreError> {
        let keys = self.entry_keys(incident, ending).await?;
        let reads = stream::iter(keys).map(|key| async move { self.get::<Entry>(&key).await });
        Ok(reads.buffered(16).try_collect::<Vec<_>>().await?.into_iter().flatten().collect())
    }

    async fn entry_keys(&self, incident: &str, ending: &str) -> Result<Vec<String>, StoreError> {
        let mut keys = self.list(&format!("journal/{incident}")).await?;
        keys.retain(|key| key.ends_with(ending));
        Ok(keys)
    }
}

fn into_report(entry: Entry) -> Option<(Timestamp, Report)> {
    if let Entry::Reported { at, report, .. } = entry { Some((at, *report)) } else { None }
}

fn lines(entries: &[Entry]) -> Vec<JournalLine> {
    let mut summaries = std::collections::HashMap::new();
    let line = |entry: &Entry| {
        let (at, kind, text) = match entry {
            Entry::Started { at, change, .. } => {
                let remedy = change.remedy();
                summaries.insert(remedy.key(), remedy.summary.clone());
                (at, "started", format!("{} ({})", remedy.summary, remedy.target))
            }
            Entry::Accepted { at, step, operation } => {
                (at, "accepted", format!("{} as {operation}", summaries.get(step).map_or("a step", String::as_str)))
            }
            Entry::Ended { at, step, outcome, note } => {
                let summary = summaries.get(step).map_or("a step that sent nothing", String::as_str);
                let note = note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default();
                (at, "ended", format!("{summary}: {}{note}", outcome.word()))
            }
            Entry::Decided { ruling } => (&ruling.shown.at, "decided", ruling.shown.to_string()),
            Entry::Reported { at, report, .. } => {
                let (tally, plans) = (report.tally(), count(report.approvals.len(), "plan"));
                let (fixed, open) = (tally.fixed, tally.open());
                (at, "reported", format!("{fixed} fixed, {open} remaining, {plans} to approve"))
            }
        };
        JournalLine { at: *at, entry: kind.to_owned(), text }
    };
    entries.iter().map(line).collect()
}
