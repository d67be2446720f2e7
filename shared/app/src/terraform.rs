//! Fetches Terraform state or a plan from a file, a bucket or an HTTPS URL, as a stream. It only ever reads.

use std::io;
use std::time::Duration;

use futures::{Stream, StreamExt, TryStreamExt, stream};
use object_store::ObjectStoreExt;
use tokio_util::bytes::Bytes;
use tokio_util::io::{StreamReader, SyncIoBridge};
use unsnag_cloud::{Platform, describe_error};
use unsnag_terraform::Document;
use url::Url;

use crate::config::ScopeSettings;
use crate::providers::IDS;
use crate::{App, Error, Request, storage};

const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(300);

/// An HTTPS URL is usually pre-authenticated, which makes all but its host a secret.
pub(crate) fn public_name(source: &str) -> String {
    match web_url(source) {
        Some(url) => format!("{}://{}/…", url.scheme(), url.host_str().unwrap_or_default()),
        None => source.to_owned(),
    }
}

impl App {
    pub(crate) fn terraform_sources(&self, scope: &ScopeSettings, request: &Request) -> Vec<String> {
        let configured = scope.terraform.iter().map(|source| self.config.locate(source, &self.platform.environment));
        configured.chain(request.terraform.iter().cloned()).collect()
    }

    /// Each with the name by which messages may give it.
    pub(crate) async fn terraform_documents(
        &self,
        scope: &ScopeSettings,
        request: &Request,
    ) -> Result<Vec<(String, Document)>, Error> {
        self.read_terraform(self.terraform_sources(scope, request)).await
    }

    pub(crate) async fn read_terraform(&self, sources: Vec<String>) -> Result<Vec<(String, Document)>, Error> {
        let mut documents = Vec::new();
        for source in sources {
            let name = public_name(&source);
            let document = read(&self.platform, &source).await.map_err(|why| Error::Setup(format!("{name}: {why}")))?;
            documents.push((name, document));
        }
        Ok(documents)
    }
}

fn web_url(source: &str) -> Option<Url> {
    Url::parse(source).ok().filter(|url| matches!(url.scheme(), "https" | "http"))
}

pub(crate) async fn read(platform: &Platform, source: &str) -> Result<Document, String> {
    let unreadable = |error: &dyn std::error::Error| format!("it could not be read: {}", describe_error(error));
    if let Some(url) = web_url(source) {
        let response = platform.http.get(url).timeout(DOWNLOAD_TIMEOUT).send().await;
        let response =
            response.and_then(|it| it.error_for_status()).map_err(|error| unreadable(&error.without_url()))?;
        let chunks = stream::try_unfold(response, |mut response| async move {
            let chunk = response.chunk().await.map_err(|error| io::Error::other(error.without_url()))?;
            Ok(chunk.map(|chunk| (chunk, response)))
        });
        parse(bridge(chunks)).await
    } else if source.contains("://") {
        let (bucket, key) = storage::bucket(platform, source).await?;
        let object = bucket.get(&key).await.map_err(|error| unreadable(&error))?;
        parse(bridge(object.into_stream().map_err(io::Error::other))).await
    } else {
        parse(std::fs::File::open(platform.environment.path(source)).map_err(|error| unreadable(&error))?).await
    }
}

fn bridge(chunks: impl Stream<Item = io::Result<Bytes>> + Send + 'static) -> impl io::Read + Send + 'static {
    SyncIoBridge::new(StreamReader::new(chunks.boxed()))
}

async fn parse(source: impl io::Read + Send + 'static) -> Result<Document, String> {
    let parsed = tokio::task::spawn_blocking(|| unsnag_terraform::read(source, &IDS)).await;
    parsed.map_err(|error| error.to_string())?.map_err(|error| error.to_string())
}
