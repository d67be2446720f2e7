//! Whether a load balancer leads to anything that could answer. A dead cluster's leads nowhere, unless it was adopted.
//!
//! Any backend that exists counts, healthy or not, so no health check is asked.

use super::holdings::Holdings;
use crate::item::Item;
use crate::kind::Kind;
use crate::link::Link;

/// From a rule to an instance is five links; two pools may be each other's backup.
const LONGEST_PATH: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Traffic<'a> {
    None,
    Unread(&'a str),
    Flows,
}

pub(super) fn traffic<'a>(holdings: &'a Holdings, item: &Item) -> Traffic<'a> {
    from(holdings, item, LONGEST_PATH)
}

fn from<'a>(holdings: &'a Holdings, item: &Item, links_left: usize) -> Traffic<'a> {
    match item.kind {
        Kind::Instance => Traffic::Flows,
        Kind::EndpointGroup | Kind::InstanceGroup if item.fields.size > 0 => Traffic::Flows,
        kind if links_left == 0 || !kind.carries_traffic() => Traffic::None,
        _ => item.uses.iter().map(|link| through(holdings, link, links_left - 1)).max().unwrap_or(Traffic::None),
    }
}

fn through<'a>(holdings: &'a Holdings, link: &Link, links_left: usize) -> Traffic<'a> {
    match (link.kind(), holdings.item(link)) {
        (Some(kind), _) if !kind.carries_traffic() => Traffic::None,
        (_, Some(item)) if holdings.signs(link).is_some() => from(holdings, item, links_left),
        // An instance, or something that no controller made, so a person put it there.
        (_, Some(_)) => Traffic::Flows,
        (Some(_), None) if !holdings.covers(&link.project) => Traffic::Flows,
        (Some(kind), None) => holdings.hole(kind, &link.place).map_or(Traffic::None, Traffic::Unread),
        (None, None) if link.collection.starts_with("target") || link.collection == "backendBuckets" => Traffic::Flows,
        (None, None) => Traffic::None,
    }
}
