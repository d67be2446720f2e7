//! Reads a scope into an inventory: resources first, and their owners after.

mod backends;
mod edges;
mod endpoints;
mod evidence;
mod families;
mod gke;
mod holdings;
mod networks;
mod prices;
mod projects;
mod quotas;
mod resources;
mod roster;
mod ties;
mod traffic;

use unsnag_cloud::{Cloud, CloudError, Gaps, Look};
use unsnag_core::Inventory;

use crate::Gcp;
use crate::kind::Kind;
use gke::Living;
use holdings::Holdings;
use projects::Projects;
use roster::Roster;
use ties::Ties;

pub(crate) async fn observe(gcp: &Gcp, look: Look<'_>) -> Result<Inventory, CloudError> {
    gcp.client.token().await?;
    let first_reading = look.earlier.is_none();
    let blocked = networks::asked_about(gcp, look.brief);
    let gaps = Gaps::default();

    let mut holdings = Holdings::default();
    // No step depends on a disk or a router.
    let reported =
        [first_reading.then_some(Kind::Disk), (first_reading && !blocked.is_empty()).then_some(Kind::Router)];
    holdings.list(gcp, Kind::inventoried().chain(reported.into_iter().flatten()), &gaps).await;
    holdings.get(gcp, &blocked, &gaps).await;

    // Whatever made a resource above existed before it, so if it still lives, it is in what is read now.
    holdings.list(gcp, [Kind::Instance], &gaps).await;
    let projects = Projects::read(gcp, &gaps).await;
    let living = Living::read(gcp, &gaps).await;
    let mut roster = Roster::new(&holdings, &living, &projects, look);
    let known_so_far = Ties::new(&holdings, &roster, look).sketches();
    for (cluster, reading) in living.read_workloads(gcp, &known_so_far, look).await {
        gaps.extend(roster.take_reading(cluster, reading));
    }
    drop(known_so_far);
    roster.dispute_node_tags(&holdings);
    if first_reading && roster.unread_without(&Default::default()).is_some() {
        let ties = Ties::new(&holdings, &roster, look);
        let owners = Box::pin(endpoints::find_owners(gcp, &holdings, &living, &roster, &ties)).await;
        owners.into_iter().for_each(|(at, naming_ids)| roster.clusters[at].naming_ids.extend(naming_ids));
    }
    let stale = Box::pin(endpoints::find_stale(gcp, &holdings, &roster, look)).await;
    stale.iter().for_each(|group| holdings.count_as_empty(group));

    let ties = Ties::new(&holdings, &roster, look);
    let mut inventory = Inventory::new(gcp.scope().clone());
    inventory.arguments.clone_from(&gcp.arguments);
    inventory.clusters_unread = living.unread();
    inventory.clusters = ties.clusters();
    inventory.resources = resources::describe(&holdings, &ties, &roster);
    networks::add(&blocked, &holdings, &living, &projects, &mut inventory);
    networks::add_other_holders(gcp, look, &holdings, &mut inventory).await?;
    backends::Reader { holdings: &holdings, ties: &ties, roster: &roster }.add(gcp, look, &mut inventory, &gaps).await;
    edges::add(&holdings, &ties, look.brief, &mut inventory);
    if first_reading {
        inventory.tariffs = prices::tariffs(&holdings);
        inventory.quotas = quotas::read(gcp, &holdings, &projects, &gaps).await;
    }
    inventory.gaps.extend(gaps.take()?);
    Ok(inventory)
}
