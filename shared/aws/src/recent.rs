//! Answers that are kept for a moment.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use jiff::{SignedDuration, Timestamp};

/// Answers that a second plan within the minute need not ask for again.
#[derive(Default)]
pub(crate) struct Recent<T>(Mutex<HashMap<String, (T, Timestamp)>>);

impl<T: Clone> Recent<T> {
    pub(crate) fn note(&self, id: &str, answer: T, now: Timestamp) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(id.to_owned(), (answer, now));
    }

    pub(crate) fn get(&self, id: &str, now: Timestamp) -> Option<T> {
        let (answer, at) = self.0.lock().unwrap_or_else(PoisonError::into_inner).get(id)?.clone();
        (now.duration_since(at) < SignedDuration::from_mins(1)).then_some(answer)
    }
}
