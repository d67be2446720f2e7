//! Signed, paced calls to one region.

use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::header::HeaderMap;
use reqwest::{Method, Request};
use serde::de::DeserializeOwned;
use serde_json::Value;
use unsnag_cloud::answers::{self, unanswered};
use unsnag_cloud::{CloudError, ErrorKind, Pacer, Pages, Platform, Skew, with_retries};
use uuid::Uuid;

use crate::Credentials;
use crate::endpoint::{Endpoints, Service};
use crate::error::refusal;

// OCI publishes no rates. These stay well below what Terraform sends by default.
const READS_PER_SECOND: u32 = 40;
const CHANGES_PER_SECOND: u32 = 5;
const READ_RETRIES: usize = 3;

pub struct Client {
    pub(crate) platform: Platform,
    pub(crate) credentials: Arc<Credentials>,
    pub(crate) endpoints: Endpoints,
    reads: Pacer,
    pub(crate) changes: Pacer,
    pub(crate) skew: Skew,
}

/// A path under a service's base URL.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Route {
    service: Service,
    path: String,
}

const IN_A_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_').remove(b':');

impl Route {
    pub(crate) fn new(service: Service, collection: &str) -> Self {
        Self { service, path: String::new() }.join(collection)
    }

    /// Adds one segment, whatever its text.
    pub(crate) fn join(mut self, segment: &str) -> Self {
        self.path = format!("{}/{}", self.path, utf8_percent_encode(segment, IN_A_SEGMENT));
        self
    }
}

pub(crate) struct Reply {
    headers: HeaderMap,
    pub body: Vec<u8>,
}

/// What makes a change safe to send.
#[derive(Clone, Copy, Default)]
pub(crate) struct Conditions<'a> {
    pub etag: Option<&'a str>,
    pub retry_token: Option<Uuid>,
}

impl Client {
    pub fn new(platform: &Platform, credentials: Arc<Credentials>, region: &str) -> Result<Self, CloudError> {
        let endpoints = Endpoints::new(&credentials.tenancy, region, platform.environment.get(Endpoints::OVERRIDE))
            .map_err(|why| CloudError::new(ErrorKind::Permanent, why))?;
        let pacer = |rate| Pacer::per_second(platform, rate);
        let (reads, changes) = (pacer(READS_PER_SECOND), pacer(CHANGES_PER_SECOND));
        Ok(Self { platform: platform.clone(), credentials, endpoints, reads, changes, skew: Skew::default() })
    }

    pub(crate) async fn read(&self, route: &Route, query: &[(&str, &str)]) -> Result<Reply, CloudError> {
        self.fetch(route, query, None).await
    }

    /// A POST that changes nothing, and so may be repeated as a read is.
    pub(crate) async fn ask(&self, route: &Route, body: &Value) -> Result<Reply, CloudError> {
        self.fetch(route, &[], Some(body)).await
    }

    async fn fetch(&self, route: &Route, query: &[(&str, &str)], body: Option<&Value>) -> Result<Reply, CloudError> {
        let attempt = || async {
            self.reads.turn().await;
            let request = match body {
                Some(body) => self.request(Method::POST, route)?.json(body),
                None => self.request(Method::GET, route)?,
            };
            self.call(request.query(query)).await.inspect_err(|error| self.reads.heed(error))
        };
        with_retries(&self.platform.clock, READ_RETRIES, attempt).await
    }

    pub(crate) async fn get<T: DeserializeOwned>(&self, route: &Route) -> Result<T, CloudError> {
        self.read(route, &[]).await?.parse()
    }

    /// Every page, or an error: half a list is worse than none.
    pub(crate) async fn list<T: DeserializeOwned>(
        &self,
        route: &Route,
        query: &[(&str, &str)],
    ) -> Result<Vec<T>, CloudError> {
        let mut items = Vec::new();
        self.pages(route, query, None, Pages::default(), |page| items.extend(page)).await?;
        Ok(items)
    }

    /// The start of a sorted list.
    pub(crate) async fn list_while<T: DeserializeOwned>(
        &self,
        route: &Route,
        query: &[(&str, &str)],
        is_wanted: impl Fn(&T) -> bool,
    ) -> Result<Vec<T>, CloudError> {
        let (mut items, mut pages) = (Vec::new(), Pages::default());
        loop {
            let (page, next) = self.page::<T>(route, query, None, &pages).await?;
            let goes_on = page.iter().all(&is_wanted) && pages.advance(next.as_deref())?;
            items.extend(page.into_iter().filter(&is_wanted));
            if !goes_on {
                return Ok(items);
            }
        }
    }

    pub(crate) async fn each_page<T: DeserializeOwned>(
        &self,
        route: &Route,
        query: &[(&str, &str)],
        most_pages: usize,
        take: impl FnMut(Vec<T>),
    ) -> Result<(), CloudError> {
        self.pages(route, query, None, Pages::at_most(most_pages), take).await
    }

