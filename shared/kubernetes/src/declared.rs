//! Self-managed clusters, which only the operator's list or context tells of. They prove presence, never absence.

use std::collections::HashSet;

use unsnag_core::{Claim, Cluster, ClusterId, ClusterState, Memory, Naming, Resource, Role, WorkloadRef, Workloads};

fn is_unlisted(cluster: &Cluster) -> bool {
    cluster.self_managed || matches!(cluster.state, ClusterState::Unproven { .. })
}

/// Whether the word is free, and some controller's resource belongs to no cluster that the cloud knows.
pub(crate) fn may_own_any(word: &str, clusters: &[Cluster], resources: &[Resource], memory: &Memory) -> bool {
    // A setting for a cluster that has been deleted must not bring it back to life.
    let is_on_record = memory.clusters.iter().any(|(id, known)| {
        known.seen_alive && (id.as_str() == word || known.name == word || known.naming_ids.contains(word))
    });
    let (unlisted, known): (Vec<_>, Vec<_>) = clusters.iter().partition(|cluster| is_unlisted(cluster));
    let is_named = unlisted.iter().any(|cluster| cluster.answers_to(word));
    let known_ids: HashSet<&ClusterId> = known.iter().map(|cluster| &cluster.id).collect();
    let is_unowned = |it: &Resource| matches!(&it.claim, Claim::Controller { cluster, .. } if cluster.as_ref().is_none_or(|id| !known_ids.contains(id)));
    is_named
        || !is_on_record && !known.iter().any(|cluster| cluster.answers_to(word)) && resources.iter().any(is_unowned)
}

/// Returns whether the cluster is here: by its name, by a resource of its own, or because it `was_here`.
pub(crate) fn add(
    word: &str,
    workloads: Workloads,
    clusters: &mut Vec<Cluster>,
    resources: &[Resource],
    was_here: bool,
) -> bool {
    let own = held_by(&workloads, resources);
    let owners: HashSet<&ClusterId> = own
        .iter()
        .filter_map(|resource| match &resource.claim {
            Claim::Controller { cluster, workload: Some(WorkloadRef::Uid(_)) } => cluster.as_ref(),
            _ => None,
        })
        .collect();
    // One that could not be read may own anything.
    let is_here = was_here || !own.is_empty() || matches!(workloads, Workloads::Unread { .. });
    let by_name = clusters.iter().position(|it| is_unlisted(it) && it.answers_to(word));
    let at = match by_name.or_else(|| clusters.iter().position(|it| is_unlisted(it) && owners.contains(&it.id))) {
        Some(at) => at,
        None if is_here => {
            clusters.push(Cluster::new(word, word, ClusterState::Deleting));
            clusters.len() - 1
        }
        None => return false,
    };
    let cluster = &mut clusters[at];
    (cluster.name, cluster.naming, cluster.could_be) = (word.to_owned(), Naming::Whole, None);
    (cluster.state, cluster.self_managed) = (ClusterState::Alive(workloads), true);
    true
}

fn held_by<'a>(workloads: &Workloads, resources: &'a [Resource]) -> Vec<&'a Resource> {
    let Workloads::Listed(list) = workloads else { return Vec::new() };
    let uids: HashSet<_> = list.items.iter().map(|workload| &workload.uid).collect();
    let shown: HashSet<_> = list.items.iter().flat_map(|it| &it.shown).map(|it| it.to_ascii_lowercase()).collect();
    let handles: HashSet<_> = list.volumes.iter().flatten().map(|volume| &volume.handle).collect();
    let is_held = |resource: &&Resource| {
        matches!(resource.claim.workload(), Some(WorkloadRef::Uid(uid)) if uids.contains(uid))
            || resource.usage.addresses.iter().any(|address| shown.contains(&address.to_ascii_lowercase()))
            || matches!(&resource.role, Role::Data { handle, .. } if handles.contains(handle))
    };
    resources.iter().filter(is_held).collect()
}
