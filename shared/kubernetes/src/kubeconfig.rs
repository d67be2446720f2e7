//! The operator's kubeconfig: which of its contexts reach a cluster, and with what credentials.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use http::Uri;
use kube::config::{AuthInfo, Cluster, ExecAuthCluster, Kubeconfig, NamedContext};

use unsnag_cloud::{CloudError, Environment, Platform, text};

use crate::access::{certificates, is_plain, same_server};
use crate::api::Connection;
use crate::identity::Warrant;
use crate::plugin::Plugin;
use crate::{Endpoint, problem, proxy};

const SIZE_LIMIT: u64 = 16 << 20;
const MEND: &str = "Check it with `kubectl config view`";

pub(crate) struct Context {
    pub name: String,
    server: Uri,
    authorities: Option<Vec<Vec<u8>>>,
    cluster: Cluster,
    user: AuthInfo,
    plugin: Plugin,
}

/// Every context by its name, the current one first. One that cannot be used matters only if it is asked for.
pub(crate) type Contexts = Vec<(String, Result<Context, &'static str>)>;

/// Merges the files as `kubectl` does. Only a file that the operator named to unsnag must exist.
pub(crate) fn load(named: Option<&Path>, environment: &Environment) -> Result<Contexts, CloudError> {
    let paths: Vec<PathBuf> = match (named, environment.get("KUBECONFIG")) {
        (Some(path), _) => vec![path.to_owned()],
        (None, Some(list)) => std::env::split_paths(list).filter(|path| !path.as_os_str().is_empty()).collect(),
        (None, None) => {
            Some(environment.path("~/.kube/config")).filter(|path| !path.starts_with("~")).into_iter().collect()
        }
    };
    let mut merged = Kubeconfig::default();
    for path in paths {
        let refuse = |why: String| problem(format!("the kubeconfig {path:?} {why}"), MEND);
        let content = match text::read_file(&path, SIZE_LIMIT) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && named.is_none() => continue,
            other => other.map_err(|error| refuse(format!("could not be read: {error}")))?,
        };
        // The parser's own message quotes the file, tokens and all.
        let mut config = Kubeconfig::from_yaml(&content).map_err(|_| refuse("is not a valid kubeconfig".to_owned()))?;
        anchor_paths(&mut config, path.parent().unwrap_or(Path::new("")));
        merged = merged.merge(config).map_err(|error| refuse(format!("does not fit the one before it: {error}")))?;
    }
    let clusters = merged.clusters.iter().filter_map(|it| Some((it.name.as_str(), it.cluster.as_ref()?))).collect();
    let users = merged.auth_infos.iter().filter_map(|it| Some((it.name.as_str(), it.auth_info.as_ref()?))).collect();
    let mut contexts: Contexts =
        merged.contexts.iter().map(|it| (it.name.clone(), Context::new(it, &clusters, &users))).collect();
    contexts.sort_by_key(|(name, _)| Some(name) != merged.current_context.as_ref());
    Ok(contexts)
}

/// A path in a kubeconfig is relative to that file.
fn anchor_paths(config: &mut Kubeconfig, folder: &Path) {
    let clusters = config.clusters.iter_mut().filter_map(|it| it.cluster.as_mut()?.certificate_authority.as_mut());
    let users = config.auth_infos.iter_mut().filter_map(|it| it.auth_info.as_mut()).flat_map(|user| {
        let program =
            user.exec.as_mut().and_then(|exec| exec.command.as_mut()).filter(|it| it.contains(std::path::is_separator));
        [user.client_certificate.as_mut(), user.client_key.as_mut(), user.token_file.as_mut(), program]
    });
    for path in clusters.chain(users.flatten()) {
        *path = folder.join(&path).to_string_lossy().into_owned();
    }
}

