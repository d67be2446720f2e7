//! Asks the planner which resources are worth a call each, from what the bulk listings show.

use std::collections::BTreeSet;

use unsnag_cloud::{Cloud, ReadRequest};
use unsnag_core::{Cluster, Inventory, Resource, ResourceId, Role};

use super::balancers;
use super::cluster_index::ClusterIndex;
use super::listings::Listings;
use super::ownership::Ownership;
use crate::Aws;

pub(super) fn find(
    aws: &Aws,
    look: ReadRequest<'_>,
    listings: &Listings<'_>,
    ownership: &Ownership<'_>,
    cluster_index: &ClusterIndex<'_>,
    clusters: &mut Vec<Cluster>,
) -> BTreeSet<ResourceId> {
    let mut outline = Inventory { clusters: std::mem::take(clusters), ..Inventory::new(aws.scope().clone()) };
    let heads =
        listings.balancers().filter_map(|it| Some(cluster_index.claim(ownership.of(&it.id)?, balancers::outline(it))));
    outline.resources.extend(heads);
    let parts = ownership.with_ids().filter(|(id, _)| !id.contains(":loadbalancer/"));
    outline.resources.extend(
        parts.map(|(id, attribution)| cluster_index.claim(attribution, Resource::new(id, "", "", Role::Other))),
    );
    let candidates = look.candidates(&outline, aws.now());
    *clusters = outline.clusters;
    candidates
}
