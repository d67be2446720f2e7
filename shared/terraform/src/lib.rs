//! Reads Terraform's and OpenTofu's state and plans. It never writes them.
//!
//! State is large and full of secrets, so it is read as a stream, and all but a few attributes are dropped unseen.

mod attributes;
mod document;
mod layouts;

pub use attributes::Attributes;
pub use document::{Action, Document, Error, Format, Instance, read};
