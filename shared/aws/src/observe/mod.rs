//! Reads a scope into an inventory: resources first, and their owners after.
//!
//! The reading before a change is cut down to that change's target, to what uses it, and to its owner.

mod balancers;
mod blocked;
mod candidates;
mod draft;
mod eks;
mod groups;
mod history;
mod holders;
mod holdings;
mod instances;
mod others;
mod prices;
mod roster;
mod targets;
mod ties;
mod vitals;

use std::collections::BTreeSet;

use futures::join;
use unsnag_cloud::{CloudError, Gaps, Look};
use unsnag_core::{Inventory, KeepList, Resource, ResourceId};

pub(crate) use blocked::VPC_PARTS;
pub(crate) use targets::Target;
pub(crate) use vitals::Recent;

use crate::Aws;
use blocked::Blocked;
use draft::Draft;
use eks::Living;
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
    /// Only these were read in full, so only these are offered for deletion.
    candidates: &'a BTreeSet<ResourceId>,
    keep: &'a KeepList,
}

impl Scene<'_> {
    /// Listeners and a group's own rules go with it. Their tags are read with the backup, just before any change.
    fn apply_marks_of_parts(&self, resource: &mut Resource) {
        for marks in self.aws.marks_of_parts.get(resource.id.as_str(), self.aws.now()).unwrap_or_default() {
            resource.protection = resource.protection.or(marks.protection());
            resource.usage.managed_by = resource.usage.managed_by.take().or(marks.managed_by());
        }
    }
}

pub(crate) async fn observe(aws: &Aws, look: Look<'_>) -> Result<Inventory, CloudError> {
    aws.client.keys().await?;
    let gaps = &Gaps::default();
    let (holdings, blocked) = join!(Holdings::read(aws, look, gaps), Blocked::read(aws, look, gaps));
    let ties = Ties::new(&holdings, look);

    // Whatever made a resource above existed before it, so if it still lives, it is in what is read now.
    let (instances, living) =
        join!(Instances::read(aws, &holdings, &blocked, gaps), Living::read(aws, &holdings, &ties, look, gaps));
    let mut records = Records::recalled(look.memory);
    let of_the_missing = async {
        let nodes = Nodes::read(aws, ties.clusters().any(|name| living.lacks(name)), gaps).await;
        let is_missing = |name: &str| living.lacks(name) && nodes.doubt(name).is_none();
        let orphans = ties.all().filter(|tie| tie.cluster().is_some_and(is_missing)).collect();
        records.look_up(aws, orphans, look, gaps).await;
        nodes
    };
    let (workloads, nodes) = join!(living.read_workloads(aws, &holdings, &ties, look, gaps), of_the_missing);
    let roster = Roster { living: &living, records: &records, nodes: &nodes };
    let mut clusters = roster.clusters(aws, workloads, &ties);
    let candidates = candidates::find(aws, look, &holdings, &ties, &roster, &mut clusters);
    let heads = holdings.balancers().filter(|balancer| candidates.contains(&balancer.id.as_str().into())).collect();
    // One that loses its load balancer during a run was judged through that.
    let lone = holdings.target_groups.all.iter().filter(|it| holdings.is_whole() && it.balancers.item.is_empty());
    let lone = lone.filter(|group| candidates.contains(&group.id.as_str().into())).collect();
    let vitals = Vitals::read(aws, &holdings, heads, lone, gaps).await;

    let scene = Scene {
        aws,
        look,
        holdings: &holdings,
        blocked: &blocked,
        instances: &instances,
        ties: &ties,
        roster: &roster,
        vitals: &vitals,
        candidates: &candidates,
        keep: &KeepList::new(look.policy, look.memory),
    };
    let mut draft = Draft::new(aws);
    blocked::describe(&scene, &mut draft);
    others::describe(&scene, &mut draft);
    groups::describe(&scene, &mut draft);
    balancers::describe(&scene, &mut draft);
    holders::describe(&scene, &mut draft);
    let clusters_unread = living.hole.clone();
    Ok(Inventory { clusters, clusters_unread, gaps: gaps.take()?, ..draft.finish() })
}
