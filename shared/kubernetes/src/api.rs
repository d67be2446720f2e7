//! Reads from one API server. Nothing here can send anything but `GET`.

use std::time::Duration;

use http::header::{ACCEPT, AUTHORIZATION, USER_AGENT};
use http::{HeaderValue, Request, StatusCode, Uri};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use kube::api::ListParams;
use kube::{Client, Config};
use serde::de::DeserializeOwned;
use serde_json::Value;
use unsnag_cloud::answers::retry_after;
use unsnag_cloud::{CloudError, ErrorKind, Pages, Platform, describe_error, text, with_retries};
use unsnag_core::WorkloadKind;

use crate::listing::{API_SERVICE, Collection, Listing, Object, Page};
use crate::{Extras, problem, proxy};

const PAGE_SIZE: u32 = 500;
const MOST_PAGES: usize = 1_000;
const PAGE_LIMIT: usize = 64 << 20;
const RETRIES: usize = 2;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const GRANT: &str = "Let this identity list Services and Ingresses in all namespaces; docs/kubernetes.md has the role";
const REACH: &str = "If the cluster is private, name a context that reaches it (--context), give a saved list \
                     (--services), or leave it out (kubernetes.skip)";

/// How to connect. It holds secrets, so it has no `Debug`.
pub(crate) struct Connection {
    pub config: Config,
    pub token: Option<String>,
    /// A kubeconfig's `proxy-url`.
    pub proxy: Option<String>,
}

impl Connection {
    pub(crate) fn to(server: Uri) -> Self {
        Self { config: Config::new(server), token: None, proxy: None }
    }

    pub(crate) fn open(self, platform: &Platform, timeout: Duration) -> Result<Api<'_>, CloudError> {
        let Self { mut config, token, proxy } = self;
        config.proxy_url = proxy::choose(&config.cluster_url, proxy.as_deref(), &platform.environment)?;
        config.connect_timeout = Some(CONNECT_TIMEOUT.min(timeout));
        config.default_retry = false;
        config.headers.push((USER_AGENT, HeaderValue::from_static(unsnag_cloud::USER_AGENT)));
        config.headers.push((ACCEPT, HeaderValue::from_static("application/json")));
        if let Some(token) = token {
            let header = HeaderValue::try_from(format!("Bearer {}", token.trim()));
            let mut header = header.map_err(|_| problem("the token holds control characters", "Issue it again"))?;
            header.set_sensitive(true);
            config.headers.push((AUTHORIZATION, header));
        }
        let client = Client::try_from(config).map_err(|error| match error {
            // Their messages can quote a line of the key.
            kube::Error::RustlsTls(_) => lasting("a certificate or a key is not usable"),
            other => lasting(describe_error(&other)),
        })?;
        Ok(Api { client, platform, timeout })
    }
}

pub(crate) struct Api<'a> {
    client: Client,
    platform: &'a Platform,
    timeout: Duration,
}

