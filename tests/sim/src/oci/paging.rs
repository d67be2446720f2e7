use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::Oci;
use super::error::{Error, Result};
use super::kind::Kind;
use super::routes::Operation;
use crate::wire::Reply;

const DEFAULT_LIMIT: usize = 100;
const MAX_LIMIT: usize = 1_000;

struct Cursor {
    /// A position rather than a count, so that a deletion between two pages hides nothing.
    from: u64,
    follows_empty_page: bool,
}

impl Cursor {
    fn parse(token: &str) -> Option<Self> {
        let text = String::from_utf8(BASE64_STANDARD.decode(token.strip_prefix("AAAA+/")?).ok()?).ok()?;
        let (from, follows_empty_page) = text.split_once(' ')?;
        Some(Self { from: from.parse().ok()?, follows_empty_page: follows_empty_page.parse().ok()? })
    }

    /// The prefix catches a client that does not encode its query.
    fn token(&self) -> String {
        format!("AAAA+/{}", BASE64_STANDARD.encode(format!("{} {}", self.from, self.follows_empty_page)))
    }
}

/// Where the page starts, so that a long list need not be walked from its head.
pub(super) fn first_position(operation: &Operation) -> u64 {
    operation.request.parameter("page").and_then(Cursor::parse).map_or(0, |cursor| cursor.from)
}

impl Oci {
    /// One page of `items`, which come in the order of their positions.
    pub(super) fn page<T>(
        &self,
        operation: &Operation,
        items: impl IntoIterator<Item = (u64, T)>,
        show: impl Fn(T) -> Value,
    ) -> Result {
        let limit = match operation.request.parameter("limit").filter(|_| operation.kind != Kind::AuditEvent) {
            None => DEFAULT_LIMIT,
            Some(limit) => (limit.parse().ok())
                .filter(|limit| (1..=MAX_LIMIT).contains(limit))
                .ok_or_else(|| Error::invalid(format!("limit must be between 1 and {MAX_LIMIT}.")))?,
        };
        let cursor = match operation.request.parameter("page") {
            None => Cursor { from: 0, follows_empty_page: false },
            Some(token) => Cursor::parse(token).ok_or_else(|| Error::invalid("The page token is not valid."))?,
        };
        let (page, next) = if self.settings.empty_pages && !cursor.follows_empty_page {
            (Vec::new(), Some(Cursor { follows_empty_page: true, ..cursor }))
        } else {
            let mut rest = items.into_iter().filter(|(position, _)| *position >= cursor.from);
            let page =
                rest.by_ref().take(limit.min(self.settings.page_size.get())).map(|(_, item)| show(item)).collect();
            (page, rest.next().map(|(from, _)| Cursor { from, follows_empty_page: false }))
        };
        let is_wrapped = [Kind::NetworkLoadBalancer, Kind::Certificate, Kind::WebAppFirewall]
            .iter()
            .any(|kind| kind.api() == operation.kind.api());
        let mut reply = Reply::ok(if is_wrapped { json!({"items": page}) } else { page.into() });
        reply.headers.extend(next.map(|next| ("opc-next-page".into(), next.token())));
        Ok(reply)
    }

    pub(super) fn page_of_values(&self, operation: &Operation, items: impl IntoIterator<Item = Value>) -> Result {
        self.page(operation, (0..).zip(items), std::convert::identity)
    }
}
