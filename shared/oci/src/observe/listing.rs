//! Lists a kind in the scope: whole at first, and before a change only as far as can bear on that change.

use jiff::{SignedDuration, Timestamp};
use serde::de::DeserializeOwned;
use unsnag_cloud::answers::found;
use unsnag_cloud::{CloudError, ErrorKind};
use unsnag_core::Focus;

use super::reading::{Listing, Reading, side_by_side};
use crate::endpoint::Service;
use crate::error::needing;
use crate::kind::Kind;
use crate::kinds::PUBLIC_IP;
use crate::model::Item;

/// A shorter list takes a call or two, so it is always read whole.
const LONG_LIST: usize = 100;
/// For clocks that differ, and for what was still being made.
const MARGIN: SignedDuration = SignedDuration::from_mins(5);

impl Reading<'_> {
    /// Of a long list, a second reading takes what is near its targets and what is new. An old resource can begin to
    /// use a target only through a VNIC, and those are read from the target's side.
    pub(crate) async fn list_in_scope<T: DeserializeOwned>(
        &mut self,
        kind: &Kind,
        filter: &[(&str, &str)],
    ) -> Listing<T> {
        let mut long_lists = self.oci.long_lists.lock().await;
        let read_at = |place: &String| long_lists.get(&(kind.name, place.clone())).copied();
        let may_cut = self.near.is_some() && Kind::named(kind.name).is_some();
        let (long, short): (Vec<_>, Vec<_>) =
            self.places.iter().cloned().partition(|it| may_cut && read_at(it).is_some());
        let mut listing = self.list::<T>(kind, &short, filter).await;
        for place in &long {
            match self.made_since(kind, place, filter, read_at(place).unwrap_or(self.now) - MARGIN).await {
                Ok(new) => listing.items.extend(new),
                Err(error) => {
                    listing.unread = Some(self.gaps.note(format!("the {} in {place}", kind.collection), error))
                }
            }
        }
        if !long.is_empty() {
            let near = self.near_of_kind(kind).await;
            listing.items.retain(|item| near.items.iter().all(|it| it.id != item.id));
            listing.items.extend(near.items);
            listing.unread = listing.unread.or(near.unread);
        }
        for place in short {
            if listing.items.iter().filter(|item| item.compartment_id == place).nth(LONG_LIST).is_some() {
                long_lists.entry((kind.name, place)).or_insert(self.now);
            }
        }
        listing
    }

    async fn made_since<T: DeserializeOwned>(
        &self,
        kind: &Kind,
        place: &str,
        filter: &[(&str, &str)],
        since: Timestamp,
    ) -> Result<Vec<Item<T>>, CloudError> {
        let Some(by_time) = kind.by_time else { return Ok(Vec::new()) };
        let query = [&[("compartmentId", place), ("sortBy", by_time), ("sortOrder", "DESC")], filter].concat();
        let is_new = |item: &Item<T>| item.time_created.is_none_or(|created| created >= since);
        let mut new =
            self.oci.client.list_while(&kind.all(), &query, is_new).await.map_err(needing(&kind.grant("read")))?;
        new.retain(|item| !item.is_gone());
        Ok(new)
    }

    async fn near_of_kind<T: DeserializeOwned>(&self, kind: &Kind) -> Listing<T> {
        let ids = self.near.iter().flatten().filter(|id| Kind::of_id(id) == Some(kind));
        let (client, routes) = (&self.oci.client, Vec::from_iter(ids.map(|id| kind.one(id))));
        let mut listing = Listing { items: Vec::new(), unread: None };
        for read in side_by_side(routes.iter().map(|route| client.get::<Item<T>>(route)).collect()).await {
            match read {
                Ok(item) => listing.items.extend((!item.is_gone()).then_some(item)),
                // It may mean "forbidden", which a list would be too.
                Err(error) if error.kind == ErrorKind::NotFound && self.may_list(kind).await => {}
                Err(error) => {
                    listing.unread =
                        Some(self.gaps.note(format!("the {}", kind.collection), needing(&kind.grant("read"))(error)))
                }
            }
        }
        listing
    }

    async fn may_list(&self, kind: &Kind) -> bool {
        let domain =
            self.oci.domains.get().and_then(|all| all.first()).filter(|_| kind.service == Service::FileStorage);
        let mut filter = Vec::from_iter(domain.map(|domain| ("availabilityDomain", domain.as_str())));
        filter.extend((*kind == PUBLIC_IP).then_some(("scope", "REGION")));
        for place in &self.places {
            let query = [&[("compartmentId", place.as_str()), ("limit", "1")], &filter[..]].concat();
            if matches!(found(self.oci.client.read(&kind.all(), &query).await), Ok(Some(_))) {
                return true;
            }
        }
        false
    }

    /// For a kind that a deployment need not be allowed to read. A second reading gets only those near its targets.
    pub(crate) async fn leftovers<T: DeserializeOwned>(
        &mut self,
        kind: &Kind,
        filter: &[(&str, &str)],
    ) -> Vec<Item<T>> {
        if self.near.is_some() {
            return self.near_of_kind(kind).await.items;
        }
        let mut items = Vec::new();
        for listed in self.try_list(kind, &self.places, filter).await {
            match listed {
                Ok(some) => items.extend(some.into_iter().filter(|item| !item.is_gone())),
                Err(error) => drop(self.omit_or_note(&format!("the {}", kind.collection), error)),
            }
        }
        items
    }

    pub(crate) async fn leftovers_by_domain<T: DeserializeOwned>(&mut self, kind: &Kind) -> Vec<Item<T>> {
        if self.near.is_some() {
            return self.leftovers(kind, &[]).await;
        }
        let mut items = Vec::new();
        match self.oci.availability_domains().await {
            Ok(domains) => {
                for domain in domains {
                    items.extend(self.leftovers(kind, &[("availabilityDomain", domain)]).await);
                }
            }
            Err(error) => {
                drop(self.omit_or_note(&format!("the {}", kind.collection), needing("inspect compartments")(error)))
            }
        }
        items
    }

    /// Returns a sentence for the verdicts that it holds back.
    pub(crate) fn omit_or_note(&self, what: &str, error: CloudError) -> String {
        self.gaps.list_if_allowed::<()>(what, Err(error)).hole.unwrap_or_else(|| format!("{what} may not be read"))
    }

    /// Whether the run is about anything that a cluster can leave.
    pub(super) fn wants_leftovers(&self) -> bool {
        let plan_request = self.read_request.plan_request;
        !matches!(plan_request.focus, Focus::Resources(_))
            || !plan_request.blocked.is_empty()
            || !plan_request.intents.is_empty()
    }
}
