//! Reads Terraform's and OpenTofu's state, plans and error output. It never writes state.
//!
//! State is large and full of secrets, so it is read as a stream, and all but a few attributes are dropped unseen.

mod attributes;
mod changes;
mod document;
pub mod grammar;
mod ids;
mod instance;
mod layouts;
mod log;
mod managed;

pub use attributes::Attributes;
pub use changes::Changes;
pub use document::{Document, Error, Format, read};
pub use grammar::{Cause, Context, IdGrammar};
pub use ids::{CloudId, Grammars};
pub use instance::{Action, Instance};
pub use log::{FailedDeletion, KubernetesKind, KubernetesObject, Log, QuotaError, Subject, Symptom, read_log};
