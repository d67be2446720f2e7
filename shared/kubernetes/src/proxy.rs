//! Which proxy, if any, a call to an API server goes through. The rules are `kubectl`'s.

use std::net::IpAddr;

use http::Uri;
use hyper_util::client::proxy::matcher::Matcher;

use unsnag_cloud::{CloudError, Environment};

use crate::problem;

/// `configured` is a kubeconfig's `proxy-url`, which no variable overrides.
pub(crate) fn choose(
    server: &Uri,
    configured: Option<&str>,
    environment: &Environment,
) -> Result<Option<Uri>, CloudError> {
    let variable = |name: &str| environment.get(name).or_else(|| environment.get(&name.to_ascii_lowercase()));
    let by_variable =
        || variable("HTTPS_PROXY").filter(|_| !is_exempt(server, variable("NO_PROXY").unwrap_or_default()));
    let Some(proxy) = configured.filter(|url| !url.is_empty()).or_else(by_variable) else { return Ok(None) };
    let url = if proxy.contains("://") { proxy.to_owned() } else { format!("http://{proxy}") };
    // The URL may hold a password, so the message leaves it out.
    let usable = url.parse::<Uri>().ok().filter(|uri| uri.scheme_str() == Some("http"));
    usable
        .map(Some)
        .ok_or_else(|| problem("the proxy is not an http:// URL", "Name another, or add the cluster to NO_PROXY"))
}

pub(crate) fn is_loopback(server: &Uri) -> bool {
    let host = server.host().unwrap_or_default().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost") || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

fn is_exempt(server: &Uri, no_proxy: &str) -> bool {
    // The matcher knows hosts, domains and networks, but neither ports nor a `*` that covers addresses.
    let port = format!(":{}", server.port_u16().unwrap_or(443));
    let entries = no_proxy.split(',').map(str::trim).map(|entry| entry.strip_suffix(&port).unwrap_or(entry));
    let entries: Vec<_> = entries.map(|entry| entry.strip_prefix("*.").unwrap_or(entry)).collect();
    let matcher = Matcher::builder().all("http://proxy").no(entries.join(",")).build();
    is_loopback(server) || entries.contains(&"*") || matcher.intercept(server).is_none()
}
