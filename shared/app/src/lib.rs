//! Configuration and wiring. The command and the functions all go through [`App`].

mod app;
mod config;
mod dispatch;
mod error;
mod oci;
mod payload;
mod request;
mod site;
mod storage;
mod terraform;

pub use app::{App, Job, Options};
pub use dispatch::Answer;
pub use error::Error;
pub use request::{Action, Request};
