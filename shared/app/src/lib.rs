//! Configuration and wiring. The command and the functions all go through [`App`].

mod app;
mod channels;
mod clearing;
mod config;
mod dispatch;
mod doctor;
mod error;
mod forecast;
mod kubernetes;
mod locate;
mod operate;
mod overlap;
mod payload;
mod providers;
mod request;
mod requeue;
mod scopes;
mod services;
mod storage;
mod terraform;
mod terraform_plan;

pub use crate::config::clusters::ClusterFlags;
pub use app::{App, Job, Options};
pub use clearing::{Aftermath, DoomedNetworks, RecordedClusters, SavedClusters, Teardown};
pub use dispatch::Answer;
pub use doctor::doctor;
pub use error::Error;
pub use locate::{Located, Reach};
pub use operate::{Answering, Authority};
pub use providers::IDS;
pub use request::{Action, Request};
pub use services::{AllVaults, named_queue};
pub use terraform_plan::TerraformPlan;
