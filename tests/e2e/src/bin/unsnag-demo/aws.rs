//! The incident on AWS.

use unsnag_e2e::Rig;
use unsnag_e2e::aws::*;

use crate::story::{refusal, rescue, success, title};

pub(crate) async fn load_balancer() {
    title('F', "AWS: a deleted EKS cluster leaves a load balancer, which holds the subnet");
    let leak = application("shop", "web");
    let rig = Rig::live(world(&[&leak, &deleted("shop")]), &config("fix", "")).await;
    refusal("delete subnet a", &rig.destroy_on_aws("subnets/a"));
    rescue(&rig, &rig.sim.aws_events().pop().expect("the refusal is recorded")).await;
    assert_eq!(rig.difference(), gone(&[&leak]));
    success("delete subnet a", &rig.destroy_on_aws("subnets/a"));
}
