//! What Compute Engine's listings showed, and where they have holes.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use futures::future::join_all;
use serde_json::Value;
use unsnag_cloud::answers::{found, typed};
use unsnag_cloud::{CloudError, ErrorKind, Gaps, ReadRequest};
use unsnag_core::{ResourceId, Text};

use crate::Gcp;
use crate::client::Api;
use crate::error::needing;
use crate::item::Item;
use crate::kind::Kind;
use crate::link::Link;
use crate::location::Location;
use crate::naming::owner::Signs;
use crate::naming::signs;
use crate::narrowing::{LONG_LIST, Narrowing, Source};

/// The one warning that does not mean an incomplete list.
const EMPTY_SCOPE: &str = "NO_RESULTS_ON_PAGE";

#[derive(Default)]
pub(super) struct Listings {
    items: BTreeMap<Link, Box<Item>>,
    signs: HashMap<Link, Box<Signs>>,
    /// For each network tag, an instance that carries it.
    tagged: HashMap<String, Link>,
    holes: Vec<Hole>,
    /// The kinds that this deployment may not list.
    omitted: HashSet<Kind>,
    projects: Vec<String>,
    /// Set when reading again. A long list is then cut down to what this asks for.
    narrowing: Option<Narrowing>,
}

struct Hole {
    kind: Kind,
    /// [`Location::Global`] stands for everywhere.
    place: Location,
    why: String,
}

#[derive(Default)]
struct Listing {
    items: BTreeMap<Link, Box<Item>>,
    /// The scopes that Google could not reach, with its word for why.
    missed: BTreeMap<String, String>,
}

impl Listings {
    pub(super) fn for_reading(gcp: &Gcp, read_request: ReadRequest<'_>) -> Self {
        Self { narrowing: Narrowing::of(&gcp.long_lists, read_request), ..Self::default() }
    }

    pub(super) async fn list(&mut self, gcp: &Gcp, kinds: impl IntoIterator<Item = Kind>, gaps: &Gaps) {
        self.projects = gcp.projects.iter().cloned().collect();
        let mut wanted = Vec::new();
        for kind in kinds {
            for project in &gcp.projects {
                for scope in kind.listings() {
                    let source = Source { project: project.clone(), scope, kind };
                    match self.narrowing.as_ref().and_then(|narrowing| narrowing.filters(&source)) {
                        Some(filters) => wanted.extend(filters.into_iter().map(|it| (source.clone(), Some(it)))),
                        None => wanted.push((source, None)),
                    }
                }
            }
        }
        self.read(gcp, wanted, gaps).await;
    }

    /// Reads those of the links that a list which was cut down has left out.
    pub(super) async fn complete(&mut self, gcp: &Gcp, links: Vec<Link>, gaps: &Gaps) -> bool {
        let missing = links.into_iter().filter(|link| !self.items.contains_key(link));
        let wanted = self.narrowing.as_mut().map(|narrowing| narrowing.widen(missing)).unwrap_or_default();
        let has_read = !wanted.is_empty();
        self.read(gcp, wanted.into_iter().map(|(source, filter)| (source, Some(filter))).collect(), gaps).await;
        has_read
    }

    /// Completes all that these lead to now, which may be more than they did.
    pub(super) async fn complete_from(&mut self, gcp: &Gcp, targets: &BTreeSet<ResourceId>, gaps: &Gaps) {
        loop {
            let mut pending = Vec::from_iter(targets.iter().filter_map(|id| Link::parse(id.as_str())));
            let mut reached = HashSet::new();
            while let Some(link) = pending.pop() {
                let item = self.item(&link).filter(|item| item.kind != Kind::Instance);
                if reached.insert(link) {
                    pending.extend(item.iter().flat_map(|item| item.uses.iter().cloned()));
                }
            }
            if !self.complete(gcp, Vec::from_iter(reached), gaps).await {
                return;
            }
        }
    }

    async fn read(&mut self, gcp: &Gcp, wanted: Vec<(Source, Option<String>)>, gaps: &Gaps) {
        let reads: Vec<_> = wanted.iter().map(|(source, filter)| list(gcp, source, filter.as_deref())).collect();
        for ((Source { project, kind, .. }, _), listing) in wanted.iter().zip(join_all(reads).await) {
            let (what, kind) = (format!("the {} of project {project}", kind.collection()), *kind);
            let Listing { items, missed } = match listing {
                Ok(listing) => listing,
                Err(error) if error.kind == ErrorKind::Forbidden && kind.is_optional() => {
                    gaps.omit(what, error);
                    self.omitted.insert(kind);
                    continue;
                }
                Err(error) => {
                    self.holes.push(Hole { kind, place: Location::Global, why: gaps.note(what, error) });
                    continue;
                }
            };
            items.into_values().for_each(|item| self.add(item));
            for (scope, code) in missed {
                let error = CloudError::new(ErrorKind::Transient, format!("Google's list is incomplete: {code}"));
                let why = gaps.note(format!("{what} in {scope}"), error.with_hint("Try again later"));
                self.holes.push(Hole { kind, place: Location::named(&scope).unwrap_or(Location::Global), why });
            }
        }
    }

