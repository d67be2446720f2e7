//! A strict, stateful simulator of the clouds, chat and hosts that unsnag talks to. See `tests/sim/README.md`.
//!
//! It shares no types with the product, so that one misreading of an API cannot pass on both sides.

mod aws;
mod calls;
mod chat;
mod clock;
mod control;
mod environment;
mod faults;
mod gcp;
mod handle;
mod hosting;
mod json;
mod kubernetes;
mod lambda;
mod oci;
mod policy;
mod s3;
mod server;
mod settings;
mod sim;
#[cfg(test)]
mod tests;
mod time;
mod wire;
mod world;

pub use aws::{AWS_ACCOUNT, AWS_REGION, AWS_VPC};
pub use calls::{Call, Service};
pub use clock::Clock;
pub use environment::is_credential_variable;
pub use faults::Break;
pub use gcp::{DEFAULT_PROJECT, GCP_TOKEN, pubsub_push};
pub use handle::Handle;
pub use hosting::Queued;
pub use kubernetes::{ApiServer, KUBERNETES_TOKEN};
pub use oci::{AuditShape, DEFAULT_COMPARTMENT, DEFAULT_TENANCY, HOME_REGION};
pub use policy::Grant;
pub use sim::{Error, Sim};
pub use time::parse_duration;
pub use wire::Reply;
