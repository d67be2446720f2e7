//! What unsnag asks of a cloud, and what its clouds share: errors, pacing, paging and the building of an inventory.

pub mod answers;
pub mod assumption;
mod budget;
mod builder;
mod clock;
mod cloud;
pub mod dns;
mod error;
mod event;
mod gaps;
mod kind;
mod objects;
mod pace;
mod pages;
mod platform;
mod restorer;
pub mod secret;
mod skew;
pub mod text;
mod trigger;

pub use budget::Budget;
pub use builder::InventoryBuilder;
pub use clock::{Clock, SystemClock};
pub use cloud::{Cloud, DataSnapshot, OperationState, ReadRequest, Snapshot};
pub use error::{CloudError, ErrorKind};
pub use event::Decoded;
pub use gaps::{Gaps, Listed};
pub use kind::{Described, KindClient, KindSpec, Kinds, ResourceKind};
pub use objects::{ObjectError, Objects};
pub use pace::{Pacer, Retryable, with_retries};
pub use pages::Pages;
pub use platform::{Environment, Platform, USER_AGENT, describe_error};
pub use restorer::{Restored, Restorer, Reversal, await_restored, half_restored};
pub use skew::Skew;
pub use trigger::{AcceptedDeletion, Trigger};
