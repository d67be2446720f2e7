//! Load balancers and target groups.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use unsnag_core::Text;

use crate::kinds::Kind;
use crate::wire::List;

/// Of either API.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Balancer {
    /// A classic one is given the ARN that IAM knows it by.
    #[serde(default, rename = "LoadBalancerArn")]
    pub id: Text,
    #[serde(rename = "LoadBalancerName")]
    pub name: Text,
    #[serde(default, rename = "DNSName")]
    pub host: Text,
    pub created_time: Timestamp,
    #[serde(default, rename = "VpcId", alias = "VPCId")]
    pub vpc: Text,
    #[serde(default)]
    pub scheme: Text,
    /// Unset on a classic one.
    #[serde(rename = "Type")]
    pub flavour: Option<Text>,
    pub state: Option<State>,
    #[serde(default)]
    subnets: List<Text>,
    #[serde(default)]
    availability_zones: List<Zone>,
    #[serde(default)]
    pub security_groups: List<Text>,
    #[serde(default)]
    pub instances: List<IgnoredAny>,
    #[serde(default)]
    listener_descriptions: List<ListenerDescription>,
    health_check: Option<HealthCheck>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ListenerDescription {
    listener: Listener,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listener {
    instance_port: u16,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct HealthCheck {
    /// `PROTOCOL:PORT`, and perhaps a path.
    #[serde(default)]
    target: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct State {
    pub code: Text,
    #[serde(default)]
    pub reason: Text,
}

/// On a classic load balancer it is only a name.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Zone {
    zone_name: Option<Text>,
    subnet_id: Option<Text>,
    #[serde(default)]
    load_balancer_addresses: List<ZoneAddress>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ZoneAddress {
    allocation_id: Option<Text>,
    ip_address: Option<Text>,
    #[serde(rename = "PrivateIPv4Address")]
    private_address: Option<Text>,
}

impl Balancer {
    pub(crate) fn kind(&self) -> Kind {
        if self.flavour.is_some() { Kind::Balancer } else { Kind::ClassicBalancer }
    }

    pub(crate) fn subnets(&self) -> impl Iterator<Item = &str> {
        let of_zones = self.availability_zones.item.iter().filter_map(|zone| zone.subnet_id.as_ref());
        self.subnets.item.iter().chain(of_zones).map(Text::as_str)
    }

    /// The Elastic IPs that it was lent.
    pub(crate) fn addresses(&self) -> impl Iterator<Item = &str> {
        let addresses = self.availability_zones.item.iter().flat_map(|zone| &zone.load_balancer_addresses.item);
        addresses.filter_map(|address| address.allocation_id.as_deref())
    }

    /// Its DNS name, and the addresses that were chosen for it.
    pub(crate) fn reached_at(&self) -> Vec<Text> {
        let fixed = self.availability_zones.item.iter().flat_map(|zone| &zone.load_balancer_addresses.item);
        let fixed = fixed.flat_map(|address| address.ip_address.iter().chain(&address.private_address));
        [&self.host].into_iter().chain(fixed).filter(|it| !it.is_empty()).cloned().collect()
    }

    pub(crate) fn zonal_names(&self) -> impl Iterator<Item = Text> {
        self.availability_zones
            .item
            .iter()
            .filter_map(|zone| Some(format!("{}.{}", zone.zone_name.as_ref()?, self.host).into()))
    }

    /// Of a classic one, like the next.
    pub(crate) fn instance_ports(&self) -> impl Iterator<Item = u16> {
        self.listener_descriptions.item.iter().map(|it| it.listener.instance_port)
    }

    pub(crate) fn probe_port(&self) -> Option<u16> {
        self.health_check.as_ref()?.target.split([':', '/']).nth(1)?.parse().ok()
    }

    pub(crate) fn is_public(&self) -> bool {
        self.scheme == "internet-facing"
    }

    pub(crate) fn is_network(&self) -> bool {
        self.flavour.as_deref() == Some("network")
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct TargetGroup {
    #[serde(rename = "TargetGroupArn")]
    pub id: Text,
    #[serde(rename = "TargetGroupName")]
    pub name: Text,
    #[serde(default, rename = "VpcId")]
    pub vpc: Text,
    pub port: Option<Text>,
    pub health_check_port: Option<Text>,
    #[serde(default, rename = "LoadBalancerArns")]
    pub balancers: List<Text>,
}
