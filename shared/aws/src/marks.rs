//! What a resource's tags say. Keys and values are compared whole: `prod` is not `prod-2`.

use jiff::Timestamp;
use serde::Deserialize;
use unsnag_core::{KEEP_MARK, Protection, RELEASE_MARK, ServiceUid, Text, WorkloadKind, WorkloadRef, is_mark};

use crate::wire::List;

pub(crate) const CLUSTER_TAG: &str = "kubernetes.io/cluster/";

pub(crate) const TEMPLATE_TAG: &str = "aws:ec2launchtemplate:id";

/// Whichever controller made a load balancer or a target group, it has one of these.
pub(crate) const BALANCER_TAGS: [&str; 4] =
    ["kubernetes.io/service-name", "elbv2.k8s.aws/cluster", "ingress.k8s.aws/cluster", "eks:eks-cluster-name"];
/// The last is from before its version 0.32.
pub(crate) const KARPENTER_TAGS: [&str; 2] = ["karpenter.sh/nodepool", "karpenter.sh/provisioner-name"];
/// How the names of its launch templates start.
pub(crate) const KARPENTER_TEMPLATES: &str = "karpenter.k8s.aws/";
/// The CSI driver's, and that of the provisioner that came before it.
pub(crate) const VOLUME_TAGS: [&str; 2] = ["CSIVolumeName", "kubernetes.io/created-for/pv/name"];

#[derive(Deserialize)]
pub(crate) struct Tag {
    #[serde(alias = "Key")]
    key: String,
    #[serde(default, alias = "Value")]
    value: String,
}

#[derive(Clone, Default, Deserialize)]
#[serde(from = "List<Tag>")]
pub(crate) struct Marks {
    owners: Vec<Text>,
    /// The clusters that use it, or whose node it is, without owning it.
    users: Vec<Text>,
    pub(crate) workload: Option<WorkloadRef>,
    /// It has a tag that only a load balancer's controller writes.
    pub(crate) by_controller: bool,
    /// It has a tag that only EKS can write.
    pub(crate) by_eks: bool,
    /// The instance for which the VPC CNI made it, and when.
    pub(crate) node: Option<Text>,
    pub(crate) created: Option<Timestamp>,
    pub(crate) name: Option<Text>,
    /// The load balancer controller finds its resources by these tags, whichever cluster it runs in.
    pub(crate) has_stack: bool,
    /// The launch template from which an instance was made.
    pub(crate) template: Option<Text>,
    by_karpenter: bool,
    /// A group would replace it, so it is none of Karpenter's.
    in_scaling_group: bool,
    /// A volume that was provisioned for a PersistentVolumeClaim.
    pub(crate) for_claim: bool,
    /// An interface that EKS's own controllers made for pods.
    pub(crate) by_resource_controller: bool,
    pub(crate) by_ipam: bool,
    by_cloud_formation: bool,
    keep: bool,
    pub(crate) release: bool,
}

#[derive(Debug, PartialEq)]
pub(crate) enum TaggedOwner<'a> {
    Nobody,
    One(&'a str),
    /// It is marked as shared, or for more than one cluster.
    Shared,
}

impl From<List<Tag>> for Marks {
    fn from(tags: List<Tag>) -> Self {
        let mut marks = Self::default();
        tags.item.into_iter().for_each(|tag| marks.add(tag));
        marks
    }
}

impl Marks {
    /// From tags as a backup holds them.
    pub(crate) fn of_tree(tags: &serde_json::Value) -> Self {
        List { item: crate::wire::items(tags).iter().filter_map(|tag| Tag::deserialize(tag).ok()).collect() }.into()
    }

