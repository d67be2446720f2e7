//! Calls to one region with one identity. URLs are built from the configured endpoints, never taken from an answer.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use futures::future::try_join_all;
use http::Request;
use serde::de::DeserializeOwned;
use serde_json::Value;
use unsnag_aws_auth::Credentials;
use unsnag_cloud::answers::unanswered;
use unsnag_cloud::{CloudError, ErrorKind, Pages, Platform, Skew, with_retries};

use super::error::refusal;
use super::limits::Limits;
use super::sign::{Carrier, Signer};
use super::xml::Page;
use super::{Api, Identity, Query, xml};

const READ_RETRIES: usize = 4;
const VALUES_IN_A_FILTER: usize = 100;

pub(crate) struct Client {
    pub platform: Platform,
    pub region: String,
    pub identity: Identity,
    pub limits: Limits,
    pub skew: Skew,
}

impl Client {
    /// `sibling` is of the same account, in another region.
    pub(crate) fn new(platform: &Platform, region: &str, identity: Identity, sibling: Option<&Self>) -> Self {
        let limits = Limits::new(platform, sibling.map(|it| &it.limits));
        Self { platform: platform.clone(), region: region.to_owned(), identity, limits, skew: Skew::default() }
    }

    pub(crate) async fn read<T: DeserializeOwned>(&self, query: &Query) -> Result<T, CloudError> {
        self.patiently(query.api, || self.send(query)).await
    }

    /// Every page of a list, or an error. A short or empty page is not the end.
    pub(crate) async fn list<T: DeserializeOwned>(&self, query: Query) -> Result<Vec<T>, CloudError> {
        let cursor = if query.api == Api::Ec2 { "NextToken" } else { "Marker" };
        let (mut all, mut pages) = (Vec::new(), Pages::default());
        loop {
            let (entries, next) = self.page(&query.clone().with_any(cursor, pages.token())).await?;
            all.extend(entries);
            if !pages.advance(next.as_deref())? {
                return Ok(all);
            }
        }
    }

    /// The entries, and where the next page starts.
    pub(crate) async fn page<T: DeserializeOwned>(
        &self,
        query: &Query,
    ) -> Result<(Vec<T>, Option<String>), CloudError> {
        let Page { entries, next } = self.read(query).await?;
        Ok((entries.item, next.filter(|cursor| !cursor.trim().is_empty())))
    }

    /// What matches any of the values. Unlike a list of ids, a filter does not fail on one that has gone.
    pub(crate) async fn matching<T: DeserializeOwned>(
        &self,
        query: Query,
        filter: &str,
        values: &[&str],
    ) -> Result<Vec<T>, CloudError> {
        let lists: Vec<_> =
            values.chunks(VALUES_IN_A_FILTER).map(|some| self.list(query.clone().filter(filter, some))).collect();
        Ok(try_join_all(lists).await?.into_iter().flatten().collect())
    }

    /// Sends a call once. Only the executor may repeat a change, since it first reads and judges again.
    pub(crate) async fn send<T: DeserializeOwned>(&self, query: &Query) -> Result<T, CloudError> {
        xml::read(query, &self.call(query.api, query.action, self.form(query), self.keys().await?).await?)
    }

    /// For a change whose answer says nothing that a read will not.
    pub(crate) async fn change(&self, query: &Query) -> Result<(), CloudError> {
        self.call(query.api, query.action, self.form(query), self.keys().await?).await.map(drop)
    }

    /// `path` must be encoded already.
    pub(crate) async fn eks<T: DeserializeOwned>(&self, action: &str, path: &str) -> Result<T, CloudError> {
        let request = || Request::get(format!("{}/{path}", self.identity.endpoint(Api::Eks))).body(String::new());
        self.patiently(Api::Eks, || self.json(Api::Eks, action, request())).await
    }

    /// `path` must be encoded already. The answer's root must be that of this action.
    pub(crate) async fn route53<T: DeserializeOwned>(&self, action: &'static str, path: &str) -> Result<T, CloudError> {
        let call = || async {
            let request = Request::get(self.route53_url(path)).body(String::new());
            xml::read(&Api::Route53.ask(action), &self.call(Api::Route53, action, request, self.keys().await?).await?)
        };
        self.patiently(Api::Route53, call).await
    }

