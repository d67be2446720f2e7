//! OCI's refusals, sorted by what to do about them.

use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::{HeaderMap, RETRY_AFTER};
use serde::Deserialize;
use unsnag_engine::{CloudError, ErrorKind, describe_error};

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
        429 | 500 | 502..=504 => ErrorKind::Passing,
        _ => ErrorKind::Lasting,
    };
    let seconds = headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
    let words = format!("OCI answered {} {code}: {message}", status.as_u16());
    CloudError {
        retry_after: seconds.map(Duration::from_secs),
        ..CloudError::new(kind, words.trim_end_matches([':', ' ']))
    }
}

/// Whether it is a refusal with this code of OCI's.
pub(crate) fn has_code(error: &CloudError, code: &str) -> bool {
    error.message.strip_prefix("OCI answered ").and_then(|rest| rest.split([' ', ':']).nth(1)) == Some(code)
}

pub(crate) fn unanswered(error: reqwest::Error) -> CloudError {
    let host = error.url().and_then(|url| url.host_str()).unwrap_or("OCI").to_owned();
    CloudError::new(ErrorKind::Passing, format!("no answer from {host}: {}", describe_error(&error.without_url())))
}

/// Adds the policy statement that a refused call most likely lacks.
pub(crate) fn needing(grant: &str) -> impl Fn(CloudError) -> CloudError {
    move |error| match error.kind {
        ErrorKind::Forbidden | ErrorKind::NotFound => {
            error.with_mend(format!("Check that a policy lets unsnag `{grant}`"))
        }
        _ => error,
    }
}

/// Turns "not found" into nothing. On OCI that also means "forbidden", so it is never proof that an owner is gone.
pub(crate) fn found<T>(result: Result<T, CloudError>) -> Result<Option<T>, CloudError> {
    match result {
        Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}
