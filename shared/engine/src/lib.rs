//! Carries out plans: the executor, incidents and the store, and the traits that clouds and channels implement.

mod approval;
mod channel;
mod clock;
mod cloud;
mod engine;
mod execute;
mod incident;
mod order;
mod outbox;
mod pace;
mod platform;
mod quota;
mod report;
mod restore;
mod store;
mod summary;
mod survey;
mod telling;
pub mod text;
mod weekly;

pub use approval::{ApprovalReport, Choice, Decision};
pub use channel::{Channel, ChannelError, Notice, Post, Tone, Topic};
pub use clock::{Clock, SystemClock};
pub use cloud::{Cloud, CloudError, ErrorKind, Look, OperationState, Snapshot};
pub use engine::{Budget, Engine, EngineError, Listener, Progress};
pub use incident::{IncidentReport, JournalLine};
pub use order::{Order, Trigger};
pub use pace::{Pacer, Retryable, with_retries};
pub use platform::{Environment, Platform, USER_AGENT, describe_error};
pub use quota::QuotaReport;
pub use report::{
    BlockedReport, CheckReport, FindingReport, GapReport, HolderReport, Outcome, Report, ScopeReport, Status,
    StepReport,
};
pub use restore::{Restoration, RestoreReport, Restored, Restorer, Reversal, await_restored, half_restored};
pub use store::{ObjectError, Objects, Store, StoreError};
pub use survey::{SavedInventory, Survey};
pub use weekly::{Digest, DigestGap, DigestItem};
