//! One JSON object a line, which each cloud's log service can filter by field.

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Other crates' logs are off, since they may hold payloads, and Audit records hold credentials.
pub fn log_as_json(binary: &str) {
    let lines = tracing_subscriber::fmt::layer().json().flatten_event(true).with_span_list(false);
    let targets = Targets::new().with_target("unsnag", Level::INFO).with_target(binary, Level::INFO);
    tracing_subscriber::registry().with(lines).with(targets).init();
}