impl Api<'_> {
    pub(crate) async fn listing(&self, extras: Extras) -> Result<Listing, CloudError> {
        let mut listing = Listing::new();
        self.list(Collection::Workloads(WorkloadKind::Service), &mut listing).await?;
        if !listing.has_api_service() {
            let why = format!("the list lacks the Service {API_SERVICE}, so something has filtered it");
            return Err(problem(why, GRANT));
        }
        // Needed even where no Ingress owns anything, since one may name an address.
        self.list(Collection::Workloads(WorkloadKind::Ingress), &mut listing).await?;
        for (is_wanted, collection) in [
            (extras.gateways, Collection::Workloads(WorkloadKind::Gateway)),
            (extras.ingress_classes, Collection::Workloads(WorkloadKind::IngressClass)),
            (extras.volumes, Collection::Volumes),
        ] {
            if is_wanted
                && let Err(error) = self.list(collection, &mut listing).await
                && !matches!(error.kind, ErrorKind::NotFound | ErrorKind::Forbidden)
            {
                return Err(error);
            }
        }
        if extras.naming_ids {
            if let Some(namespace) = self.optional("/api/v1/namespaces/kube-system").await? {
                listing.add_namespace(&namespace);
            }
            if let Some(map) = self.optional("/api/v1/namespaces/kube-system/configmaps/ingress-uid").await? {
                listing.add_config_map(&map);
            }
        }
        Ok(listing)
    }

    /// The pages of one list are one snapshot. When the server has let that go, the list starts over.
    async fn list(&self, collection: Collection, listing: &mut Listing) -> Result<(), CloudError> {
        let mut restarts = 0..RETRIES;
        loop {
            let mut part = Listing::new();
            match self.pages(collection, &mut part).await {
                Err(error) if error.kind == ErrorKind::Conflict && restarts.next().is_some() => {}
                result => return result.map(|()| listing.absorb(part)),
            }
        }
    }

    async fn pages(&self, collection: Collection, listing: &mut Listing) -> Result<(), CloudError> {
        let path = match collection {
            Collection::Workloads(WorkloadKind::Service) => "/api/v1/services",
            Collection::Workloads(WorkloadKind::Ingress) => "/apis/networking.k8s.io/v1/ingresses",
            Collection::Workloads(WorkloadKind::IngressClass) => "/apis/networking.k8s.io/v1/ingressclasses",
            Collection::Workloads(WorkloadKind::Gateway) => "/apis/gateway.networking.k8s.io/v1/gateways",
            Collection::Volumes => "/api/v1/persistentvolumes",
        };
        let list_kind = format!("{}List", collection.kind());
        // No resourceVersion is sent, so the answer is the present and never a cache's past.
        let (mut parameters, mut pages) = (ListParams::default().limit(PAGE_SIZE), Pages::at_most(MOST_PAGES));
        loop {
            parameters.continue_token = pages.token().map(str::to_owned);
            let request =
                kube::core::Request::new(path).list(&parameters).map_err(|error| lasting(error.to_string()))?;
            let page: Page = self.get(request.uri()).await?;
            if page.kind != list_kind {
                return Err(lasting(format!("the answer is not a {list_kind}")));
            }
            page.items.iter().flatten().try_for_each(|object| listing.add(collection, object)).map_err(lasting)?;
            if !pages.advance(page.next())? {
                listing.cover(collection);
                return Ok(());
            }
        }
    }

    /// An object that need not exist, and that the role need not cover.
    async fn optional(&self, path: &'static str) -> Result<Option<Object>, CloudError> {
        match self.get(&Uri::from_static(path)).await {
            Err(error) if matches!(error.kind, ErrorKind::NotFound | ErrorKind::Forbidden) => Ok(None),
            result => result.map(Some),
        }
    }

    async fn get<T: DeserializeOwned>(&self, target: &Uri) -> Result<T, CloudError> {
        let attempt = || async {
            let late = || problem(format!("no answer came within {:?}", self.timeout), REACH);
            tokio::time::timeout(self.timeout, self.get_once(target)).await.map_err(|_| late())?
        };
        with_retries(&self.platform.clock, RETRIES, attempt).await
    }

    async fn get_once<T: DeserializeOwned>(&self, target: &Uri) -> Result<T, CloudError> {
        let request = Request::get(target).body(Vec::new().into()).map_err(|error| lasting(error.to_string()))?;
        let (head, body) = self.client.send(request).await.map_err(unanswered)?.into_parts();
        let body =
            Limited::new(body, PAGE_LIMIT).collect().await.map_err(|error| match error.is::<LengthLimitError>() {
                true => lasting(format!("a page is larger than the limit of {} MiB", PAGE_LIMIT >> 20)),
                false => CloudError::new(ErrorKind::Transient, format!("the answer broke off: {error}")),
            });
        let body = body?.to_bytes();
        if head.status != StatusCode::OK {
            return Err(CloudError { retry_after: retry_after(&head.headers), ..refusal(head.status, &body) });
        }
        serde_json::from_slice(&body).map_err(|_| lasting("the answer is not a Kubernetes API server's"))
    }
}

fn refusal(status: StatusCode, body: &[u8]) -> CloudError {
    let said = serde_json::from_slice::<Value>(body).unwrap_or_default();
    let said: String = said["message"].as_str().unwrap_or_default().chars().take(300).collect();
    let message = format!("{status}{}{}", if said.is_empty() { "" } else { ": " }, text::printable(&said));
    match status.as_u16() {
        401 => {
            CloudError::new(ErrorKind::Credentials, message).with_hint("Check that this identity may use the cluster")
        }
        403 => CloudError::new(ErrorKind::Forbidden, message).with_hint(GRANT),
        404 => CloudError::new(ErrorKind::NotFound, message),
        410 => CloudError::new(ErrorKind::Conflict, message),
        429 | 500.. => CloudError::new(ErrorKind::Transient, message),
        _ => lasting(message),
    }
}

/// A connection that broke is tried again. One that could not be made is not: a private cluster stays private.
fn unanswered(error: kube::Error) -> CloudError {
    let kube::Error::Service(cause) = &error else {
        return CloudError::new(ErrorKind::Transient, describe_error(&error));
    };
    let root = std::iter::successors(Some(&**cause as &dyn std::error::Error), |it| it.source()).last();
    let root = root.map(ToString::to_string).unwrap_or_default();
    if !cause.downcast_ref().is_some_and(hyper_util::client::legacy::Error::is_connect) {
        CloudError::new(ErrorKind::Transient, format!("the connection broke: {root}"))
    } else if root.contains("peer certificate") {
        problem(format!("what answers there is not this cluster: {root}"), REACH)
    } else {
        problem(format!("no connection: {root}"), REACH)
    }
}

fn lasting(message: impl Into<String>) -> CloudError {
    CloudError::new(ErrorKind::Permanent, message)
}
