//! What can keep a scope from being opened.

use unsnag_cloud::CloudError;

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
}
