//! Makes the plan independent of the order in which the cloud listed things, and of its listing one twice.

use std::cmp::Reverse;

use crate::{ClusterState, Inventory, Workloads};

/// A copy with every list sorted, and one resource to an id.
pub(super) fn tidied(inventory: &Inventory) -> Inventory {
    let mut inventory = inventory.clone();
    inventory.resources.sort_by(|a, b| a.id.cmp(&b.id));
    inventory.resources.dedup_by(|again, first| {
        let same_id = again.id == first.id;
        if same_id && again != first {
            first.unread = Some("it was listed twice, and the listings differ".to_owned());
        }
        same_id
    });
    inventory.edges.sort_by(|a, b| {
        (&a.used, &a.user, &a.via, a.release.is_some()).cmp(&(&b.used, &b.user, &b.via, b.release.is_some()))
    });
    // The last of one subject's failures is the latest, and of simultaneous ones the least fit for a retry.
    inventory
        .failures
        .sort_by_cached_key(|it| (it.subject.clone(), it.at, it.cause as u8, Reverse(it.retry.is_some())));
    inventory.clusters.sort_by(|a, b| a.id.cmp(&b.id));
    for cluster in &mut inventory.clusters {
        if let ClusterState::Alive(Workloads::Listed(list)) = &mut cluster.state {
            list.items.sort_by(|a, b| a.uid.cmp(&b.uid));
        }
    }
    inventory
}
