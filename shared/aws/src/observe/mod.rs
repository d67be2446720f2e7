//! Reads a scope into an inventory: resources first, and their owners after.
//!
//! The reading before a change is cut down to that change's target, to what uses it, and to its owner.

mod balancers;
mod blocked;
mod draft;
mod eks;
mod gaps;
mod groups;
mod history;
mod holders;
mod holdings;
mod instances;
mod others;
mod prices;
mod roster;
mod ties;
mod vitals;

use futures::join;
use unsnag_core::Inventory;
use unsnag_engine::{CloudError, Look};

pub(crate) use blocked::VPC_PARTS;
pub(crate) use vitals::Recent;

use crate::Aws;
use blocked::Blocked;
use draft::Draft;
use eks::Living;
use gaps::Gaps;
use history::Records;
use holdings::Holdings;
use instances::{Instances, Nodes};
use roster::Roster;
use ties::Ties;
use vitals::Vitals;

/// All that one reading found.
struct Scene<'a> {
    aws: &'a Aws,
    look: Look<'a>,
    holdings: &'a Holdings<'a>,
    blocked: &'a Blocked,
    instances: &'a Instances,
    ties: &'a Ties<'a>,
    roster: &'a Roster<'a>,
    vitals: &'a Vitals,
}

pub(crate) async fn observe(aws: &Aws, look: Look<'_>) -> Result<Inventory, CloudError> {
    aws.client.keys().await?;
    let gaps = &Gaps::default();
    let (holdings, blocked) = join!(Holdings::read(aws, look, gaps), Blocked::read(aws, look, gaps));
    let ties = Ties::new(&holdings, look);

    // Whatever made a resource above existed before it, so if it still lives, it is in what is read now.
    let (instances, living) =
        join!(Instances::read(aws, &holdings, &blocked, gaps), Living::read(aws, &holdings, &ties, look, gaps));
    let (mut records, mut vitals) = (Records::recalled(look.memory), Vitals::default());
    let of_the_missing = async {
        let nodes = Nodes::read(aws, ties.clusters().any(|name| living.lacks(name)), gaps).await;
        let is_missing = |name: &str| living.lacks(name) && nodes.doubt(name).is_none();
        let ownerless = |id: &str| ties.of(id).and_then(|tie| tie.cluster()).is_some_and(is_missing);
        let balancers = holdings.balancers().filter(|balancer| ownerless(&balancer.id)).collect();
        let orphans = ties.all().filter(|tie| tie.cluster().is_some_and(is_missing)).collect();
        join!(records.look_up(aws, orphans, look, gaps), vitals.read(aws, &holdings, balancers, true, gaps));
        nodes
    };
    let (workloads, nodes) = join!(living.read_workloads(aws, &holdings, &ties, look, gaps), of_the_missing);
    let roster = Roster::new(aws, &living, workloads, &records, &nodes, &ties);

    // Health says nothing of a deleted Service in a living cluster, whose nodes answer the probe.
    let rest = holdings.balancers().filter(|balancer| !vitals.has(&balancer.id));
    let rest = rest.filter(|balancer| balancers::may_go(balancer, &ties, &roster)).collect();
    vitals.read(aws, &holdings, rest, false, gaps).await;

    let (holdings, blocked, instances) = (&holdings, &blocked, &instances);
    let scene = Scene { aws, look, holdings, blocked, instances, ties: &ties, roster: &roster, vitals: &vitals };
    let mut draft = Draft::new(aws);
    blocked::describe(&scene, &mut draft);
    others::describe(&scene, &mut draft);
    groups::describe(&scene, &mut draft);
    balancers::describe(&scene, &mut draft);
    holders::describe(&scene, &mut draft);
    let clusters_unread = living.hole.clone();
    Ok(Inventory { clusters: roster.into_clusters(), clusters_unread, gaps: gaps.take()?, ..draft.finish() })
}
