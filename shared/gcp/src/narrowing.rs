//! Cuts a long list down, for the reading before a change, to the targets, their neighbours, and all that is new.
//!
//! An old resource that has begun to use a target is not seen, but Google refuses to delete what is in use. The holds
//! that it does not enforce are those of forwarding rules and routes, which are made anew to change them, and of
//! instances' tags: one that is added to an old instance between the two readings is missed.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::{Mutex, PoisonError};

use jiff::{SignedDuration, Timestamp};
use unsnag_cloud::ReadRequest;
use unsnag_core::ResourceId;

use crate::kind::Kind;
use crate::link::Link;

/// One page. A shorter list takes one call either way, so it is read whole.
pub(crate) const LONG_LIST: usize = 500;
const NAMES_IN_A_FILTER: usize = 60;
/// Google writes times in Pacific Time, and compares them as text.
const MARGIN: SignedDuration = SignedDuration::from_hours(9);

/// One listing.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Source {
    pub project: String,
    pub scope: &'static str,
    pub kind: Kind,
}

/// When each was first read whole.
#[derive(Default)]
pub(crate) struct LongLists(Mutex<BTreeMap<Source, Timestamp>>);

impl LongLists {
    pub(crate) fn note(&self, source: &Source, now: Timestamp) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(source.clone()).or_insert(now);
    }
}

pub(crate) struct Narrowing {
    long: BTreeMap<Source, Timestamp>,
    asked: HashSet<Link>,
}

impl Narrowing {
    pub(crate) fn of(long: &LongLists, read_request: ReadRequest<'_>) -> Option<Self> {
        let long = long.0.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let edges = &read_request.earlier.filter(|_| !long.is_empty())?.edges;
        let mut used: HashMap<&ResourceId, Vec<&ResourceId>> = HashMap::new();
        for edge in edges {
            used.entry(&edge.user).or_default().push(&edge.used);
        }
        let mut near: HashSet<_> =
            edges.iter().filter(|edge| read_request.about.contains(&edge.used)).map(|edge| &edge.user).collect();
        let mut pending = Vec::from_iter(read_request.about);
        while let Some(id) = pending.pop() {
            near.insert(id);
            pending.extend(used.remove(id).unwrap_or_default());
        }
        Some(Self { long, asked: near.into_iter().filter_map(|id| Link::parse(id.as_str())).collect() })
    }

    /// Nothing if the list is to be read whole.
    pub(crate) fn filters(&self, source: &Source) -> Option<Vec<String>> {
        let since = *self.long.get(source)? - MARGIN;
        let is_new = format!(r#"(creationTimestamp > "{}")"#, since.strftime("%FT%T"));
        Some(any_of([is_new].into_iter().chain(by_name(source, &self.asked))))
    }

    /// The further reads that these links take.
    pub(crate) fn widen(&mut self, links: impl Iterator<Item = Link>) -> Vec<(Source, String)> {
        let new: HashSet<Link> = links.filter(|link| self.asked.insert(link.clone())).collect();
        let reads = self
            .long
            .keys()
            .flat_map(|source| any_of(by_name(source, &new)).into_iter().map(|it| (source.clone(), it)));
        reads.collect()
    }
}

/// A link's name holds no quote.
fn by_name(source: &Source, links: &HashSet<Link>) -> impl Iterator<Item = String> {
    let links = links.iter().filter(|link| link.project == source.project && link.kind() == Some(source.kind));
    BTreeSet::from_iter(links.map(|link| format!(r#"(name = "{}")"#, link.name))).into_iter()
}

fn any_of(terms: impl Iterator<Item = String>) -> Vec<String> {
    Vec::from_iter(terms).chunks(NAMES_IN_A_FILTER).map(|some| some.join(" OR ")).collect()
}
