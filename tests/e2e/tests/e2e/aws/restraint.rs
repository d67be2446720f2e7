//! What must not be deleted on AWS: cases 22, 23 and 25, and the traps of its APIs.

use unsnag_core::Blockage;
use unsnag_e2e::{Reading, assert_says, break_every_call};
use unsnag_engine::Status;

use super::*;

/// Case 22.
fn three_clusters(more: &Parts) -> Value {
    let by_hand = edited(network("kops.k8s.local", 3), 1, json!({"targets": ["worker"]}));
    let all = [running("shop-test"), running("shop-live"), network("shop-test", 1), network("shop-live", 2), by_hand];
    let mut world = world(&[&all.concat(), &vec![("instances", json!({"name": "worker"}))], more]);
    world["kubernetes"] = json!({"shop-live": {"services": [service(2)]}, "shop-test": {"stopped": true}});
    world
}

#[tokio::test]
async fn absence_from_one_cluster_or_from_eks_proves_nothing() {
    let report = assert_nothing_goes(&fixing(three_clusters(&vec![])).await).await;
    assert_eq!([1, 2, 3].map(|number| report.finding(&lb(number)).verdict.to_string()), ["kept", "kept", "suspect"]);
    assert_says!(report.gaps[0].what, "shop-test");
}

#[tokio::test]
async fn only_the_orphan_among_the_living_and_the_kept_goes_whichever_call_goes_wrong() {
    break_every_call(async || {
        let kept = tagged(application("blue", "web"), 0, json!({"unsnag-keep": ""}));
        let node = vec![
            ("instances", json!({"name": "node", "id": OLD_NODE, "Tags": owned_by("kops")})),
            pod_interface("new", OLD_NODE, LONG_AGO),
        ];
        let all =
            [kept, node, network("kops", 1), running("green"), network("green", 2), classic("blue", 3)[..1].to_vec()];
        (fixing(world(&[&all.concat(), &deleted("blue")])).await, sweep())
    })
    .await;
}

/// Case 23. The clusters have no nodes, and an earlier life of each was deleted, so only the reads keep anything.
fn ten_living() -> Value {
    let (mut parts, mut kubernetes) = (Vec::new(), json!({}));
    for (cluster, numbers) in [("red", 0..5), ("green", 5..10)] {
        parts.extend([running(cluster), deleted(cluster)].concat());
        parts.extend(numbers.clone().flat_map(|number| network(cluster, number)));
        kubernetes[cluster]["services"] = numbers.map(service).collect();
    }
    with(world(&[&parts]), json!({"kubernetes": kubernetes}))
}

#[tokio::test]
async fn a_failed_listing_of_owners_is_not_an_empty_one() {
    let ways = [json!({"status": 403}), json!({"status": 429}), json!({"status": 500}), json!({"drop": true})];
    let faults = ["eks:", "/api/v1/services"]
        .into_iter()
        .flat_map(|call| ways.iter().map(move |way| with(json!({"match": call}), way.clone())));
    let second_page = json!({"match": "eks:ListClusters.*nextToken", "status": 500});
    let a_proxys_404 = json!({"match": "eks:DescribeCluster", "status": 404, "code": "NoSuchRoute"});
    for fault in faults.chain([second_page.clone(), a_proxys_404]) {
        let settings = if fault == second_page { json!({"pageSize": 1}) } else { json!({}) };
        let rig = fixing(with(ten_living(), json!({"settings": settings}))).await;
        rig.sim.add_fault(fault.clone());
        rig.sim.remove_object("red", "services", "shop", "s0");
        let report = assert_nothing_goes(&rig).await;
        assert_eq!((report.status(), report.open_findings().count()), (Status::Failed, 0), "{fault}: {report:#?}");
        // The failed runs started no grace period.
        rig.sim.clear_faults();
        assert_says!(rig.sweep().await.finding(&lb(0)).reason, "still has time");
    }
}

