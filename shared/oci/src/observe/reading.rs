//! One reading of a scope while it is under way: what has been seen, and what could not be.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use futures::{StreamExt, stream};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use unsnag_cloud::answers::found;
use unsnag_cloud::{Cloud, CloudError, ErrorKind, Gaps, InventoryBuilder, ReadRequest};
use unsnag_core::{Edge, Focus, Inventory, KEEP_MARK, Protection, Relation, Resource, ResourceId, Role};

use crate::Oci;
use crate::balancer::{Balancer, Flavour};
use crate::change::Offers;
use crate::error::needing;
use crate::kind::Kind;
use crate::model::Item;

const CALLS_AT_ONCE: usize = 8;

pub(super) struct Reading<'a> {
    pub oci: &'a Oci,
    pub look: ReadRequest<'a>,
    pub now: Timestamp,
    pub inventory: InventoryBuilder,
    pub gaps: Gaps,
    /// The compartments of the scope that this reading lists.
    pub places: Vec<String>,
    pub balancers: BTreeMap<String, (Flavour, Box<Item<Balancer>>)>,
    /// Why `balancers` may lack one.
    pub balancers_unread: Option<String>,
    in_scope: HashSet<String>,
}

pub(super) struct Listing<T> {
    pub items: Vec<Item<T>>,
    /// Why `items` may lack one.
    pub unread: Option<String>,
}

impl<T> Listing<T> {
    pub(super) fn whole(self) -> Result<Vec<Item<T>>, String> {
        self.unread.map_or(Ok(self.items), Err)
    }
}

/// The results of the calls, in order.
pub(super) async fn side_by_side<T>(calls: Vec<impl Future<Output = T>>) -> Vec<T> {
    stream::iter(calls).buffered(CALLS_AT_ONCE).collect().await
}

impl<'a> Reading<'a> {
    pub(super) async fn begin(oci: &'a Oci, look: ReadRequest<'a>) -> Result<Self, CloudError> {
        let scope = oci.scope();
        let (mut inventory, gaps) = (InventoryBuilder::new(Inventory::new(scope.clone())), Gaps::default());
        let words = ["--oci", &scope.root, "--region", &oci.client.endpoints.region];
        inventory.arguments = words.map(str::to_owned).into_iter().chain(oci.arguments.clone()).collect();
        let mut places = match oci.compartments().await {
            Ok(places) => places.clone(),
            Err(error) if error.kind == ErrorKind::Credentials => return Err(error),
            Err(error) => {
                inventory.clusters_unread = Some("the scope's compartments could not be listed".to_owned());
                gaps.note(format!("the compartments in {}", scope.root), error);
                vec![scope.root.clone()]
            }
        };
        let in_scope = places.iter().cloned().collect();
        if let Some(earlier) = look.earlier {
            let inhabited = inhabited(earlier);
            places.retain(|place| inhabited.contains(place));
        }
        let (now, balancers_unread) = (oci.client.platform.clock.now(), inventory.clusters_unread.clone());
        Ok(Self { oci, look, now, inventory, gaps, places, balancers: BTreeMap::new(), balancers_unread, in_scope })
    }

    pub(super) fn finish(self) -> Result<Inventory, CloudError> {
        Ok(Inventory { gaps: self.gaps.take()?, ..self.inventory.finish() })
    }

    pub(super) fn candidates(&self) -> BTreeSet<ResourceId> {
        self.look.candidates(&self.inventory, self.now)
    }

    pub(super) fn is_sweep(&self) -> bool {
        self.look.brief.focus == Focus::Everything
    }

    pub(super) fn is_in_scope<T>(&self, item: &Item<T>) -> bool {
        self.in_scope.contains(&item.compartment_id)
    }

