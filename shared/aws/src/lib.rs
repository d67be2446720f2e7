//! Amazon Web Services: its events, and reading and changing one account in one region. See `docs/aws.md`.

mod account;
mod accounts;
mod auth;
mod balancing;
mod change;
mod cloud;
mod discovery;
mod dns;
mod doctor;
mod events;
mod id;
mod ids;
mod kinds;
mod marks;
mod model;
mod naming;
mod observe;
mod permissions;
mod place;
mod provider;
mod recent;
mod record;
mod restore;
mod tag_index;
mod wire;

use account::Aws;
use place::AccountRegion;

pub use permissions::permissions;
pub use provider::AwsProvider;

/// This cloud's name in reports, flags and configuration.
pub const CLOUD: &str = "aws";
