//! A list that an operator saved with `kubectl`, for a cluster that unsnag cannot reach.

use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use unsnag_cloud::{CloudError, text};

use crate::listing::{API_SERVICE, Collection, Listing, Page};
use crate::problem;

const SIZE_LIMIT: u64 = 256 << 20;
/// A Lease is dated by another clock than the cloud's.
const MARGIN: SignedDuration = SignedDuration::from_mins(1);
const SAVE_AGAIN: &str = "Save it again with `kubectl get svc,ingress,pv,lease -A -o json`, and no filter";

pub(crate) fn load(path: &Path, now: Timestamp) -> Result<Listing, CloudError> {
    let refuse = |why: String| problem(format!("{} {why}", text::printable(&path.to_string_lossy())), SAVE_AGAIN);
    let content = text::read_file(path, SIZE_LIMIT).map_err(|error| refuse(format!("could not be read: {error}")))?;
    parse(&content, now).map_err(refuse)
}

/// The parsers' own messages could quote the file, which may be the wrong one and hold a secret.
fn page(content: &str) -> Result<Page, String> {
    if content.trim_start().starts_with(['{', '[']) || content.trim().is_empty() {
        return serde_json::from_str(content).map_err(|error| {
            let what = if error.is_data() { "is not a list of Services" } else { "is not whole JSON" };
            format!("{what} (line {}, column {})", error.line(), error.column())
        });
    }
    // Without aliases, which kubectl never writes, the size of the file bounds all else.
    let budget = serde_saphyr::budget! {
        max_events: usize::MAX, max_nodes: usize::MAX, max_total_scalar_bytes: usize::MAX, max_aliases: 0,
    };
    let options = serde_saphyr::options! { budget: budget };
    serde_saphyr::from_str_with_options(content, options).map_err(|error| {
        let line = error.location().map(|at| format!(" (line {})", at.line())).unwrap_or_default();
        format!("is not a whole list of Services in YAML or JSON{line}")
    })
}

pub(crate) fn parse(content: &str, now: Timestamp) -> Result<Listing, String> {
    let page = page(content)?;
    if page.next().is_some() {
        return Err("is only one page of a list".to_owned());
    }
    let (mut listing, mut renewed) = (Listing::new(), None);
    for object in page.items.iter().flatten() {
        let kind = object.kind.as_deref().or(page.kind.strip_suffix("List")).unwrap_or_default();
        match (kind, Collection::of_kind(kind)) {
            (_, Some(collection)) => {
                listing.add(collection, object).map_err(|why| format!("is not as kubectl wrote it: {why}"))?;
                listing.cover(collection);
            }
            ("Namespace", _) => listing.add_namespace(object),
            ("ConfigMap", _) => listing.add_config_map(object),
            ("Lease", _) => renewed = renewed.max(object.spec["renewTime"].as_str().and_then(|it| it.parse().ok())),
            ("", _) => return Err("holds an item that has no kind".to_owned()),
            _ => {}
        }
    }
    if !listing.has_api_service() {
        return Err(format!("lacks the Service {API_SERVICE}, so it is not the whole cluster's list"));
    }
    if listing.services().all(|service| service.name.starts_with("default/")) {
        return Err("holds the namespace `default` alone, so it was saved without -A".to_owned());
    }
    // Leases are renewed every few seconds, so they date a list. The time of its file is lost when it is copied.
    let saved_at = renewed.unwrap_or(now);
    if saved_at.duration_since(now) > MARGIN {
        return Err(format!("is dated {saved_at:.0}, which is in the future"));
    }
    listing.list.saved_at = Some(saved_at.min(now).checked_sub(MARGIN).unwrap_or(Timestamp::MIN));
    Ok(listing)
}
