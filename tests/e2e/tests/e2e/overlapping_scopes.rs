//! A scope's mode and Terraform state hold under any name that reaches its resources.

use serde_json::{Value, json};
use unsnag_app::Request;
use unsnag_cloud::Budget;
use unsnag_e2e::{Rig, aws, gcp, oci};
use unsnag_sim::{AWS_REGION, DEFAULT_COMPARTMENT};

use crate::reused_parts::state;

const APPS: &str = "ocid1.compartment.oc1..apps";

/// One orphan in the default compartment, and one in its child.
fn on_oci() -> Value {
    let orphan = |name| oci::made_by("blue", oci::balancer(name, "lb"));
    json!({"oci": {"compartments": [{"id": APPS, "compartmentId": DEFAULT_COMPARTMENT}],
        "clusters": [oci::cluster("blue", "DELETED")], "subnets": [oci::subnet("lb")],
        "loadBalancers": [orphan("outer"), oci::with(orphan("inner"), json!({"compartmentId": APPS}))]}})
}

fn scope(cloud: &str, root: &str, settings: &str) -> String {
    format!("[[scope]]\n{cloud} = {root:?}\n{settings}\n")
}

async fn sweep(rig: &Rig, flags: &Request) {
    for _ in 0..2 {
        let budget = Budget { deadline: None, patience: rig.patience };
        let answer = Box::pin(rig.app().handle(&json!({"action": "sweep"}), flags, budget)).await;
        assert_eq!(answer.report.errors, [""; 0]);
        rig.wait("11m");
    }
}

fn left(rig: &Rig) -> Vec<&'static str> {
    ["outer", "inner"].into_iter().filter(|name| rig.sim.resource(&oci::ocid("loadbalancer", name)).is_some()).collect()
}

const SETTINGS: [(&str, bool); 3] = [("mode = 'report'", true), ("terraform = ['state.json']", true), ("", false)];

#[tokio::test]
async fn a_compartment_inside_a_scope_has_its_settings() {
    for (settings, stays) in SETTINGS {
        let rig = Rig::new(on_oci(), &format!("mode = 'fix'\n{}", scope("oci", DEFAULT_COMPARTMENT, settings))).await;
        rig.write("state.json", state("oci_load_balancer", json!({"id": oci::ocid("loadbalancer", "inner")})));
        sweep(&rig, &Request { oci: vec![APPS.to_owned()], ..Request::default() }).await;
        assert_eq!(left(&rig).contains(&"inner"), stays, "{settings}");
    }
}

#[tokio::test]
async fn a_wide_scope_leaves_alone_only_what_a_scope_inside_it_protects() {
    for (settings, stays) in SETTINGS {
        let scopes = scope("oci", DEFAULT_COMPARTMENT, "") + &scope("oci", APPS, settings);
        let rig = Rig::new(on_oci(), &format!("mode = 'fix'\n{scopes}")).await;
        rig.write("state.json", state("oci_load_balancer", json!({"id": oci::ocid("loadbalancer", "inner")})));
        sweep(&rig, &Request::default()).await;
        assert_eq!(left(&rig), Vec::from_iter(stays.then_some("inner")), "{settings}");
    }
}

#[tokio::test]
async fn a_scope_in_fix_inside_one_that_reports_keeps_its_own_mode() {
    let rig = Rig::new(on_oci(), &(scope("oci", DEFAULT_COMPARTMENT, "") + &scope("oci", APPS, "mode = 'fix'"))).await;
    sweep(&rig, &Request::default()).await;
    assert_eq!(left(&rig), ["outer"]);
}

#[tokio::test]
async fn a_region_has_its_settings_with_or_without_its_account() {
    let whole = format!("111122223333/{AWS_REGION}");
    for (configured, named) in [(whole.as_str(), AWS_REGION), (AWS_REGION, &whole)] {
        for (settings, stays) in SETTINGS {
            let world = aws::world(&[&aws::classic("blue", 1), &aws::deleted("blue")]);
            let rig = Rig::new(world, &format!("mode = 'fix'\n{}", scope("aws", configured, settings))).await;
            rig.write("state.json", state("aws_elb", json!({"id": aws::lb(1), "name": aws::lb(1)})));
            sweep(&rig, &Request { aws: vec![named.to_owned()], ..Request::default() }).await;
            assert_eq!(rig.changes().is_empty(), stays, "{configured}: {settings}");
        }
    }
}

#[tokio::test]
async fn a_service_project_has_its_hosts_mode() {
    for (mode, stays) in [("report", true), ("fix", false)] {
        let host = scope("gcp", "host-project", &format!("service_projects = [{:?}]\nmode = {mode:?}", gcp::PROJECT));
        let rig = Rig::new(gcp::world(&[&crate::gcp::RED.leak(&gcp::uid(1))]), &format!("mode = 'fix'\n{host}")).await;
        sweep(&rig, &Request { gcp: vec![gcp::PROJECT.to_owned()], ..Request::default() }).await;
        assert_eq!(rig.changes().is_empty(), stays, "{mode}");
    }
}
