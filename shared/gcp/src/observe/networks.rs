//! A network or subnetwork whose deletion was refused, and what holds it besides load balancers' parts.

mod connectors;
mod holders;

use std::collections::HashSet;

use unsnag_cloud::{CloudError, ReadRequest};
use unsnag_core::{Claim, Edge, Inventory, PlanRequest, Relation, Resource, Role};

use super::gke::{GkeCluster, Living};
use super::listings::Listings;
use super::projects::Projects;
use super::resources::plain;
use crate::Gcp;
use crate::kind::Kind;
use crate::link::{Link, is_traced};
use crate::naming::ids::NodeId;
use crate::observe::networks::holders::automatic_subnetworks;

pub(super) fn asked_about(gcp: &Gcp, plan_request: &PlanRequest) -> Vec<Link> {
    let links = plan_request.blocked.iter().filter_map(|id| Link::parse(id.as_str()));
    let networks = links.filter(|link| matches!(link.kind(), Some(Kind::Network | Kind::Subnetwork)));
    networks.filter(|link| gcp.projects.contains(link.project.as_str())).collect()
}

pub(super) fn add(
    blocked: &[Link],
    listings: &Listings,
    living: &Living,
    projects: &Projects,
    inventory: &mut Inventory,
) {
    let mut held: HashSet<&Link> = blocked.iter().filter(|link| listings.item(link).is_some()).collect();
    let automatic = automatic_subnetworks(listings);
    for network in blocked.iter().filter_map(|link| listings.item(link)) {
        let hole = network.kind.users().iter().find_map(|kind| listings.hole(*kind, &network.link.place));
        let unread = hole.map(str::to_owned).or(living.unread()).or(projects.unread.clone()).or(projects.left_out());
        inventory.resources.push(Resource { unread, ..plain(network) });
        for link in
            network.used(Kind::Subnetwork).filter(|link| !automatic.contains_key(&link.id()) && held.insert(link))
        {
            inventory.resources.push(Resource::new(link.id(), Kind::Subnetwork.word(), &link.name, Role::Other));
            inventory.edges.push(Edge::new(link.id(), Relation::Blocks, network.link.id()));
        }
    }
    // An internal address names only its subnetwork.
    for item in listings.all().filter(|item| item.kind.is_inventoried() && item.used(Kind::Network).next().is_none()) {
        let networks = item.used(Kind::Subnetwork).filter_map(|link| automatic.get(&link.id()));
        inventory.edges.extend(networks.map(|network| Edge::new(item.id.clone(), Relation::Blocks, network.clone())));
    }

    let claim = |cluster: &GkeCluster| Claim::Controller { cluster: Some(cluster.id.as_str().into()), workload: None };
    for cluster in &living.clusters {
        let networks: Vec<Link> = cluster.networks().filter(|link| held.contains(link)).collect();
        if !networks.is_empty() {
            let resource = Resource::new(cluster.path(), "cluster", &cluster.name, Role::Other);
            inventory
                .edges
                .extend(networks.iter().map(|link| Edge::new(resource.id.clone(), Relation::Blocks, link.id())));
            inventory.resources.push(Resource { claim: claim(cluster), created: cluster.create_time, ..resource });
        }
    }
    let others = listings.all().filter(|item| matches!(item.kind, Kind::Instance | Kind::Router));
    for item in others.filter(|item| item.uses.iter().any(|link| held.contains(link))) {
        let mut node_ids = item.tags().filter_map(NodeId::of_tag);
        let cluster = node_ids.find_map(|id| living.clusters.iter().find(|cluster| cluster.id.starts_with(&id.digits)));
        inventory.resources.push(Resource { claim: cluster.map_or(Claim::Foreign, claim), ..plain(item) });
    }
}

/// No step rests on these holders, so they are read only once.
pub(super) async fn add_other_holders(
    gcp: &Gcp,
    read_request: ReadRequest<'_>,
    listings: &Listings,
    inventory: &mut Inventory,
) -> Result<(), CloudError> {
    let blocked = read_request.plan_request.blocked.iter().filter_map(|id| Link::parse(id.as_str()));
    let blocked = blocked.filter(|link| gcp.projects.contains(link.project.as_str()) && read_request.earlier.is_none());
    let (traced, untraced): (Vec<_>, Vec<_>) = blocked.partition(|link| is_traced(&link.to_string()));
    // Left out, they would be reported as gone. Listed for another reason, they would pass for free.
    for link in untraced {
        let unread = Some("unsnag does not trace what holds this kind".to_owned());
        match inventory.resources.iter_mut().find(|resource| resource.id == link.id()) {
            Some(resource) => resource.unread = unread,
            None => inventory
                .resources
                .push(Resource { unread, ..Resource::new(link.id(), "resource", &link.name, Role::Other) }),
        }
    }
    let present = Vec::from_iter(traced.into_iter().filter(|link| listings.item(link).is_some()));
    if present.is_empty() { Ok(()) } else { Box::pin(holders::add(gcp, &present, listings, inventory)).await }
}
