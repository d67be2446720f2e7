mod addresses;
mod leaks;
pub(crate) mod naming;
mod networks;
mod quota;
mod restraint;
mod signing_in;

use serde_json::{Value, json};
use unsnag_e2e::Rig;
use unsnag_e2e::gcp::{Cluster, config};

/// Deleted, in every world.
pub(crate) const RED: Cluster = Cluster::new("red", 1);
pub(crate) const GREEN: Cluster = Cluster::new("green", 2);

pub(crate) async fn fixing(world: Value) -> Rig {
    Rig::new(world, &config("fix", "")).await
}

fn sweep() -> Value {
    json!({"action": "sweep"})
}
