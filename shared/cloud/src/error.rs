//! A failed call, sorted by what to do about it.

use std::fmt;
use std::time::Duration;

use unsnag_core::Gap;

use crate::Retryable;

#[derive(Clone, Debug)]
pub struct CloudError {
    pub kind: ErrorKind,
    pub message: String,
    /// The cloud's own name for the refusal, where a caller needs more than the kind.
    pub code: Option<String>,
    pub hint: Option<String>,
    pub retry_after: Option<Duration>,
    /// A rate limit refused it, so it had no effect, and will pass.
    pub throttled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// Throttling, a server's fault, or a lost connection.
    Transient,
    /// The resource changed or is in use: read it and judge again.
    Conflict,
    /// On some clouds this also means "forbidden".
    NotFound,
    Forbidden,
    Credentials,
    /// The request itself is wrong.
    Permanent,
}

impl CloudError {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), code: None, hint: None, retry_after: None, throttled: false }
    }

    /// For a journalled change that another release wrote.
    pub fn unknown_change(summary: &str) -> Self {
        Self::new(ErrorKind::Permanent, format!("this release of unsnag does not know how to {summary}"))
    }

    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub fn into_gap(self, what: impl Into<String>) -> Gap {
        Gap { what: what.into(), error: self.message, hint: self.hint }
    }
}

impl fmt::Display for CloudError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.hint {
            Some(hint) => write!(f, "{}. {hint}", self.message.trim_end_matches('.')),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for CloudError {}

impl Retryable for CloudError {
    fn is_transient(&self) -> bool {
        self.kind == ErrorKind::Transient
    }

    fn is_throttling(&self) -> bool {
        self.throttled
    }

    fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }
}