    /// Every page of the answer to a POST that changes nothing.
    pub(crate) async fn search<T: DeserializeOwned>(&self, route: &Route, body: &Value) -> Result<Vec<T>, CloudError> {
        let mut items = Vec::new();
        self.pages(route, &[("limit", "1000")], Some(body), Pages::default(), |page| items.extend(page)).await?;
        Ok(items)
    }

    async fn pages<T: DeserializeOwned>(
        &self,
        route: &Route,
        query: &[(&str, &str)],
        body: Option<&Value>,
        mut pages: Pages,
        mut take: impl FnMut(Vec<T>),
    ) -> Result<(), CloudError> {
        loop {
            let (page, next) = self.page(route, query, body, &pages).await?;
            take(page);
            if !pages.advance(next.as_deref())? {
                return Ok(());
            }
        }
    }

    async fn page<T: DeserializeOwned>(
        &self,
        route: &Route,
        query: &[(&str, &str)],
        body: Option<&Value>,
        pages: &Pages,
    ) -> Result<(Vec<T>, Option<String>), CloudError> {
        let query: Vec<_> = query.iter().copied().chain(pages.token().map(|page| ("page", page))).collect();
        let reply = self.fetch(route, &query, body).await?;
        let mut body = reply.json()?;
        Ok((typed(body.get_mut("items").map(Value::take).unwrap_or(body))?, reply.header("opc-next-page")))
    }

    /// Sends a change once. Only the executor may repeat it, since it first reads and judges again.
    pub(crate) async fn change(
        &self,
        method: Method,
        route: &Route,
        body: Option<&Value>,
        conditions: Conditions<'_>,
    ) -> Result<Reply, CloudError> {
        let mut request = self.request(method, route)?;
        if let Some(body) = body {
            request = request.json(body);
        }
        if let Some(etag) = conditions.etag {
            request = request.header("if-match", etag);
        }
        if let Some(token) = conditions.retry_token {
            request = request.header("opc-retry-token", token.to_string());
        }
        self.call(request).await.inspect_err(|error| self.changes.heed(error))
    }

    /// Writes an object unless its name is taken. A repeat is harmless: it loses to its own first try.
    pub(crate) async fn create_object(&self, route: &Route, body: &[u8]) -> Result<Reply, CloudError> {
        self.call(self.request(Method::PUT, route)?.header("if-none-match", "*").body(body.to_vec())).await
    }

    fn request(&self, method: Method, route: &Route) -> Result<reqwest::RequestBuilder, CloudError> {
        // A URL parser would resolve these, and so aim the call at the parent resource.
        if route.path.split('/').skip(1).any(|segment| matches!(segment, "" | "." | "..")) {
            return Err(CloudError::new(ErrorKind::Permanent, format!("{} is not a resource's path", route.path)));
        }
        Ok(self.platform.http.request(method, self.endpoints.base(route.service) + &route.path))
    }

    async fn call(&self, request: reqwest::RequestBuilder) -> Result<Reply, CloudError> {
        let mut request = request.build().map_err(unanswered)?;
        let signer = self.credentials.signer().await?;
        let sent = self.platform.clock.now();
        signer.sign(&mut request, sent)?;
        let reply = send(&self.platform.http, request).await.map_err(|error| match error.kind {
            ErrorKind::Credentials => error.with_hint(signer.if_refused),
            _ => error,
        })?;
        self.skew.note(&reply.headers, sent, self.platform.clock.now());
        Ok(reply)
    }
}

pub(crate) async fn send(http: &reqwest::Client, request: Request) -> Result<Reply, CloudError> {
    let response = http.execute(request).await.map_err(unanswered)?;
    let (status, headers) = (response.status(), response.headers().clone());
    let body = response.bytes().await.map_err(unanswered)?;
    if status.is_success() { Ok(Reply { headers, body: body.into() }) } else { Err(refusal(status, &headers, &body)) }
}

impl Reply {
    pub(crate) fn header(&self, name: &str) -> Option<String> {
        Some(self.headers.get(name)?.to_str().ok()?.to_owned()).filter(|value| !value.is_empty())
    }

    pub(crate) fn json(&self) -> Result<Value, CloudError> {
        serde_json::from_slice(&self.body)
            .map_err(|_| CloudError::new(ErrorKind::Transient, "OCI's answer is not JSON"))
    }

    pub(crate) fn parse<T: DeserializeOwned>(&self) -> Result<T, CloudError> {
        typed(self.json()?)
    }
}

/// OCI writes an absent field as null or not at all, so the models need only know the second.
pub(crate) fn typed<T: DeserializeOwned>(mut value: Value) -> Result<T, CloudError> {
    drop_nulls(&mut value);
    answers::typed(value)
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
