//! Paced calls to Compute Engine and GKE. URLs are built from the configured base, never taken from an answer.

use std::sync::Arc;

use reqwest::RequestBuilder;
use serde::de::DeserializeOwned;
use serde_json::Value;
use unsnag_cloud::answers::{typed, unanswered};
use unsnag_cloud::{CloudError, Environment, ErrorKind, Pacer, Pages, Platform, Skew, TokenBucket, with_retries};
use url::Url;
use uuid::Uuid;

use crate::Credentials;
use crate::error::refusal;

// Compute Engine's default quotas for a minute, which a project shares with its controllers. Its groups for reads,
// lists and operations each have the first, and are paced here as one.
const READS: u32 = 1_500;
const AGGREGATED_LISTS: u32 = 750;
const CHANGES: u32 = 1_500;
/// Resource Manager's quota for its lists.
const DIRECTORY_READS: u32 = 600;
const READ_RETRIES: usize = 3;

#[derive(Clone, Copy)]
pub(crate) enum Api {
    Compute,
    Container,
    /// Resource Manager's version 3, which has the folders.
    Directory,
    Dns,
    Logging,
    PubSub,
    ResourceManager,
    SecretManager,
    VpcAccess,
}

pub struct Client {
    pub(crate) platform: Platform,
    credentials: Arc<Credentials>,
    base: Option<String>,
    reads: Pacer,
    aggregated_lists: Pacer,
    directory_reads: Pacer,
    pub(crate) changes: Pacer,
    pub(crate) skew: Skew,
}

impl Client {
    pub fn new(platform: &Platform, credentials: Arc<Credentials>) -> Result<Self, CloudError> {
        let base = base_url(&platform.environment, "UNSNAG_GCP_ENDPOINT")?;
        let pacer = |calls| Pacer::sharing(platform, TokenBucket::per_minute(calls));
        Ok(Self {
            platform: platform.clone(),
            credentials,
            base,
            reads: pacer(READS),
            aggregated_lists: pacer(AGGREGATED_LISTS),
            directory_reads: pacer(DIRECTORY_READS),
            changes: pacer(CHANGES),
            skew: Skew::default(),
        })
    }

    pub(crate) async fn token(&self) -> Result<String, CloudError> {
        with_retries(&self.platform.clock, 1, || self.credentials.token()).await
    }

    /// `path` starts at `projects/`.
    pub(crate) async fn get<T: DeserializeOwned>(&self, api: Api, path: &str) -> Result<T, CloudError> {
        typed(self.read(api, path, &[]).await?)
    }

    /// Hands over every page of a listing, or fails. A short or empty page is not the end.
    pub(crate) async fn each_page(
        &self,
        api: Api,
        path: &str,
        take: impl FnMut(Value) -> Result<(), CloudError>,
    ) -> Result<(), CloudError> {
        self.each_matching(api, path, None, take).await
    }

    pub(crate) async fn each_matching(
        &self,
        api: Api,
        path: &str,
        filter: Option<(&str, &str)>,
        mut take: impl FnMut(Value) -> Result<(), CloudError>,
    ) -> Result<(), CloudError> {
        let mut pages = Pages::default();
        loop {
            let query = Vec::from_iter(pages.token().map(|token| ("pageToken", token)).into_iter().chain(filter));
            let page = self.read(api, path, &query).await?;
            let goes_on = pages.advance(page["nextPageToken"].as_str())?;
            take(page)?;
            if !goes_on {
                return Ok(());
            }
        }
    }

    /// Sends a deletion once. Only the executor may repeat it, since it first reads and judges again.
    pub(crate) async fn delete<T: DeserializeOwned>(&self, path: &str, request_id: Uuid) -> Result<T, CloudError> {
        let request = self.platform.http.delete(self.url(Api::Compute, path));
        let sent = self.call(request.query(&[("requestId", request_id.to_string())])).await;
        typed(sent.inspect_err(|error| self.changes.heed(error))?)
    }

    /// Sends a POST once.
    pub(crate) async fn post(&self, api: Api, path: &str, body: &Value, id: Option<Uuid>) -> Result<Value, CloudError> {
        let query = Vec::from_iter(id.map(|id| ("requestId", id.to_string())));
        self.call(self.platform.http.post(self.url(api, path)).query(&query).json(body)).await
    }

    /// A POST to Compute Engine that changes nothing, and so may be repeated as a read is.
    pub(crate) async fn ask(&self, path: &str, body: &Value) -> Result<Value, CloudError> {
        let attempt = || async {
            self.reads.turn().await;
            self.post(Api::Compute, path, body, None).await.inspect_err(|error| self.reads.heed(error))
        };
        with_retries(&self.platform.clock, READ_RETRIES, attempt).await
    }

    pub(crate) async fn read(&self, api: Api, path: &str, query: &[(&str, &str)]) -> Result<Value, CloudError> {
        let pacer = match api {
            Api::Compute if path.contains("/aggregated/") => &self.aggregated_lists,
            Api::Directory => &self.directory_reads,
            _ => &self.reads,
        };
        let attempt = || async {
            pacer.turn().await;
            self.call(self.platform.http.get(self.url(api, path)).query(query)).await.inspect_err(|it| pacer.heed(it))
        };
        with_retries(&self.platform.clock, READ_RETRIES, attempt).await
    }

    fn url(&self, api: Api, path: &str) -> String {
        let (host, version) = match api {
            Api::Compute => ("https://compute.googleapis.com", "compute/v1"),
            Api::Container => ("https://container.googleapis.com", "v1"),
            Api::Directory => ("https://cloudresourcemanager.googleapis.com", "v3"),
            Api::Dns => ("https://dns.googleapis.com", "dns/v1"),
            Api::Logging => ("https://logging.googleapis.com", "v2"),
            Api::PubSub => ("https://pubsub.googleapis.com", "v1"),
            Api::ResourceManager => ("https://cloudresourcemanager.googleapis.com", "v1"),
            Api::SecretManager => ("https://secretmanager.googleapis.com", "v1"),
            Api::VpcAccess => ("https://vpcaccess.googleapis.com", "v1"),
        };
        format!("{}/{version}/{path}", self.base.as_deref().unwrap_or(host))
    }

    async fn call(&self, request: RequestBuilder) -> Result<Value, CloudError> {
        let sent = self.platform.clock.now();
        let response = request.bearer_auth(self.credentials.token().await?).send().await.map_err(unanswered)?;
        let (status, headers) = (response.status(), response.headers().clone());
        self.skew.note(&headers, sent, self.platform.clock.now());
        let body = response.bytes().await.map_err(unanswered)?;
        if !status.is_success() {
            let error = refusal(status.as_u16(), &headers, &body);
            let refused = error.kind == ErrorKind::Credentials;
            return Err(if refused { error.with_hint(self.credentials.if_refused()) } else { error });
        }
        let answer = serde_json::from_slice(&body).ok().filter(Value::is_object);
        answer.ok_or_else(|| CloudError::new(ErrorKind::Transient, "Google's answer is not a JSON object"))
    }
}

pub(crate) fn base_url(environment: &Environment, variable: &str) -> Result<Option<String>, CloudError> {
    let Some(base) = environment.get(variable) else { return Ok(None) };
    match Url::parse(base) {
        Ok(url) if matches!(url.scheme(), "http" | "https") && url.query().or(url.fragment()).is_none() => {
            Ok(Some(url.as_str().trim_end_matches('/').to_owned()))
        }
        _ => Err(CloudError::new(ErrorKind::Permanent, format!("{variable} must be a base URL, like https://HOST"))),
    }
}
