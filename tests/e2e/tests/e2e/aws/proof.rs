//! When a cluster counts as gone, although names come back and self-managed clusters write the same tags.

use unsnag_core::Verdict;
use unsnag_e2e::{Reading, assert_says};
use unsnag_engine::{FindingReport, Status};

use super::*;

fn leak() -> Parts {
    application("blue", "web")
}

fn without_history(rig: &Rig) {
    rig.sim.add_fault(json!({"match": "cloudtrail:LookupEvents", "status": 403}));
}

#[tokio::test]
async fn missing_from_eks_is_only_suspect_until_the_operator_vouches() {
    let rig = fixing(world(&[&leak(), &deleted("blue-2"), &deleted("blu")])).await;
    assert_says!(
        assert_nothing_goes(&rig).await.finding("k8s-shop-web-0a1b2c3d4e").reason,
        "self-managed",
        "--gone blue"
    );
    without_history(&rig);
    let report = rig.handle(&json!({"action": "fix", "gone": "blue"})).await;
    assert_eq!((report.status(), rig.difference()), (Status::Clean, gone(&[&leak()])));
}

#[tokio::test]
async fn a_cluster_that_a_sweep_recorded_needs_no_history() {
    let mut rig = fixing(world(&[&leak(), &running("blue")])).await;
    without_history(&rig);
    rig.sweep().await;
    rig.sim.remove("clusters/blue");
    rig.mark();
    let report = rig.sweep().await;
    assert_says!(report.finding("k8s-shop-web-0a1b2c3d4e").reason, "it was recorded in EKS");
    assert_eq!((report.status(), rig.difference()), (Status::Clean, gone(&[&leak()])));
}

#[tokio::test]
async fn history_that_cannot_be_read_is_a_gap() {
    let rig = fixing(world(&[&leak(), &deleted("blue")])).await;
    without_history(&rig);
    let report = assert_nothing_goes(&rig).await;
    assert_eq!(
        (report.status(), report.gaps[0].hint.as_deref()),
        (Status::Failed, Some("Allow cloudtrail:LookupEvents"))
    );
}

#[tokio::test]
async fn only_an_accepted_deletion_by_eks_in_the_same_account_region_and_vpc_is_proof() {
    for other in [
        json!({"errorCode": "ResourceInUseException"}),
        json!({"eventSource": "ecs.amazonaws.com"}),
        json!({"awsRegion": "eu-west-1"}),
        json!({"recipientAccountId": "444455556666"}),
        json!({"responseElements": {"cluster": {"resourcesVpcConfig": {"vpcId": "vpc-0a1b2c3d4e5f60002"}}}}),
    ] {
        let rig = fixing(world(&[&leak(), &edited(deleted("blue"), 0, other.clone())])).await;
        assert_eq!(
            assert_nothing_goes(&rig).await.finding("k8s-shop-web-0a1b2c3d4e").verdict.to_string(),
            "suspect",
            "{other}"
        );
    }
}

#[tokio::test]
async fn what_is_younger_than_the_deletion_stays_until_a_later_life_is_seen_to_end() {
    let later = edited(leak(), 0, json!({"CreatedTime": "-30m"}));
    let rig = fixing(world(&[&later, &deleted("blue")])).await;
    assert_says!(assert_nothing_goes(&rig).await.finding("k8s-shop-web-0a1b2c3d4e").reason, "successor");
    let born = json!({"cluster": {"createdAt": rig.sim.clock().now().as_second() - 6000}});
    rig.sim.insert(
        "aws",
        "events",
        json!({"eventName": "DeleteCluster", "resource": "blue", "responseElements": born}),
    );
    rig.sweep().await;
    assert_eq!(rig.difference(), gone(&[&leak()]));
}

#[tokio::test]
async fn the_operators_word_does_not_cover_a_successor() {
    let rig = fixing(world(&[&edited(leak(), 0, json!({"CreatedTime": "-30m"})), &deleted("blue")])).await;
    let report = rig.handle(&json!({"action": "fix", "gone": "blue"})).await;
    assert_says!(report.finding("k8s-shop-web-0a1b2c3d4e").reason, "successor");
    rig.assert_untouched();
}

