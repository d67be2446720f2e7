//! How an OKE cluster is reached: its endpoints, its kubeconfig, and the signed URL that serves as a token.

use base64::prelude::{BASE64_URL_SAFE, Engine};
use hyper::HeaderMap;
use hyper::header::{AUTHORIZATION, DATE, HOST};
use serde_json::{Value, json};
use url::Url;

use super::error::{Error, Result};
use super::routes::Operation;
use super::{HOME_REGION, Oci, resources};
use crate::json::Fields;
use crate::wire::{Reply, Request};

/// Endpoints are added on the way out, since ports differ from run to run and dumps must not.
pub(super) fn list(oci: &mut Oci, operation: &Operation) -> Result {
    let mut reply = resources::list(oci, operation)?;
    reply.body.as_array_mut().into_iter().flatten().for_each(|cluster| oci.add_endpoints(cluster));
    Ok(reply)
}

pub(super) fn get(oci: &mut Oci, operation: &Operation) -> Result {
    let mut reply = resources::get(oci, operation)?;
    oci.add_endpoints(&mut reply.body);
    Ok(reply)
}

pub(super) fn create_kubeconfig(oci: &mut Oci, operation: &Operation) -> Result {
    resources::refuse_if_going(operation)?;
    let server = oci.api_servers.get(operation.id());
    let server = server.ok_or_else(|| Error::incorrect_state("The cluster has no endpoint yet.".to_owned()))?;
    if operation.body["tokenVersion"].as_str().is_some_and(|version| version != "2.0.0") {
        return Err(Error::invalid("tokenVersion must be 2.0.0."));
    }
    match operation.body["endpoint"].as_str() {
        None | Some("PRIVATE_ENDPOINT") => {}
        Some("PUBLIC_ENDPOINT") if !server.private => {}
        Some(other) => return Err(Error::invalid(format!("The cluster has no endpoint {other}."))),
    }
    let (id, region, address, authority) = (operation.id(), operation.region, &server.address, &server.authority);
    let kubeconfig = format!(
        "---
apiVersion: v1
kind: \"\"
clusters:
- name: cluster-sim
  cluster:
    server: https://{address}
    certificate-authority-data: {authority}
users:
- name: user-sim
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      command: oci
      args: [ce, cluster, generate-token, --cluster-id, {id}, --region, {region}]
      env: []
contexts:
- name: context-sim
  context:
    cluster: cluster-sim
    user: user-sim
current-context: context-sim
"
    );
    Ok(Reply::ok(kubeconfig.into()).with("content-type", "application/x-yaml"))
}

impl Oci {
    fn add_endpoints(&self, cluster: &mut Value) {
        if let Some(server) = self.api_servers.get(cluster.id()).filter(|_| cluster["lifecycleState"] != "DELETED") {
            let public = (!server.private).then_some(&server.address);
            cluster["endpoints"] =
                json!({"kubernetes": null, "publicEndpoint": public, "privateEndpoint": server.address});
        }
    }

    /// Who signed the token: a request to Kubernetes Engine for this cluster, with its headers in its query.
    pub(crate) fn cluster_user(&self, cluster: &str, token: &str) -> Option<String> {
        let url = Url::parse(str::from_utf8(&BASE64_URL_SAFE.decode(token).ok()?).ok()?).ok()?;
        let region = self.store.get(cluster)?["region"].as_str().unwrap_or(HOME_REGION);
        let (host, path) = (format!("containerengine.{region}.oraclecloud.com"), format!("/cluster_request/{cluster}"));
        if (url.scheme(), url.host_str()?, url.path()) != ("https", &host, &path) {
            return None;
        }
        let parameter = |name: &str| url.query_pairs().find(|(key, _)| key == name)?.1.parse().ok();
        let headers =
            [(AUTHORIZATION, parameter("authorization")?), (DATE, parameter("date")?), (HOST, host.parse().ok()?)];
        let request = Request::new("GET", &path, HeaderMap::from_iter(headers), Default::default());
        self.authenticate(&request).ok().map(|principal| principal.id.to_owned())
    }
}
