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
mod templates;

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
use ownership::{Attribution, Ownership};
use templates::Templates;

pub(crate) use crate::model::target::Target;
pub(crate) use crate::recent::Recent;
pub(crate) use blocked::VPC_PARTS;

pub(crate) async fn observe(aws: &Aws, read_request: ReadRequest<'_>) -> Result<Inventory, CloudError> {
    aws.client.keys().await?;
    let gaps = &Gaps::default();
    let (listings, blocked) = join!(Listings::read(aws, read_request, gaps), Blocked::read(aws, read_request, gaps));
    let ownership = Ownership::new(&listings, read_request);

    // Whatever made a resource above existed before it, so if it still lives, it is in what is read now.
    let (instances, living) = join!(
        Instances::read(aws, &listings, &blocked, gaps),
        Living::read(aws, &listings, &ownership, read_request, gaps)
    );
    let mut records = Records::recalled(read_request.memory);
    let of_the_missing = async {
        let is_missing = |it: &Attribution<'_>| it.cluster().is_some_and(|name| living.lacks_in(name, it.vpc));
        let nodes = Nodes::read(aws, ownership.all().any(is_missing), gaps).await;
        let may_be_left = |it: &Attribution<'_>| it.cluster().is_some_and(|name| nodes.may_be_left(name, it.vpc));
        let orphans = ownership.all().filter(|it| is_missing(it) && may_be_left(it)).collect();
        records.look_up(aws, orphans, read_request, gaps).await;
        nodes
    };
    let (workloads, nodes) =
        join!(living.read_workloads(aws, &listings, &ownership, read_request, gaps), of_the_missing);
    let mut cluster_index =
        ClusterIndex { living: &living, records: &records, nodes: &nodes, declared: Default::default() };
    let mut clusters = cluster_index.clusters(aws, workloads, &ownership);
    let outline = candidates::outline(&listings, &ownership, &cluster_index);
    Box::pin(aws.kubernetes.declare(&mut clusters, &outline, read_request, gaps, |_| false)).await;
    drop(outline);
    for (name, made) in cluster_index.outlived_by_nodes(&ownership).into_iter().filter(|_| listings.is_whole()) {
        Box::pin(aws.kubernetes.declare_namesake(name, made, &mut clusters)).await;
    }
    cluster_index.declared = clusters.iter().filter(|it| it.self_managed).map(|it| it.id.clone()).collect();
    let candidates = candidates::find(aws, read_request, &listings, &ownership, &cluster_index, &mut clusters);
    let heads = listings.balancers().filter(|balancer| candidates.contains(&balancer.id.as_str().into())).collect();
    // One that loses its load balancer during a run was judged through that.
    let lone = listings.target_groups.all.iter().filter(|it| listings.is_whole() && it.balancers.item.is_empty());
    let lone = lone.filter(|group| candidates.contains(&group.id.as_str().into())).collect();
    let (health, templates) =
        join!(HealthReads::read(aws, &listings, heads, lone, gaps), Templates::read(aws, &candidates, gaps));

    let reading = Reading {
        aws,
        read_request,
        listings: &listings,
        blocked: &blocked,
        instances: &instances,
        ownership: &ownership,
        cluster_index: &cluster_index,
        health: &health,
        templates: &templates,
        candidates: &candidates,
        keep: &KeepList::new(read_request.policy, read_request.memory),
    };
    let mut draft = Draft::new(aws);
    networks::describe(&reading, &mut draft);
    others::describe(&reading, &mut draft);
    groups::describe(&reading, &mut draft);
    balancers::describe(&reading, &mut draft);
    holders::describe(&reading, &mut draft);
    let mut inventory = Inventory { clusters, clusters_unread: living.hole.clone(), ..draft.finish() };
    Box::pin(aws.route53().describe(read_request, &candidates, &mut inventory, gaps, aws.now())).await;
    Ok(Inventory { gaps: gaps.take()?, omissions: gaps.take_omissions(), ..inventory })
}
