//! One run on one scope: what is asked, what is read, and what may start.

pub(crate) mod cap;
pub(crate) mod damage;
pub(crate) mod engine;
pub(crate) mod parts;
pub(crate) mod run_request;
pub(crate) mod survey;
pub(crate) mod waiting;
pub(crate) mod words;
