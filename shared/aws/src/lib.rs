//! Amazon Web Services: its events, and reading and changing one account in one region. See `docs/aws.md`.

mod auth;
mod balancing;
mod change;
mod cloud;
mod doctor;
mod events;
mod id;
mod marks;
mod model;
mod naming;
mod observe;
mod place;
mod record;
mod restore;
mod wire;

pub use auth::usual_region;
pub use cloud::{Aws, Settings};
pub use doctor::{DryRun, Rights};
pub use events::{Event, decode};
pub use id::is_traced;
pub use place::Place;

/// This cloud's name in reports, flags and configuration.
pub const CLOUD: &str = "aws";
