//! One reading of a scope while it is under way: what has been seen, and what could not be.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use futures::{StreamExt, stream};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use unsnag_cloud::answers::found;
use unsnag_cloud::{Cloud, CloudError, ErrorKind, Gaps, InventoryBuilder, ReadRequest};
use unsnag_core::{Edge, Focus, Inventory, KEEP_MARK, Protection, Relation, Remedy, Resource, ResourceId, Role, Text};

use crate::Oci;
use crate::balancer::{Balancer, Flavour};
use crate::change::Offers;
use crate::error::needing;
use crate::kind::Kind;
use crate::model::Item;

const CALLS_AT_ONCE: usize = 8;
/// With more compartments than this, the reading before a change keeps to those of its targets and their neighbours.
const MANY_PLACES: usize = 4;

pub(crate) struct Reading<'a> {
    pub oci: &'a Oci,
    pub read_request: ReadRequest<'a>,
    pub now: Timestamp,
    pub inventory: InventoryBuilder,
    pub gaps: Gaps,
    /// The compartments of the scope that this reading lists.
    pub places: Vec<String>,
    pub balancers: BTreeMap<Text, (Flavour, Box<Item<Balancer>>)>,
    /// Why `balancers` may lack one.
    pub balancers_unread: Option<String>,
    in_scope: HashSet<String>,
    /// When reading again: the targets, what uses them, and what they use.
    pub near: Option<BTreeSet<String>>,
}

pub(crate) struct Listing<T> {
    pub items: Vec<Item<T>>,
    /// Why `items` may lack one.
    pub unread: Option<String>,
}

impl<T> Listing<T> {
    pub(crate) fn whole(self) -> Result<Vec<Item<T>>, String> {
        self.unread.map_or(Ok(self.items), Err)
    }
}

/// The results of the calls, in order.
pub(crate) async fn side_by_side<T>(calls: Vec<impl Future<Output = T>>) -> Vec<T> {
    stream::iter(calls).buffered(CALLS_AT_ONCE).collect().await
}

impl<'a> Reading<'a> {
    pub(crate) async fn begin(oci: &'a Oci, read_request: ReadRequest<'a>) -> Result<Self, CloudError> {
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
        let near = read_request.earlier.map(|earlier| near(earlier, read_request.about));
        if let Some((earlier, near)) = read_request.earlier.zip(near.as_ref()) {
            let mut inhabited = inhabited(earlier);
            if inhabited.len() > MANY_PLACES {
                let resources = earlier
                    .resources
                    .iter()
                    .filter(|it| near.contains(it.id.as_str()) || read_request.about.contains(&it.id));
                inhabited = resources.filter_map(|it| it.place.as_deref().map(Into::into)).collect();
            }
            places.retain(|place| inhabited.contains(place));
        }
        let (now, balancers_unread) = (oci.client.platform.clock.now(), inventory.clusters_unread.clone());
        Ok(Self {
            oci,
            read_request,
            now,
            inventory,
            gaps,
            places,
            balancers: BTreeMap::new(),
            balancers_unread,
            in_scope,
            near,
        })
    }

    pub(crate) fn finish(self) -> Result<Inventory, CloudError> {
        Ok(Inventory { gaps: self.gaps.take()?, omissions: self.gaps.take_omissions(), ..self.inventory.finish() })
    }

    pub(crate) fn candidates(&self) -> BTreeSet<ResourceId> {
        self.read_request.candidates(&self.inventory, self.now)
    }

    pub(crate) fn is_near(&self, id: &str) -> bool {
        self.near.as_ref().is_none_or(|near| near.contains(id))
    }

    pub(crate) fn is_sweep(&self) -> bool {
        self.read_request.plan_request.focus == Focus::Everything
    }

    pub(crate) fn is_in_scope<T>(&self, item: &Item<T>) -> bool {
        self.in_scope.contains(item.compartment_id.as_str())
    }

    pub(crate) fn offers(&self) -> Offers<'a> {
        Offers { region: &self.oci.client.endpoints.region }
    }

    /// What exists of a kind in each of the compartments, without recording a gap.
    pub(crate) async fn try_list<T: DeserializeOwned>(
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

    pub(crate) async fn list<T: DeserializeOwned>(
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

    /// For what may use a resource from any compartment. A second reading looks only where the first found
    /// something: the cloud itself refuses the deletion if a user has appeared elsewhere.
    pub(crate) async fn list_in_tenancy<T: DeserializeOwned>(
        &mut self,
        kind: &Kind,
        filter: &[(&str, &str)],
    ) -> Listing<T> {
        if let Some(earlier) = self.read_request.earlier {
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
    pub(crate) async fn get<T: DeserializeOwned>(&mut self, kind: &Kind, id: &str) -> Result<Option<Item<T>>, String> {
        match found(self.oci.client.get::<Item<T>>(&kind.one(id)).await) {
            Ok(item) => Ok(item.filter(|item| !item.is_gone())),
            Err(error) => Err(self.gaps.note(format!("{} {id}", kind.name), needing(&kind.grant("read"))(error))),
        }
    }

    /// Adds the item unless it is there already. Outside the scope it can only be reported.
    pub(crate) fn add<T>(&mut self, kind: &Kind, item: &Item<T>) -> &mut Resource {
        let removal = self.removal(kind, item);
        self.add_with(kind, item, removal)
    }

    pub(crate) fn removal<T>(&self, kind: &Kind, item: &Item<T>) -> Option<Box<Remedy>> {
        self.offers().delete(kind, item).filter(|_| self.is_in_scope(item)).map(Box::new)
    }

    pub(crate) fn add_with<T>(&mut self, kind: &Kind, item: &Item<T>, removal: Option<Box<Remedy>>) -> &mut Resource {
        self.inventory.add(Resource {
            place: Some(item.compartment_id.as_str().into()),
            created: item.time_created,
            presence: item.presence(),
            protection: item.is_marked(KEEP_MARK).then_some(Protection::KeepMark),
            removal,
            finished_under: kind.finished_under,
            link: self.oci.client.endpoints.console_link(&item.id).map(Into::into),
            ..Resource::new(item.id.as_str(), kind.name, item.name(), Role::Other)
        })
    }

    pub(crate) fn update(&mut self, id: &str, change: impl FnOnce(&mut Resource)) {
        if let Some(resource) = self.inventory.get_mut(id) {
            change(resource);
        }
    }

    pub(crate) fn mark_unread(&mut self, id: &str, why: Option<String>) {
        self.update(id, |resource| resource.unread = resource.unread.take().or(why));
    }

    /// The one edge between the two, added if need be.
    pub(crate) fn hold(&mut self, user: &str, relation: Relation, used: &str) -> &mut Edge {
        self.inventory.link(Edge::new(user.into(), relation, used.into()))
    }
}

fn inhabited(inventory: &Inventory) -> BTreeSet<String> {
    inventory.resources.iter().filter_map(|resource| resource.place.as_deref().map(Into::into)).collect()
}

/// By OCID. The id of a rule or a listener holds that of its group or load balancer.
fn near(earlier: &Inventory, targets: &BTreeSet<ResourceId>) -> BTreeSet<String> {
    let neighbours =
        earlier.edges.iter().filter_map(|edge| match (targets.contains(&edge.user), targets.contains(&edge.used)) {
            (true, _) => Some(&edge.used),
            (_, true) => Some(&edge.user),
            _ => None,
        });
    let parts = targets.iter().chain(neighbours).flat_map(|id| id.as_str().split('/'));
    parts.filter(|part| part.starts_with("ocid1.")).map(str::to_owned).collect()
}
