//! Reads a scope into an inventory: resources first, and their owners after.

mod backends;
mod cluster_index;
mod edges;
mod endpoints;
mod evidence;
mod families;
mod gke;
mod listings;
mod networks;
mod ownership;
mod prices;
mod projects;
mod quotas;
mod resources;
mod traffic;

use unsnag_cloud::{Cloud, CloudError, Gaps, ReadRequest};
use unsnag_core::Inventory;

use crate::Gcp;
use crate::kind::Kind;
use cluster_index::ClusterIndex;
use gke::Living;
use listings::Listings;
use ownership::Ownership;
use projects::Projects;

pub(crate) async fn observe(gcp: &Gcp, look: ReadRequest<'_>) -> Result<Inventory, CloudError> {
    gcp.client.token().await?;
    let first_reading = look.earlier.is_none();
    let blocked = networks::asked_about(gcp, look.brief);
    let gaps = Gaps::default();

    let mut listings = Listings::default();
    // No step depends on a disk or a router.
    let reported =
        [first_reading.then_some(Kind::Disk), (first_reading && !blocked.is_empty()).then_some(Kind::Router)];
    listings.list(gcp, Kind::inventoried().chain(reported.into_iter().flatten()), &gaps).await;
    listings.get(gcp, &blocked, &gaps).await;

    // Whatever made a resource above existed before it, so if it still lives, it is in what is read now.
    listings.list(gcp, [Kind::Instance], &gaps).await;
    let projects = Projects::read(gcp, &gaps).await;
    let living = Living::read(gcp, &gaps).await;
    let mut cluster_index = ClusterIndex::new(&listings, &living, &projects, look);
    let known_so_far = Ownership::new(&listings, &cluster_index, look).sketches();
    for (cluster, reading) in living.read_workloads(gcp, &known_so_far, look).await {
        gaps.extend(cluster_index.take_reading(cluster, reading));
    }
    drop(known_so_far);
    cluster_index.dispute_node_tags(&listings);
    if first_reading && cluster_index.unread_without(&Default::default()).is_some() {
        let ownership = Ownership::new(&listings, &cluster_index, look);
        let owners = Box::pin(endpoints::find_owners(gcp, &listings, &living, &cluster_index, &ownership)).await;
        owners.into_iter().for_each(|(at, naming_ids)| cluster_index.clusters[at].naming_ids.extend(naming_ids));
    }
    let stale = Box::pin(endpoints::find_stale(gcp, &listings, &cluster_index, look)).await;
    stale.iter().for_each(|group| listings.count_as_empty(group));

    let ownership = Ownership::new(&listings, &cluster_index, look);
    let mut inventory = Inventory::new(gcp.scope().clone());
    inventory.arguments.clone_from(&gcp.arguments);
    inventory.clusters_unread = living.unread();
    inventory.clusters = ownership.clusters();
    inventory.resources = resources::describe(&listings, &ownership, &cluster_index);
    networks::add(&blocked, &listings, &living, &projects, &mut inventory);
    networks::add_other_holders(gcp, look, &listings, &mut inventory).await?;
    backends::Reader { listings: &listings, ownership: &ownership, cluster_index: &cluster_index }
        .add(gcp, look, &mut inventory, &gaps)
        .await;
    edges::add(&listings, &ownership, look.brief, &mut inventory);
    if first_reading {
        inventory.tariffs = prices::tariffs(&listings);
        inventory.quotas = quotas::read(gcp, &listings, &projects, &gaps).await;
    }
    inventory.gaps.extend(gaps.take()?);
    Ok(inventory)
}
