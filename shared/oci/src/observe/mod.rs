//! Reads a compartment tree into an inventory: resources first, then their owners, then what only doubt calls for.

mod addresses;
mod backends;
mod balancers;
mod blocked;
mod clusters;
mod compartments;
mod failed_listeners;
mod failed_requests;
mod groups;
mod interfaces;
mod later_changes;
mod listing;
mod nodes;
mod pools;
mod port_rules;
mod reading;
mod requests;
mod security_lists;
mod services;
mod stand_ins;
mod vcn;

use unsnag_cloud::{CloudError, ReadRequest};
use unsnag_core::Inventory;

use crate::{Oci, kinds};

pub(crate) use reading::{Reading, side_by_side};

pub(crate) async fn observe(oci: &Oci, read_request: ReadRequest<'_>) -> Result<Inventory, CloudError> {
    let mut reading = Reading::begin(oci, read_request).await?;
    reading.balancers().await;
    let groups = reading.controller_groups().await;
    reading.addresses().await;
    reading.stand_ins().await;
    if reading.wants_leftovers() {
        Box::pin(kinds::list_leftovers(&mut reading)).await;
    }
    reading.blocked_resources().await;

    reading.clusters().await;
    kinds::place_nodes(&mut reading).await;
    kinds::mark_mountable(&mut reading.inventory);
    let Inventory { clusters, resources, .. } = &mut *reading.inventory;
    Box::pin(oci.kubernetes.declare(clusters, resources, read_request, &reading.gaps, |_| false)).await;

    let candidates = reading.candidates();
    reading.members(&groups, &candidates).await;
    reading.work_requests(&candidates).await;
    // A failed request can make a candidate of a living cluster's load balancer.
    let candidates = reading.candidates();
    reading.offer_balancers(&candidates);
    reading.backends(&candidates).await;
    reading.unmarked_port_rules(&candidates).await;
    reading.later_changes().await;
    Box::pin(oci.oci_dns().describe(read_request, &candidates, &mut reading.inventory, &reading.gaps, reading.now))
        .await;
    reading.finish()
}
