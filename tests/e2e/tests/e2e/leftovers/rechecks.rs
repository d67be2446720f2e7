//! The reading before a change does not grow with what else is in the scope.

use serde_json::json;
use unsnag_e2e::oci::ocid;

use super::scenes::Cloud;

/// The calls of a clean-up that a scan does not make.
async fn further_calls(cloud: Cloud, bystanders: usize) -> usize {
    let bystander = |number| match cloud {
        Cloud::Gcp => ("firewalls", json!({"name": format!("other-{number}")})),
        _ => ("networkLoadBalancers", json!({"id": ocid("networkloadbalancer", &format!("other{number}"))})),
    };
    let rig = cloud.rig(cloud.world(&(0..bystanders).map(bystander).chain(cloud.balancer()).collect()), "").await;
    rig.scan().await;
    let of_scan = rig.sim.calls().len();
    rig.sweep().await;
    assert!(rig.difference().len() >= cloud.balancer().len());
    rig.sim.calls().len() - 2 * of_scan
}

#[tokio::test]
async fn it_takes_as_many_calls_beside_three_times_the_resources() {
    for cloud in [Cloud::Gcp, Cloud::Oci] {
        assert_eq!(further_calls(cloud, 600).await, further_calls(cloud, 1800).await, "{cloud:?}");
    }
}
