//! How far this machine's clock is from the cloud's. Grace periods, ages and leases all rest on it.

use std::sync::atomic::{AtomicI64, Ordering};

use jiff::fmt::rfc2822::DateTimeParser;
use jiff::{SignedDuration, Timestamp};
use reqwest::header::{DATE, HeaderMap};
use unsnag_core::Gap;

const TOLERATED: SignedDuration = SignedDuration::from_mins(2);

/// In seconds, as of the cloud's latest answer. Positive if our clock is ahead.
#[derive(Default)]
pub struct Skew(AtomicI64);

impl Skew {
    /// The answer was written at some time between `sent` and `received`.
    pub fn note(&self, answer: &HeaderMap, sent: Timestamp, received: Timestamp) {
        let date = answer.get(DATE).and_then(|date| DateTimeParser::new().parse_timestamp(date.as_bytes()).ok());
        if let Some(date) = date {
            self.0.store(date.min(received).max(sent).duration_since(date).as_secs(), Ordering::Relaxed);
        }
    }

    /// Set while the clock is too far off to change anything.
    pub fn gap(&self) -> Option<Gap> {
        let skew = SignedDuration::from_secs(self.0.load(Ordering::Relaxed));
        let side = if skew.is_positive() { "ahead of" } else { "behind" };
        (skew.abs() > TOLERATED).then(|| Gap {
            what: "the time".to_owned(),
            error: format!("this machine's clock is {} minutes {side} the cloud's", skew.abs().as_mins()),
            hint: Some("Set the clock; until then nothing is changed or recorded".to_owned()),
        })
    }
}
