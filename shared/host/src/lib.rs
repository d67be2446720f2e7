//! What every host shares: the public gate, the queue, and secrets by reference.
//!
//! It links no cloud's crate, so the public function holds no code that could change a resource.

mod aws;
mod budget;
pub mod gate;
mod logs;
mod queue;
mod secrets;
mod sqs;
pub mod web;

pub use budget::budget;
pub use logs::log_as_json;
pub use queue::{Letter, QUEUE_VARIABLE, Queue};
pub use secrets::{OnlyAws, Reference, Resolved, Secrets, Vaults, resolve};
pub use sqs::Sqs;
