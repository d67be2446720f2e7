//! Instances: as the nodes that show a cluster to be alive, and as the owners and users of interfaces.

use std::collections::{BTreeSet, HashMap};

use unsnag_cloud::Gaps;

use super::blocked::Blocked;
use super::listings::Listings;
use crate::Aws;
use crate::kinds::Kind;
use crate::model::{Instance, Interface, Reservation};

const WHAT: &str = "the instances";

/// For each cluster name, an instance that carries it.
#[derive(Default)]
pub(super) struct Nodes {
    by_cluster: HashMap<String, String>,
    hole: Option<String>,
}

impl Nodes {
    /// The tags are compared here, since EC2's filters take `*` and `?` in a name for wildcards.
    pub(super) async fn read(aws: &Aws, wanted: bool, gaps: &Gaps) -> Self {
        if !wanted {
            return Self::default();
        }
        let living = Kind::Instance.listing().filter("instance-state-name", Instance::LIVING);
        let listed = gaps.list(WHAT, aws.client.list::<Reservation>(living).await);
        let mut by_cluster = HashMap::new();
        for instance in listed.all.iter().flat_map(|reservation| &reservation.instances.item) {
            for name in instance.marks.clusters() {
                by_cluster.entry(name.to_owned()).or_insert_with(|| instance.id.clone());
            }
        }
        Self { by_cluster, hole: listed.hole }
    }

    /// Why a cluster that EKS does not have may be alive all the same.
    pub(super) fn doubt(&self, cluster: &str) -> Option<String> {
        let by_node =
            |id| format!("instance {id} is tagged as a node of {cluster}, so a cluster of that name may be alive");
        self.by_cluster.get(cluster).map(by_node).or_else(|| self.hole.clone())
    }
}

/// Those that a loose interface was made for, and those that hold a blocked resource.
pub(super) struct Instances {
    by_id: HashMap<String, Instance>,
    pub hole: Option<String>,
}

impl Instances {
    pub(super) async fn read(aws: &Aws, listings: &Listings<'_>, blocked: &Blocked, gaps: &Gaps) -> Self {
        let interfaces = || listings.interfaces.all.iter();
        let holding = interfaces().filter(|it| blocked.is_held_by(it)).filter_map(Interface::instance);
        let ids = interfaces().filter_map(Interface::left_by).chain(holding).collect();
        Self::with_ids(aws, ids, gaps).await
    }

    pub(super) async fn with_ids(aws: &Aws, ids: BTreeSet<&str>, gaps: &Gaps) -> Self {
        let ids = Vec::from_iter(ids);
        let listed =
            gaps.list(WHAT, aws.client.matching::<Reservation>(Kind::Instance.listing(), "instance-id", &ids).await);
        let instances = listed.all.into_iter().flat_map(|reservation| reservation.instances.item);
        Self { by_id: instances.map(|instance| (instance.id.clone(), instance)).collect(), hole: listed.hole }
    }

    pub(super) fn get(&self, id: &str) -> Option<&Instance> {
        self.by_id.get(id)
    }
}
