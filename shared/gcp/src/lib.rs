//! Google Cloud: its events, reading and changing a project, and Cloud Storage as a store.

mod auth;
mod bucket;
mod change;
mod client;
mod cloud;
mod discovery;
mod disks;
mod dns;
mod doctor;
mod error;
mod events;
mod ids;
mod item;
mod kind;
mod link;
mod location;
mod naming;
mod narrowing;
mod observe;
mod permissions;
mod projects;
mod provider;
mod restore;
mod services;

pub use crate::projects::Gcp;
pub use auth::Credentials;
pub use bucket::bucket;
pub use client::Client;
pub use link::{is_traced, project_id, project_of, resource_id};
pub use permissions::permissions;
pub use provider::GcpProvider;

/// This cloud's name in reports, flags and configuration.
pub const CLOUD: &str = "gcp";