#[tokio::test]
async fn an_outage_of_the_history_does_not_pass_a_successor_off_as_the_recorded_cluster() {
    let mut rig = fixing(world(&[&application("blue", "old"), &running("blue")])).await;
    rig.sweep().await;
    assert_eq!(rig.sim.aws_call("eks:DeleteCluster", json!({"name": "blue"})).status, 200);
    rig.wait("30m");
    for (collection, part) in edited(leak(), 0, json!({"CreatedTime": "now"})).into_iter().rev() {
        rig.sim.insert("aws", collection, part);
    }
    rig.wait("30m");
    rig.mark();
    rig.sim.add_fault(json!({"match": "cloudtrail:LookupEvents", "status": 500}));
    assert_eq!(assert_nothing_goes(&rig).await.status(), Status::Failed);
    rig.sim.clear_faults();
    assert_says!(rig.sweep().await.finding("k8s-shop-web-0a1b2c3d4e").reason, "successor");
    assert_eq!(rig.difference(), gone(&[&application("blue", "old")]));
}

#[tokio::test]
async fn a_living_namesake_lets_nothing_go_even_against_stored_proof_and_the_operators_word() {
    let node = ("instances", json!({"name": "node", "State": "stopped", "hidden": true, "Tags": owned_by("blue")}));
    let rebuilt = ("clusters", json!({"name": "blue", "createdAt": "now"}));
    let elsewhere = ("clusters", json!({"name": "blue", "resourcesVpcConfig": {"vpcId": "vpc-0a1b2c3d4e5f60002"}}));
    let connected = ("clusters", json!({"name": "blue", "connectorConfig": {"provider": "OTHER"}}));
    for (collection, namesake) in [node, rebuilt, elsewhere, connected] {
        let mut world = world(&[&leak(), &application("blue", "lone")[1..].to_vec(), &deleted("blue")]);
        world["kubernetes"]["blue"] = json!({});
        let mut rig = fixing(world).await;
        assert_eq!(rig.scan().await.finding("k8s-shop-web-0a1b2c3d4e").verdict.to_string(), "orphaned");
        rig.sim.insert("aws", collection, namesake.clone());
        rig.mark();
        for fault in [None, Some("eks:"), Some("eks:DescribeCluster"), Some("ec2:DescribeInstances")] {
            rig.sim.clear_faults();
            fault.into_iter().for_each(|call| rig.sim.add_fault(json!({"match": call, "status": 403})));
            rig.wait("1h");
            let report = rig.handle(&json!({"action": "fix", "gone": "blue", "grace": "0s"})).await;
            // What is older than the namesake is reported.
            let may_be_suspect = |it: &FindingReport| namesake["createdAt"] == "now" && it.verdict == Verdict::Suspect;
            assert!(report.open_findings().all(may_be_suspect), "{namesake} {fault:?}: {report:#?}");
        }
        rig.assert_untouched();
    }
}

#[tokio::test]
async fn a_cluster_that_is_rebuilt_during_the_run_stops_it() {
    let rig = fixing(world(&[&leak(), &deleted("blue")])).await;
    rig.sim.on_call("elbv2:DeleteLoadBalancer", 0, |sim| {
        drop(sim.insert("aws", "clusters", json!({"name": "blue", "createdAt": "now"})))
    });
    rig.sweep().await;
    assert_eq!(rig.changes(), ["elbv2:DeleteLoadBalancer"]);
}

#[tokio::test]
async fn a_connected_cluster_is_not_gone_once_it_is_disconnected() {
    let connected = edited(running("blue"), 0, json!({"connectorConfig": {"provider": "OTHER"}}));
    let mut rig = fixing(world(&[&leak(), &connected])).await;
    rig.sweep().await;
    rig.sim.remove("clusters/blue");
    rig.mark();
    assert_nothing_goes(&rig).await;
}

#[tokio::test]
async fn healthy_targets_make_it_suspect_even_if_they_come_after_the_plan() {
    let healthy = || json!({"targets": ["10.0.0.7"], "health": "healthy"});
    let on_instances = edited(classic("blue", 1), 0, json!({"Instances": ["worker"]}));
    let adopted = [edited(leak(), 1, healthy()), on_instances, vec![("instances", json!({"name": "worker"}))]].concat();
    let rig = fixing(world(&[&adopted, &deleted("blue")])).await;
    let report = assert_nothing_goes(&rig).await;
    assert_eq!(report.findings.iter().filter(|it| it.reason.contains("it has healthy backends")).count(), 2);
    rig.handle(&json!({"action": "fix", "include": rig.sim.aws_id("k8s-shop-web-0a1b2c3d4e")})).await;
    assert_eq!(rig.difference(), gone(&[&leak()]));

    let rig = fixing(world(&[&leak(), &deleted("blue")])).await;
    rig.sim.on_call("elbv2:DescribeListeners", 0, move |sim| sim.patch("k8s-shop-web-1a2b3c4d5e", healthy()));
    rig.sweep().await;
    assert_eq!(rig.changes(), [""; 0]);
}

