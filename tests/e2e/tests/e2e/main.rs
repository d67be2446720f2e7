//! The one integration-test binary.

// As in a test, so in its helpers.
#![allow(clippy::unwrap_used)]

mod command;
mod configuration;
mod controls;
mod demo;
mod events;
mod function;
mod gcp;
mod living_clusters;
mod oci;
mod terraform_state;
