//! Reads a scope into an inventory: resources first, and their owners after.
//!
//! The reading before a change is cut down to that change's target, to what uses it, and to its owner.

mod balancers;
mod blocked;
mod candidates;
mod cluster_index;
mod draft;
mod eks;
mod groups;
mod health;
mod history;
mod holders;
mod instances;
mod listings;
mod networks;
mod others;
mod ownership;
mod prices;
mod reading;
mod targets;

use futures::join;
use unsnag_cloud::{CloudError, Gaps, ReadRequest};
use unsnag_core::{Inventory, KeepList};

use crate::Aws;
use crate::observe::reading::Reading;
use blocked::Blocked;
use cluster_index::ClusterIndex;
use draft::Draft;
use eks::Living;
use health::HealthReads;
use history::Records;
use instances::{Instances, Nodes};
use listings::Listings;
use ownership::Ownership;

pub(crate) use crate::model::target::Target;
pub(crate) use crate::recent::Recent;
pub(crate) use blocked::VPC_PARTS;

pub(crate) async fn observe(aws: &Aws, look: ReadRequest<'_>) -> Result<Inventory, CloudError> {
    aws.client.keys().await?;
    let gaps = &Gaps::default();
    let (listings, blocked) = join!(Listings::read(aws, look, gaps), Blocked::read(aws, look, gaps));
    let ownership = Ownership::new(&listings, look);

    // Whatever made a resource above existed before it, so if it still lives, it is in what is read now.
    let (instances, living) =
        join!(Instances::read(aws, &listings, &blocked, gaps), Living::read(aws, &listings, &ownership, look, gaps));
    let mut records = Records::recalled(look.memory);
    let of_the_missing = async {
        let nodes = Nodes::read(aws, ownership.clusters().any(|name| living.lacks(name)), gaps).await;
        let is_missing = |name: &str| living.lacks(name) && nodes.doubt(name).is_none();
        let orphans = ownership.all().filter(|attribution| attribution.cluster().is_some_and(is_missing)).collect();
        records.look_up(aws, orphans, look, gaps).await;
        nodes
    };
    let (workloads, nodes) = join!(living.read_workloads(aws, &listings, &ownership, look, gaps), of_the_missing);
    let cluster_index = ClusterIndex { living: &living, records: &records, nodes: &nodes };
    let mut clusters = cluster_index.clusters(aws, workloads, &ownership);
    let candidates = candidates::find(aws, look, &listings, &ownership, &cluster_index, &mut clusters);
    let heads = listings.balancers().filter(|balancer| candidates.contains(&balancer.id.as_str().into())).collect();
    // One that loses its load balancer during a run was judged through that.
    let lone = listings.target_groups.all.iter().filter(|it| listings.is_whole() && it.balancers.item.is_empty());
    let lone = lone.filter(|group| candidates.contains(&group.id.as_str().into())).collect();
    let health = HealthReads::read(aws, &listings, heads, lone, gaps).await;

    let reading = Reading {
        aws,
        look,
        listings: &listings,
        blocked: &blocked,
        instances: &instances,
        ownership: &ownership,
        cluster_index: &cluster_index,
        health: &health,
        candidates: &candidates,
        keep: &KeepList::new(look.policy, look.memory),
    };
    let mut draft = Draft::new(aws);
    networks::describe(&reading, &mut draft);
    others::describe(&reading, &mut draft);
    groups::describe(&reading, &mut draft);
    balancers::describe(&reading, &mut draft);
    holders::describe(&reading, &mut draft);
    let clusters_unread = living.hole.clone();
    Ok(Inventory { clusters, clusters_unread, gaps: gaps.take()?, ..draft.finish() })
}
