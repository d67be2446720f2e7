//! Oracle Cloud: its events, and reading and changing a compartment tree in one region.

mod audit;
mod auth;
mod balancer;
mod bucket;
mod change;
mod client;
mod cloud;
mod cluster_access;
mod desired_state;
mod dns;
mod doctor;
mod endpoint;
mod error;
mod events;
mod ids;
mod kind;
mod kinds;
mod listener_spec;
mod model;
mod named;
mod observe;
mod permissions;
mod provider;
mod restore;
mod services;
mod tree;
mod work_request;

pub use crate::auth::secrets::SignIn;
pub use crate::tree::Oci;
pub use auth::Credentials;
pub use bucket::Bucket;
pub use client::Client;
pub use desired_state::DesiredResources;
pub use kinds::{is_compartment, is_traced, region_of};
pub use listener_spec::ListenerSpec;
pub use permissions::permissions;
pub use provider::OciProvider;
pub use services::OwnServices;

/// This cloud's name in reports, flags and configuration.
pub const CLOUD: &str = "oci";
