//! What every source of tokens shares.

use jiff::Timestamp;
use unsnag_cloud::{CloudError, ErrorKind};

/// Without the second, GKE knows a service account only by its number, and no binding to its address applies.
pub(super) const SCOPES: [&str; 2] =
    ["https://www.googleapis.com/auth/cloud-platform", "https://www.googleapis.com/auth/userinfo.email"];

pub(super) const SIGN_IN: &str = "Run `gcloud auth login`";

#[derive(Clone)]
pub(super) struct Token {
    pub(super) value: String,
    pub(super) expires: Timestamp,
}

pub(super) fn unusable(why: impl Into<String>) -> CloudError {
    CloudError::new(ErrorKind::Credentials, why)
}
