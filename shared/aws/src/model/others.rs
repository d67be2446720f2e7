//! Network interfaces, instances and endpoint services.

use jiff::Timestamp;
use serde::Deserialize;
use unsnag_core::Text;

use super::Peer;
use crate::kinds::Kind;
use crate::marks::Marks;
use crate::wire::{Api, List, Query};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Interface {
    #[serde(rename = "networkInterfaceId")]
    pub id: Text,
    #[serde(default)]
    pub description: Text,
    status: Text,
    #[serde(default, rename = "subnetId")]
    pub subnet: Text,
    #[serde(default, rename = "vpcId")]
    pub vpc: Text,
    #[serde(default)]
    pub owner_id: Text,
    #[serde(default)]
    pub requester_managed: bool,
    #[serde(default)]
    operator: Operator,
    #[serde(default)]
    group_set: List<Peer>,
    #[serde(default)]
    attachment: Attachment,
    #[serde(default)]
    association: Association,
    #[serde(default)]
    private_ip_addresses_set: List<PrivateAddress>,
    #[serde(default, rename = "tagSet")]
    pub marks: Box<Marks>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PrivateAddress {
    private_ip_address: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Operator {
    managed: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Attachment {
    instance_id: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Association {
    public_ip: Text,
}

impl Interface {
    pub(crate) fn groups(&self) -> impl Iterator<Item = &str> {
        self.group_set.item.iter().map(|group| group.group_id.as_str())
    }

    pub(crate) fn addresses(&self) -> impl Iterator<Item = &str> {
        self.private_ip_addresses_set.item.iter().map(|it| it.private_ip_address.as_str())
    }

    pub(crate) fn all_addresses(&self) -> impl Iterator<Item = &str> {
        self.addresses().chain([self.association.public_ip.as_str()]).filter(|it| !it.is_empty())
    }

    pub(crate) fn instance(&self) -> Option<&str> {
        Some(self.attachment.instance_id.as_str()).filter(|id| Kind::of(id) == Some(Kind::Instance))
    }

    pub(crate) fn is_public(&self) -> bool {
        !self.association.public_ip.is_empty()
    }

    /// The end of its load balancer's ARN. Anyone can write such a description, but not the other mark.
    pub(crate) fn balancer(&self) -> Option<&str> {
        self.description.strip_prefix("ELB ").filter(|_| self.requester_managed)
    }

    /// Whether it was made for pods, and nothing has it now. None of those is given a public address.
    pub(crate) fn is_left_by_pods(&self) -> bool {
        let is_loose =
            self.status == "available" && !self.requester_managed && !self.operator.managed && !self.is_public();
        let by_cni = self.description.starts_with("aws-K8S-") && self.node().is_some();
        let is_trunk_or_branch = matches!(self.description.as_str(), "aws-k8s-trunk-eni" | "aws-k8s-branch-eni");
        is_loose && (by_cni || is_trunk_or_branch && self.marks.by_resource_controller || self.marks.by_ipam)
    }

    /// The instance for which such an interface was made. An old branch does not say.
    pub(crate) fn left_by(&self) -> Option<&str> {
        self.node().filter(|_| self.is_left_by_pods())
    }

    fn node(&self) -> Option<&str> {
        self.marks.node.as_deref().filter(|id| Kind::of(id) == Some(Kind::Instance))
    }
}

#[derive(Deserialize)]
pub(crate) struct Reservation {
    #[serde(rename = "instancesSet")]
    pub instances: List<Instance>,
}

#[derive(Deserialize)]
pub(crate) struct Instance {
    #[serde(rename = "instanceId")]
    pub id: String,
    #[serde(rename = "instanceState")]
    state: InstanceState,
    #[serde(default, rename = "tagSet")]
    pub marks: Marks,
    #[serde(default, rename = "instanceType")]
    pub size: String,
    #[serde(default, rename = "vpcId")]
    pub vpc: String,
    #[serde(rename = "subnetId")]
    pub subnet: Option<String>,
    /// Of its latest start.
    #[serde(rename = "launchTime")]
    pub launched: Option<Timestamp>,
    #[serde(rename = "ipAddress")]
    pub public_address: Option<String>,
    #[serde(rename = "dnsName")]
    public_name: Option<String>,
    #[serde(rename = "privateIpAddress")]
    private_address: Option<String>,
    #[serde(rename = "privateDnsName")]
    private_name: Option<String>,
    #[serde(default, rename = "blockDeviceMapping")]
    devices: List<Device>,
    #[serde(default)]
    operator: Operator,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Device {
    ebs: Disk,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Disk {
    volume_id: String,
    delete_on_termination: bool,
}

#[derive(Deserialize)]
struct InstanceState {
    name: String,
}

impl Instance {
    /// A stopped node can be started again.
    pub(crate) const LIVING: [&str; 4] = ["pending", "running", "stopping", "stopped"];

    /// EKS Auto Mode's nodes have Karpenter's tags too, and only EKS can end them.
    pub(crate) fn is_karpenters(&self) -> bool {
        self.marks.is_karpenters_node() && !self.operator.managed
    }

    pub(crate) fn other_addresses(&self) -> Vec<Text> {
        let all = [&self.public_name, &self.private_address, &self.private_name];
        all.into_iter().flatten().filter(|it| !it.is_empty()).map(Into::into).collect()
    }

    /// The volumes that go with it.
    pub(crate) fn own_volumes(&self) -> impl Iterator<Item = &str> {
        let disks = self.devices.item.iter().map(|device| &device.ebs);
        disks.filter(|disk| disk.delete_on_termination).map(|disk| disk.volume_id.as_str())
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.state.name == "stopped"
    }

    pub(crate) fn is_leaving(&self) -> bool {
        self.state.name == "shutting-down"
    }

    pub(crate) fn is_gone(&self) -> bool {
        self.state.name == "terminated"
    }
}

#[derive(Deserialize)]
pub(crate) struct EndpointService {
    #[serde(rename = "serviceId")]
    pub id: String,
    #[serde(default, rename = "networkLoadBalancerArnSet")]
    pub balancers: List<String>,
}

impl EndpointService {
    pub(crate) fn listing() -> Query {
        Api::Ec2.ask("DescribeVpcEndpointServiceConfigurations").with("MaxResults", 1000)
    }
}
