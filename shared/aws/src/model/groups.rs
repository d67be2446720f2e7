//! Security groups and their rules.

use serde::Deserialize;

use crate::marks::Marks;
use crate::wire::List;

#[derive(Deserialize)]
#[serde(from = "GroupAsListed")]
pub(crate) struct Group {
    pub id: String,
    pub name: String,
    pub description: String,
    pub vpc: String,
    pub marks: Marks,
    /// The other groups that its rules name, inbound or outbound.
    pub names: Vec<String>,
    pub has_balancer_rules: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct GroupAsListed {
    group_id: String,
    group_name: String,
    #[serde(default)]
    group_description: String,
    #[serde(default)]
    vpc_id: String,
    #[serde(default)]
    tag_set: Marks,
    #[serde(default)]
    ip_permissions: List<Permission>,
    #[serde(default)]
    ip_permissions_egress: List<Permission>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Permission {
    groups: List<Peer>,
    ip_ranges: List<Peer>,
    ipv6_ranges: List<Peer>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Peer {
    pub group_id: String,
    description: String,
}

impl From<GroupAsListed> for Group {
    fn from(group: GroupAsListed) -> Self {
        let permissions = || group.ip_permissions.item.iter().chain(&group.ip_permissions_egress.item);
        let peers = permissions().flat_map(|permission| &permission.groups.item);
        let mut names: Vec<_> = peers.map(|peer| peer.group_id.clone()).filter(|id| *id != group.group_id).collect();
        names.sort();
        names.dedup();
        let mut ranges = permissions().flat_map(|it| it.ip_ranges.item.iter().chain(&it.ipv6_ranges.item));
        let has_balancer_rules = ranges.any(|range| balancer_named_in(&range.description).is_some());
        let GroupAsListed {
            group_id: id,
            group_name: name,
            group_description: description,
            vpc_id: vpc,
            tag_set: marks,
            ..
        } = group;
        Self { id, name, description, vpc, marks, names, has_balancer_rules }
    }
}

impl Group {
    /// Users tag their own groups for a cluster just to have them found, so a tag alone says nothing.
    pub(crate) fn is_controllers(&self) -> bool {
        let by_description =
            ["[k8s] Managed SecurityGroup for LoadBalancer", "[k8s] Shared Backend SecurityGroup for LoadBalancer"];
        self.balancer().is_some()
            || by_description.contains(&self.description.as_str())
            || self.name.starts_with("k8s-") && self.marks.by_controller
            || self.is_clusters_own()
    }

    /// The classic load balancer for which the cloud controller made it.
    pub(crate) fn balancer(&self) -> Option<&str> {
        self.name.strip_prefix("k8s-elb-").filter(|balancer| crate::marks::service_of(balancer).is_some())
    }

    /// EKS made it with the cluster.
    pub(crate) fn is_clusters_own(&self) -> bool {
        self.marks.by_eks && self.name.starts_with("eks-cluster-sg-")
    }
}

/// The cloud controller opens the nodes' groups for each network load balancer. Its `mtu` rule serves them all.
fn balancer_named_in(description: &str) -> Option<&str> {
    let (purpose, name) = description.strip_prefix("kubernetes.io/rule/nlb/")?.split_once('=')?;
    matches!(purpose, "client" | "health").then_some(name)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Rule {
    #[serde(rename = "securityGroupRuleId")]
    pub id: String,
    #[serde(rename = "groupId")]
    pub group: String,
    pub is_egress: bool,
    pub from_port: Option<String>,
    pub referenced_group_info: Option<Peer>,
    #[serde(default)]
    pub description: String,
    #[serde(default, rename = "tagSet")]
    pub marks: Marks,
}

impl Rule {
    pub(crate) fn balancer(&self) -> Option<&str> {
        balancer_named_in(&self.description).filter(|_| self.named_group().is_none())
    }

    pub(crate) fn named_group(&self) -> Option<&str> {
        self.referenced_group_info.as_ref().map(|peer| peer.group_id.as_str()).filter(|id| !id.is_empty())
    }
}
