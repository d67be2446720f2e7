//! Asks the planner which resources are worth a call each, from what the bulk listings show.

use std::collections::{BTreeSet, HashMap};

use unsnag_cloud::{Cloud, ReadRequest};
use unsnag_core::{Cluster, Inventory, Resource, ResourceId, Role};

use super::balancers;
use super::cluster_index::ClusterIndex;
use super::listings::Listings;
use super::ownership::Ownership;
use crate::Aws;

pub(super) fn find(
    aws: &Aws,
    read_request: ReadRequest<'_>,
    listings: &Listings<'_>,
    ownership: &Ownership<'_>,
    cluster_index: &ClusterIndex<'_>,
    clusters: &mut Vec<Cluster>,
) -> BTreeSet<ResourceId> {
    let resources = outline(listings, ownership, cluster_index);
    let outline = Inventory { resources, clusters: std::mem::take(clusters), ..Inventory::new(aws.scope().clone()) };
    let candidates = read_request.candidates(&outline, aws.now());
    *clusters = outline.clusters;
    candidates
}

/// The controllers' resources, with little but their claims.
pub(super) fn outline(
    listings: &Listings<'_>,
    ownership: &Ownership<'_>,
    cluster_index: &ClusterIndex<'_>,
) -> Vec<Resource> {
    let heads =
        listings.balancers().filter_map(|it| Some(cluster_index.claim(ownership.of(&it.id)?, balancers::outline(it))));
    let roles: HashMap<&str, &Role> =
        listings.others.iter().map(|it| (it.resource.id.as_str(), &it.resource.role)).collect();
    let part = |id| Resource::new(id, "", "", roles.get(id).map_or(Role::Other, |&role| role.clone()));
    let parts = ownership.with_ids().filter(|(id, _)| !id.contains(":loadbalancer/"));
    heads.chain(parts.map(|(id, attribution)| cluster_index.claim(attribution, part(id)))).collect()
}
