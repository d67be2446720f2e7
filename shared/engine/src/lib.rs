//! Carries out plans: the executor, incidents and the store, and the trait that channels implement.

mod approval;
mod execute;
mod incident;
mod outbox;
mod report;
mod restore;
mod run;
mod store;

pub use approval::{ApprovalReport, Choice, Decision};
pub use incident::{IncidentReport, JournalLine};
pub use outbox::channel::{Channel, ChannelError, Notice, Post, Tone, Topic};
pub use report::blocked::*;
pub use report::check::CheckReport;
pub use report::commands::Suggestion;
pub use report::conclusion::{AllClear, Conclusion, Limit, Tally};
pub use report::finding::{ClusterReport, ClusterStatus, FindingReport};
pub use report::grouping;
pub use report::quota::QuotaReport;
pub use report::weekly::{Digest, DigestGap, DigestItem};
pub use report::{GapReport, Outcome, RegionsLeftOut, Report, ScopeReport, Status, StepReport};
pub use restore::{Restoration, RestoreReport};
pub use run::cap::chains_in;
pub use run::engine::{Engine, EngineError, Listener, Progress};
pub use run::order::RunRequest;
pub use run::survey::{Preview, SavedInventory, Survey};
pub use run::words::{AmbiguousWord, check_words};
pub use store::{Store, StoreError};
