//! The kinds of resource. A new one is a file here and a line in [`ALL`], and one in [`list_leftovers`] if clusters leave it.

mod balancer;
mod certificate;
mod file_storage;
mod firewall;
mod instance;
mod network;
mod pool;
mod reported;
mod volume;

pub(crate) use balancer::*;
pub(crate) use certificate::CERTIFICATE;
pub(crate) use file_storage::{FILE_SYSTEM, MOUNT_TARGET, mark_mountable};
pub(crate) use firewall::FIREWALL;
pub(crate) use instance::{INSTANCE, place_nodes};
pub(crate) use network::*;
pub(crate) use pool::*;
pub(crate) use reported::*;
pub(crate) use volume::{VOLUME, VOLUME_BACKUP, back_up_volume};

use crate::kind::Kind;
use crate::observe::Reading;

pub(crate) const ALL: &[&Kind] = &[
    &LOAD_BALANCER,
    &NETWORK_LOAD_BALANCER,
    &SUBNET,
    &NSG,
    &SECURITY_LIST,
    &ROUTE_TABLE,
    &VCN,
    &INSTANCE_CONFIGURATION,
    &PUBLIC_IP,
    &INSTANCE_POOL,
    &INSTANCE,
    &VNIC,
    &PRIVATE_IP,
    &DHCP_OPTIONS,
    &MOUNT_TARGET,
    &FILE_SYSTEM,
    &VOLUME,
    &VOLUME_BACKUP,
    &FIREWALL,
    &DATABASE,
    &CLUSTER,
    &COMPARTMENT,
    &VLAN,
    &CERTIFICATE,
    GATEWAYS[0],
    GATEWAYS[1],
    GATEWAYS[2],
    GATEWAYS[3],
    GATEWAYS[4],
];

/// What clusters leave besides load balancers and their rules.
pub(crate) async fn list_leftovers(reading: &mut Reading<'_>) {
    instance::list(reading).await;
    volume::list(reading).await;
    file_storage::list(reading).await;
    firewall::list(reading).await;
    certificate::list(reading).await;
}

impl Kind {
    pub(crate) fn of_id(id: &str) -> Option<&'static Self> {
        ALL.iter().copied().find(|kind| ocid_type(id) == Some(kind.ocid_type))
    }

    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        ALL.iter().copied().find(|kind| kind.name == name)
    }

    /// Whether an Audit record of its refused deletion starts a run.
    pub(crate) fn can_be_blocked(&self) -> bool {
        self.finished_under.is_some() || GATEWAYS.contains(&self)
    }
}

fn ocid_type(id: &str) -> Option<&str> {
    id.strip_prefix("ocid1.")?.split('.').next()
}

/// The region that an OCID names. The oldest regions are written by their airport code.
pub fn region_of(id: &str) -> Option<&str> {
    match id.split('.').nth(3)? {
        "iad" => Some("us-ashburn-1"),
        "phx" => Some("us-phoenix-1"),
        "fra" => Some("eu-frankfurt-1"),
        "lhr" => Some("uk-london-1"),
        name => name.contains('-').then_some(name),
    }
}

/// Whether an inventory says what holds the resource with this id.
pub fn is_traced(id: &str) -> bool {
    Kind::of_id(id).is_some_and(|kind| kind.tracer.is_some())
}

/// Whether the text is the OCID of a compartment or a tenancy.
pub fn is_compartment(id: &str) -> bool {
    matches!(ocid_type(id), Some("compartment" | "tenancy"))
}
