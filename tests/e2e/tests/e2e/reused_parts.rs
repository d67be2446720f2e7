//! An operator has put one part of a dead cluster's load balancer to another use. Each test has a control that goes.

use serde_json::{Value, json};
use unsnag_core::Verdict;
use unsnag_e2e::{Rig, aws, gcp, oci};

use crate::gcp::{GREEN, RED};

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
        let rig = Rig::new(gcp::world(&[&RED.leak(&gcp::uid(1))]), "").await;
        let number = if is_listed { rig.sim.resource(&rule).unwrap()["id"].clone() } else { json!("1") };
        rig.configure(&gcp::config("fix", &format!("keep = [{number}]")));
        assert_eq!(stays(&rig, &rule).await, is_listed);
    }
}

#[tokio::test]
async fn a_group_stays_while_someone_elses_launch_template_names_it() {
    let (id, name) = ("sg-0000000000000ccc3", "k8s-shop-web-2a3b4c5d6e");
    let for_nodes_of = |cluster| {
        let tags = json!([{"Key": format!("kubernetes.io/cluster/{cluster}"), "Value": "owned"}]);
        json!({"SecurityGroupIds": [id], "TagSpecifications": [{"ResourceType": "instance", "Tags": tags}]})
    };
    for (data, kept) in [
        (json!({"SecurityGroupIds": [id]}), true),
        (json!({"NetworkInterfaces": [{"Groups": [id, "sg-0000000000000ddd4"]}]}), true),
        (for_nodes_of("green"), true),
        (for_nodes_of("blue"), false),
        (json!({"SecurityGroupIds": ["sg-0000000000000ddd4"]}), false),
    ] {
        let mut world = ingress_of_blue();
        world["aws"]["securityGroups"][0]["id"] = id.into();
        world["aws"]["launchTemplates"] = json!([{"name": "gpu", "data": data}]);
        let rig = Rig::new(world, &aws::config("fix", "")).await;
        assert_eq!((stays(&rig, name).await, rig.sim.resource(BALANCER)), (kept, None), "{data}");
    }
}

#[tokio::test]
async fn a_node_ports_rule_stays_for_a_classic_load_balancer_or_an_unread_cluster() {
    let classic = |port: u16| {
        let listeners = json!([{"Listener": {"InstancePort": port, "LoadBalancerPort": 443}}]);
        ("loadBalancerDescriptions", json!({"name": "hand", "Instances": ["vm"], "ListenerDescriptions": listeners}))
    };
    let green = || ("clusters", json!({"name": "green"}));
    for (user, is_stopped, kept) in
        [(classic(30001), false, true), (classic(30002), false, false), (green(), true, true), (green(), false, false)]
    {
        let nodes = json!({"name": "nodes", "Tags": {"kubernetes.io/cluster/blue": "shared"}, "rules": [aws::node_port_rule(1)]});
        let others =
            vec![("securityGroups", nodes), ("instances", json!({"name": "vm", "SecurityGroups": ["nodes"]})), user];
        let mut world = aws::world(&[&aws::network("blue", 1), &aws::deleted("blue"), &others]);
        world["kubernetes"] = json!({"green": {"stopped": is_stopped}});
        let rig = Rig::new(world, &aws::config("fix", "")).await;
        assert!(!stays(&rig, &aws::lb(1)).await);
        assert_eq!(!rig.changes().iter().any(|it| it.contains("Revoke")), kept, "{others:?} {is_stopped}");
    }
}