    pub(super) async fn get(&mut self, gcp: &Gcp, links: &[Link], gaps: &Gaps) {
        for (link, kind) in links.iter().filter_map(|link| Some((link, link.kind()?))) {
            let json = found(gcp.client.get(Api::Compute, &link.to_string()).await);
            match json.and_then(|json| json.map(|json| Item::new(kind, json)).transpose()) {
                Ok(item) => {
                    if let Some(item) = item {
                        self.add(Box::new(item));
                    }
                }
                Err(error) => drop(gaps.note(link.to_string(), needing(&kind.permission(&link.place, "get"))(error))),
            }
        }
    }

    fn add(&mut self, item: Box<Item>) {
        if item.kind == Kind::Instance {
            for tag in item.tags() {
                self.tagged.entry(tag.to_owned()).or_insert_with(|| item.link.clone());
            }
        }
        match signs(&item) {
            Some(signs) => self.signs.insert(item.link.clone(), Box::new(signs)),
            None => self.signs.remove(&item.link),
        };
        self.items.insert(item.link.clone(), item);
    }

    /// For a group none of whose members exists any more.
    pub(super) fn count_as_empty(&mut self, group: &Link) {
        self.items.entry(group.clone()).and_modify(|item| item.fields.size = 0);
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Item> {
        self.items.values().map(Box::as_ref)
    }

    pub(super) fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Item> {
        self.all().filter(move |item| item.kind == kind)
    }

    /// What a controller named.
    pub(super) fn signed(&self) -> impl Iterator<Item = (&Item, &Signs)> {
        self.all().filter_map(|item| Some((item, self.signs(&item.link)?)))
    }

    pub(super) fn item(&self, link: &Link) -> Option<&Item> {
        self.items.get(link).map(Box::as_ref)
    }

    pub(super) fn signs(&self, link: &Link) -> Option<&Signs> {
        self.signs.get(link).map(Box::as_ref)
    }

    pub(super) fn tags_in_use(&self) -> impl Iterator<Item = &str> {
        self.tagged.keys().map(String::as_str)
    }

    /// An instance at which a firewall rule is aimed.
    pub(super) fn target_of(&self, firewall: &Item) -> Option<&Link> {
        firewall.fields.target_tags.iter().find_map(|tag| self.tagged.get(tag.as_str()))
    }

    pub(super) fn covers(&self, project: &str) -> bool {
        self.projects.iter().any(|own| own == project)
    }

    pub(super) fn lacks_some(&self, kind: Kind) -> bool {
        self.omitted.contains(&kind) || self.hole(kind, &Location::Global).is_some()
    }

    /// Why something of this kind, within reach of this place, may have been missed.
    pub(super) fn hole(&self, kind: Kind, place: &Location) -> Option<&str> {
        let hole = self.holes.iter().find(|hole| hole.kind == kind && hole.place.reaches(place));
        hole.map(|hole| hole.why.as_str())
    }
}

async fn list(gcp: &Gcp, source: &Source, filter: Option<&str>) -> Result<Listing, CloudError> {
    let (&Source { ref project, scope, kind }, mut listing) = (source, Listing::default());
    let path = format!("projects/{project}/{scope}/{}", kind.collection());
    let take = |page| listing.take_page(page, kind, scope == "aggregated");
    let read = gcp.client.each_matching(Api::Compute, &path, filter.map(|it| ("filter", it)), take).await;
    let place = if scope == "global" { Location::Global } else { Location::Zone(Text::default()) };
    read.map_err(needing(&kind.permission(&place, "list")))?;
    if filter.is_none() && listing.items.len() > LONG_LIST {
        gcp.long_lists.note(source, gcp.client.platform.clock.now());
    }
    Ok(listing)
}

impl Listing {
    fn take_page(&mut self, mut page: Value, kind: Kind, aggregated: bool) -> Result<(), CloudError> {
        self.take_warning("some places", &page);
        for scope in page["unreachables"].as_array().into_iter().flatten() {
            self.missed.insert(scope.as_str().unwrap_or("some places").to_owned(), "UNREACHABLE".to_owned());
        }
        match page["items"].take() {
            Value::Object(scopes) if aggregated => scopes.into_iter().try_for_each(|(scope, mut held)| {
                self.take_warning(&scope, &held);
                self.take_items(held.get_mut(kind.collection()).map(Value::take).unwrap_or_default(), kind)
            }),
            items => self.take_items(items, kind),
        }
    }

    fn take_warning(&mut self, scope: &str, holder: &Value) {
        let code = holder.get("warning").map(|warning| warning["code"].as_str().unwrap_or("a warning"));
        self.missed.extend(code.filter(|code| *code != EMPTY_SCOPE).map(|code| (scope.to_owned(), code.to_owned())));
    }

    fn take_items(&mut self, items: Value, kind: Kind) -> Result<(), CloudError> {
        for json in typed::<Option<Vec<Value>>>(items)?.into_iter().flatten() {
            let item = Box::new(Item::new(kind, json)?);
            self.items.insert(item.link.clone(), item);
        }
        Ok(())
    }
}
