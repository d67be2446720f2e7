//! Reads Terraform's and OpenTofu's state, plans and error output. It never writes state.
//!
//! State is large and full of secrets, so it is read as a stream, and all but a few attributes are dropped unseen.

mod attributes;
mod changes;
mod document;
mod ids;
mod layouts;
mod log;
mod managed;

pub use attributes::Attributes;
pub use changes::Changes;
pub use document::{Action, Document, Error, Format, Instance, read};
pub use ids::CloudId;
pub use log::{Log, read_log};
