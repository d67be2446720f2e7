//! The few fields of each kind that a verdict needs.

mod balancers;
mod groups;
mod others;
pub(crate) mod target;

pub(crate) use balancers::{Balancer, TargetGroup};
pub(crate) use groups::{Group, Peer, Rule};
pub(crate) use others::{EndpointService, Instance, Interface, Reservation};
