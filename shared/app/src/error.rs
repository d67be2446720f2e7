//! What can keep a run from starting.

use unsnag_cloud::{CloudError, describe_error};
use unsnag_engine::{EngineError, Report, StoreError};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The flags or the payload are wrong.
    #[error("{0}")]
    Usage(String),
    /// The configuration, the environment or a file that they name is wrong.
    #[error("{0}")]
    Setup(String),
    #[error(transparent)]
    Cloud(#[from] CloudError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl From<unsnag_provider::Error> for Error {
    fn from(error: unsnag_provider::Error) -> Self {
        match error {
            unsnag_provider::Error::Usage(why) => Self::Usage(why),
            unsnag_provider::Error::Setup(why) => Self::Setup(why),
            unsnag_provider::Error::Cloud(error) => Self::Cloud(error),
        }
    }
}

impl From<EngineError> for Error {
    fn from(error: EngineError) -> Self {
        match error {
            EngineError::Cloud(error) => error.into(),
            EngineError::Store(error) => error.into(),
        }
    }
}

impl From<Error> for Report {
    fn from(error: Error) -> Self {
        Self::of_error(describe_error(&error))
    }
}
