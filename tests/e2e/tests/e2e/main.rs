//! The one integration-test binary.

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
