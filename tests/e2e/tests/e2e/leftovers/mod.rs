//! What a cluster leaves besides load balancers: nodes, volumes and DNS records, on each cloud.

mod in_use;
mod kinds;
mod nodes;
mod rechecks;
mod records;
pub(crate) mod scenes;
mod volumes;

use serde_json::{Value, json};

fn fix(ids: &[&str]) -> Value {
    json!({"action": "fix", "include": ids})
}
