//! Whether a load balancer leads to anything that could answer, healthy or not.

use std::collections::HashSet;

use super::listings::Listings;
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

pub(super) fn traffic<'a>(listings: &'a Listings, item: &Item) -> Traffic<'a> {
    from(listings, item, LONGEST_PATH)
}

pub(super) fn through<'a>(listings: &'a Listings, link: &Link) -> Traffic<'a> {
    via(listings, link, LONGEST_PATH)
}

/// The host to which its URL map redirects.
pub(super) fn redirect<'a>(listings: &'a Listings, item: &'a Item) -> Option<&'a str> {
    let next: &[Kind] = match item.kind {
        Kind::ForwardingRule => &[Kind::HttpProxy, Kind::HttpsProxy],
        Kind::HttpProxy | Kind::HttpsProxy => &[Kind::UrlMap],
        _ => return item.redirect.as_deref(),
    };
    next.iter().flat_map(|kind| item.used(*kind)).find_map(|link| redirect(listings, listings.item(link)?))
}

/// Where the controller's chain ends: each group, instance or part of someone else's, with what refers to it.
pub(super) fn ends<'a>(listings: &'a Listings, item: &'a Item) -> Vec<(&'a Item, &'a Link)> {
    let (mut ends, mut seen) = (Vec::new(), HashSet::from([&item.link]));
    let mut pending = Vec::from_iter(item.kind.carries_traffic().then_some(item));
    while let Some(host) = pending.pop() {
        for link in host.uses.iter().filter(|link| link.kind().is_none_or(Kind::carries_traffic)) {
            let is_group = matches!(link.kind(), Some(Kind::EndpointGroup | Kind::InstanceGroup));
            match listings.item(link).filter(|_| !is_group && listings.signs(link).is_some()) {
                Some(part) => pending.extend(seen.insert(link).then_some(part)),
                None => ends.push((host, link)),
            }
        }
    }
    ends
}

fn from<'a>(listings: &'a Listings, item: &Item, links_left: usize) -> Traffic<'a> {
    match item.kind {
        Kind::Instance => Traffic::Flows,
        Kind::EndpointGroup | Kind::InstanceGroup if item.fields.size > 0 => Traffic::Flows,
        kind if links_left == 0 || !kind.carries_traffic() => Traffic::None,
        _ => item.uses.iter().map(|link| via(listings, link, links_left - 1)).max().unwrap_or(Traffic::None),
    }
}

fn via<'a>(listings: &'a Listings, link: &Link, links_left: usize) -> Traffic<'a> {
    match (link.kind(), listings.item(link)) {
        (Some(kind), _) if !kind.carries_traffic() => Traffic::None,
        (_, Some(item)) if listings.signs(link).is_some() => from(listings, item, links_left),
        // An instance, or something that no controller made, so a person put it there.
        (_, Some(_)) => Traffic::Flows,
        (Some(_), None) if !listings.covers(&link.project) => Traffic::Flows,
        (Some(kind), None) => listings.hole(kind, &link.place).map_or(Traffic::None, Traffic::Unread),
        (None, None) if link.collection.starts_with("target") || link.collection == "backendBuckets" => Traffic::Flows,
        (None, None) => Traffic::None,
    }
}
