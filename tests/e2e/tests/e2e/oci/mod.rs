mod addresses;
mod balancers;
mod blockers;
mod listeners;
mod pools;
mod restraint;
mod security_lists;
mod signing_in;
pub(crate) mod work_requests;

pub(crate) use balancers::{one_outlives_the_cluster, subnet_refused};
