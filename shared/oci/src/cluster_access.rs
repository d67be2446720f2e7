//! How an OKE cluster's API server is reached.

use async_trait::async_trait;
use base64::prelude::{BASE64_URL_SAFE, Engine as _};
use reqwest::{Method, Request};
use serde::Deserialize;
use serde_json::json;
use unsnag_cloud::{CloudError, ErrorKind};
use unsnag_kubernetes::{Access, Endpoint};
use url::Url;

use crate::Oci;
use crate::error::needing;
use crate::kinds::CLUSTER;

/// Each is `HOST:PORT`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Addresses {
    public_endpoint: Option<String>,
    private_endpoint: Option<String>,
    /// Of a cluster whose endpoint is outside its VCN.
    kubernetes: Option<String>,
}

pub(crate) struct ClusterAccess<'a> {
    pub oci: &'a Oci,
    pub id: &'a str,
    pub addresses: &'a Addresses,
}

#[async_trait]
impl Access for ClusterAccess<'_> {
    async fn endpoints(&self) -> Result<Vec<Endpoint>, CloudError> {
        let Addresses { public_endpoint, private_endpoint, kubernetes } = self.addresses;
        let all = [
            ("PUBLIC_ENDPOINT", public_endpoint),
            ("LEGACY_KUBERNETES", kubernetes),
            ("PRIVATE_ENDPOINT", private_endpoint),
        ];
        let advertised =
            all.into_iter().filter_map(|(kind, address)| Some((kind, address.as_deref().filter(|it| !it.is_empty())?)));
        let (kinds, mut servers): (Vec<_>, Vec<_>) = advertised.unzip();
        servers.dedup();
        let Some(kind) = kinds.first() else { return Ok(Vec::new()) };
        if let Some(known) = self.oci.api_servers.lock().await.get(self.id) {
            return Ok(known.clone());
        }
        // Only the kubeconfig has the cluster's authority. Asking for one changes nothing.
        let route = CLUSTER.one(self.id).join("kubeconfig").join("content");
        let reply = self.oci.client.ask(&route, &json!({"tokenVersion": "2.0.0", "endpoint": kind})).await;
        let kubeconfig = reply.map_err(needing(&CLUSTER.grant("use")))?.body;
        let endpoints = Endpoint::pinned_by_kubeconfig(&servers, &String::from_utf8_lossy(&kubeconfig))?;
        self.oci.api_servers.lock().await.insert(self.id.to_owned(), endpoints.clone());
        Ok(endpoints)
    }

    /// What `oci ce cluster generate-token` makes: a signed request that is never sent, with its headers in its query.
    async fn token(&self) -> Result<String, CloudError> {
        let client = &self.oci.client;
        // Oracle's command uses this domain in every realm.
        let url = Url::parse(&format!(
            "https://containerengine.{}.oraclecloud.com/cluster_request/{}",
            client.endpoints.region, self.id
        ));
        let mut url = url.map_err(|error| CloudError::new(ErrorKind::Permanent, error.to_string()))?;
        let mut request = Request::new(Method::GET, url.clone());
        client.credentials.signer().await?.sign(&mut request, client.platform.clock.now())?;
        let header = |name| Some((name, request.headers().get(name)?.to_str().ok()?));
        url.query_pairs_mut().extend_pairs(["authorization", "date"].into_iter().filter_map(header));
        Ok(BASE64_URL_SAFE.encode(url.as_str()))
    }
}
