//! Writes reports from surveys and journals.

mod blocked;
mod commands;
mod quota;
pub(crate) mod summary;
mod weekly;
