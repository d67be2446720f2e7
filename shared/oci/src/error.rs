//! OCI's refusals, sorted by what to do about them.

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde::Deserialize;
use unsnag_cloud::answers::retry_after;
use unsnag_cloud::{CloudError, ErrorKind};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Body {
    code: String,
    message: String,
}

pub(crate) fn refusal(status: StatusCode, headers: &HeaderMap, body: &[u8]) -> CloudError {
    let Body { code, message } = serde_json::from_slice(body).unwrap_or_default();
    let kind = match status.as_u16() {
        401 => ErrorKind::Credentials,
        403 => ErrorKind::Forbidden,
        404 => ErrorKind::NotFound,
        409 | 412 => ErrorKind::Conflict,
        429 | 500 | 502..=504 => ErrorKind::Transient,
        _ => ErrorKind::Permanent,
    };
    let words = format!("OCI answered {} {code}: {message}", status.as_u16());
    CloudError {
        code: Some(code),
        throttled: status == StatusCode::TOO_MANY_REQUESTS,
        retry_after: retry_after(headers),
        ..CloudError::new(kind, words.trim_end_matches([':', ' ']))
    }
}

/// Adds the policy statement that a refused call most likely lacks.
pub(crate) fn needing(grant: &str) -> impl Fn(CloudError) -> CloudError {
    move |error| match error.kind {
        ErrorKind::Forbidden | ErrorKind::NotFound => {
            error.with_hint(format!("Check that a policy lets unsnag `{grant}`"))
        }
        _ => error,
    }
}
