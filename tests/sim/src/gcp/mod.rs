//! Google Cloud: Compute Engine and GKE, in any number of projects. See `tests/sim/gcp.md`.

mod audit;
mod auth;
mod clusters;
mod compute;
mod dispatch;
mod error;
mod field_mask;
mod handle;
mod kind;
mod link;
mod operations;
mod permissions;
mod projects;
mod quotas;
mod references;
mod store;
mod world;

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use jiff::tz::Offset;
use serde_json::Value;

pub use self::audit::pubsub_push;
pub use self::auth::GCP_TOKEN;
pub(crate) use self::dispatch::serves;
pub(crate) use self::handle::VARIABLE_PREFIXES;
use crate::s3::sha256;
use crate::settings::Settings;

pub const DEFAULT_PROJECT: &str = "sim-project";
const DEFAULT_REGION: &str = "us-central1";
const DEFAULT_ZONE: &str = "us-central1-a";

pub(crate) struct Gcp {
    settings: Settings,
    setup: world::Setup,
    started: Timestamp,
    now: Timestamp,
    store: store::Store,
    /// Every `regions/…` and `zones/…` that exists.
    scopes: BTreeSet<String>,
    addresses_issued: u32,
    work: operations::Work,
    cluster_operations: Vec<Value>,
    tokens: auth::Tokens,
    traffic: dispatch::Traffic,
    audit: Vec<Value>,
    /// By a cluster's id or name.
    pub api_servers: BTreeMap<String, crate::ApiServer>,
}

/// Compute Engine gives its times in Pacific time.
fn pacific(time: Timestamp) -> String {
    format!("{:.3}", time.display_with_offset(Offset::constant(-7)))
}

/// Always beyond the range of `i64`, which real ids may be.
fn numeric_id(seed: &str) -> String {
    (u64::from_str_radix(&sha256(seed.as_bytes())[..16], 16).unwrap_or_default() | 1 << 63).to_string()
}

fn uuid(seed: &str) -> String {
    let hash = sha256(seed.as_bytes());
    [&hash[..8], &hash[8..12], &hash[12..16], &hash[16..20], &hash[20..32]].join("-")
}
