//! How a cloud is plugged in. Its crate implements [`Provider`], and `unsnag-app` lists that.

mod connection;
mod context;
mod error;
mod provider;
mod scope;
mod services;

pub use connection::{Connection, Overlap, Rights};
pub use context::{Context, DesiredState, SignIns};
pub use error::Error;
pub use provider::{Event, Provider};
pub use scope::{ALL_REGIONS, Discovery, ScopeOptions, ScopeSpec};
pub use services::{Bucket, BucketUrl, Topic};