#[tokio::test]
async fn what_a_user_tagged_or_named_like_a_controllers_stays() {
    let own = |collection, name: &str| (collection, json!({"name": name, "Tags": owned_by("blue")}));
    let theirs = vec![
        own("loadBalancers", "eks-lb"),
        own("targetGroups", "k8s-ingress-tg"),
        own("targetGroups", "payments"),
        own("securityGroups", "k8s-elb-shared"),
        own("securityGroups", "k8s-traffic-allow"),
    ];
    let mut leak = application("blue", "web");
    leak[0].1["listeners"][0]["rules"] = json!([{"to": "payments"}]);
    let rig = fixing(world(&[&theirs, &leak, &deleted("blue")])).await;
    rig.settle(&json!({"action": "sweep"})).await;
    assert_eq!(rig.difference().into_iter().filter(|it| it.starts_with('-')).collect::<Vec<_>>(), gone(&[&leak]));
}

#[tokio::test]
async fn an_unread_neighbour_may_be_using_a_living_clusters_name() {
    let mut world = world(&[&running("blue"), &running("green"), &application("blue", "web")]);
    world["kubernetes"] = json!({"blue": {}, "green": {"stopped": true}});
    let rig = fixing(world).await;
    let fix = json!({"action": "fix", "grace": "0s"});
    assert_says!(
        rig.handle(&fix).await.finding("k8s-shop-web-0a1b2c3d4e").reason,
        "green in its network could have taken it over"
    );
    rig.assert_untouched();
    rig.sim.patch_kubernetes("green", json!({"stopped": false}));
    rig.handle(&fix).await;
    assert_eq!(rig.difference(), gone(&[&application("blue", "web")]));
}

#[tokio::test]
async fn a_self_managed_cluster_can_take_a_deleted_ones_name_and_the_deleted_ones_list_cannot() {
    let mut world = world(&[&network("blue", 1), &network("blue", 2), &running("blue")]);
    world["kubernetes"]["blue"] = json!({"services": [service(1), service(2)]});
    let mut rig = Rig::live(world, &config("fix", "")).await;
    rig.sweep().await;
    let stale = rig.sim.kubectl_get("blue", "services");
    rig.sim.remove("clusters/blue");
    rig.sim.insert("aws", "instances", json!({"name": "node", "Tags": owned_by("blue")}));
    rig.mark();

    let mut namesakes = stale.clone();
    let items = namesakes["items"].as_array_mut().unwrap();
    items.retain(|it| it["metadata"]["uid"] != service(2)["metadata"]["uid"]);
    items.iter_mut().for_each(|it| it["metadata"]["creationTimestamp"] = json!(rig.sim.clock().now()));
    let unjudged = (Verdict::Kept, true);
    for (list, expected) in [(stale, [unjudged; 2]), (namesakes, [(Verdict::Kept, false), (Verdict::Suspect, false)])] {
        let given = format!("blue={}", rig.write("blue.json", list.to_string()));
        let report = rig.unsnag(&["fix", "--yes", "--grace", "0s", "--services", &given, "--json"]).await.report();
        assert_eq!([1, 2].map(|it| report.finding(&lb(it))).map(|it| (it.verdict, it.unjudged)), expected);
    }
    rig.assert_untouched();
}

#[tokio::test]
async fn a_record_of_the_cluster_does_not_make_a_successors_load_balancer_its_own() {
    let mut rig = fixing(world(&[&running("blue")])).await;
    rig.sweep().await;
    rig.sim.aws_call("eks:DeleteCluster", json!({"name": "blue"}));
    rig.wait("1d");
    let tags = json!({"elbv2.k8s.aws/cluster": "blue", "ingress.k8s.aws/stack": "shop/web"});
    rig.sim.insert("aws", "loadBalancers", json!({"name": "later", "CreatedTime": "now", "Tags": tags}));
    rig.wait("1d");
    rig.mark();
    assert_says!(rig.sweep().await.finding("later").reason, "a successor's");
    rig.assert_untouched();
}

#[tokio::test]
async fn a_server_that_fails_its_health_check_still_gets_traffic() {
    let health = json!({"State": "unhealthy", "Reason": "Target.ResponseCodeMismatch"});
    let targets = json!({"targets": [{"Target": {"Id": "10.0.0.7"}, "TargetHealth": health}]});
    assert_nothing_goes(&fixing(world(&[&edited(leak(), 1, targets), &deleted("blue")])).await).await;
}
