//! What a state or a plan counts as managing.

use serde_json::{Value, json};
use unsnag_app::IDS;

const RULE: &str = "projects/p/regions/us-east1/forwardingRules/web";
const BALANCER: &str = "ocid1.loadbalancer.oc1.iad.web";

fn managed(file: Value) -> Vec<String> {
    unsnag_terraform::read(file.to_string().as_bytes(), &IDS).unwrap().managed(&IDS)
}

fn in_state(mode: &str, kind: &str, attributes: Value) -> Vec<String> {
    let resource = json!({"mode": mode, "type": kind, "name": "it", "instances": [{"attributes": attributes}]});
    managed(json!({"version": 4, "resources": [resource]}))
}

#[test]
fn each_providers_way_of_writing_an_id_is_known() {
    let link = json!({"id": "web", "self_link": format!("https://www.googleapis.com/compute/v1/{RULE}")});
    assert_eq!(in_state("managed", "google_compute_forwarding_rule", link), [RULE]);
    let rule = json!({"listener_arn": "arn:aws:elasticloadbalancing:r:1:listener/app/web/0a/1b"});
    let balancer = "arn:aws:elasticloadbalancing:r:1:loadbalancer/app/web/0a";
    assert_eq!(in_state("managed", "aws_lb_listener_rule", rule), [balancer]);
    assert_eq!(in_state("managed", "aws_elb", json!({"id": "a0123"})), ["a0123"]);
    assert_eq!(in_state("managed", "oci_load_balancer_backend", json!({"load_balancer_id": BALANCER})), [BALANCER]);
}

#[test]
fn a_data_source_and_another_kinds_name_are_not_managed() {
    assert!(in_state("data", "oci_load_balancer_load_balancer", json!({"id": BALANCER})).is_empty());
    assert!(in_state("managed", "aws_s3_bucket", json!({"id": "web"})).is_empty());
}

#[test]
fn a_targeted_plan_still_manages_the_rest_of_its_state() {
    let kind = "oci_load_balancer_load_balancer";
    let resource = json!({"address": format!("{kind}.web"), "mode": "managed", "type": kind, "name": "web",
            "values": {"id": BALANCER}});
    let state = json!({"format_version": "1.0", "values": {"root_module": {"resources": [resource]}}});
    assert_eq!(managed(json!({"format_version": "1.2", "resource_changes": [], "prior_state": state})), [BALANCER]);
}

#[test]
fn a_part_that_a_plan_deletes_does_not_keep_its_load_balancer() {
    let with = |action| {
        let change = json!({"actions": [action], "before": {"load_balancer_id": BALANCER}});
        let change =
            json!({"address": "a.b", "mode": "managed", "type": "oci_load_balancer_backend", "change": change});
        managed(json!({"format_version": "1.2", "resource_changes": [change]})).len()
    };
    assert_eq!((with("no-op"), with("delete")), (1, 0));
}
