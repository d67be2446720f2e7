//! Many scopes, and others who share their APIs.

mod discovery;
pub(crate) mod estate;
mod pacing;
mod repeats;
mod usual_scopes;