#[tokio::test]
async fn a_listing_that_times_out_is_not_an_empty_one() {
    let mut rig = fixing(ten_living()).await;
    let impatient = unsnag_cloud::Platform::http_builder().timeout(std::time::Duration::from_millis(150));
    rig.http = impatient.tls_certs_only([]).no_proxy().build().unwrap();
    rig.sim.add_fault(json!({"match": "eks:", "hang": true}));
    assert_eq!(rig.sweep().await.status(), Status::Failed);
    rig.assert_untouched();
}

#[tokio::test]
async fn a_failed_listing_of_users_or_marks_holds_back_what_depends_on_it() {
    let (balancer, group) = (vec!["elb:DeleteLoadBalancer"], vec!["elb:DeleteLoadBalancer", "ec2:DeleteSecurityGroup"]);
    for (call, changes) in [
        ("elbv2:DescribeLoadBalancers.*Marker", &balancer),
        ("elbv2:DescribeTags", &group),
        ("elbv2:DescribeTargetGroups", &group),
        ("elbv2:DescribeTargetHealth", &group),
        ("elbv2:DescribeLoadBalancerAttributes", &group),
        ("ec2:DescribeVpcEndpointServiceConfigurations", &group),
        ("ec2:DescribeNetworkInterfaces", &vec![]),
        ("ec2:DescribeInstances", &vec![]),
    ] {
        let world = world(&[&classic("blue", 1), &network("blue", 2), &network("blue", 3), &deleted("blue")]);
        let rig = fixing(with(world, json!({"settings": {"pageSize": 1}}))).await;
        rig.sim.add_fault(json!({"match": call, "status": 403}));
        let report = rig.handle(&json!({"action": "fix", "grace": "0s"})).await;
        assert_eq!(
            (report.status(), &rig.changes()),
            (Status::Failed, &changes.iter().map(ToString::to_string).collect()),
            "{call}"
        );
    }
}

#[tokio::test]
async fn a_member_that_vanishes_from_a_batch_of_tags_costs_the_others_nothing() {
    let by_hand = vec![("loadBalancers", json!({"name": "fleeting"}))];
    let rig = fixing(world(&[&network("blue", 1), &by_hand, &deleted("blue")])).await;
    rig.sim.on_call("elbv2:DescribeTags.*loadbalancer", 0, |sim| sim.remove("fleeting"));
    let report = rig.sweep().await;
    assert_eq!((report.gaps, rig.difference()), (vec![], gone(&[&network("blue", 1), &by_hand])));
}

#[tokio::test]
async fn a_keep_mark_holds_against_every_trigger_and_keeps_the_parts() {
    let kept = tagged(application("blue", "web"), 0, json!({"unsnag-keep": "true"}));
    let rig = fixing(world(&[&kept, &nodes(json!([rule("k8s-shop-web-2a3b4c5d6e", 80)])), &deleted("blue")])).await;
    assert_nothing_goes(&rig).await;
    rig.handle(&rig.sim.aws_cluster_deleted_event("blue")).await;
    let report = rig.handle(&rig.refused_on_aws("subnets/a")).await;
    assert_eq!(report.blocked[0].status, Blockage::Held);
    assert_says!(report.finding(&rig.sim.aws_id("subnets/a")).reason, "k8s-shop-web-0a1b2c3d4e, which is kept");
    rig.assert_untouched();
}

#[tokio::test]
async fn protection_that_comes_after_the_plan_holds_too() {
    let protection = json!({"attributes": {"deletion_protection.enabled": "true"}});
    let mark = json!({"Tags": {"unsnag-keep": ""}});
    // Both are calls of the backup.
    for (call, skip, patch) in
        [("elbv2:DescribeRules", 0, mark), ("elbv2:DescribeLoadBalancerAttributes", 1, protection)]
    {
        let rig = fixing(world(&[&application("blue", "web"), &deleted("blue")])).await;
        rig.sim.on_call(call, skip, move |sim| sim.patch("k8s-shop-web-0a1b2c3d4e", patch));
        assert!(rig.sweep().await.outcomes().iter().all(|it| it.starts_with("skipped")));
        assert_eq!(rig.changes(), [""; 0]);
    }
}

