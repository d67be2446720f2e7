//! What could not be read, from reads that run side by side.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use unsnag_core::Gap;

use crate::{CloudError, ErrorKind};

/// The first error for each subject.
#[derive(Default)]
pub struct Gaps {
    failed: Errors,
    omitted: Errors,
}

type Errors = Mutex<BTreeMap<String, CloudError>>;

/// A whole list, or else nothing: a part of one could pass for the whole.
pub struct Listed<T> {
    pub all: Vec<T>,
    /// A sentence for the verdicts that depend on it.
    pub hole: Option<String>,
}

impl<T> Default for Listed<T> {
    fn default() -> Self {
        Self { all: Vec::new(), hole: None }
    }
}

impl Gaps {
    /// Returns a sentence for the verdicts that it holds back.
    pub fn note(&self, what: impl Into<String>, error: CloudError) -> String {
        let what = what.into();
        let why = format!("{what} could not be read");
        self.failed.lock().unwrap_or_else(PoisonError::into_inner).entry(what).or_insert(error);
        why
    }

    /// For gaps that were found elsewhere.
    pub fn extend(&self, gaps: impl IntoIterator<Item = Gap>) {
        for Gap { what, error, hint } in gaps {
            self.note(what, CloudError { hint, ..CloudError::new(ErrorKind::Permanent, error) });
        }
    }

    pub fn list<T>(&self, what: &str, read: Result<Vec<T>, CloudError>) -> Listed<T> {
        match read {
            Ok(all) => Listed { all, hole: None },
            Err(error) => Listed { all: Vec::new(), hole: Some(self.note(what, error)) },
        }
    }

    /// For what the rest of the work does not need.
    pub fn omit(&self, what: impl Into<String>, error: CloudError) {
        self.omitted.lock().unwrap_or_else(PoisonError::into_inner).entry(what.into()).or_insert(error);
    }

    /// Like [`Self::list`], for a kind that a deployment need not be allowed to read.
    pub fn list_if_allowed<T>(&self, what: &str, read: Result<Vec<T>, CloudError>) -> Listed<T> {
        match read {
            Err(error) if matches!(error.kind, ErrorKind::Forbidden | ErrorKind::NotFound) => {
                self.omit(what, error);
                Listed::default()
            }
            read => self.list(what, read),
        }
    }

    pub fn take_omissions(&self) -> Vec<Gap> {
        let all = std::mem::take(&mut *self.omitted.lock().unwrap_or_else(PoisonError::into_inner));
        all.into_iter().map(|(what, error)| error.into_gap(what)).collect()
    }

    /// Bad credentials end the run.
    pub fn take(&self) -> Result<Vec<Gap>, CloudError> {
        let all = std::mem::take(&mut *self.failed.lock().unwrap_or_else(PoisonError::into_inner));
        let gap = |(what, error): (String, CloudError)| match error.kind {
            ErrorKind::Credentials => Err(error),
            _ => Ok(error.into_gap(what)),
        };
        all.into_iter().map(gap).collect()
    }
}
