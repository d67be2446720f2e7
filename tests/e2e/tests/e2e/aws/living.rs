//! EKS clusters that live on, and whose Services and Ingresses decide.

use unsnag_e2e::{Reading, assert_says};

use super::*;

fn ingress(name: &str) -> Value {
    json!({"metadata": {"namespace": "shop", "name": name}})
}

async fn green(parts: &[&Parts], api: Value) -> Rig {
    fixing(with(world(&[&[&running("green")], parts].concat()), json!({"kubernetes": {"green": api}}))).await
}

#[tokio::test]
async fn what_a_deleted_service_or_ingress_left_goes_after_the_grace_period() {
    let leak = [classic("green", 1), network("green", 2), application("green", "old")].concat();
    let live = [classic("green", 3), application("green", "web"), nodes(json!([node_port_rule(2), node_port_rule(3)]))]
        .concat();
    // A new Service of the same name has another UID, and so another load balancer.
    let namesake = json!({"metadata": {"namespace": "shop", "name": "s2", "uid": uid(9)}});
    let rig = green(&[&leak, &live], json!({"services": [service(3), namesake], "ingresses": [ingress("web")]})).await;
    assert_eq!(rig.sweep().await.resume_after_seconds, Some(600));
    rig.assert_untouched();
    rig.settle(&sweep()).await;
    assert_eq!(rig.difference(), [gone(&[&leak]), vec!["~securityGroups/nodes".to_owned()]].concat());
    assert_eq!(rules_of(&rig, "nodes"), ["0.0.0.0/0 30003"]);
}

/// A run has deleted the load balancer of a deleted Ingress, and none of its parts.
async fn beheaded() -> Rig {
    let rig = green(&[&application("green", "old")], json!({})).await;
    rig.sweep().await;
    rig.wait("10m");
    rig.sim.add_fault(json!({"match": "DeleteTargetGroup|DeleteSecurityGroup", "status": 403}));
    rig.sweep().await;
    rig.sim.clear_faults();
    rig
}

#[tokio::test]
async fn a_run_that_is_cut_off_after_the_load_balancer_is_finished_by_the_next() {
    let rig = beheaded().await;
    rig.settle(&sweep()).await;
    assert_eq!(rig.difference(), gone(&[&application("green", "old")]));
}

#[tokio::test]
async fn lone_parts_still_go_after_an_outage_and_a_new_grace_period() {
    for outage in ["/api/v1/services", "DescribeCluster"] {
        let rig = beheaded().await;
        let before = rig.difference();
        rig.sim.add_fault(json!({"match": outage, "status": 403}));
        rig.sweep().await;
        rig.sim.clear_faults();
        rig.wait("1h");
        rig.sweep().await;
        assert_eq!(rig.difference(), before, "{outage}");
        rig.wait("10m");
        rig.settle(&sweep()).await;
        assert_eq!(rig.difference(), gone(&[&application("green", "old")]), "{outage}");
    }
}

#[tokio::test]
async fn lone_parts_stay_while_an_ingress_has_their_name_again_and_go_after_it() {
    let rig = beheaded().await;
    let before = rig.difference();
    rig.sim.insert_object("green", "ingresses", ingress("old"));
    rig.settle(&sweep()).await;
    assert_eq!(rig.difference(), before);
    rig.sim.remove_object("green", "ingresses", "shop", "old");
    rig.settle(&sweep()).await;
    assert_eq!(rig.difference(), gone(&[&application("green", "old")]));
}

#[tokio::test]
async fn lone_parts_are_not_judged_by_a_later_cluster_of_the_same_name() {
    let rig = beheaded().await;
    rig.wait("1h");
    rig.sim.remove("clusters/green");
    rig.sim.insert("aws", "clusters", json!({"name": "green", "createdAt": "now"}));
    rig.sim.patch_kubernetes("green", json!({"services": [], "ingresses": []}));
    let before = rig.difference();
    rig.settle(&sweep()).await;
    assert_eq!(rig.difference(), before);
}

#[tokio::test]
async fn a_lone_group_goes_only_if_its_service_was_recorded_in_the_cluster() {
    let never_seen = classic("green", 2)[1..].to_vec();
    let rig = green(&[&classic("green", 1), &never_seen], json!({"services": [service(1)]})).await;
    rig.sweep().await;
    rig.sim.remove_object("green", "services", "shop", "s1");
    rig.sim.remove(&format!("loadBalancerDescriptions/{}", lb(1)));
    rig.wait("1h");
    rig.settle(&sweep()).await;
    assert_eq!(rig.difference(), gone(&[&classic("green", 1)]));
}

#[tokio::test]
async fn an_ingress_that_comes_back_before_the_deletion_keeps_it() {
    let rig = green(&[&application("green", "web")], json!({})).await;
    rig.sim.on_call("elbv2:DescribeListeners", 0, |sim| drop(sim.insert_object("green", "ingresses", ingress("web"))));
    assert_says!(assert_nothing_goes(&rig).await.outcomes()[0], "skipped");
}

#[tokio::test]
async fn groups_of_ingresses_gateways_and_parts_of_unknown_age_stay_while_the_cluster_lives() {
    let balancer = |name, tag: &str| {
        ("loadBalancers", json!({"name": name, "Tags": {"elbv2.k8s.aws/cluster": "green", tag: name}}))
    };
    let whole = vec![balancer("public", "ingress.k8s.aws/stack"), balancer("gate", "gateway.k8s.aws.alb/stack")];
    let rig = green(&[&whole, &application("green", "old")[1..].to_vec()], json!({})).await;
    let report = assert_nothing_goes(&rig).await;
    let open = Vec::from_iter(report.open_findings().map(|it| format!("{}: {}", it.kind, it.verdict)));
    assert_eq!(open, ["target-group: suspect", "security-group: suspect"]);
}

#[tokio::test]
async fn a_neighbour_whose_controller_uses_the_dead_clusters_name_keeps_what_it_shows() {
    let leak = edited(application("blue", "web"), 0, json!({"DNSName": "k8s-shop-web.elb.example"}));
    let status = json!({"status": {"loadBalancer": {"ingress": [{"hostname": "k8s-shop-web.elb.example"}]}}});
    let rig = green(&[&leak, &deleted("blue")], json!({"ingresses": [with(ingress("web"), status)]})).await;
    assert_says!(
        assert_nothing_goes(&rig).await.finding("k8s-shop-web-0a1b2c3d4e").reason,
        "Ingress shop/web in cluster green shows its address"
    );
}

#[tokio::test]
async fn an_address_that_a_service_names_is_kept() {
    let id = "eipalloc-0a1b2c3d4e5f60031";
    let mut waiting = service(1);
    waiting["metadata"]["annotations"] = json!({"service.beta.kubernetes.io/aws-load-balancer-eip-allocations": id});
    let address = vec![("addresses", json!({"name": "front", "id": id, "Tags": {"unsnag-release": ""}}))];
    let rig = green(&[&address], json!({"services": [waiting]})).await;
    rig.sweep().await;
    rig.wait("8d");
    assert_eq!(assert_nothing_goes(&rig).await.finding(id).reason, "Service shop/s1 names this address");
}