#[tokio::test]
async fn what_is_protected_shared_or_behind_an_endpoint_service_is_kept_with_its_parts() {
    let service = ("serviceConfigurations", json!({"name": "private-link", "NetworkLoadBalancerArns": [lb(1)]}));
    for (parts, reason) in [
        (
            edited(network("blue", 1), 0, json!({"attributes": {"deletion_protection.enabled": "true"}})),
            "deletion protection",
        ),
        (tagged(network("blue", 1), 0, owned_by("green")), "more than one cluster"),
        (tagged(network("blue", 1), 0, json!({"kubernetes.io/cluster/blue": "shared"})), "shared"),
        ([network("blue", 1), vec![service]].concat(), "endpoint-service"),
    ] {
        let rig = fixing(world(&[&parts, &deleted("blue"), &deleted("green")])).await;
        assert_says!(assert_nothing_goes(&rig).await.finding(&lb(1)).reason, reason);
    }
}

#[tokio::test]
async fn a_namesake_that_replaces_a_classic_load_balancer_at_the_last_moment_survives() {
    let rig = fixing(world(&[&classic("blue", 1)[..1].to_vec(), &deleted("blue")])).await;
    // The first is the plan's, and the second is that of the reading just before the change.
    rig.sim.on_call("ec2:DescribeInstances", 1, |sim| {
        sim.remove(&lb(1));
        sim.insert("aws", "loadBalancerDescriptions", json!({"name": lb(1), "CreatedTime": "now"}));
    });
    rig.sweep().await;
    assert_eq!((rig.changes(), rig.sim.resource(&lb(1)).is_some()), (vec![], true));
}

#[tokio::test]
async fn an_accepted_deletion_is_not_done_until_a_read_shows_it() {
    let rig = fixing(world(&[&network("blue", 1), &deleted("blue")])).await;
    rig.sim.add_fault(json!({"match": "elbv2:DeleteLoadBalancer", "status": 200}));
    let report = rig.sweep().await;
    assert!(report.outcomes().iter().all(|it| it.starts_with("waiting")), "{report:#?}");
    assert_eq!(rig.changes(), ["elbv2:DeleteLoadBalancer"]);
}

#[tokio::test]
async fn a_refused_subnet_of_a_living_cluster_changes_nothing_and_names_the_cluster() {
    let control_plane =
        vec![("networkInterfaces", json!({"name": "eks", "Description": "Amazon EKS green", "SubnetId": "a"}))];
    let mut world = world(&[&running("green"), &control_plane, &classic("green", 1)]);
    world["kubernetes"]["green"]["services"] = json!([service(1)]);
    let rig = Rig::new(world, &config("fix", "rules = { finish_deletions = true }")).await;
    let report = rig.handle(&rig.refused_on_aws("subnets/a")).await;
    assert_eq!(
        [&report.finding("green").reason, &report.finding(&lb(1)).reason],
        ["its cluster green is alive", "Service shop/s1 is alive in cluster green"]
    );
    rig.assert_untouched();
}

#[tokio::test]
async fn names_in_tags_stay_text_in_calls_chat_and_commands() {
    let hostile = "..*?<!channel> $(id)&x='y'";
    let group = edited(application(hostile, "web")[2..].to_vec(), 0, json!({"name": "k8s-<!here> & $(id)"}));
    let rig = fixing(world(&[&network(hostile, 1), &group, &deleted("blue")])).await;
    let report = assert_nothing_goes(&rig).await;
    assert_eq!((&report.gaps, report.open_findings().count()), (&vec![], 3));
    assert_eq!((calls_to(&rig, "eks:DescribeCluster"), rig.sim.chat_mentions()), (0, vec![]));
    assert_says!(rig.messages().concat(), "$(id)");
}
