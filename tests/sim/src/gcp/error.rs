use std::fmt::Display;

use serde_json::{Value, json};

use super::link::Link;

pub(super) type Result<T = Value> = std::result::Result<T, Error>;

#[derive(Clone, Debug)]
pub(super) struct Error {
    pub status: u16,
    pub reason: String,
    pub message: String,
    detail: Option<&'static str>,
}

impl Error {
    pub(super) fn new(status: u16, reason: &str, message: impl Into<String>) -> Self {
        Self { status, reason: reason.into(), message: message.into(), detail: None }
    }

    pub(super) fn usual(status: u16) -> Self {
        let (reason, message) = match status {
            400 => ("invalid", "The request is not valid."),
            401 => ("authError", "Request had invalid authentication credentials."),
            403 => ("forbidden", "The caller does not have permission."),
            404 => ("notFound", "The requested URL was not found on this server."),
            409 => ("alreadyExists", "The resource already exists."),
            411 => ("required", "POST requests require a Content-length header."),
            412 => ("conditionNotMet", "The fingerprint is either invalid or the resource has changed."),
            429 => ("rateLimitExceeded", "Rate Limit Exceeded"),
            503 => ("backendError", "The service is currently unavailable."),
            _ => ("internalError", "Internal error. Please try again or contact Google Support."),
        };
        Self::new(status, reason, message)
    }

    pub(super) fn invalid(field: &str, value: &str, why: &str) -> Self {
        Self::new(400, "invalid", format!("Invalid value for field '{field}': '{value}'. {why}").trim_end())
    }

    pub(super) fn not_found(path: impl Display) -> Self {
        Self::new(404, "notFound", format!("The resource '{path}' was not found"))
    }

    pub(super) fn not_ready(link: &Link) -> Self {
        Self::new(400, "resourceNotReady", format!("The resource '{link}' is not ready"))
    }

    pub(super) fn in_use(link: &Link, user: &str) -> Self {
        let message = format!("The {} resource '{link}' is already being used by '{user}'", link.kind.snake_case());
        Self::new(400, "resourceInUseByAnotherResource", message)
    }

    pub(super) fn too_fast() -> Self {
        Self { status: 403, detail: Some("RATE_LIMIT_EXCEEDED"), ..Self::usual(429) }
    }

    pub(super) fn too_many_operations() -> Self {
        Self { detail: Some("CONCURRENT_OPERATIONS_QUOTA_EXCEEDED"), ..Self::too_fast() }
    }

    /// The number and name of the matching `google.rpc.Code`.
    pub(super) fn rpc_code(&self) -> (u8, &'static str) {
        match (self.status, self.reason.as_str()) {
            (_, "failedPrecondition") | (412, _) => (9, "FAILED_PRECONDITION"),
            (_, "quotaExceeded") | (429, _) => (8, "RESOURCE_EXHAUSTED"),
            (401, _) => (16, "UNAUTHENTICATED"),
            (403, _) => (7, "PERMISSION_DENIED"),
            (404, _) => (5, "NOT_FOUND"),
            (409, _) => (6, "ALREADY_EXISTS"),
            (400..500, _) => (3, "INVALID_ARGUMENT"),
            (503, _) => (14, "UNAVAILABLE"),
            _ => (13, "INTERNAL"),
        }
    }

    /// The same cause as an operation spells it.
    pub(super) fn operation_code(&self) -> &'static str {
        match self.reason.as_str() {
            "resourceInUseByAnotherResource" => "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE",
            "notFound" => "RESOURCE_NOT_FOUND",
            "quotaExceeded" => "QUOTA_EXCEEDED",
            "invalid" => "INVALID_USAGE",
            _ => "INTERNAL_ERROR",
        }
    }

    /// Compute Engine's older format.
    pub(super) fn compute_body(&self) -> Value {
        let is_limit = matches!(self.reason.as_str(), "rateLimitExceeded" | "accessNotConfigured");
        let domain = if is_limit { "usageLimits" } else { "global" };
        let mut body = self.rpc_body();
        body["error"]["errors"] = json!([{"message": self.message, "domain": domain, "reason": self.reason}]);
        if !is_limit && self.status != 401 {
            body["error"] = crate::json::without(body["error"].take(), &["status"]);
        }
        body
    }

    pub(super) fn rpc_body(&self) -> Value {
        let mut error = json!({"code": self.status, "message": self.message, "status": self.rpc_code().1});
        if let Some(reason) = self.detail.or((self.reason == "accessNotConfigured").then_some("SERVICE_DISABLED")) {
            let kind = "type.googleapis.com/google.rpc.ErrorInfo";
            error["details"] = json!([{"@type": kind, "reason": reason, "domain": "googleapis.com"}]);
        }
        json!({"error": error})
    }
}
