//! Load balancers and target groups.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::kinds::Kind;
use crate::wire::List;

/// Of either API.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Balancer {
    /// A classic one is given the ARN that IAM knows it by.
    #[serde(default, rename = "LoadBalancerArn")]
    pub id: String,
    #[serde(rename = "LoadBalancerName")]
    pub name: String,
    #[serde(default, rename = "DNSName")]
    pub host: String,
    pub created_time: Timestamp,
    #[serde(default, rename = "VpcId", alias = "VPCId")]
    pub vpc: String,
    #[serde(default)]
    pub scheme: String,
    /// Unset on a classic one.
    #[serde(rename = "Type")]
    pub flavour: Option<String>,
    pub state: Option<State>,
    #[serde(default)]
    subnets: List<String>,
    #[serde(default)]
    availability_zones: List<Zone>,
    #[serde(default)]
    pub security_groups: List<String>,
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
    pub code: String,
    #[serde(default)]
    pub reason: String,
}

/// On a classic load balancer it is only a name.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Zone {
    zone_name: Option<String>,
    subnet_id: Option<String>,
    #[serde(default)]
    load_balancer_addresses: List<ZoneAddress>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ZoneAddress {
    allocation_id: Option<String>,
    ip_address: Option<String>,
    #[serde(rename = "PrivateIPv4Address")]
    private_address: Option<String>,
}

impl Balancer {
    pub(crate) fn kind(&self) -> Kind {
        if self.flavour.is_some() { Kind::Balancer } else { Kind::ClassicBalancer }
    }

    pub(crate) fn subnets(&self) -> impl Iterator<Item = &str> {
        let of_zones = self.availability_zones.item.iter().filter_map(|zone| zone.subnet_id.as_ref());
        self.subnets.item.iter().chain(of_zones).map(String::as_str)
    }

    /// The Elastic IPs that it was lent.
    pub(crate) fn addresses(&self) -> impl Iterator<Item = &str> {
        let addresses = self.availability_zones.item.iter().flat_map(|zone| &zone.load_balancer_addresses.item);
        addresses.filter_map(|address| address.allocation_id.as_deref())
    }

    /// Its DNS name, and the addresses that were chosen for it.
    pub(crate) fn reached_at(&self) -> Vec<String> {
        let fixed = self.availability_zones.item.iter().flat_map(|zone| &zone.load_balancer_addresses.item);
        let fixed = fixed.flat_map(|address| address.ip_address.iter().chain(&address.private_address));
        [&self.host].into_iter().chain(fixed).filter(|it| !it.is_empty()).cloned().collect()
    }

    pub(crate) fn zonal_names(&self) -> impl Iterator<Item = String> {
        self.availability_zones
            .item
            .iter()
            .filter_map(|zone| Some(format!("{}.{}", zone.zone_name.as_ref()?, self.host)))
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
    pub id: String,
    #[serde(rename = "TargetGroupName")]
    pub name: String,
    #[serde(default, rename = "VpcId")]
    pub vpc: String,
    pub port: Option<String>,
    pub health_check_port: Option<String>,
    #[serde(default, rename = "LoadBalancerArns")]
    pub balancers: List<String>,
}
