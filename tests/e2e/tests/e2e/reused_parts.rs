//! An operator has put one part of a dead cluster's load balancer to another use. Each test has a control that goes.

use serde_json::{Value, json};
use unsnag_e2e::{Rig, aws, gcp, oci};

const BALANCER: &str = "k8s-shop-web-0a1b2c3d4e";
const TARGETS: &str = "k8s-shop-web-1a2b3c4d5e";

/// Terraform state with one resource.
pub(crate) fn state(kind: &str, attributes: Value) -> String {
    let resource = json!({"mode": "managed", "type": kind, "name": "it", "instances": [{"attributes": attributes}]});
    json!({"version": 4, "resources": [resource]}).to_string()
}

async fn stays(rig: &Rig, name: &str) -> bool {
    for _ in 0..2 {
        assert_eq!(rig.sweep().await.errors, [""; 0]);
        rig.wait("11m");
    }
    rig.sim.resource(name).is_some()
}

fn ingress_of_blue() -> Value {
    aws::world(&[&aws::application("blue", "web"), &aws::deleted("blue")])
}

#[tokio::test]
async fn a_marked_or_managed_listener_keeps_its_load_balancer() {
    for (tag, kept) in [("unsnag-keep", true), ("aws:cloudformation:stack-name", true), ("team", false)] {
        let mut world = ingress_of_blue();
        world["aws"]["loadBalancers"][0]["listeners"][0]["Tags"] = json!({tag: "api"});
        let rig = Rig::new(world, &aws::config("fix", "")).await;
        assert_eq!(stays(&rig, BALANCER).await, kept, "{tag}");
    }
}

#[tokio::test]
async fn a_listener_rule_or_target_in_terraforms_state_keeps_the_load_balancer() {
    let config = aws::config("fix", "") + "terraform = ['state.json']";
    for (kind, attribute) in
        [("aws_lb_listener_rule", "listener_arn"), ("aws_lb_target_group_attachment", "target_group_arn"), ("x", "x")]
    {
        let rig = Rig::new(ingress_of_blue(), &config).await;
        let arn = match attribute {
            "listener_arn" => rig.sim.resource(BALANCER).unwrap()["listeners"][0]["ListenerArn"].clone(),
            _ => rig.sim.aws_id(TARGETS).into(),
        };
        rig.write("state.json", state(kind, json!({"id": "it", attribute: arn})));
        assert_eq!(stays(&rig, BALANCER).await, kind != "x", "{kind}");
    }
}

#[tokio::test]
async fn a_target_group_off_its_listener_stays_while_it_holds_another_clusters_nodes() {
    for targets in [json!(["green-node"]), json!([])] {
        let mut world = ingress_of_blue();
        world["aws"]["loadBalancers"] = json!([]);
        world["aws"]["targetGroups"][0]["targets"] = targets.clone();
        world["aws"]["clusters"] = json!([{"name": "green"}]);
        world["aws"]["instances"] = json!([{"name": "green-node", "Tags": aws::owned_by("green")}]);
        world["kubernetes"] = json!({"green": {}});
        let rig = Rig::new(world, &aws::config("fix", "")).await;
        assert_eq!(stays(&rig, TARGETS).await, targets != json!([]));
    }
}

#[tokio::test]
async fn a_marked_rule_keeps_its_own_group() {
    for (tag, kept) in [("unsnag-keep", true), ("team", false)] {
        let mut world = ingress_of_blue();
        world["aws"]["securityGroups"][0]["rules"] = json!([{"from": "10.8.0.0/16", "Tags": {tag: "1"}}]);
        let rig = Rig::new(world, &aws::config("fix", "")).await;
        assert_eq!(stays(&rig, "k8s-shop-web-2a3b4c5d6e").await, kept, "{tag}");
    }
}

#[tokio::test]
async fn a_keep_entry_may_be_copied_from_a_route_53_alias() {
    for (name, kept) in [("web-1", true), ("web-2", false)] {
        let mut world = ingress_of_blue();
        world["aws"]["loadBalancers"][0]["DNSName"] = json!("web-1.us-east-1.elb.amazonaws.com");
        let keep = format!("keep = ['dualstack.{name}.us-east-1.elb.amazonaws.com.']");
        let rig = Rig::new(world, &aws::config("fix", &keep)).await;
        assert_eq!(stays(&rig, BALANCER).await, kept, "{name}");
    }
}

#[tokio::test]
async fn a_load_balancer_that_was_pointed_at_a_stopped_machine_stays() {
    let (id, machine) = (oci::ocid("networkloadbalancer", "web"), oci::ocid("instance", "vm"));
    // The last is as the controller leaves an unmarked node.
    for (port, made, kept) in [(443, "-3d", true), (30443, "-1h", true), (30443, "-3d", false)] {
        let backends = json!([{"targetId": machine, "ipAddress": "10.0.20.5", "port": port}]);
        let serving =
            json!({"health": "CRITICAL", "timeCreated": "-2d", "backendSets": {"vm": {"backends": backends}}});
        let balancer = oci::made_by("blue", oci::with(oci::network_balancer("web", "lb"), serving));
        let world = json!({"oci": {"clusters": [oci::cluster("blue", "DELETED")], "subnets": [oci::subnet("lb")],
            "instances": [{"id": machine, "lifecycleState": "STOPPED", "timeCreated": made}], "networkLoadBalancers": [balancer]}});
        let rig = Rig::new(world, &oci::config("fix", "")).await;
        assert_eq!(stays(&rig, &id).await, kept, "{port} {made}");
    }
}

#[tokio::test]
async fn a_keep_entry_may_be_googles_number_for_the_resource() {
    let rule = format!("forwardingRules/{}", gcp::legacy_name(&gcp::uid(1)));
    for is_listed in [true, false] {
        let rig = Rig::new(gcp::world(&[&crate::gcp::RED.leak(&gcp::uid(1))]), "").await;
        let number = if is_listed { rig.sim.resource(&rule).unwrap()["id"].clone() } else { json!("1") };
        rig.configure(&gcp::config("fix", &format!("keep = [{number}]")));
        assert_eq!(stays(&rig, &rule).await, is_listed);
    }
}
