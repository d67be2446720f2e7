//! Runs the product against the simulator: in this process on a virtual clock, or as the built binaries.
//!
//! Everything here panics on a mistake, since only tests and the demo use it.

pub mod aws;
mod breaking;
mod clock;
mod difference;
pub mod gcp;
pub mod oci;
mod process;
mod reading;
mod rig;

pub use breaking::break_every_call;
pub use process::{Function, Output, binary};
pub use reading::{Reading, sample, sample_text};
pub use rig::Rig;
