//! Plain and aggregated lists, in pages.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::filter::Filter;
use crate::gcp::Gcp;
use crate::gcp::error::{Error, Result};
use crate::gcp::kind::{Kind, Level};
use crate::gcp::link::{COMPUTE, Link, level_of};
use crate::gcp::references::without_empty;
use crate::wire::Request;

const MAX_RESULTS: usize = 500;

/// An item's scope and name. A position rather than a count, so that a deletion between two pages hides nothing.
type Position = (String, String);

#[derive(Serialize, Deserialize)]
struct Cursor {
    /// The path and filter that the token is good for.
    list: String,
    from: Position,
    follows_empty_page: bool,
}

impl Cursor {
    fn of(request: &Request) -> Result<Self> {
        let list = format!("{} {}", request.path, request.parameter("filter").unwrap_or_default());
        let Some(token) = request.parameter("pageToken").filter(|token| !token.is_empty()) else {
            return Ok(Self { list, from: Position::default(), follows_empty_page: false });
        };
        let decoded = token.strip_prefix("Cg+/").and_then(|rest| BASE64_STANDARD.decode(rest).ok());
        let cursor = decoded.and_then(|bytes| serde_json::from_slice::<Self>(&bytes).ok());
        cursor.filter(|cursor| cursor.list == list).ok_or_else(|| Error::invalid("pageToken", token, ""))
    }

    /// The prefix catches a client that does not encode its query.
    fn token(&self) -> String {
        format!("Cg+/{}", BASE64_STANDARD.encode(json!(self).to_string()))
    }
}

struct Page {
    items: Vec<(Position, Value)>,
    next_token: Option<String>,
}

impl Page {
    fn values(self) -> Vec<Value> {
        self.items.into_iter().map(|(_, item)| item).collect()
    }
}

impl Gcp {
    /// `items` gives what is at a position and after it.
    fn page<I: Iterator<Item = (Position, Value)>>(
        &self,
        request: &Request,
        items: impl FnOnce(Position) -> I,
    ) -> Result<Page> {
        let limit = match request.parameter("maxResults") {
            None | Some("0") => MAX_RESULTS,
            Some(text) => (text.parse().ok())
                .filter(|limit| (1..=MAX_RESULTS).contains(limit))
                .ok_or_else(|| Error::invalid("maxResults", text, "Must be between 0 and 500."))?,
        };
        let filter = request.parameter("filter").unwrap_or_default();
        let filter =
            Filter::parse(filter).ok_or_else(|| Error::invalid("filter", filter, "Invalid list filter expression."))?;
        let cursor = Cursor::of(request)?;
        if self.settings.empty_pages && !cursor.follows_empty_page {
            return Ok(Page {
                items: Vec::new(),
                next_token: Some(Cursor { follows_empty_page: true, ..cursor }.token()),
            });
        }
        let mut rest = items(cursor.from).filter(|(_, item)| filter.admits(item));
        let items = rest.by_ref().take(limit.min(self.settings.page_size.get())).collect();
        let next = rest.next().map(|(from, _)| Cursor { list: cursor.list, from, follows_empty_page: false });
        Ok(Page { items, next_token: next.as_ref().map(Cursor::token) })
    }

    /// A page of things that are not in the store, under `field`.
    pub(in crate::gcp) fn list_values(&self, request: &Request, kind: &str, field: &str, items: Vec<Value>) -> Result {
        let numbered =
            items.into_iter().enumerate().map(|(index, item)| ((String::new(), format!("{index:09}")), item));
        let page = self.page(request, |from| numbered.filter(move |(position, _)| *position >= from))?;
        let token = page.next_token.clone();
        Ok(without_empty(json!({"kind": format!("compute#{kind}"), field: page.values(), "nextPageToken": token})))
    }

    fn positioned(&self, (link, resource): (&Link, &Value)) -> (Position, Value) {
        ((link.scope.clone(), link.name.clone()), self.show(link, resource))
    }

    pub(super) fn list(&self, request: &Request, collection: &Link) -> Result {
        let page = self.page(request, |(_, name)| {
            let rest = self.store.starting_at(Link { name, ..collection.clone() });
            rest.take_while(|(link, _)| link.scope == collection.scope).map(|item| self.positioned(item))
        })?;
        let path = collection.to_string();
        let (path, token) = (path.trim_end_matches('/'), page.next_token.clone());
        let word = match (collection.kind.singular, collection.level()) {
            ("instanceGroup", Level::Region) => "regionInstanceGroup",
            ("instanceGroupManager", Level::Region) => "regionInstanceGroupManager",
            (word, _) => word,
        };
        Ok(without_empty(json!({
            "kind": format!("compute#{word}List"), "id": path, "selfLink": format!("{COMPUTE}/{path}"),
            "items": page.values(), "nextPageToken": token,
        })))
    }

    pub(super) fn aggregated_list(&self, request: &Request, project: &str, kind: &'static Kind) -> Result {
        let page = self.page(request, |(scope, name)| {
            let rest = self.store.starting_at(Link::new(project, &scope, kind, &name));
            rest.filter(|(link, _)| !self.is_unreachable(&link.scope)).map(|item| self.positioned(item))
        })?;
        let mut scopes = Map::new();
        for ((scope, _), item) in page.items {
            let listed = scopes.entry(scope).or_insert_with(|| json!({kind.collection: []}));
            listed[kind.collection].as_array_mut().into_iter().for_each(|items| items.push(item.clone()));
        }
        let mut unreachables = Vec::new();
        let all = self.scopes.iter().map(String::as_str).chain(["global"]);
        for scope in all.filter(|scope| kind.levels.contains(&level_of(scope))) {
            let (code, message) = if self.is_unreachable(scope) {
                unreachables.push(scope);
                ("UNREACHABLE", format!("The scope '{scope}' is unreachable."))
            } else {
                ("NO_RESULTS_ON_PAGE", format!("There are no results for scope '{scope}' on this page."))
            };
            let warning = || json!({"code": code, "message": message, "data": [{"key": "scope", "value": scope}]});
            scopes.entry(scope).or_insert_with(|| json!({"warning": warning()}));
        }
        // This one list has only the warnings.
        unreachables.retain(|_| kind.collection != "instanceTemplates");
        let path = format!("projects/{project}/aggregated/{}", kind.collection);
        let word = if matches!(kind.collection, "urlMaps" | "healthChecks") { kind.collection } else { kind.singular };
        Ok(without_empty(json!({
            "kind": format!("compute#{word}AggregatedList"), "id": path, "selfLink": format!("{COMPUTE}/{path}"),
            "items": scopes, "nextPageToken": page.next_token, "unreachables": unreachables,
        })))
    }
}
