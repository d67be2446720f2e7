//! Self-managed clusters, which only the operator's list or context tells of. They prove presence, never absence.

use std::collections::HashSet;

use unsnag_core::{Claim, Cluster, ClusterId, ClusterState, Memory, Naming, Resource, Role, WorkloadRef, Workloads};

fn is_unlisted(cluster: &Cluster) -> bool {
    cluster.self_managed || matches!(cluster.state, ClusterState::Unproven { .. })
}

/// What the word under which a list or a context was given stands for in one scope.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Meaning {
    /// No cluster of the cloud's.
    Free,
    /// One that has been deleted. A setting that is left from it must not bring it back to life.
    Deleted,
    Living,
}

pub(crate) fn meaning(word: &str, is_clouds_id: bool, clusters: &[Cluster], memory: &Memory) -> Meaning {
    let is_on_record = memory.clusters.iter().any(|(id, known)| {
        known.seen_alive && (id.as_str() == word || known.name == word || known.naming_ids.contains(word))
    });
    let named = || clusters.iter().filter(|cluster| cluster.answers_to(word));
    if named().any(is_unlisted) {
        Meaning::Free
    } else if named().any(|cluster| cluster.state.is_living()) {
        Meaning::Living
    } else if is_clouds_id || is_on_record || named().next().is_some() {
        Meaning::Deleted
    } else {
        Meaning::Free
    }
}

/// Whether a self-managed cluster could have any of these. An old list may be a known cluster's, under a name that
/// it has lost, so it speaks only where something has no such owner. What a context shows now may have been taken over.
pub(crate) fn may_have_any(word: &str, is_saved: bool, clusters: &[Cluster], resources: &[Resource]) -> bool {
    let is_ruled_out =
        |it: &&Cluster| !is_unlisted(it) && (is_saved || matches!(it.state, ClusterState::Unread { .. }));
    let ruled_out: HashSet<&ClusterId> = clusters.iter().filter(is_ruled_out).map(|it| &it.id).collect();
    let may_have = |it: &Resource| match &it.claim {
        Claim::Controller { cluster, .. } => cluster.as_ref().is_none_or(|id| !ruled_out.contains(id)),
        _ => false,
    };
    clusters.iter().any(|it| is_unlisted(it) && it.answers_to(word)) || resources.iter().any(may_have)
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
            let is_taken = clusters.iter().any(|it| it.id.as_str() == word);
            let id = if is_taken { format!("declared/{word}") } else { word.to_owned() };
            clusters.push(Cluster::new(id.as_str(), word, ClusterState::Deleting));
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
