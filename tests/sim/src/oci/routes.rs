//! The table of operations, and one call as its handler sees it.

mod certificates;
mod dns;
mod firewalls;
mod search;
mod storage;

use std::sync::LazyLock;

use serde_json::Value;

use super::error::{Error, Result};
use super::kind::Kind;
use super::{Oci, addresses, audit, balancers, clusters, compute, identity, network, resources, security_groups};
use crate::json::Fields;
use crate::wire::{Request, percent_decode};

pub(super) type Handler = fn(&mut Oci, &Operation) -> Result;

pub(super) struct Route {
    /// The operation's name in the API and in Audit.
    pub name: String,
    pub kind: Kind,
    pub method: &'static str,
    /// `{id}` is a resource of `kind`; any other name in braces is one of its parts.
    pub segments: Vec<&'static str>,
    pub handler: Handler,
}

#[derive(Default)]
pub(super) struct Routes(Vec<Route>);

static ROUTES: LazyLock<Routes> = LazyLock::new(|| {
    let mut routes = Routes::default();
    let modules = [
        addresses::routes,
        audit::routes,
        balancers::routes,
        certificates::routes,
        clusters::routes,
        compute::routes,
        dns::routes,
        firewalls::routes,
        identity::routes,
        network::routes,
        search::routes,
        security_groups::routes,
        storage::routes,
    ];
    modules.iter().for_each(|add_routes| add_routes(&mut routes));
    routes
});

impl Routes {
    /// `line` is a method and a path, which is below the kind's collection unless it starts with a slash.
    pub(super) fn add(&mut self, kind: Kind, line: &'static str, name: impl Into<String>, handler: Handler) {
        let (method, path) = line.split_once(' ').unwrap_or((line, ""));
        let mut segments = vec![kind.api().base];
        segments.extend((!path.starts_with('/')).then(|| kind.path()));
        segments.extend(path.split('/').filter(|segment| !segment.is_empty()));
        self.0.push(Route { name: name.into(), kind, method, segments, handler });
    }

    pub(super) fn list(&mut self, kind: Kind, handler: Handler) {
        self.add(kind, "GET", format!("List{}s", kind.name().trim_end_matches('s')), handler);
    }

    pub(super) fn get(&mut self, kind: Kind) {
        self.add(kind, "GET {id}", format!("Get{}", kind.name()), resources::get);
    }

    pub(super) fn readable(&mut self, kind: Kind) {
        self.list(kind, resources::list);
        self.get(kind);
    }

    pub(super) fn writable(&mut self, kind: Kind, create: Handler, update: Handler, delete: Handler) {
        self.add(kind, "POST", format!("Create{}", kind.name()), create);
        self.add(kind, "PUT {id}", format!("Update{}", kind.name()), update);
        self.add(kind, "DELETE {id}", format!("Delete{}", kind.name()), delete);
    }
}

pub(super) fn all() -> impl Iterator<Item = &'static Route> {
    ROUTES.0.iter()
}

/// The route, and the path's values for its names in braces.
pub(super) fn find(request: &Request) -> Result<(&'static Route, Vec<String>)> {
    let segments: Vec<_> = request.path.split('/').skip(1).collect();
    let fits = |(wanted, given): (&&str, &&str)| wanted == given || wanted.starts_with('{') && !given.is_empty();
    let mut error = Error::new(404, "NotFound", "There is no operation supported at the URI path you specified.");
    for route in all().filter(|route| route.segments.len() == segments.len()) {
        let pairs = || route.segments.iter().zip(&segments);
        if pairs().all(fits) {
            if route.method == request.method {
                let values = pairs().filter(|(wanted, _)| wanted.starts_with('{'));
                return Ok((route, values.map(|(_, given)| percent_decode(given)).collect()));
            }
            error = Error::usual(405);
        }
    }
    Err(error)
}

pub(super) struct Operation<'a> {
    pub request: &'a Request,
    pub name: &'static str,
    pub kind: Kind,
    pub region: &'a str,
    /// The resource that the path names, or null.
    pub resource: Value,
    /// The path's names after the id, such as a backend set's and a backend's.
    pub parts: &'a [String],
    pub body: Value,
}

impl Operation<'_> {
    pub(super) fn id(&self) -> &str {
        self.resource.id()
    }

    pub(super) fn state(&self) -> &str {
        self.resource.text("lifecycleState")
    }

    pub(super) fn required_parameter(&self, name: &str) -> Result<&str> {
        self.request.parameter(name).filter(|value| !value.is_empty()).ok_or_else(|| Error::missing(name))
    }

    pub(super) fn require(&self, fields: &[&str]) -> Result<()> {
        require(&self.body, fields)
    }
}

pub(super) fn require(body: &Value, fields: &[&str]) -> Result<()> {
    fields.iter().find(|field| body[**field].is_null()).map_or(Ok(()), |field| Err(Error::missing(field)))
}
