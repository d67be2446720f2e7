//! Configuration and wiring. The command and the functions all go through [`App`].

// A build that leaves a cloud out leaves that cloud's settings unread.
#![cfg_attr(not(all(feature = "oci", feature = "gcp", feature = "aws")), allow(unused))]

#[cfg(not(any(feature = "oci", feature = "gcp", feature = "aws")))]
compile_error!("choose at least one cloud: the features are `oci`, `gcp` and `aws`");

mod app;
mod around;
#[cfg(feature = "aws")]
mod aws;
mod channels;
mod clearing;
mod config;
mod dispatch;
mod doctor;
mod error;
mod foresight;
#[cfg(feature = "gcp")]
mod gcp;
mod kubernetes;
mod later;
#[cfg(feature = "oci")]
mod oci;
mod operate;
mod overlap;
mod payload;
mod request;
mod services;
mod site;
mod storage;
mod terraform;
mod terraform_plan;

pub use app::{App, Job, Options};
pub use around::{Around, Reach};
pub use clearing::{Aftermath, DoomedNetworks, RecordedClusters, Teardown};
pub use dispatch::Answer;
pub use doctor::doctor;
pub use error::Error;
pub use kubernetes::ClusterFlags;
pub use operate::{Answering, Authority};
pub use request::{Action, Request};
pub use services::{AllVaults, named_queue};
pub use terraform_plan::TerraformPlan;