#[tokio::test]
async fn an_oci_rule_stays_for_a_service_that_has_its_node_port_now() {
    for (port, is_stopped, kept) in [(30001, false, true), (30001, true, true), (30002, false, false)] {
        let of = |cluster, number, port| {
            let named = oci::with(oci::balancer(cluster, "lb"), json!({"displayName": oci::uid(number)}));
            oci::made_by(cluster, oci::with(named, oci::serving(80, port)))
        };
        let rule = json!({"id": "R1", "direction": "INGRESS", "protocol": "6", "source": "10.0.20.0/24",
            "description": format!("service-uid-{}", oci::uid(1)),
            "tcpOptions": {"destinationPortRange": {"min": 30001, "max": 30001}}});
        let group = oci::ocid("networksecuritygroup", "workers");
        let service = json!({"metadata": {"namespace": "shop", "name": "web", "uid": oci::uid(2)},
            "spec": {"ports": [{"port": 80, "nodePort": port}]}});
        let mut dead = of("blue", 1, 30001);
        dead["backendSets"] = json!({});
        dead["listeners"] = json!({});
        let world = json!({
            "oci": {
                "clusters": [oci::cluster("blue", "DELETED"), oci::cluster("green", "ACTIVE")], "subnets": [oci::subnet("lb")],
                "loadBalancers": [dead, of("green", 2, port)], "networkSecurityGroups": [{"id": group, "securityRules": [rule]}],
            },
            "kubernetes": {oci::ocid("cluster", "green"): {"services": [service], "stopped": is_stopped}},
        });
        let rig = Rig::new(world, &oci::config("fix", "")).await;
        assert!(!stays(&rig, &oci::ocid("loadbalancer", "blue")).await);
        assert_eq!(rig.sim.resource(&group).unwrap()["securityRules"] != json!([]), kept, "{port} {is_stopped}");
    }
}

#[tokio::test]
async fn a_firewall_rule_that_a_person_has_aimed_elsewhere_stays() {
    let name = format!("firewalls/k8s-fw-{}", gcp::legacy_name(&gcp::uid(1)));
    let own = RED.node_tag();
    for (tags, kept) in [(json!([]), true), (json!([own, "web"]), true), (json!([own]), false)] {
        let mut world = gcp::world(&[&RED.leak(&gcp::uid(1))]);
        world["gcp"]["firewalls"][0]["targetTags"] = tags.clone();
        let rig = Rig::new(world, &gcp::config("fix", "")).await;
        assert_eq!(stays(&rig, &name).await, kept, "{tags}");
    }
}

/// The backend of one of red's Ingresses, and their firewall rule, beside a living cluster.
fn beside_green(tags: &[String], is_stopped: bool, more: gcp::Parts) -> Value {
    let name = format!("k8s-be-30080--{}", RED.naming_id());
    let description = json!({"kubernetes.io/service-name": "shop/web", "kubernetes.io/service-port": "80"});
    let (_, rule) = RED.firewall(&format!("k8s-fw-l7--{}", RED.naming_id()), "GCE L7 firewall rule".into());
    let parts = vec![
        ("healthChecks", json!({"name": name})),
        (
            "backendServices",
            json!({"name": name, "description": description, "healthChecks": [format!("healthChecks/{name}")]}),
        ),
        ("firewalls", oci::with(rule, json!({"targetTags": tags}))),
    ];
    let mut world = gcp::world(&[&parts, &GREEN.running(1), &more]);
    world["kubernetes"] = json!({"green": oci::with(GREEN.api(&[]), json!({"stopped": is_stopped}))});
    world
}

#[tokio::test]
async fn a_living_clusters_tag_on_the_rule_makes_a_dead_ones_ingress_suspect() {
    let rig = Rig::new(beside_green(&[RED.node_tag(), GREEN.node_tag()], false, vec![]), &gcp::config("fix", "")).await;
    let name = format!("k8s-be-30080--{}", RED.naming_id());
    assert!(stays(&rig, &format!("backendServices/{name}")).await);
    let report = rig.scan().await;
    assert_eq!(Vec::from_iter(report.open_findings().map(|it| it.verdict)), [Verdict::Suspect; 2], "{report:#?}");
}

#[tokio::test]
async fn a_managed_certificate_stays_while_a_cluster_that_could_name_it_is_unread() {
    let name = "mcrt-11111111-2222-3333-4444-555555555555";
    let frontend = |part: &str| format!("k8s-{part}-shop-web--{}", RED.naming_id());
    for is_stopped in [true, false] {
        let more = vec![
            ("sslCertificates", json!({"name": name, "type": "MANAGED", "managed": {"domains": ["shop.example"]}})),
            (
                "urlMaps",
                json!({"name": frontend("um"), "defaultService": format!("backendServices/k8s-be-30080--{}", RED.naming_id())}),
            ),
            (
                "targetHttpsProxies",
                json!({"name": frontend("tps"), "urlMap": frontend("um"), "sslCertificates": [name]}),
            ),
        ];
        let rig = Rig::new(beside_green(&[RED.node_tag()], is_stopped, more), &gcp::config("fix", "")).await;
        assert_eq!(stays(&rig, &format!("sslCertificates/{name}")).await, is_stopped);
    }
}
