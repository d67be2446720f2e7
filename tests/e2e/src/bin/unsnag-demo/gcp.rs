//! The incident on Google Cloud.

use unsnag_e2e::Rig;
use unsnag_e2e::gcp::*;

use crate::story::{refusal, rescue, success, title};

pub(crate) async fn load_balancer() {
    title('E', "GCP: a deleted GKE cluster leaves a load balancer, which holds the network");
    let leak = Cluster { network: "vpc", ..Cluster::new("shop", 1) }.leak("3f9c2b7e-51d4-4a08-b6e3-92c70d1f84a5");
    let mut world = world(&[&leak]);
    world["gcp"]["quotas"]["IN_USE_ADDRESSES"] = 8.into();
    let rig = Rig::live(world, &config("fix", "")).await;
    refusal("delete network vpc", &rig.destroy_on_gcp("global/networks/vpc").await);
    rescue(&rig, &rig.sim.gcp_audit_entries().pop().expect("the refusal is audited")).await;
    assert_eq!(rig.difference(), gone(&[&leak]));
    success("delete network vpc", &rig.destroy_on_gcp("global/networks/vpc").await);
}
