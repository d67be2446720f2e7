//! What every call passes through: token, rate limit, body, route, field mask, and the audit of a refusal.

mod connectors;
mod directory;
mod dns;
mod rates;

use hyper::HeaderMap;
use hyper::header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderValue, USER_AGENT};
use serde_json::{Value, json};

use super::error::{Error, Result};
use super::field_mask::FieldMask;
use super::{Gcp, auth, compute};
use crate::faults::Refusal;
use crate::time;
use crate::wire::{Reply, Request, Response, percent_decode};

const COMPUTE_PREFIX: &str = "/compute/v1/projects/";
const GKE_PREFIX: &str = "/v1/projects/";
pub(super) const DIRECTORY_PREFIX: &str = "/v3/";
const DNS_PREFIX: &str = "/dns/v1/projects/";
const PIPELINE_AGENT: &str = "Terraform/1.11.5 Terraform-Plugin-SDK/2.37.0 terraform-provider-google/7.33.0";

pub(super) use rates::Traffic;

pub(super) struct Call<'a> {
    pub request: &'a Request,
    /// An e-mail address.
    pub caller: &'a str,
    pub body: Value,
}

pub(crate) fn serves(request: &Request) -> bool {
    is_compute(request)
        || is_dns(request)
        || [GKE_PREFIX, DIRECTORY_PREFIX].iter().any(|it| request.path.starts_with(it))
        || auth::serves(request)
}

pub(super) fn is_compute(request: &Request) -> bool {
    request.path.starts_with("/compute/")
}

pub(super) fn is_dns(request: &Request) -> bool {
    request.path.starts_with(DNS_PREFIX)
}

/// The path's segments from the project on.
pub(super) fn segments(request: &Request) -> Vec<String> {
    let rest =
        [COMPUTE_PREFIX, GKE_PREFIX, DNS_PREFIX].into_iter().find_map(|prefix| request.path.strip_prefix(prefix));
    rest.into_iter().flat_map(|rest| rest.split('/')).map(percent_decode).collect()
}

impl Gcp {
    pub(crate) fn serve(&mut self, request: &Request) -> Response {
        if auth::serves(request) {
            return self.serve_tokens(request);
        }
        let result = match self.caller(request) {
            Some(caller) => self.throttle(request).and_then(|()| self.perform(request, &caller)),
            None if request.header("authorization").is_none() => Err(Error::new(401, "required", "Login Required.")),
            None => Err(Error::usual(401)),
        };
        self.reply(request, result).into()
    }

    pub(crate) fn refuse(&mut self, request: &Request, refusal: &Refusal, audited_already: bool) -> Response {
        let mut error = match (refusal.status, refusal.code.as_deref()) {
            (403, Some("rateLimitExceeded")) => Error::too_fast(),
            (403, None) => compute::forbidden(request).unwrap_or_else(|| Error::usual(403)),
            (status, _) => Error::usual(status),
        };
        error.reason = refusal.code.clone().unwrap_or(error.reason);
        error.message = refusal.message.clone().unwrap_or(error.message);
        if let Some(caller) = self.caller(request).filter(|_| !audited_already) {
            self.audit_refusal(&Call { request, caller: &caller, body: json!({}) }, &error);
        }
        self.reply(request, Err(error)).into()
    }

    pub(super) fn call_as_pipeline(&mut self, method: &str, target: &str, body: Option<Value>) -> Reply {
        let body = body.map(|body| body.to_string()).unwrap_or_default();
        let headers = HeaderMap::from_iter([
            (USER_AGENT, HeaderValue::from_static(PIPELINE_AGENT)),
            (CONTENT_TYPE, HeaderValue::from_static("application/json")),
            (CONTENT_LENGTH, body.len().into()),
        ]);
        let request = Request::new(method, target, headers, body.into());
        let result = self.perform(&request, &self.account(auth::PIPELINE));
        self.reply(&request, result)
    }

    fn reply(&self, request: &Request, result: Result) -> Reply {
        match result {
            Ok(body) => Reply::ok(body),
            Err(error) if is_compute(request) => Reply::new(error.status, error.compute_body()),
            Err(error) => Reply::new(error.status, error.rpc_body()),
        }
        .with("date", time::http_date(self.now))
    }

    fn perform(&mut self, request: &Request, caller: &str) -> Result {
        let parse_mask = |text| FieldMask::parse(text).ok_or_else(|| Error::invalid("fields", text, ""));
        let mask = request.parameter("fields").map(parse_mask).transpose()?;
        if let Some(path) = request.path.strip_prefix(DIRECTORY_PREFIX) {
            return self.serve_directory(request, path);
        }
        let call = Call { request, caller, body: parse_body(request)? };
        let segments = segments(request);
        let segments: Vec<_> = segments.iter().map(String::as_str).collect();
        let result = match segments[..] {
            _ if is_dns(request) => self.serve_dns(&call, &segments),
            [_, _, "connectors" | "managedZones", ..] | [_, _, _, "connectors", ..] if is_compute(request) => {
                Err(Error::usual(404))
            }
            _ if is_compute(request) => self.serve_compute(&call, &segments),
            [project, "locations"] if request.method == "GET" => self.list_connector_locations(project),
            [project, "locations", region, "connectors"] if request.method == "GET" => {
                self.list_connectors(project, region)
            }
            _ => self.serve_gke(&call, &segments),
        };
        let body = result.inspect_err(|error| self.audit_refusal(&call, error))?;
        Ok(match mask {
            Some(mask) => mask.apply(body),
            None => body,
        })
    }
}

fn parse_body(request: &Request) -> Result {
    if request.method == "POST" && request.header("content-length").or(request.header("transfer-encoding")).is_none() {
        return Err(Error::usual(411));
    }
    if request.body.is_empty() {
        return Ok(json!({}));
    }
    serde_json::from_slice(&request.body)
        .ok()
        .filter(|body: &Value| body.is_object() && request.has_json_content_type())
        .ok_or_else(|| Error::new(400, "parseError", "Invalid JSON payload received."))
}
