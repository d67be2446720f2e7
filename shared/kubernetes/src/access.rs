//! What a cloud says of its clusters: which they are, and how to reach them.

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine as _};
use http::Uri;
use jiff::Timestamp;
use kube::config::Kubeconfig;
use unsnag_cloud::{CloudError, ErrorKind};
use unsnag_core::ClusterId;

/// One living cluster.
pub struct Target<'a> {
    pub id: ClusterId,
    pub name: String,
    /// Further words by which an operator may name it, such as `LOCATION/NAME`.
    pub aliases: Vec<String>,
    pub created: Option<Timestamp>,
    /// Whether a verdict may depend on it. One that is not wanted is not read, but another's list is told from its.
    pub wanted: bool,
    pub extras: Extras,
    pub access: Box<dyn Access + 'a>,
}

/// What to ask for besides Services and Ingresses. A cluster need not have these, and the role need not cover them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extras {
    /// See [`NamingIds`](crate::NamingIds).
    pub naming_ids: bool,
    pub volumes: bool,
    pub gateways: bool,
    pub ingress_classes: bool,
}

impl Target<'_> {
    pub(crate) fn answers_to(&self, word: &str) -> bool {
        let own = [self.id.as_str(), &self.name].into_iter().chain(self.aliases.iter().map(String::as_str));
        own.into_iter().any(|own| own == word)
    }
}

#[async_trait]
pub trait Access: Send + Sync {
    /// The best first. A cluster that advertises none is unread, without a gap.
    async fn endpoints(&self) -> Result<Vec<Endpoint>, CloudError>;

    /// A bearer token that the endpoints accept for the next few minutes.
    async fn token(&self) -> Result<String, CloudError>;
}

/// An API server, as the cloud advertises it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    pub(crate) server: Uri,
    /// The cluster's own, in DER. Without them the system's are trusted.
    pub(crate) authorities: Option<Vec<Vec<u8>>>,
}

impl Endpoint {
    /// Trusts the cluster's own authority alone, since private clusters often share one address.
    ///
    /// `server` is a host, with or without a port, or an `https` URL. `authority` is PEM in base64.
    pub fn pinned(server: &str, authority: &str) -> Result<Self, CloudError> {
        let authorities = BASE64_STANDARD.decode(authority.trim()).ok().and_then(|pem| certificates(&pem));
        let authorities = authorities.ok_or_else(|| unusable("the cluster's certificate authority is not readable"))?;
        Ok(Self { authorities: Some(authorities), ..Self::public(server)? })
    }

    /// For a host name that is this cluster's alone, and that a public authority vouches for.
    pub fn public(server: &str) -> Result<Self, CloudError> {
        let url = if server.contains("://") { server.to_owned() } else { format!("https://{server}") };
        let server = url.parse::<Uri>().ok().filter(|uri| uri.scheme_str() == Some("https") && is_plain(uri));
        let server = server.ok_or_else(|| unusable("the cluster's endpoint is not an https address"))?;
        Ok(Self { server, authorities: None })
    }

    /// Pins `servers` to the authority in a kubeconfig that the cloud wrote. Nothing else in it is used, or run.
    pub fn pinned_by_kubeconfig(servers: &[&str], kubeconfig: &str) -> Result<Vec<Self>, CloudError> {
        let clusters = Kubeconfig::from_yaml(kubeconfig).map(|config| config.clusters).unwrap_or_default();
        let authority = clusters.into_iter().find_map(|named| named.cluster?.certificate_authority_data);
        let authority = authority.ok_or_else(|| unusable("the cluster's kubeconfig names no certificate authority"))?;
        servers.iter().map(|server| Self::pinned(server, &authority)).collect()
    }
}

/// It has a host, and no password that an error message could repeat.
pub(crate) fn is_plain(server: &Uri) -> bool {
    server.authority().is_some_and(|authority| !authority.host().is_empty() && !authority.as_str().contains('@'))
}

pub(crate) fn same_server(one: &Uri, other: &Uri) -> bool {
    let parts = |uri: &Uri| {
        let path = uri.path().trim_end_matches('/').to_owned();
        (uri.scheme().cloned(), uri.host().map(str::to_ascii_lowercase), uri.port_u16().unwrap_or(443), path)
    };
    parts(one) == parts(other)
}

/// The certificates in a PEM text, if it holds any.
pub(crate) fn certificates(pem: &[u8]) -> Option<Vec<Vec<u8>>> {
    let blocks = pem::parse_many(pem).ok()?.into_iter().filter(|block| block.tag() == "CERTIFICATE");
    Some(blocks.map(pem::Pem::into_contents).collect()).filter(|found: &Vec<_>| !found.is_empty())
}

fn unusable(why: &str) -> CloudError {
    CloudError::new(ErrorKind::Permanent, why)
}
