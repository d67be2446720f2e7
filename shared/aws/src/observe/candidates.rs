//! Asks the planner which resources are worth a call each, from what the bulk listings show.

use std::collections::BTreeSet;

use unsnag_cloud::{Cloud, Look};
use unsnag_core::{Cluster, Inventory, Resource, ResourceId, Role};

use super::balancers;
use super::holdings::Holdings;
use super::roster::Roster;
use super::ties::Ties;
use crate::Aws;

pub(super) fn find(
    aws: &Aws,
    look: Look<'_>,
    holdings: &Holdings<'_>,
    ties: &Ties<'_>,
    roster: &Roster<'_>,
    clusters: &mut Vec<Cluster>,
) -> BTreeSet<ResourceId> {
    let mut outline = Inventory { clusters: std::mem::take(clusters), ..Inventory::new(aws.scope().clone()) };
    let heads = holdings.balancers().filter_map(|it| Some(roster.claim(ties.of(&it.id)?, balancers::outline(it))));
    outline.resources.extend(heads);
    let parts = ties.with_ids().filter(|(id, _)| !id.contains(":loadbalancer/"));
    outline.resources.extend(parts.map(|(id, tie)| roster.claim(tie, Resource::new(id, "", "", Role::Other))));
    let candidates = look.candidates(&outline, aws.now());
    *clusters = outline.clusters;
    candidates
}
