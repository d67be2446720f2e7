//! What every client does with an answer over HTTP, or with the lack of one.

use std::time::Duration;

use reqwest::header::{HeaderMap, RETRY_AFTER};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{CloudError, ErrorKind, describe_error};

/// Names only the host, since the rest of a URL can be a secret.
pub fn unanswered(error: reqwest::Error) -> CloudError {
    let host = error.url().and_then(|url| url.host_str()).unwrap_or("the cloud").to_owned();
    CloudError::new(ErrorKind::Transient, format!("no answer from {host}: {}", describe_error(&error.without_url())))
}

pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    Duration::try_from_secs_f64(headers.get(RETRY_AFTER)?.to_str().ok()?.parse().ok()?).ok()
}

/// Turns "not found" into nothing. Where that also means "forbidden", it is never proof that an owner is gone.
pub fn found<T>(result: Result<T, CloudError>) -> Result<Option<T>, CloudError> {
    match result {
        Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

pub fn typed<T: DeserializeOwned>(value: Value) -> Result<T, CloudError> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        CloudError::new(ErrorKind::Permanent, format!("unexpected JSON at {}: {}", error.path(), error.inner()))
    })
}
