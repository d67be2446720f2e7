//! Following the input to where it points.

use serde_json::{Value, json};
use unsnag_e2e::{Rig, assert_says};

use super::*;

const GROUP: &str = "sg-0a1b2c3d4e5f60099";
const ARN: &str = "arn:aws:ec2:eu-west-1:111122223333:security-group/sg-0a1b2c3d4e5f60099";
const REQUEST: &str = "ocid1.loadbalancerworkrequest.oc1.phx.failed";

#[tokio::test]
async fn an_aws_id_is_looked_for_where_its_plan_arn_or_log_puts_it() {
    let world = json!({"aws": {"securityGroups": [{"id": GROUP, "name": "admin", "region": "eu-west-1"}],
        "instances": [{"name": "bastion", "SecurityGroups": [GROUP], "region": "eu-west-1"}]}});
    let rig = Rig::live(world, "").await;
    for before in [json!({"id": GROUP, "arn": ARN}), json!({"id": GROUP, "region": "eu-west-1"})] {
        let mut plan = plan(&[change("aws_security_group.admin", &["delete"], before, Value::Null)]);
        // As Terraform 1.0.0 writes it, with no address.
        plan["resource_drift"] =
            json!([{"mode": "managed", "type": "aws_vpc", "name": "a", "change": {"actions": ["update"]}}]);
        assert_says!(
            rig.unsnag(&["preflight", &rig.write("plan.json", plan.to_string())]).await.text(),
            "will be refused"
        );
    }
    let record = json!({"awsRegion": "eu-west-1", "errorMessage": format!("resource {GROUP} has a dependent object")});
    for text in [ARN.to_owned(), record.to_string()] {
        assert_says!(
            rig.unsnag_with_input(&["explain"], &text).await.text(),
            "delete instance i-",
            "--region eu-west-1"
        );
    }
    let bare = rig.unsnag(&["explain", GROUP]).await;
    assert_says!(bare.text(), "regions other than the profile's region");
    assert_eq!(bare.status, 3);
}

fn failed_listener_in_phoenix() -> Value {
    let in_phoenix = |resource| with(resource, json!({"region": "us-phoenix-1"}));
    let subnets = ["ocid1.subnet.oc1.phx.a"];
    json!({"oci": {"subnets": [in_phoenix(json!({"id": subnets[0]}))],
        "clusters": [in_phoenix(cluster("shop", "DELETED"))],
        "loadBalancers": [
            in_phoenix(json!({"id": "ocid1.loadbalancer.oc1.phx.web", "subnetIds": subnets, "backendSets": {"pool": {"backends": []}}})),
            in_phoenix(made_by("shop", json!({"id": "ocid1.loadbalancer.oc1.phx.orphan", "subnetIds": subnets})))],
        "loadBalancerWorkRequests": [in_phoenix(json!({"id": REQUEST, "loadBalancerId": "ocid1.loadbalancer.oc1.phx.web",
            "type": "CreateListener", "lifecycleState": "FAILED", "timeAccepted": "-10m", "timeFinished": "-9m",
            "errorDetails": [{"errorCode": "INTERNAL_ERROR", "message": "It broke."}]}))]}})
}

#[tokio::test]
async fn a_work_request_is_followed_by_its_id() {
    let rig = Rig::live(failed_listener_in_phoenix(), "").await;
    for text in
        [REQUEST.to_owned(), format!("Error: work request did not succeed, workId: {REQUEST}, entity: listener")]
    {
        let shown = rig.unsnag_with_input(&["explain"], &text).await;
        assert_says!(shown.text(), "CreateListener ended FAILED", "It broke", "phx.web", "--region us-phoenix-1");
        assert_eq!(shown.status, 3);
    }
    assert_says!(rig.unsnag(&["explain", "ocid1.loadbalancerworkrequest.oc1.phx.none"]).await.text(), "it is gone");
}

#[tokio::test]
async fn a_states_listener_and_a_blocked_id_are_followed_to_their_region_and_nothing_else_there_is_touched() {
    let rig = Rig::live(failed_listener_in_phoenix(), "").await;
    let listener = json!({"id": REQUEST, "name": "upload", "load_balancer_id": "ocid1.loadbalancer.oc1.phx.web", "port": 4888,
        "protocol": "TCP", "default_backend_set_name": "pool", "state": "FAILED"});
    let state = json!({"version": 4, "resources": [
        {"mode": "managed", "type": "oci_load_balancer_listener", "name": "a", "instances": [{"attributes": listener}]}]});
    let (state, scope) = (rig.write("state.json", state.to_string()), unsnag_sim::DEFAULT_COMPARTMENT);
    let names = async |more: &[&str]| {
        let report = rig.unsnag(&[&["scan", "--oci", scope, "--json"], more].concat()).await.report();
        Vec::from_iter(report.open_findings().map(|it| it.name.clone())).join(" ")
    };
    assert_says!(names(&["--terraform", &state]).await, "upload");
    assert_eq!(names(&["--terraform", &state, "--region", "us-ashburn-1"]).await, "");
    assert_says!(names(&["--blocked", "ocid1.subnet.oc1.phx.a"]).await, "orphan");
    rig.unsnag(&["fix", "--oci", scope, "--terraform", &state, "--yes"]).await;
    assert_eq!(rig.difference(), ["~loadBalancers/web"]);
}
