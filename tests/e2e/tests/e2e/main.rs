//! The one integration-test binary.

mod command;
mod configuration;
mod controls;
mod events;
mod function;
mod oci;
mod terraform_state;
