//! What could not be read, from reads that run side by side.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use unsnag_core::Gap;
use unsnag_engine::{CloudError, ErrorKind};

#[derive(Default)]
pub(super) struct Gaps(Mutex<BTreeMap<String, CloudError>>);

/// A whole list, or else nothing: a part of one could pass for the whole.
pub(super) struct Listed<T> {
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
    pub(super) fn note(&self, what: &str, error: CloudError) -> String {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(what.to_owned()).or_insert(error);
        format!("{what} could not be read")
    }

    pub(super) fn list<T>(&self, what: &str, read: Result<Vec<T>, CloudError>) -> Listed<T> {
        match read {
            Ok(all) => Listed { all, hole: None },
            Err(error) => Listed { all: Vec::new(), hole: Some(self.note(what, error)) },
        }
    }

    /// Bad credentials end the run.
    pub(super) fn take(&self) -> Result<Vec<Gap>, CloudError> {
        let all = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        let gap = |(what, error): (String, CloudError)| match error.kind {
            ErrorKind::Credentials => Err(error),
            _ => Ok(error.into_gap(what)),
        };
        all.into_iter().map(gap).collect()
    }
}

/// The first of these holes.
pub(super) fn any<const N: usize>(holes: [&Option<String>; N]) -> Option<String> {
    holes.into_iter().flatten().next().cloned()
}