    pub(crate) async fn change_record_sets(&self, zone: &str, document: String) -> Result<(), CloudError> {
        self.limits.turn_to_change(Api::Route53).await;
        let request = Request::post(self.route53_url(&format!("hostedzone/{zone}/rrset/")))
            .header("content-type", "application/xml");
        self.call(Api::Route53, "ChangeResourceRecordSets", request.body(document), self.keys().await?).await.map(drop)
    }

    fn route53_url(&self, path: &str) -> String {
        format!("{}/{}/{path}", self.identity.endpoint(Api::Route53), Api::Route53.version())
    }

    /// A read from an API that speaks JSON 1.1.
    pub(crate) async fn invoke<T: DeserializeOwned>(
        &self,
        api: Api,
        action: &str,
        input: &Value,
    ) -> Result<T, CloudError> {
        let request = || {
            Request::post(format!("{}/", self.identity.endpoint(api)))
                .header("content-type", "application/x-amz-json-1.1")
                .header("x-amz-target", format!("{}.{action}", api.version()))
                .body(input.to_string())
        };
        self.patiently(api, || self.json(api, action, request())).await
    }

    /// A signed call to STS, which the named cluster makes in order to learn who is asking.
    pub(crate) async fn cluster_token(&self, cluster: &str) -> Result<String, CloudError> {
        let url = format!("{}/?{}", self.identity.endpoint(Api::Sts), Api::Sts.ask("GetCallerIdentity").body());
        let request = Request::get(url).header("x-k8s-aws-id", cluster).body(String::new());
        let signed = self.signer().signed(Api::Sts, request, self.keys().await?, Carrier::Url)?;
        Ok(format!("k8s-aws-v1.{}", BASE64_URL_SAFE_NO_PAD.encode(signed.uri().to_string())))
    }

    async fn patiently<T, Call>(&self, api: Api, call: impl Fn() -> Call) -> Result<T, CloudError>
    where
        Call: Future<Output = Result<T, CloudError>>,
    {
        let attempt = || async {
            self.limits.turn_to_read(api).await;
            // Thousands of reads may be waiting, and each would carry the whole call's state.
            Box::pin(call()).await
        };
        with_retries(&self.platform.clock, READ_RETRIES, attempt).await
    }

    fn signer(&self) -> Signer<'_> {
        Signer { region: &self.region, now: self.platform.clock.now() }
    }

    fn form(&self, query: &Query) -> http::Result<Request<String>> {
        Request::post(format!("{}/", self.identity.endpoint(query.api)))
            .header("content-type", "application/x-www-form-urlencoded; charset=utf-8")
            .body(query.body())
    }

    async fn json<T: DeserializeOwned>(
        &self,
        api: Api,
        action: &str,
        request: http::Result<Request<String>>,
    ) -> Result<T, CloudError> {
        serde_json::from_str(&self.call(api, action, request, self.keys().await?).await?).map_err(|error| {
            CloudError::new(ErrorKind::Transient, format!("AWS's answer to {action} is not readable: {error}"))
        })
    }

    async fn call(
        &self,
        api: Api,
        action: &str,
        request: http::Result<Request<String>>,
        keys: Credentials,
    ) -> Result<String, CloudError> {
        let _room = self.limits.room_to_call().await;
        let request = self.signer().signed(api, request, keys, Carrier::Headers)?.try_into().map_err(unanswered)?;
        let sent = self.platform.clock.now();
        let response = self.platform.http.execute(request).await.map_err(unanswered)?;
        self.skew.note(response.headers(), sent, self.platform.clock.now());
        let refused =
            (!response.status().is_success()).then(|| (response.status().as_u16(), response.headers().clone()));
        let body = response.text().await.map_err(unanswered)?;
        self.limits.note_answer();
        match refused {
            // How EC2 says that a dry run would have been allowed.
            Some((_, _)) if body.contains("<Code>DryRunOperation</Code>") => Ok(body),
            Some((status, headers)) => {
                Err(refusal(api, action, status, &headers, &body)).inspect_err(|it| self.limits.heed(api, it))
            }
            None => Ok(body),
        }
    }

    pub(crate) async fn keys(&self) -> Result<Credentials, CloudError> {
        self.identity.session.keys().await
    }
}
