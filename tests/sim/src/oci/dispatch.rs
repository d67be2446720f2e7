//! What every call passes through: signature, rate limit, route, retry token, etag, and at last Audit.

use std::collections::HashMap;
use std::time::Duration;

use hyper::HeaderMap;
use hyper::header::{CONTENT_TYPE, HeaderValue, USER_AGENT};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::auth::{self, Principal};
use super::error::{Error, Result};
use super::routes::{self, Operation, Route};
use super::{HOME_REGION, Oci, ids};
use crate::faults::Refusal;
use crate::time;
use crate::wire::{Reply, Request, Response};

const RETRY_TOKEN_LIFETIME: Duration = Duration::from_hours(24);
const PIPELINE_AGENT: &str = "Oracle-GoSDK/65.101.0 (go/go1.24.5; linux/amd64) Oracle-TerraformProvider/8.3.0";

#[derive(Default)]
pub(super) struct Traffic {
    requests: u64,
    second: i64,
    requests_this_second: u32,
    /// By operation and token.
    retry_tokens: HashMap<(&'static str, String), FirstAttempt>,
}

struct FirstAttempt {
    request: (String, Value),
    reply: Reply,
    expires: Timestamp,
}

pub(crate) fn serves(request: &Request) -> bool {
    let first = request.path.split('/').nth(1).unwrap_or_default();
    let is_api_version = first.len() == 8 && first.bytes().all(|byte| byte.is_ascii_digit());
    let is_signed = request.header("authorization").is_some_and(|value| value.starts_with("Signature"));
    request.region.is_some() || is_api_version || is_signed || auth::instance::serves(request)
}

pub(super) fn region_of(request: &Request) -> &str {
    request.region.as_deref().unwrap_or(HOME_REGION)
}

impl Oci {
    pub(crate) fn serve(&mut self, request: &Request) -> Response {
        if auth::instance::serves(request) {
            return self.serve_instance_principal(request).unwrap_or_else(|error| Reply::from(error).into());
        }
        match self.authenticate(request) {
            Ok(principal) => self.audited(request, &principal, |oci| {
                oci.throttle()?;
                oci.perform(request)
            }),
            Err(error) => self.stamp(request, error.into()),
        }
        .into()
    }

    pub(crate) fn is_signed(&self, request: &Request) -> bool {
        self.authenticate(request).is_ok()
    }

    pub(crate) fn refuse(&mut self, request: &Request, refusal: &Refusal, audited_already: bool) -> Response {
        match self.authenticate(request) {
            Ok(principal) if !audited_already => self.audited(request, &principal, |_| Err(refusal.into())),
            _ => self.stamp(request, Error::from(refusal).into()),
        }
        .into()
    }

    pub(crate) fn call_as_pipeline(&mut self, method: &str, target: &str, body: Option<Value>) -> Reply {
        let headers = [(USER_AGENT, PIPELINE_AGENT), (CONTENT_TYPE, "application/json")];
        let headers = HeaderMap::from_iter(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
        let request =
            Request::new(method, target, headers, body.map(|body| body.to_string()).unwrap_or_default().into());
        let principal = Principal::pipeline(&self.tenancy);
        self.audited(&request, &principal, |oci| oci.perform(&request))
    }

    fn audited(&mut self, request: &Request, principal: &Principal, act: impl FnOnce(&mut Self) -> Result) -> Reply {
        // Taken first, since the call may delete it.
        let subject = self.audit_subject(request);
        let reply = act(self).unwrap_or_else(Reply::from);
        let reply = self.stamp(request, reply);
        if let Some(subject) = subject {
            self.audit_call(subject, request, principal, &reply);
        }
        reply
    }

    fn stamp(&mut self, request: &Request, reply: Reply) -> Reply {
        self.traffic.requests += 1;
        let hash = ids::hash(&format!("{} {}", self.started, self.traffic.requests)).to_uppercase();
        let id = format!("{}/{}/{}", request.header("opc-request-id").unwrap_or_default(), &hash[..32], &hash[32..]);
        reply.with("opc-request-id", id).with("date", time::http_date(self.now))
    }

    fn throttle(&mut self) -> Result<()> {
        let traffic = &mut self.traffic;
        if std::mem::replace(&mut traffic.second, self.now.as_second()) != traffic.second {
            traffic.requests_this_second = 0;
        }
        traffic.requests_this_second = traffic.requests_this_second.saturating_add(1);
        if traffic.requests_this_second > self.settings.requests_per_second { Err(Error::usual(429)) } else { Ok(()) }
    }

    fn perform(&mut self, request: &Request) -> Result {
        let (route, names) = routes::find(request)?;
        let body = parse_body(request)?;
        let Some(token) = request.header("opc-retry-token").filter(|_| takes_retry_token(route)) else {
            return self.run_handler(route, &names, request, body);
        };
        if !(1..=64).contains(&token.len()) {
            return Err(Error::invalid("opc-retry-token must have 1 to 64 characters."));
        }
        let key = (route.name.as_str(), token.to_owned());
        let this_request = (format!("{} {} {}", request.method, region_of(request), request.path), body.clone());
        match self.traffic.retry_tokens.get(&key).filter(|first| first.expires > self.now) {
            Some(first) if first.request == this_request && !self.has_lost(&first.reply) => Ok(first.reply.clone()),
            Some(_) => {
                Err(Error::new(409, "InvalidatedRetryToken", "The retry token is no longer valid for this request."))
            }
            None => {
                let reply = self.run_handler(route, &names, request, body)?;
                let expires = time::after(self.now, RETRY_TOKEN_LIFETIME);
                let first = FirstAttempt { request: this_request, reply: reply.clone(), expires };
                self.traffic.retry_tokens.insert(key, first);
                Ok(reply)
            }
        }
    }

    /// Whether the resource that a reply returned has been deleted since.
    fn has_lost(&self, reply: &Reply) -> bool {
        reply.body["id"].as_str().is_some_and(|id| self.store.get(id).is_none())
    }

    fn run_handler(&mut self, route: &'static Route, names: &[String], request: &Request, body: Value) -> Result {
        let region = region_of(request);
        let (resource, parts) = match names.split_first() {
            None => (Value::Null, names),
            Some((id, parts)) => {
                let entry = self.store.find(route.kind, region, id).ok_or_else(|| Error::no_such(route.kind, id))?;
                if request.method != "GET" && request.header("if-match").is_some_and(|etag| etag != entry.etag()) {
                    return Err(Error::usual(412));
                }
                (entry.value.clone(), parts)
            }
        };
        let operation = Operation { request, name: &route.name, kind: route.kind, region, resource, parts, body };
        (route.handler)(self, &operation)
    }
}

fn takes_retry_token(route: &Route) -> bool {
    let is_plain_network_update = route.method == "PUT" && route.kind.api() == super::kind::Kind::Subnet.api();
    matches!(route.method, "POST" | "PUT") && !is_plain_network_update
}

fn parse_body(request: &Request) -> Result<Value> {
    if request.body.is_empty() {
        return Ok(json!({}));
    }
    if !request.has_json_content_type() {
        return Err(Error::new(415, "UnsupportedMediaType", "The content type must be application/json."));
    }
    serde_json::from_slice(&request.body)
        .ok()
        .filter(Value::is_object)
        .ok_or_else(|| Error::new(400, "CannotParseRequest", "Incorrectly formatted request."))
}
