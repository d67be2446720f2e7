//! Why an attempt did not end its step.

use std::time::Duration;

use unsnag_cloud::{CloudError, ErrorKind, describe_error};

use crate::incident::ending::Ending;
use crate::{EngineError, Outcome, StoreError};

/// Why an attempt did not end the step.
pub(super) enum Setback {
    /// Worth a bounded number of tries.
    Transient {
        why: String,
        retry_after: Option<Duration>,
    },
    /// Worth waiting for, as long as the budget lasts.
    NotYet(String),
    Final(Ending),
}

impl From<CloudError> for Setback {
    fn from(error: CloudError) -> Self {
        match error.kind {
            _ if error.throttled => Self::NotYet(error.to_string()),
            ErrorKind::Transient | ErrorKind::Conflict => {
                Self::Transient { why: error.to_string(), retry_after: error.retry_after }
            }
            _ => Self::Final(Ending::new(Outcome::Failed, error.to_string())),
        }
    }
}

impl From<StoreError> for Setback {
    fn from(error: StoreError) -> Self {
        Self::Transient { why: describe_error(&error), retry_after: None }
    }
}

impl From<EngineError> for Setback {
    fn from(error: EngineError) -> Self {
        match error {
            EngineError::Cloud(error) => error.into(),
            EngineError::Store(error) => error.into(),
        }
    }
}
