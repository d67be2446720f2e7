//! Compute Engine's routes.

mod changes;
mod filter;
mod listing;
mod members;

use super::Gcp;
use super::dispatch::{self, Call};
use super::error::{Error, Result};
use super::kind::Kind;
use super::link::{self, Link, NAME_PATTERN};
use super::store::Key;
use crate::wire::Request;

/// A call on a collection or on one of its resources.
pub(super) struct Route<'a> {
    /// The name is empty for a collection, and may be an id.
    pub link: Link,
    /// The method's name in the discovery document.
    pub verb: &'a str,
}

impl<'a> Route<'a> {
    pub(super) fn parse(method: &str, segments: &[&'a str]) -> Option<Self> {
        let (project, scope, rest) = match segments {
            [project, "global", rest @ ..] => (project, "global".into(), rest),
            // This one method of a global proxy has no `global` in its path.
            [project, "targetHttpsProxies", _, "setSslCertificates"] => (project, "global".into(), &segments[1..]),
            [project, level @ ("regions" | "zones"), place, rest @ ..] => (project, format!("{level}/{place}"), rest),
            _ => return None,
        };
        let (collection, name, verb) = match (method, rest) {
            ("GET", [collection]) => (collection, "", "list"),
            ("POST", [collection]) => (collection, "", "insert"),
            ("GET", [collection, name]) => (collection, *name, "get"),
            ("DELETE", [collection, name]) => (collection, *name, "delete"),
            ("PATCH", [collection, name]) => (collection, *name, "patch"),
            ("PUT", [collection, name]) => (collection, *name, "update"),
            ("POST", [collection, name, verb]) => (collection, *name, *verb),
            _ => return None,
        };
        let link = Link::new(project, &scope, Kind::find(collection)?, name);
        let is_declared = link.kind.levels.contains(&link.level()) && declares(link.kind, verb, rest.len() == 3);
        is_declared.then_some(Self { link, verb })
    }

    pub(super) fn is_change(&self) -> bool {
        !self.verb.starts_with("get") && !self.verb.starts_with("list") && self.verb != "wait"
    }
}

fn declares(kind: &Kind, verb: &str, is_custom: bool) -> bool {
    const PATCHED: &str = "backendServices firewalls forwardingRules healthChecks httpHealthChecks httpsHealthChecks \
        instanceGroupManagers networks routers serviceAttachments subnetworks targetHttpProxies targetHttpsProxies \
        urlMaps";
    const UPDATED: &str = "backendServices firewalls healthChecks httpHealthChecks httpsHealthChecks routers urlMaps";
    let among = |collections: &str| collections.split(' ').any(|collection| collection == kind.collection);
    match (verb, is_custom) {
        ("get" | "list", false) => true,
        ("insert" | "delete", false) => !among("operations"),
        ("patch", false) => among(PATCHED),
        ("update", false) => among(UPDATED),
        ("wait", _) => among("operations"),
        ("setLabels", _) => kind.takes_labels(),
        ("setTarget", _) => among("forwardingRules"),
        ("getHealth", _) => among("targetPools backendServices"),
        ("setSslCertificates", _) => among("targetHttpsProxies"),
        ("listInstances" | "addInstances" | "setNamedPorts", _) => among("instanceGroups"),
        ("listNetworkEndpoints" | "attachNetworkEndpoints", _) => among("networkEndpointGroups"),
        _ => false,
    }
}

/// The error of a caller who lacks the permission for this request.
pub(super) fn forbidden(request: &Request) -> Option<Error> {
    let segments = dispatch::segments(request);
    let segments: Vec<_> = segments.iter().map(String::as_str).collect();
    let (permission, path) = match (Route::parse(&request.method, &segments), &segments[..]) {
        (Some(Route { link, verb }), _) => {
            let path = if link.name.is_empty() { format!("projects/{}", link.project) } else { link.to_string() };
            (format!("{}.{}", link.kind.api_name(link.level()), verb.replace("insert", "create")), path)
        }
        (None, [project, "aggregated", collection]) => (format!("{collection}.list"), format!("projects/{project}")),
        _ => return None,
    };
    Some(Error::new(403, "forbidden", format!("Required 'compute.{permission}' permission for '{path}'")))
}

impl Gcp {
    pub(super) fn serve_compute(&mut self, call: &Call, segments: &[&str]) -> Result {
        let (project, rest) = segments.split_first().ok_or_else(|| Error::usual(404))?;
        let project = self.project_using(project, "compute")?;
        let Some(mut route) = Route::parse(&call.request.method, segments) else {
            return match (call.request.method.as_str(), rest) {
                ("GET", ["aggregated", collection]) => {
                    let kind = Kind::find(collection).filter(|kind| kind.has_aggregated_list());
                    self.aggregated_list(call.request, &project, kind.ok_or_else(|| Error::usual(404))?)
                }
                ("GET", _) => self.describe(call.request, &project, rest),
                _ => Err(Error::usual(404)),
            };
        };
        route.link.project = project;
        self.check_scope(&route.link.scope)?;
        if route.is_change()
            && let Some(first_attempt) = self.admit_change(call, &route.link.project)?
        {
            return Ok(first_attempt);
        }
        match route.verb {
            "list" => self.list(call.request, &route.link),
            "insert" => self.create(call, route.link),
            verb => {
                let link = self.locate(route.link)?;
                let resource = self.store.get(&link).ok_or_else(|| Error::not_found(&link))?;
                match verb {
                    "get" | "wait" => Ok(self.show(&link, resource)),
                    "getHealth" => self.health(&call.body, &link, resource),
                    "listInstances" | "listNetworkEndpoints" => self.list_members(call.request, &link, resource),
                    _ if self.is_busy(&link) => Err(Error::not_ready(&link)),
                    "delete" => self.delete(call, link),
                    _ => self.update(call, verb, link, resource.clone()),
                }
            }
        }
    }

    pub(super) fn check_scope(&self, scope: &str) -> Result<()> {
        if let Some((level, place)) = scope.split_once("s/").filter(|_| !self.scopes.contains(scope)) {
            return Err(Error::invalid(level, place, &format!("Unknown {level}.")));
        }
        if self.is_unreachable(scope) { Err(Error::usual(503)) } else { Ok(()) }
    }

    fn is_unreachable(&self, scope: &str) -> bool {
        self.setup.unreachables.iter().any(|unreachable| unreachable == scope)
    }

    /// Puts the name in place of an id.
    pub(super) fn locate(&self, link: Link) -> Result<Link> {
        if link::is_name(&link.name) {
            return Ok(link);
        }
        if !link::is_id(&link.name) {
            let why = format!("Must be a match of regex '{NAME_PATTERN}|[1-9][0-9]{{0,19}}'");
            return Err(Error::invalid(link.kind.singular, &link.name, &why));
        }
        let is_here =
            |found: &&Link| (&found.project, found.kind, &found.scope) == (&link.project, link.kind, &link.scope);
        let found = self.store.find(Key::Id(link.name.clone())).find(is_here);
        found.filter(|_| link.kind.is_found_by_id()).cloned().ok_or_else(|| Error::not_found(&link))
    }
}
