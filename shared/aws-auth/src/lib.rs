//! The one AWS credential chain, which scans, stores, secrets and queues all use. It can change no resource.

mod chain;
mod session;
mod settings;
mod signing;
mod transport;

pub use crate::chain::Role;
pub use aws_credential_types::Credentials;
pub use session::Session;
pub use settings::Settings;
use unsnag_cloud::{CloudError, ErrorKind};

fn unusable(why: impl Into<String>) -> CloudError {
    CloudError::new(ErrorKind::Credentials, why).with_hint("Run `aws login`, `aws sso login` or `aws configure`")
}
