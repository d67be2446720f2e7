//! Oracle Cloud: one tenancy, in any number of regions.

mod addresses;
mod audit;
mod auth;
mod balancers;
mod cluster_access;
mod clusters;
mod compute;
mod dispatch;
mod error;
mod identity;
mod ids;
mod kind;
mod network;
mod paging;
mod permissions;
mod resources;
mod routes;
mod security_groups;
mod store;
mod world;

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

pub use self::audit::AuditShape;
pub(crate) use self::auth::keys::KEY;
pub(crate) use self::auth::{CONFIG_FILE, KEY_FILE, RESOURCE_TOKEN_FILE};
pub(crate) use self::dispatch::serves;
pub(crate) use self::world::without_history;
use crate::settings::Settings;
use crate::time;

pub const HOME_REGION: &str = "us-ashburn-1";
pub const DEFAULT_TENANCY: &str = "ocid1.tenancy.oc1..sim";
pub const DEFAULT_COMPARTMENT: &str = "ocid1.compartment.oc1..sim";

/// The Terraform provider's names for the clients whose routes are served.
pub(crate) const TERRAFORM_CLIENTS: [&str; 10] = [
    "oci_audit.AuditClient",
    "oci_containerengine.ContainerEngineClient",
    "oci_core.ComputeClient",
    "oci_core.ComputeManagementClient",
    "oci_core.VirtualNetworkClient",
    "oci_database.DatabaseClient",
    "oci_file_storage.FileStorageClient",
    "oci_identity.IdentityClient",
    "oci_load_balancer.LoadBalancerClient",
    "oci_network_load_balancer.NetworkLoadBalancerClient",
];

type Effect = Box<dyn FnOnce(&mut Oci) + Send>;

pub(crate) struct Oci {
    settings: Settings,
    tenancy: String,
    defaults: world::Defaults,
    started: Timestamp,
    now: Timestamp,
    store: store::Store,
    /// What will happen, by time and then by order of scheduling.
    timeline: BTreeMap<(Timestamp, u64), Effect>,
    scheduled: u64,
    ids_issued: HashMap<kind::Kind, u64>,
    tokens: auth::Tokens,
    traffic: dispatch::Traffic,
    audit: audit::Log,
    work: balancers::Work,
    /// By cluster.
    pub api_servers: BTreeMap<String, crate::ApiServer>,
}

impl Oci {
    pub(crate) fn advance_to(&mut self, now: Timestamp) {
        while let Some(next) = self.timeline.first_entry().filter(|next| next.key().0 <= now) {
            self.now = self.now.max(next.key().0);
            next.remove()(self);
        }
        self.now = self.now.max(now);
    }

    pub(crate) fn resource(&self, id: &str) -> Option<&Value> {
        self.store.get(id)
    }

    fn at(&mut self, time: Timestamp, effect: impl FnOnce(&mut Self) + Send + 'static) {
        self.scheduled += 1;
        self.timeline.insert((time, self.scheduled), Box::new(effect));
    }

    fn after(&mut self, wait: Duration, effect: impl FnOnce(&mut Self) + Send + 'static) {
        self.at(time::after(self.now, wait), effect);
    }

    /// Puts a resource in a passing state, and runs `end` one operation later unless it has left that state.
    fn pass_through(&mut self, id: &str, state: &'static str, end: impl FnOnce(&mut Self, &str) + Send + 'static) {
        self.store.set_state(id, state);
        let id = id.to_owned();
        self.after(self.settings.operation_time, move |oci| {
            if oci.store.get(&id).is_some_and(|resource| resource["lifecycleState"] == state) {
                end(oci, &id);
            }
        });
    }

    fn timestamp(&self) -> String {
        time::rfc3339(self.now)
    }
}
