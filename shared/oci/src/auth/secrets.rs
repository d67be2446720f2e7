//! What every way of signing in shares.

use serde::Deserialize;
use unsnag_cloud::{CloudError, ErrorKind};

/// Spelt as the OCI command line's `--auth` spells them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SignIn {
    ApiKey,
    SecurityToken,
    ResourcePrincipal,
    InstancePrincipal,
}

pub(super) fn problem(message: impl Into<String>, hint: &str) -> CloudError {
    CloudError::new(ErrorKind::Credentials, message).with_hint(hint)
}

pub(super) fn read_secret(what: &str, path: &std::path::Path) -> Result<String, CloudError> {
    let text = unsnag_cloud::text::read_file(path, 1 << 20).map(|text| text.trim().to_owned());
    text.map_err(|error| {
        problem(format!("could not read {what} {}: {error}", path.display()), "Check the path and its permissions")
    })
}
