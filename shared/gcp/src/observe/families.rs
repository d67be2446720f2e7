//! Which of the controllers' ids are one cluster's. A resource or a record that holds two of them joins them.

use std::collections::{BTreeSet, HashMap};

use petgraph::unionfind::UnionFind;

use crate::naming::ids;

/// The ids of one cluster, which is not yet known to be any GKE cluster.
pub(super) struct Families<'a> {
    family_of: HashMap<&'a str, usize>,
    members: HashMap<usize, BTreeSet<&'a str>>,
}

impl<'a> Families<'a> {
    pub(super) fn new(seen_together: impl Iterator<Item = Vec<&'a String>>) -> Self {
        let mut numbers: HashMap<&str, usize> = HashMap::new();
        let mut sets = UnionFind::new_empty();
        for together in seen_together {
            let mut first = None;
            for id in together.into_iter().filter(|id| ids::is_controllers(id)) {
                let number = *numbers.entry(id).or_insert_with(|| sets.new_set());
                sets.union(*first.get_or_insert(number), number);
            }
        }
        let family_of: HashMap<_, _> = numbers.into_iter().map(|(id, number)| (id, sets.find_mut(number))).collect();
        let mut members: HashMap<usize, BTreeSet<&str>> = HashMap::new();
        for (id, family) in &family_of {
            members.entry(*family).or_default().insert(id);
        }
        Self { family_of, members }
    }

    pub(super) fn of(&self, id: &str) -> Option<usize> {
        self.family_of.get(id).copied()
    }

    pub(super) fn members(&self, family: usize) -> impl Iterator<Item = &'a str> {
        self.members.get(&family).into_iter().flatten().copied()
    }

    /// The id by which people know it: the one that is in most names.
    pub(super) fn name(&self, family: usize) -> &'a str {
        let rank = |id: &&str| (!ids::is_hex(id, 16), !ids::is_system_namespace(id));
        self.members(family).min_by_key(rank).unwrap_or_default()
    }

    /// An `ingress-uid` that was restored from a backup joins two clusters, each with its own `kube-system`.
    pub(super) fn spans_clusters(&self, family: usize) -> bool {
        self.members(family).filter(|id| id.starts_with(ids::HASHED_PREFIX)).count() > 1
    }
}
