//! Which changes are to be undone, and which of them cannot be.

use serde_json::Value;
use unsnag_cloud::{Restored, Reversal};
use unsnag_core::{Action, Remedy, ResourceId};

use crate::{Outcome, RestoreReport};

/// The changes to undo, in order. It holds backups, and so secrets.
pub struct Restoration {
    pub(super) incident: String,
    pub(super) undos: Vec<Undo>,
}

pub(super) struct Undo {
    pub(super) remedy: Remedy,
    pub(super) finding: ResourceId,
    pub(super) saved: Value,
    pub(super) reversal: Reversal,
    pub(super) wanted: bool,
    /// Where its attempts are recorded.
    pub(super) folder: String,
    pub(super) failures: usize,
    pub(super) restored: Option<Restored>,
}

impl Undo {
    /// Whether the saved configuration names what the other one deleted.
    fn needs(&self, other: &Self) -> bool {
        other.remedy.action == Action::Delete && mentions(&self.saved, other.remedy.target.as_str())
    }

    pub(super) fn report(&self, outcome: Outcome, note: Option<String>) -> RestoreReport {
        let Restored { created, losses, .. } = self.restored.clone().unwrap_or_default();
        let losses = self.reversal.losses.iter().cloned().chain(losses).collect();
        let (id, summary) = (self.remedy.target.clone(), self.reversal.summary.clone());
        RestoreReport { id, summary, outcome, new_id: created, losses, note }
    }

    /// The outcome, if it is known without trying.
    pub(super) fn foregone(&self, missing: &[&Self]) -> Option<RestoreReport> {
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

/// An id may be written as it is, or end a URL.
fn mentions(value: &Value, id: &str) -> bool {
    match value {
        Value::String(text) => text.strip_suffix(id).is_some_and(|before| before.is_empty() || before.ends_with('/')),
        Value::Array(items) => items.iter().any(|item| mentions(item, id)),
        Value::Object(fields) => fields.values().any(|field| mentions(field, id)),
        _ => false,
    }
}
