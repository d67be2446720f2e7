//! How calls are made: signed, paced, retried, paged and gathered.

mod api;
mod batch;
mod client;
mod error;
mod identity;
mod limits;
mod query;
mod sign;
mod xml;

pub(crate) use api::Api;
pub(crate) use batch::Batcher;
pub(crate) use client::Client;
pub(crate) use error::absent;
pub(crate) use identity::Identity;
pub(crate) use query::Query;
pub(crate) use xml::{Groups, List, Tree, items, text};
