//! The Services of the living clusters, read from their own API servers.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use unsnag_core::{Claim, ClusterId, ClusterState, Resource, Role};
use unsnag_kubernetes::Target;

use super::clusters::Fields;
use super::reading::Reading;
use crate::cluster_access::ClusterAccess;
use crate::model::Item;

impl Reading<'_> {
    /// A private cluster costs a time-out and a gap, so one that owns nothing here is read only if it has to be.
    pub(super) async fn services(&mut self, seen: &BTreeMap<String, Item<Fields>>, owning: &BTreeSet<ClusterId>) {
        let all_matter = self.inventory.resources.iter().any(may_be_anyones);
        let living = self.inventory.clusters.iter().filter(|cluster| matches!(cluster.state, ClusterState::Alive(_)));
        let targets = living.filter_map(|cluster| {
            let item = seen.get(cluster.id.as_str())?;
            Some(Target {
                id: cluster.id.clone(),
                name: cluster.name.clone(),
                aliases: Vec::new(),
                created: item.own.metadata.time_created,
                wanted: all_matter || owning.contains(&cluster.id),
                with_naming_ids: false,
                access: Box::new(ClusterAccess { oci: self.oci, id: &item.id, addresses: &item.own.endpoints }),
            })
        });
        let targets: Vec<_> = targets.collect();
        let readings = self.oci.kubernetes.read(&targets, &self.inventory.resources, self.look).await;
        let mut readings: HashMap<_, _> = targets.into_iter().map(|target| target.id).zip(readings).collect();
        for cluster in &mut self.inventory.clusters {
            if let Some(reading) = readings.remove(&cluster.id) {
                cluster.state = ClusterState::Alive(reading.workloads);
                self.inventory.gaps.extend(reading.gap);
            }
        }
    }
}

/// Any cluster may hold the Service of an unmarked resource, or one that names an idle address.
fn may_be_anyones(resource: &Resource) -> bool {
    matches!(resource.claim, Claim::Controller { cluster: None, workload: Some(_) })
        || matches!(resource.role, Role::Address { in_use: false, .. })
}
