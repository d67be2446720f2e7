//! A network or subnetwork whose deletion was refused, and what holds it besides load balancers' parts.

use std::collections::HashSet;

use unsnag_core::{Brief, Claim, Edge, Inventory, Relation, Resource, Role};

use super::gke::{GkeCluster, Living};
use super::holdings::Holdings;
use super::projects::Projects;
use super::resources::plain;
use crate::Gcp;
use crate::kind::Kind;
use crate::link::Link;
use crate::naming::ids::NodeId;

pub(super) fn asked_about(gcp: &Gcp, brief: &Brief) -> Vec<Link> {
    let links = brief.blocked.iter().filter_map(|id| Link::parse(id.as_str()));
    let networks = links.filter(|link| matches!(link.kind(), Some(Kind::Network | Kind::Subnetwork)));
    networks.filter(|link| gcp.projects.contains(&link.project)).collect()
}

pub(super) fn add(
    blocked: &[Link],
    holdings: &Holdings,
    living: &Living,
    projects: &Projects,
    inventory: &mut Inventory,
) {
    let mut held: HashSet<&Link> = blocked.iter().filter(|link| holdings.item(link).is_some()).collect();
    for network in blocked.iter().filter_map(|link| holdings.item(link)) {
        let hole = network.kind.users().iter().find_map(|kind| holdings.hole(*kind, &network.link.place));
        let unread = hole.map(str::to_owned).or(living.unread()).or(projects.unread.clone()).or(projects.left_out());
        inventory.resources.push(Resource { unread, ..plain(network) });
        // An auto-mode network takes its subnetworks with it.
        let custom = network.kind == Kind::Network && !network.fields.auto_create_subnetworks;
        for link in network.used(Kind::Subnetwork).filter(|link| custom && held.insert(link)) {
            inventory.resources.push(Resource::new(link.id(), Kind::Subnetwork.word(), &link.name, Role::Other));
            inventory.edges.push(Edge::new(link.id(), Relation::Blocks, network.link.id()));
        }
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
    let others = holdings.all().filter(|item| matches!(item.kind, Kind::Instance | Kind::Router));
    for item in others.filter(|item| item.uses.iter().any(|link| held.contains(link))) {
        let mut node_ids = item.tags().filter_map(NodeId::of_tag);
        let cluster = node_ids.find_map(|id| living.clusters.iter().find(|cluster| cluster.id.starts_with(&id.digits)));
        inventory.resources.push(Resource { claim: cluster.map_or(Claim::Foreign, claim), ..plain(item) });
    }
}

pub(super) async fn add_other_holders(
    _: &Gcp,
    _: unsnag_engine::Look<'_>,
    _: &Holdings,
    _: &mut Inventory,
) -> Result<(), unsnag_engine::CloudError> {
    Ok(())
}
