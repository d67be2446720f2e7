//! Carries out plans: the executor, incidents and the store.

mod approval;
mod execute;
mod incident;
mod outbox;
mod report;
mod restore;
mod run;
mod store;

pub use crate::run::parts::{Engine, EngineError, Listener, Progress};
pub use restore::Restoration;
pub use run::cap::chains_in;
pub use run::run_request::RunRequest;
pub use run::survey::{Preview, SavedInventory, Survey};
pub use run::words::{AmbiguousWord, check_words};
pub use store::{DiscoveredScope, FollowUp, Store, StoreError};
pub use unsnag_report::*;
