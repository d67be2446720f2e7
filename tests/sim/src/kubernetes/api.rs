//! The reads that an API server offers to a user who may only read.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::Kubernetes;
use super::cluster::{COLLECTIONS, Collection};
use crate::faults::Refusal;
use crate::json::{Fields, without};
use crate::time;
use crate::wire::{Request, Response};

/// How long etcd keeps the past.
const SNAPSHOT_LIFETIME: Duration = Duration::from_mins(5);

/// The lists that are being paged through, by their next `continue` token.
#[derive(Default)]
pub(super) struct Snapshots {
    open: HashMap<String, Cursor>,
    issued: u64,
}

#[derive(Clone)]
struct Cursor {
    /// The cluster and the path.
    list: (String, String),
    objects: Arc<[Value]>,
    version: u64,
    position: usize,
    after_empty_page: bool,
    expires: Timestamp,
}

impl Kubernetes {
    pub(super) fn serve(
        &mut self,
        id: &str,
        request: &Request,
        user: Option<String>,
        born: Option<Timestamp>,
    ) -> Response {
        let Some(user) = user else { return status(401, "Unauthorized") };
        // Roles are bound to a service account's address, not to its number.
        if request.method != "GET" || user.bytes().all(|byte| byte.is_ascii_digit()) {
            return status(403, &format!("User {user:?} cannot {} {}", request.method.to_lowercase(), request.path));
        }
        let (Some(cluster), Some((collection, namespace, name))) = (self.clusters.get(id), route(&request.path)) else {
            return status(404, "the server could not find the requested resource");
        };
        if let Some((unknown, _)) =
            request.parameters.iter().find(|(name, _)| !["limit", "continue", "timeout"].contains(&name.as_str()))
        {
            return status(400, &format!("{unknown} is not simulated"));
        }
        let objects = || {
            let objects = cluster.objects(collection, born.unwrap_or(Timestamp::UNIX_EPOCH)).into_iter();
            objects.filter(|it| namespace.is_none_or(|namespace| it["metadata"]["namespace"] == namespace))
        };
        if let Some(name) = name {
            let found = objects().find(|object| object["metadata"].text("name") == name);
            let missing = || status(404, &format!("{} {name:?} not found", collection.plural));
            return found.map_or_else(missing, |object| Response::json(200, &object));
        }
        let list = (id.to_owned(), request.path.clone());
        self.snapshots.open.retain(|_, cursor| cursor.expires > self.now);
        let cursor = match request.parameter("continue").filter(|token| !token.is_empty()) {
            None => {
                let (version, expires) = (cluster.version, time::after(self.now, SNAPSHOT_LIFETIME));
                Cursor { list, objects: objects().collect(), version, position: 0, after_empty_page: false, expires }
            }
            Some(token) => match self.snapshots.open.get(token) {
                Some(cursor) if cursor.list == list => cursor.clone(),
                None if token.starts_with("c+/=") => return status(410, "The provided continue parameter is too old."),
                _ => return status(400, "invalid continue token"),
            },
        };
        match request.parameter("limit").unwrap_or("0").parse() {
            Ok(limit) => self.page(collection, cursor, limit),
            Err(_) => status(400, "limit is not a number"),
        }
    }

    /// A client that names no limit gets the whole list, since it need not know of paging.
    fn page(&mut self, collection: &Collection, mut cursor: Cursor, limit: usize) -> Response {
        let is_empty = limit > 0 && self.settings.empty_pages && !cursor.after_empty_page;
        let size = match limit {
            0 => usize::MAX,
            _ if is_empty => 0,
            _ => limit.min(self.settings.page_size.get()),
        };
        let items = cursor.objects[cursor.position..].iter().take(size);
        let items: Vec<_> = items.map(|object| without(object.clone(), &["kind", "apiVersion"])).collect();
        let mut metadata = json!({"resourceVersion": cursor.version.to_string()});
        (cursor.position, cursor.after_empty_page) = (cursor.position + items.len(), is_empty);
        if cursor.position < cursor.objects.len() {
            self.snapshots.issued += 1;
            // It survives the trip only if the client encodes it.
            let token = format!("c+/={}", self.snapshots.issued);
            metadata["continue"] = token.as_str().into();
            self.snapshots.open.insert(token, cursor);
        }
        let kind = format!("{}List", collection.kind);
        Response::json(
            200,
            &json!({"kind": kind, "apiVersion": collection.api_version, "metadata": metadata, "items": items}),
        )
    }
}

/// The collection, the namespace and the name that a path holds.
fn route(path: &str) -> Option<(&'static Collection, Option<&str>, Option<&str>)> {
    COLLECTIONS.iter().find_map(|collection| {
        let root = if collection.api_version.contains('/') { "apis" } else { "api" };
        let rest = path.strip_prefix(&format!("/{root}/{}/", collection.api_version))?;
        let (namespace, plural, name) = match *rest.split('/').collect::<Vec<_>>() {
            [plural] => (None, plural, None),
            ["namespaces", name] => (None, "namespaces", Some(name)),
            ["namespaces", namespace, plural] => (Some(namespace), plural, None),
            ["namespaces", namespace, plural, name] => (Some(namespace), plural, Some(name)),
            _ => return None,
        };
        (plural == collection.plural).then_some((collection, namespace, name))
    })
}

pub(crate) fn refuse(refusal: &Refusal) -> Response {
    status(refusal.status, refusal.message.as_deref().unwrap_or("injected fault"))
}

fn status(code: u16, message: &str) -> Response {
    let reason = match code {
        400 => "BadRequest",
        401 => "Unauthorized",
        403 => "Forbidden",
        404 => "NotFound",
        410 => "Expired",
        429 => "TooManyRequests",
        _ => "InternalError",
    };
    let body = json!({"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure", "message": message, "reason": reason, "code": code});
    Response::json(code, &body)
}