    pub(super) fn offers(&self) -> Offers<'a> {
        Offers { region: &self.oci.client.endpoints.region }
    }

    /// What exists of a kind in each of the compartments, without recording a gap.
    pub(super) async fn try_list<T: DeserializeOwned>(
        &self,
        kind: &Kind,
        places: &[String],
        filter: &[(&str, &str)],
    ) -> Vec<Result<Vec<Item<T>>, CloudError>> {
        let mut calls = Vec::new();
        for place in places {
            calls.push(async move {
                let query = [&[("compartmentId", place.as_str())], filter].concat();
                self.oci.client.list(&kind.all(), &query).await.map_err(needing(&kind.grant("read")))
            });
        }
        side_by_side(calls).await
    }

    pub(super) async fn list<T: DeserializeOwned>(
        &mut self,
        kind: &Kind,
        places: &[String],
        filter: &[(&str, &str)],
    ) -> Listing<T> {
        let mut listing = Listing { items: Vec::new(), unread: None };
        for (place, result) in places.iter().zip(self.try_list(kind, places, filter).await) {
            match result {
                Ok(items) => listing.items.extend(items.into_iter().filter(|item| !item.is_gone())),
                Err(error) => {
                    listing.unread = Some(self.gaps.note(format!("the {} in {place}", kind.collection), error))
                }
            }
        }
        listing
    }

    pub(super) async fn list_in_scope<T: DeserializeOwned>(
        &mut self,
        kind: &Kind,
        filter: &[(&str, &str)],
    ) -> Listing<T> {
        self.list(kind, &self.places.clone(), filter).await
    }

    /// For what may use a resource from any compartment. A second reading looks only where the first found
    /// something: the cloud itself refuses the deletion if a user has appeared elsewhere.
    pub(super) async fn list_in_tenancy<T: DeserializeOwned>(
        &mut self,
        kind: &Kind,
        filter: &[(&str, &str)],
    ) -> Listing<T> {
        if let Some(earlier) = self.look.earlier {
            return self.list(kind, &Vec::from_iter(inhabited(earlier)), filter).await;
        }
        match self.oci.all_compartments().await {
            Ok(places) => self.list(kind, places, filter).await,
            Err(error) => {
                let unread = Some(self.gaps.note("the tenancy's compartments".to_owned(), error));
                Listing { unread, ..self.list_in_scope(kind, filter).await }
            }
        }
    }

    /// Nothing if the cloud does not show it.
    pub(super) async fn get<T: DeserializeOwned>(&mut self, kind: &Kind, id: &str) -> Result<Option<Item<T>>, String> {
        match found(self.oci.client.get::<Item<T>>(&kind.one(id)).await) {
            Ok(item) => Ok(item.filter(|item| !item.is_gone())),
            Err(error) => Err(self.gaps.note(format!("{} {id}", kind.name), needing(&kind.grant("read"))(error))),
        }
    }

    /// Adds the item unless it is there already. Outside the scope it can only be reported.
    pub(super) fn add<T>(&mut self, kind: &Kind, item: &Item<T>) -> &mut Resource {
        let removal = self.offers().delete(kind, item).filter(|_| self.is_in_scope(item));
        self.inventory.add(Resource {
            place: Some(item.compartment_id.clone()),
            created: item.time_created,
            presence: item.presence(),
            protection: item.is_marked(KEEP_MARK).then_some(Protection::KeepMark),
            removal,
            finished_under: kind.finished_under,
            link: self.oci.client.endpoints.console_link(&item.id),
            ..Resource::new(item.id.as_str(), kind.name, item.name(), Role::Other)
        })
    }

    pub(super) fn update(&mut self, id: &str, change: impl FnOnce(&mut Resource)) {
        if let Some(resource) = self.inventory.get_mut(id) {
            change(resource);
        }
    }

    pub(super) fn mark_unread(&mut self, id: &str, why: Option<String>) {
        self.update(id, |resource| resource.unread = resource.unread.take().or(why));
    }

    /// The one edge between the two, added if need be.
    pub(super) fn hold(&mut self, user: &str, relation: Relation, used: &str) -> &mut Edge {
        self.inventory.link(Edge::new(user.into(), relation, used.into()))
    }
}

fn inhabited(inventory: &Inventory) -> BTreeSet<String> {
    inventory.resources.iter().filter_map(|resource| resource.place.clone()).collect()
}
