//! Reads a scope into an inventory: resources first, and their owners after.

mod backends;
mod cluster_index;
mod edges;
mod elimination;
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
mod unwanted;

pub(crate) use projects::{host_of, service_projects};
use unsnag_cloud::{Cloud, CloudError, Gaps, ReadRequest};
use unsnag_core::{Inventory, ResourceId};
use unsnag_kubernetes::Extras;

use crate::Gcp;
use crate::kind::Kind;
use crate::link::Link;
use crate::naming::ids;
use crate::naming::owner::Scheme;
use cluster_index::ClusterIndex;
use elimination::Elimination;
use gke::Living;
use listings::Listings;
use ownership::Ownership;
use projects::Projects;

pub(crate) async fn observe(gcp: &Gcp, read_request: ReadRequest<'_>) -> Result<Inventory, CloudError> {
    gcp.client.token().await?;
    let first_reading = read_request.earlier.is_none();
    let blocked = networks::asked_about(gcp, read_request.plan_request);
    let gaps = Gaps::default();

    let mut listings = Listings::for_reading(gcp, read_request);
    let is_disk = |id: &ResourceId| Link::parse(id.as_str()).is_some_and(|link| link.kind() == Some(Kind::Disk));
    let with_disks = first_reading || read_request.about.iter().any(is_disk);
    // No step depends on a router.
    let reported = [with_disks.then_some(Kind::Disk), (first_reading && !blocked.is_empty()).then_some(Kind::Router)];
    listings.list(gcp, Kind::inventoried().chain(reported.into_iter().flatten()), &gaps).await;
    listings.get(gcp, &blocked, &gaps).await;

    // Whatever made a resource above existed before it, so if it still lives, it is in what is read now.
    listings.list(gcp, [Kind::Instance], &gaps).await;
    listings.complete_from(gcp, read_request.about, &gaps).await;
    let projects = Projects::read(gcp, &gaps).await;
    let living = Living::read(gcp, &gaps).await;
    let mut cluster_index = ClusterIndex::new(&listings, &living, &projects, read_request);
    let known_so_far = Ownership::new(&listings, &cluster_index, read_request).sketches();
    let extras = Extras {
        naming_ids: true,
        volumes: listings.signed().any(|(item, _)| item.kind == Kind::Disk),
        gateways: listings.signed().any(|(_, signs)| signs.scheme == Scheme::Gateway),
        ingress_classes: false,
    };
    for (cluster, reading) in living.read_workloads(gcp, &known_so_far, extras, read_request).await {
        gaps.extend(cluster_index.take_reading(cluster, reading));
    }
    drop(known_so_far);
    cluster_index.dispute_node_tags(&listings);
    if first_reading && cluster_index.unread_without(&Default::default()).is_some() {
        let ownership = Ownership::new(&listings, &cluster_index, read_request);
        let owners = Box::pin(endpoints::find_owners(gcp, &listings, &living, &cluster_index, &ownership)).await;
        owners.into_iter().for_each(|(at, naming_ids)| cluster_index.clusters[at].naming_ids.extend(naming_ids));
    }
    let abandoned = Box::pin(endpoints::find_abandoned(gcp, &listings, &cluster_index, read_request)).await;
    listings.complete(gcp, abandoned.iter().flat_map(|(_, hosts)| hosts.clone()).collect(), &gaps).await;
    for (group, hosts) in &abandoned {
        if listings.hole(Kind::Instance, &group.place).is_none()
            && hosts.iter().all(|host| listings.item(host).is_none())
        {
            listings.count_as_empty(group);
        }
    }

    let ownership = Ownership::new(&listings, &cluster_index, read_request);
    let mut inventory = Inventory::new(gcp.scope().clone());
    inventory.arguments.clone_from(&gcp.arguments);
    inventory.clusters_unread = living.unread();
    inventory.clusters = ownership.clusters();
    inventory.resources = resources::describe(&listings, &ownership, &cluster_index);
    networks::add(&blocked, &listings, &living, &projects, &mut inventory);
    networks::add_other_holders(gcp, read_request, &listings, &mut inventory).await?;
    let is_gkes_id = |word: &str| ids::is_hex(word, 64);
    Box::pin(gcp.kubernetes.declare(&mut inventory.clusters, &inventory.resources, read_request, &gaps, is_gkes_id))
        .await;
    unwanted::mark(&listings, &ownership, read_request, &mut inventory);
    let elimination =
        Elimination { listings: &listings, living: &living, projects: &projects, cluster_index: &cluster_index };
    Box::pin(elimination.rule_out(gcp, read_request, &mut inventory, &gaps)).await;
    let now = gcp.client.platform.clock.now();
    let mut candidates = read_request.candidates(&inventory, now);
    resources::offer_removals(&listings, read_request, &candidates, &mut inventory.resources);
    candidates.retain(|id| first_reading || read_request.about.contains(id));
    Box::pin(gcp.cloud_dns().describe(read_request, &candidates, &mut inventory, &gaps, now)).await;
    backends::Reader { listings: &listings, ownership: &ownership, cluster_index: &cluster_index }
        .add(gcp, &candidates, &mut inventory, &gaps)
        .await;
    edges::add(&listings, &ownership, read_request.plan_request, &mut inventory);
    if first_reading {
        inventory.tariffs = prices::tariffs(&listings);
        inventory.quotas = quotas::read(gcp, &listings, &projects, &gaps).await;
    }
    inventory.gaps.extend(gaps.take()?);
    inventory.omissions = gaps.take_omissions();
    Ok(inventory)
}
