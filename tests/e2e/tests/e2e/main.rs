//! The one integration-test binary.

// As in a test, so in its helpers.
#![allow(clippy::unwrap_used)]

mod approvals;
mod aws;
mod channels;
mod command;
mod configuration;
mod controls;
mod demo;
mod destroying;
mod doctor;
mod events;
mod function;
mod gcp;
mod hosts;
mod living_clusters;
mod oci;
mod permissions;
mod restore;
mod terraform_state;
