//! The one integration-test binary.

// As in a test, so in its helpers.
#![allow(clippy::unwrap_used)]

mod approvals;
mod aws;
mod bad_input;
mod channels;
mod command;
mod configuration;
mod controls;
mod credentials;
mod declared_clusters;
mod demo;
mod destroying;
mod doctor;
mod documents;
mod events;
mod function;
mod gcp;
mod hosts;
mod interrupted;
mod leftovers;
mod living_clusters;
mod oci;
mod organization;
mod overlapping_scopes;
mod permissions;
mod restore;
mod reused_parts;
mod safety;
mod stored_data;
mod teardown;
mod terraform_state;
mod toy;
mod triage;
mod worlds;
