//! One of a load balancer's targets.

use unsnag_core::{Health, Probe};

#[derive(Clone)]
pub(crate) struct Target {
    /// An instance's id, an address, or an ARN.
    pub id: String,
    pub(crate) health: Health,
    pub(crate) probe: Probe,
    pub(crate) ports: Vec<u16>,
}
