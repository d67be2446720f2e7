//! Web application firewalls.

use super::{Operation, Routes};
use crate::json::Fields;
use crate::oci::error::Result;
use crate::oci::kind::Kind;
use crate::oci::{Oci, resources};
use crate::wire::Reply;

pub(super) fn routes(routes: &mut Routes) {
    routes.readable(Kind::WebAppFirewall);
    routes.writable(Kind::WebAppFirewall, create, resources::update_name_and_tags, delete);
}

fn create(oci: &mut Oci, operation: &Operation) -> Result {
    operation.require(&["backendType", "webAppFirewallPolicyId"])?;
    oci.referenced(operation, Kind::LoadBalancer, operation.body.text("loadBalancerId"))?;
    let id = oci.create(operation, operation.body.clone())?;
    oci.pass_through(&id, "CREATING", |oci, id| oci.store.set_state(id, "ACTIVE"));
    oci.show(&id)
}

fn delete(oci: &mut Oci, operation: &Operation) -> Result {
    resources::refuse_if_going(operation)?;
    oci.pass_through(operation.id(), "DELETING", Oci::vanish);
    Ok(Reply::empty(204))
}
