//! Reads Terraform's and OpenTofu's state, plans and error output. It never writes state.
//!
//! State is large and full of secrets, so it is read as a stream, and all but a few attributes are dropped unseen.

mod advice;
mod attributes;
mod changes;
mod commands;
mod document;
mod ids;
mod layouts;
mod log;
mod managed;

pub use attributes::Attributes;
pub use changes::Changes;
pub use commands::{Context, removal_commands};
pub use document::{Action, Document, Error, Format, Instance, read};
pub use ids::{CloudId, oci_region, place_of_arn};
pub use log::{Cause, FailedDeletion, KubernetesKind, KubernetesObject, Log, QuotaError, Subject, Symptom, read_log};
