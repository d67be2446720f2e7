//! Requests and replies as the services see them, apart from any HTTP library.

use std::collections::BTreeMap;

use hyper::HeaderMap;
use hyper::body::Bytes;
use serde_json::Value;

pub(crate) struct Request {
    pub method: String,
    /// Path and query exactly as sent, which is what signatures cover.
    pub target: String,
    /// From a `/regions/<region>` prefix.
    pub region: Option<String>,
    /// Without that prefix, and still percent-encoded.
    pub path: String,
    pub query: String,
    pub parameters: Vec<(String, String)>,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// The cluster at whose API server it arrived.
    pub cluster: Option<String>,
    /// The secret of the STS session whose key and token it bears.
    pub session_secret: Option<String>,
}

impl Request {
    pub(crate) fn new(method: &str, target: &str, headers: HeaderMap, body: Bytes) -> Self {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let (region, path) = match path.strip_prefix("/regions/").and_then(|rest| rest.split_once('/')) {
            Some((region, rest)) => (Some(region.to_owned()), format!("/{rest}")),
            None => (None, path.to_owned()),
        };
        let parameters = url::form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        Self {
            method: method.into(),
            target: target.into(),
            region,
            path,
            query: query.into(),
            parameters,
            headers,
            body,
            cluster: None,
            session_secret: None,
        }
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub(crate) fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub(crate) fn has_json_content_type(&self) -> bool {
        self.header("content-type").is_some_and(|value| value.to_ascii_lowercase().starts_with("application/json"))
    }
}

pub(crate) fn percent_decode(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// A JSON API's answer.
#[derive(Clone, Debug)]
pub struct Reply {
    pub status: u16,
    /// Names are in lower case.
    pub headers: BTreeMap<String, String>,
    /// Null when there is none.
    pub body: Value,
}

impl Reply {
    pub(crate) fn new(status: u16, body: Value) -> Self {
        Self { status, headers: BTreeMap::new(), body }
    }

    pub(crate) fn ok(body: Value) -> Self {
        Self::new(200, body)
    }

    pub(crate) fn empty(status: u16) -> Self {
        Self::new(status, Value::Null)
    }

    pub(crate) fn with(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.insert(name.into(), value.into());
        self
    }
}

pub(crate) struct Response {
    pub status: u16,
    pub headers: BTreeMap<String, String>,
    pub body: Bytes,
}

impl Response {
    pub(crate) fn new(status: u16, content_type: &str, body: impl Into<Bytes>) -> Self {
        Self { status, headers: BTreeMap::from([("content-type".into(), content_type.into())]), body: body.into() }
    }

    pub(crate) fn empty(status: u16) -> Self {
        Self { status, headers: BTreeMap::new(), body: Bytes::new() }
    }

    pub(crate) fn text(status: u16, body: impl Into<String>) -> Self {
        Self::new(status, "text/plain", body.into())
    }

    pub(crate) fn json(status: u16, body: &Value) -> Self {
        Self::new(status, "application/json", body.to_string())
    }

    pub(crate) fn with(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.insert(name.into(), value.into());
        self
    }
}

impl From<Reply> for Response {
    fn from(reply: Reply) -> Self {
        let mut response = match reply.body {
            Value::Null => Self::empty(reply.status),
            Value::String(text) if reply.headers.contains_key("content-type") => Self::text(reply.status, text),
            body => Self::json(reply.status, &body),
        };
        response.headers.extend(reply.headers);
        response
    }
}
