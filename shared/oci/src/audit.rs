//! Audit records. They hold credentials in `identity` and the request's headers, which no model here reads.

use std::collections::BTreeMap;

use jiff::{RoundMode, Timestamp, TimestampRound, Unit};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::Value;
use unsnag_cloud::{CloudError, ErrorKind};

use crate::Client;
use crate::client::Route;
use crate::endpoint::Service;
use crate::error::needing;

/// Audit lists reads too, and cannot filter.
const MOST_PAGES: usize = 200;

/// Any of the three shapes: the Events service's, ListEvents', and Logging's.
#[derive(Debug, Deserialize)]
pub(crate) struct Record {
    #[serde(rename = "eventType", alias = "type", default)]
    pub kind: String,
    #[serde(rename = "eventTime", alias = "time")]
    pub time: Timestamp,
    pub data: Data,
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Data {
    pub compartment_id: Option<String>,
    pub resource_id: Option<String>,
    identity: Identity,
    request: Request,
    response: Response,
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Identity {
    user_agent: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Request {
    action: String,
    path: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Response {
    status: Value,
    headers: BTreeMap<String, Value>,
}

impl Record {
    /// By the user agent and not the principal, since unsnag and Terraform often sign in as the same user.
    pub(crate) fn is_ours(&self) -> bool {
        self.data.identity.user_agent.starts_with("unsnag/")
    }

    pub(crate) fn status(&self) -> Option<u64> {
        let status = &self.data.response.status;
        status.as_u64().or_else(|| status.as_str()?.trim().parse().ok())
    }

    pub(crate) fn call(&self) -> Call {
        Call::parse(&self.request())
    }

    /// The method and path, without a query.
    pub(crate) fn request(&self) -> String {
        let Request { action, path } = &self.data.request;
        format!("{} {}", action.to_ascii_uppercase(), path.split('?').next().unwrap_or_default())
    }

    pub(crate) fn is_accepted_change(&self) -> bool {
        matches!(self.status(), Some(200..300)) && !matches!(self.call().method.as_str(), "GET" | "HEAD" | "")
    }

    pub(crate) fn work_request(&self) -> Option<&str> {
        let mut headers = self.data.response.headers.iter();
        let (_, value) = headers.find(|(name, _)| name.eq_ignore_ascii_case("opc-work-request-id"))?;
        value.get(0).unwrap_or(value).as_str()
    }
}

/// A request's method, and its path after the API's version.
pub(crate) struct Call {
    pub method: String,
    pub segments: Vec<String>,
}

impl Call {
    pub(crate) fn parse(request: &str) -> Self {
        let (method, path) = request.split_once(' ').unwrap_or_default();
        let is_version = |segment: &str| segment.len() == 8 && segment.bytes().all(|byte| byte.is_ascii_digit());
        let after_version =
            path.split('/').skip_while(|segment| !is_version(segment)).skip(1).filter(|it| !it.is_empty());
        let segments = after_version.map(|segment| percent_decode_str(segment).decode_utf8_lossy().into_owned());
        Self { method: method.to_owned(), segments: segments.collect() }
    }
}

/// The changes that others made in a compartment, as far as Audit has processed them.
pub(crate) async fn changes(
    client: &Client,
    compartment: &str,
    from: Timestamp,
    to: Timestamp,
) -> Result<Vec<Record>, CloudError> {
    let whole_minute = |time: Timestamp, mode| {
        let rounded = time.round(TimestampRound::new().smallest(Unit::Minute).mode(mode));
        rounded.map(|time| time.to_string()).map_err(|error| CloudError::new(ErrorKind::Permanent, error.to_string()))
    };
    let end = to.checked_add(jiff::SignedDuration::from_secs(1)).unwrap_or(to);
    let (start, end) = (whole_minute(from.min(to), RoundMode::Floor)?, whole_minute(end, RoundMode::Ceil)?);
    let query = [("compartmentId", compartment), ("startTime", &start), ("endTime", &end)];
    let mut changes = Vec::new();
    let keep =
        |page: Vec<Record>| changes.extend(page.into_iter().filter(|it| it.is_accepted_change() && !it.is_ours()));
    let route = Route::new(Service::Audit, "auditEvents");
    client.each_page(&route, &query, MOST_PAGES, keep).await.map_err(needing("read audit-events"))?;
    Ok(changes)
}
