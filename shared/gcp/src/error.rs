//! Google's refusals, sorted by what to do about them.

use reqwest::header::HeaderMap;
use serde::Deserialize;
use serde_json::Value;
use unsnag_cloud::answers::retry_after;
use unsnag_cloud::{CloudError, ErrorKind};

pub(crate) const API_DISABLED: &str = "SERVICE_DISABLED";

/// One cause of a failed call or operation.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Cause {
    #[serde(alias = "code")]
    reason: String,
    pub message: String,
}

pub(crate) fn refusal(status: u16, headers: &HeaderMap, body: &[u8]) -> CloudError {
    let body: Value = serde_json::from_slice(body).unwrap_or_default();
    let error = &body["error"];
    let reasons = [&error["errors"][0]["reason"], &error["details"][0]["reason"], &error["status"]];
    let reason = reasons.into_iter().find_map(Value::as_str).unwrap_or_default().to_owned();
    let cause = Cause { reason, message: error["message"].as_str().unwrap_or_default().to_owned() };
    CloudError { retry_after: retry_after(headers), ..cause.into_error(status) }
}

impl Cause {
    pub(crate) fn into_error(self, status: u16) -> CloudError {
        // A call says `resourceNotReady` where an operation says `RESOURCE_NOT_READY`.
        let reason = self.reason.replace('_', "").to_ascii_lowercase();
        let throttled = status == 429 || reason.ends_with("ratelimitexceeded") || reason.ends_with("rateexceeded");
        let kind = match (status, reason.as_str()) {
            (_, "resourceinusebyanotherresource") | (409 | 412, _) => ErrorKind::Conflict,
            (_, "resourcenotready" | "internalerror") | (408 | 429 | 500 | 502..=504, _) => ErrorKind::Transient,
            _ if throttled => ErrorKind::Transient,
            (_, "resourcenotfound") | (404, _) => ErrorKind::NotFound,
            (401, _) => ErrorKind::Credentials,
            (403, _) => ErrorKind::Forbidden,
            _ => ErrorKind::Permanent,
        };
        let words = format!("Google answered {status} {}: {}", self.reason, self.message);
        let error = CloudError { throttled, ..CloudError::new(kind, words.trim_end_matches([':', ' '])) };
        match reason.as_str() {
            "accessnotconfigured" | "servicedisabled" => {
                CloudError { code: Some(API_DISABLED.to_owned()), ..error.with_hint("Enable the API in the project") }
            }
            _ => error,
        }
    }
}

/// Adds the permission that a refused call most likely lacks.
pub(crate) fn needing(permission: &str) -> impl Fn(CloudError) -> CloudError {
    move |error| match error.kind {
        ErrorKind::Forbidden if error.hint.is_none() => error.with_hint(format!("Grant unsnag {permission}")),
        _ => error,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn kind(status: u16, reason: &str) -> ErrorKind {
        let body = json!({"error": {"code": status, "message": "no", "errors": [{"reason": reason}]}});
        refusal(status, &HeaderMap::new(), body.to_string().as_bytes()).kind
    }

    #[test]
    fn the_reason_tells_apart_refusals_with_one_status() {
        assert_eq!(kind(403, "rateLimitExceeded"), ErrorKind::Transient);
        assert_eq!(kind(403, "forbidden"), ErrorKind::Forbidden);
        assert_eq!(kind(400, "resourceNotReady"), ErrorKind::Transient);
        assert_eq!(kind(400, "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE"), ErrorKind::Conflict);
        assert_eq!(kind(400, "invalid"), ErrorKind::Permanent);
    }

    #[test]
    fn a_body_that_is_not_json_is_sorted_by_its_status() {
        let error = refusal(502, &HeaderMap::new(), b"<html>Bad Gateway</html>");
        assert_eq!((error.kind, error.message.as_str()), (ErrorKind::Transient, "Google answered 502"));
    }
}