impl Context {
    fn new(
        named: &NamedContext,
        clusters: &HashMap<&str, &Cluster>,
        users: &HashMap<&str, &AuthInfo>,
    ) -> Result<Self, &'static str> {
        let context = named.context.as_ref().ok_or("is empty")?;
        let cluster = (*clusters.get(context.cluster.as_str()).ok_or("names a cluster that is not listed")?).clone();
        let server =
            cluster.server.as_ref().and_then(|url| url.parse().ok()).filter(is_plain).ok_or("has no valid server")?;
        // Plain HTTP is for `kubectl proxy`.
        if server.scheme_str() != Some("https") && !(server.scheme_str() == Some("http") && proxy::is_loopback(&server))
        {
            return Err("has a server that is not https");
        }
        let pem = match (&cluster.certificate_authority_data, &cluster.certificate_authority) {
            (Some(data), _) => Some(BASE64_STANDARD.decode(data.trim()).ok()),
            (None, Some(path)) => Some(text::read_file(Path::new(path), SIZE_LIMIT).ok().map(String::into_bytes)),
            (None, None) => None,
        };
        let authorities =
            pem.map(|pem| pem.and_then(|pem| certificates(&pem)).ok_or("has no readable certificate authority"));
        let user = context.user.as_deref().and_then(|name| users.get(name)).map(|it| (*it).clone()).unwrap_or_default();
        let (name, plugin) = (named.name.clone(), Plugin::default());
        Ok(Self { name, server, authorities: authorities.transpose()?, cluster, user, plugin })
    }

    /// Whether this context leads to that endpoint's cluster. An equal address alone does not: private ones repeat.
    pub(crate) fn leads_to(&self, endpoint: &Endpoint) -> Option<Warrant> {
        let same_server = same_server(&self.server, &endpoint.server);
        let same_authority = match (&self.authorities, &endpoint.authorities) {
            (Some(own), Some(clusters)) => own.iter().any(|authority| clusters.contains(authority)),
            (None, None) => same_server && self.cluster.tls_server_name.is_none(),
            _ => false,
        };
        let verifies = self.server.scheme_str() == Some("https") && self.cluster.insecure_skip_tls_verify != Some(true);
        (same_authority && verifies).then_some(if same_server { Warrant::Certificate } else { Warrant::Word })
    }

    /// With the `endpoint` that it leads to, only that cluster's authority is trusted, whatever else the context trusts.
    pub(crate) async fn connection(
        &self,
        endpoint: Option<&Endpoint>,
        platform: &Platform,
        timeout: Duration,
    ) -> Result<Connection, CloudError> {
        let mut connection = Connection::to(self.server.clone());
        let config = &mut connection.config;
        config.root_cert = endpoint.map_or(&self.authorities, |endpoint| &endpoint.authorities).clone();
        config.accept_invalid_certs = self.cluster.insecure_skip_tls_verify == Some(true);
        config.tls_server_name.clone_from(&self.cluster.tls_server_name);
        connection.proxy.clone_from(&self.cluster.proxy_url);
        let user = &mut config.auth_info;
        *user = self.user.clone();
        if user.auth_provider.take().is_some() {
            return Err(problem("its user has an auth-provider", "Change it to a credential plugin (`exec`)"));
        }
        // `kube` panics on a token that cannot be a header, so every token goes through `Connection`.
        connection.token = user.token.take().map(|token| secrecy::ExposeSecret::expose_secret(&token).to_owned());
        if let Some(path) = user.token_file.take() {
            let token = text::read_file(Path::new(&path), SIZE_LIMIT);
            connection.token =
                Some(token.map_err(|error| problem(format!("{path:?} could not be read: {error}"), MEND))?);
        }
        if let Some(mut exec) = user.exec.take().filter(|_| connection.token.is_none()) {
            exec.cluster = ExecAuthCluster::try_from(&self.cluster).ok().filter(|_| exec.provide_cluster_info);
            connection.token = self.plugin.fill(user, &exec, platform, timeout).await?;
        }
        Ok(connection)
    }
}
