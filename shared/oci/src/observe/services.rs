//! The Services of the living clusters, read from their own API servers.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use unsnag_core::{Claim, Cluster, ClusterId, ClusterState, Gap, Resource, Role, WorkloadKind, WorkloadRef};
use unsnag_kubernetes::{Extras, Target};

use super::clusters::Fields;
use super::reading::Reading;
use crate::cluster_access::ClusterAccess;
use crate::model::Item;

impl Reading<'_> {
    /// A private cluster costs a time-out and a gap, so one that owns nothing here is read only if something may go.
    pub(super) async fn services(&mut self, seen: &BTreeMap<String, Item<Fields>>, owning: &BTreeSet<ClusterId>) {
        let all_matter = self.inventory.resources.iter().any(may_be_anyones);
        let is_needed = |id: &ClusterId| all_matter || owning.contains(id);
        let gaps = self.read_services(seen, is_needed).await;
        self.gaps.extend(gaps);

        let is_neighbour = |it: &Cluster| matches!(it.state, ClusterState::Alive(_)) && !is_needed(&it.id);
        if self.inventory.clusters.iter().any(is_neighbour) && (self.extras().volumes || !self.candidates().is_empty())
        {
            // A neighbour may show a sign of use. One that cannot be read holds nothing back, so it is no gap.
            self.read_services(seen, |id| !is_needed(id)).await;
        }
    }

    fn extras(&self) -> Extras {
        let resources = &self.inventory.resources;
        let has_class =
            |it: &Resource| matches!(it.claim.workload(), Some(WorkloadRef::Named(WorkloadKind::IngressClass, _)));
        Extras {
            volumes: resources.iter().any(|it| matches!(it.role, Role::Data { .. })),
            ingress_classes: resources.iter().any(|it| it.usage.imported || has_class(it)),
            ..Extras::default()
        }
    }

    async fn read_services(
        &mut self,
        seen: &BTreeMap<String, Item<Fields>>,
        is_wanted: impl Fn(&ClusterId) -> bool,
    ) -> Vec<Gap> {
        let living = self.inventory.clusters.iter().filter(|cluster| matches!(cluster.state, ClusterState::Alive(_)));
        let extras = self.extras();
        let targets = living.filter_map(|cluster| {
            let item = seen.get(cluster.id.as_str())?;
            Some(Target {
                id: cluster.id.clone(),
                name: cluster.name.clone(),
                aliases: Vec::new(),
                created: item.own.metadata.time_created,
                wanted: is_wanted(&cluster.id),
                extras,
                access: Box::new(ClusterAccess { oci: self.oci, id: &item.id, addresses: &item.own.endpoints }),
            })
        });
        let targets: Vec<_> = targets.collect();
        let readings = self.oci.kubernetes.read(&targets, &self.inventory.resources, self.read_request).await;
        let mut readings: HashMap<_, _> = targets.into_iter().map(|target| target.id).zip(readings).collect();
        let mut gaps = Vec::new();
        for cluster in self.inventory.clusters.iter_mut().filter(|cluster| is_wanted(&cluster.id)) {
            if let Some(reading) = readings.remove(&cluster.id) {
                cluster.state = ClusterState::Alive(reading.workloads);
                gaps.extend(reading.gap);
            }
        }
        gaps
    }
}

/// Any cluster may hold the Service of an unmarked resource, or one that names an idle address.
fn may_be_anyones(resource: &Resource) -> bool {
    matches!(resource.claim, Claim::Controller { cluster: None, workload: Some(_) })
        || matches!(resource.role, Role::Address { in_use: false, .. })
}
