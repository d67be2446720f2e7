//! Makes the plan independent of the order in which the cloud listed things, and of its listing one twice.

use std::borrow::Cow;
use std::cmp::Reverse;

use crate::{Cluster, ClusterState, Edge, Failure, Inventory, Workloads};

/// With every list sorted, and one resource to an id.
pub(super) fn tidied(inventory: &Inventory) -> Cow<'_, Inventory> {
    if is_tidy(inventory) {
        return Cow::Borrowed(inventory);
    }
    let mut inventory = inventory.clone();
    inventory.sort();
    inventory.resources.dedup_by(|again, first| {
        let same_id = again.id == first.id;
        if same_id && again != first {
            first.unread = Some("it was listed twice, and the listings differ".to_owned());
        }
        same_id
    });
    Cow::Owned(inventory)
}

impl Inventory {
    /// Saves the planner from making a sorted copy.
    pub fn sort(&mut self) {
        self.resources.sort_by_cached_key(|resource| resource.id.clone());
        self.edges.sort_by(|a, b| edge_order(a).cmp(&edge_order(b)));
        self.failures.sort_by(|a, b| failure_order(a).cmp(&failure_order(b)));
        self.clusters.sort_by(|a, b| a.id.cmp(&b.id));
        for cluster in &mut self.clusters {
            if let ClusterState::Alive(Workloads::Listed(list)) = &mut cluster.state {
                list.items.sort_by(|a, b| a.uid.cmp(&b.uid));
            }
        }
    }
}

fn is_tidy(inventory: &Inventory) -> bool {
    let lists_in_order = |cluster: &Cluster| match &cluster.state {
        ClusterState::Alive(Workloads::Listed(list)) => list.items.iter().is_sorted_by_key(|workload| &workload.uid),
        _ => true,
    };
    inventory.resources.is_sorted_by(|a, b| a.id < b.id)
        && inventory.edges.iter().is_sorted_by_key(edge_order)
        && inventory.failures.iter().is_sorted_by_key(failure_order)
        && inventory.clusters.iter().is_sorted_by_key(|cluster| &cluster.id)
        && inventory.clusters.iter().all(lists_in_order)
}

fn edge_order(edge: &Edge) -> impl Ord {
    (&edge.used, &edge.user, &edge.via, edge.release.is_some())
}

/// The last of one subject's failures is the latest, and of simultaneous ones the least fit for a retry.
fn failure_order(failure: &Failure) -> impl Ord {
    (&failure.subject, failure.at, failure.cause as u8, Reverse(failure.retry.is_some()))
}
