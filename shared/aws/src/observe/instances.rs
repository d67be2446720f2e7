//! Instances: as the nodes that show a cluster to be alive, and as the owners and users of interfaces.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;
use unsnag_cloud::Gaps;

use super::blocked::Blocked;
use super::history::Records;
use super::listings::Listings;
use crate::Aws;
use crate::kinds::Kind;
use crate::model::{Instance, Interface, Reservation};

const WHAT: &str = "the instances";

/// The instances that carry each cluster's name.
#[derive(Default)]
pub(super) struct Nodes {
    by_cluster: HashMap<String, Vec<Node>>,
    hole: Option<String>,
}

struct Node {
    id: String,
    vpc: String,
    /// Set for one of Karpenter's.
    launched: Option<Timestamp>,
}

impl Nodes {
    /// The tags are compared here, since EC2's filters take `*` and `?` in a name for wildcards.
    pub(super) async fn read(aws: &Aws, wanted: bool, gaps: &Gaps) -> Self {
        if !wanted {
            return Self::default();
        }
        let living = Kind::Instance.listing().filter("instance-state-name", Instance::LIVING);
        let listed = gaps.list(WHAT, aws.client.list::<Reservation>(living).await);
        let mut by_cluster = HashMap::<_, Vec<_>>::new();
        for instance in listed.all.iter().flat_map(|reservation| &reservation.instances.item) {
            for name in instance.marks.clusters().collect::<BTreeSet<_>>() {
                let launched = instance.launched.filter(|_| instance.is_karpenters());
                by_cluster.entry(name.to_owned()).or_default().push(Node {
                    id: instance.id.clone(),
                    vpc: instance.vpc.clone(),
                    launched,
                });
            }
        }
        Self { by_cluster, hole: listed.hole }
    }

    /// Whether a record of its deletion could clear up every doubt about the cluster in this VPC.
    pub(super) fn may_be_left(&self, cluster: &str, vpc: &str) -> bool {
        self.hole.is_none() && self.within(cluster, vpc).all(|node| node.launched.is_some())
    }

    /// Why a cluster that EKS does not have may be alive all the same.
    pub(super) fn doubt(&self, cluster: &str, vpc: &str, records: &Records) -> Option<String> {
        let by_node =
            |id| format!("instance {id} is tagged as a node of {cluster}, so a cluster of that name may be alive");
        self.witness(cluster, vpc, records).map(by_node).or_else(|| self.hole.clone())
    }

    /// An instance that suggests so. A cluster that is on record in this VPC is not revived by a namesake in another,
    /// or by the nodes that it left.
    pub(super) fn witness(&self, cluster: &str, vpc: &str, records: &Records) -> Option<&str> {
        // Karpenter itself runs on other machines. Without a record its nodes prove nothing, and the cluster is suspect.
        let is_left = |node: &&Node| {
            let end = records.named(cluster, &node.vpc).and_then(|record| record.proof.at);
            node.launched.is_some_and(|launched| end.is_none_or(|end| launched <= end))
        };
        let is_placed = records.named(cluster, vpc).is_some_and(|record| record.life.vpc().is_some());
        self.within(cluster, if is_placed { vpc } else { "" }).find(|node| !is_left(node)).map(|node| node.id.as_str())
    }

    pub(super) fn has_any(&self, cluster: &str) -> bool {
        self.by_cluster.contains_key(cluster)
    }

    fn within(&self, cluster: &str, vpc: &str) -> impl Iterator<Item = &Node> {
        self.by_cluster
            .get(cluster)
            .into_iter()
            .flatten()
            .filter(move |it| vpc.is_empty() || it.vpc.is_empty() || it.vpc == vpc)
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