    fn add(&mut self, Tag { key, value }: Tag) {
        if let Some(cluster) = key.strip_prefix(CLUSTER_TAG) {
            return (if value == "owned" { &mut self.owners } else { &mut self.users }).push(cluster.into());
        }
        self.has_stack |= key.ends_with("/stack") && key.contains(".k8s.aws");
        match key.as_str() {
            "KubernetesCluster"
            | "elbv2.k8s.aws/cluster"
            | "ingress.k8s.aws/cluster"
            | "eks:eks-cluster-name"
            | "karpenter.k8s.aws/cluster"
            | "cluster.k8s.amazonaws.com/name" => self.owners.push(value.into()),
            "aws:eks:cluster-name" => {
                self.by_eks = true;
                self.owners.push(value.into());
            }
            "eks:cluster-name" => self.users.push(value.into()),
            "kubernetes.io/service-name" | "service.k8s.aws/stack" => self.made_for(WorkloadKind::Service, value),
            "ingress.k8s.aws/stack" => self.made_for(WorkloadKind::Ingress, value),
            "gateway.k8s.aws.alb/stack" | "gateway.k8s.aws.nlb/stack" => self.made_for(WorkloadKind::Gateway, value),
            "ingress.eks.amazonaws.com/stack" | "service.eks.amazonaws.com/stack" | "elbv2.k8s.aws/resource" => {
                self.by_controller = true;
            }
            "node.k8s.amazonaws.com/instance_id" => self.node = Some(value.into()),
            "node.k8s.amazonaws.com/createdAt" => self.created = value.parse().ok(),
            "eks:eni:owner" => self.by_resource_controller = value == "eks-vpc-resource-controller",
            "eks:kubernetes-cni-node-name" => {
                (self.by_ipam, self.node) = (true, self.node.take().or(Some(value.into())))
            }
            TEMPLATE_TAG => self.template = Some(value.into()),
            "aws:autoscaling:groupName" => self.in_scaling_group = true,
            _ if KARPENTER_TAGS.contains(&key.as_str()) => self.by_karpenter = true,
            _ if VOLUME_TAGS.contains(&key.as_str()) => self.for_claim = true,
            "Name" => self.name = Some(value).filter(|name| !name.is_empty()).map(Into::into),
            _ if key.starts_with("aws:cloudformation:") => self.by_cloud_formation = true,
            _ if is_mark(&key, KEEP_MARK) => self.keep = true,
            _ if is_mark(&key, RELEASE_MARK) => self.release = true,
            _ => {}
        }
    }

    /// A stack without a namespace is a group of Ingresses, which no one of them owns.
    fn made_for(&mut self, kind: WorkloadKind, name: String) {
        self.by_controller = true;
        self.workload = name.contains('/').then_some(WorkloadRef::Named(kind, name.into()));
    }

    pub(crate) fn owner(&self) -> TaggedOwner<'_> {
        match self.owners.first() {
            None if self.users.is_empty() => TaggedOwner::Nobody,
            // A name with a slash could pass for the id of a cluster on record.
            Some(one) if self.users.is_empty() && self.owners.iter().all(|it| it == one) && !one.contains('/') => {
                if one.is_empty() { TaggedOwner::Nobody } else { TaggedOwner::One(one) }
            }
            _ => TaggedOwner::Shared,
        }
    }

    /// Every cluster that is named, some perhaps twice.
    pub(crate) fn clusters(&self) -> impl Iterator<Item = &str> {
        self.owners.iter().chain(&self.users).map(Text::as_str)
    }

    pub(crate) fn is_karpenters_node(&self) -> bool {
        self.by_karpenter && !self.in_scaling_group
    }

    pub(crate) fn managed_by(&self) -> Option<Text> {
        self.by_cloud_formation.then(|| "CloudFormation".into())
    }

    /// `namespace/name`.
    pub(crate) fn workload_name(&self) -> Option<Text> {
        match &self.workload {
            Some(WorkloadRef::Named(_, name)) => Some(name.clone()),
            _ => None,
        }
    }

    pub(crate) fn protection(&self) -> Option<Protection> {
        self.keep.then_some(Protection::KeepMark)
    }
}

/// The cloud controller names a load balancer `a` and the first 31 digits of its Service's UID.
pub(crate) fn service_of(balancer: &str) -> Option<ServiceUid> {
    ServiceUid::parse(balancer.strip_prefix('a').filter(|digits| digits.len() == 31)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marks(tags: &[(&str, &str)]) -> Marks {
        List { item: tags.iter().map(|&(key, value)| Tag { key: key.into(), value: value.into() }).collect() }.into()
    }

    #[test]
    fn one_cluster_must_own_it_alone() {
        let (owned, by_name) = (("kubernetes.io/cluster/prod", "owned"), ("elbv2.k8s.aws/cluster", "prod"));
        assert_eq!(marks(&[owned, by_name]).owner(), TaggedOwner::One("prod"));
        assert_eq!(marks(&[owned, ("elbv2.k8s.aws/cluster", "prod-2")]).owner(), TaggedOwner::Shared);
        assert_eq!(marks(&[by_name, ("kubernetes.io/cluster/prod", "shared")]).owner(), TaggedOwner::Shared);
        assert_eq!(marks(&[("kubernetes.io/cluster/prod", "")]).owner(), TaggedOwner::Shared);
        assert_eq!(marks(&[("elbv2.k8s.aws/cluster", ""), ("Cluster", "prod")]).owner(), TaggedOwner::Nobody);
    }
}
