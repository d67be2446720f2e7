//! What an engine is made of, and what it tells its caller.

use std::sync::Arc;

use unsnag_cloud::{Clock, Cloud, CloudError};
use unsnag_core::{Policy, Remedy, Scope};

use crate::{Channel, Outcome, Store, StoreError};

/// Everything needed to work on one scope.
#[derive(Clone)]
pub struct Engine {
    pub cloud: Arc<dyn Cloud>,
    pub store: Store,
    pub channels: Vec<Arc<dyn Channel>>,
    pub clock: Arc<dyn Clock>,
    pub policy: Policy,
    pub listener: Option<Listener>,
}

pub type Listener = Arc<dyn Fn(Progress<'_>) + Send + Sync>;

pub enum Progress<'a> {
    /// Of a stage in which several scopes run side by side.
    Scopes {
        done: usize,
        all: usize,
    },
    Reading(&'a Scope),
    WaitingForLease,
    Executing {
        steps: usize,
    },
    StepEnded {
        remedy: &'a Remedy,
        outcome: Outcome,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    #[error(transparent)]
    Cloud(#[from] CloudError),
    #[error(transparent)]
    Store(#[from] StoreError),
}
