//! What an EKS cluster leaves behind: cases 14 and 15.

use unsnag_core::Blockage;
use unsnag_e2e::{Reading, assert_says, break_every_call};
use unsnag_engine::Status;

use super::*;

fn leak() -> Parts {
    [classic("blue", 1), network("blue", 2), application("blue", "web")].concat()
}

fn aftermath(more: &Parts) -> Value {
    let bystanders = vec![
        ("loadBalancers", json!({"name": "by-hand", "Subnets": ["c"], "Scheme": "internal"})),
        ("internetGateways", json!({"name": "gateway"})),
    ];
    with(world(&[&leak(), &bystanders, more]), json!({"settings": {"vnicLingerSeconds": 90}}))
}

#[tokio::test]
async fn load_balancers_outlive_their_cluster_and_each_trigger_clears_them() {
    for refused in [None, Some("subnets/a"), Some("gateway")] {
        let rig = fixing(aftermath(&refused.map(|_| deleted("blue")).unwrap_or_default())).await;
        let event = refused.map_or_else(|| rig.sim.aws_cluster_deleted_event("blue"), |name| rig.refused_on_aws(name));
        let report = rig.handle(&event).await;
        assert_eq!((report.status(), rig.difference()), (Status::Clean, gone(&[&leak()])), "{report:#?}");
        assert_says!(report.finding(&lb(1)).reason, "its cluster blue is gone: EKS accepted its deletion");
        // Each part was deleted once, so none was tried before the interfaces had gone.
        assert_eq!(rig.changes().len(), leak().len(), "{:#?}", rig.changes());
        assert!(report.blocked.iter().all(|it| it.status == Blockage::Free && it.holders.len() == 3), "{report:#?}");

        assert_eq!((rig.handle(&event).await.status(), rig.changes().len()), (Status::Clean, leak().len()));
        for name in ["subnets/a", "gateway"] {
            assert_eq!(rig.destroy_on_aws(name).status, 200, "{name}");
        }
    }
}

#[tokio::test]
async fn they_go_whichever_call_goes_wrong() {
    break_every_call(async || {
        let rules = nodes(json!([rule(&format!("k8s-elb-{}", lb(1)), 80), node_port_rule(2)]));
        let rig = fixing(world(&[&leak(), &rules])).await;
        let event = rig.sim.aws_cluster_deleted_event("blue");
        (rig, event)
    })
    .await;
}

#[tokio::test]
async fn a_dry_run_lists_the_steps_with_their_commands_and_prices() {
    let rig = Rig::new(aftermath(&deleted("blue")), &config("report", "")).await;
    let report = rig.sweep().await;
    assert_eq!((report.status(), report.steps.len()), (Status::FindingsRemain, leak().len()));
    let commands: Vec<_> = report.steps.iter().filter_map(|step| step.command.clone()).collect();
    assert_says!(
        commands.join("\n"),
        format!("aws elb delete-load-balancer --load-balancer-name {} --region us-east-1", lb(1))
    );
    assert_eq!([lb(1), lb(2)].map(|name| report.finding(&name).monthly_usd), [25.55, 23.73]);
    rig.assert_untouched();
}

#[tokio::test]
async fn interfaces_that_outlast_a_run_are_waited_for_by_the_next() {
    let mut world = aftermath(&deleted("blue"));
    world["settings"] = json!({"vnicLingerSeconds": 900, "targetGroupLingerSeconds": 15, "staleSeconds": 5});
    let rig = fixing(world).await;
    let event = rig.refused_on_aws("subnets/a");
    let first = rig.handle(&event).await;
    assert_eq!((first.resume_after_seconds, rig.changes().len()), (Some(30), 3), "{first:#?}");
    assert_eq!(rig.settle(&event).await.status(), Status::Clean);
    assert_eq!(rig.destroy_on_aws("subnets/a").status, 200);
    rig.settle(&sweep()).await;
    assert_eq!(rig.difference().len(), leak().len() + 1, "{:#?}", rig.difference());
}

#[tokio::test]
async fn volumes_shared_subnets_and_lent_addresses_are_listed_and_left() {
    let lent = edited(network("blue", 2), 0, json!({"addresses": ["front-a", "front-b"]}));
    let shared = json!({"kubernetes.io/cluster/blue": "shared"});
    let rest = vec![
        ("subnets", json!({"name": "a", "Tags": with(shared.clone(), json!({"Name": "public-a"}))})),
        (
            "volumes",
            json!({"name": "data", "Size": 100, "VolumeType": "gp3",
                "Tags": with(owned_by("blue"), json!({"Name": "data"}))}),
        ),
        ("addresses", json!({"name": "front-a", "Tags": with(owned_by("blue"), json!({"Name": "front-a"}))})),
        ("addresses", json!({"name": "front-b"})),
        ("loadBalancers", json!({"name": "common", "Tags": shared})),
    ];
    let rig = fixing(world(&[&lent, &rest])).await;
    let report = rig.handle(&rig.sim.aws_cluster_deleted_event("blue")).await;
    let verdicts = ["public-a", "common", "front-a", "data"].map(|name| report.finding(name).verdict.to_string());
    assert_eq!(verdicts, ["kept", "kept", "kept", "suspect"]);
    assert_eq!(report.finding("data").monthly_usd, 8.0);

    rig.sweep().await;
    rig.wait("30d");
    let approving = json!({"action": "fix", "include": rig.sim.aws_id("data")});
    assert_says!(rig.handle(&approving).await.finding("front-a").reason, "cannot be had back");
    assert_eq!(rig.difference(), gone(&[&lent]));
}

#[tokio::test]
async fn parts_whose_load_balancer_has_gone_are_as_old_as_their_clusters_deletion() {
    let backend = json!({"name": "k8s-traffic-blue-0123456789",
        "Tags": {"elbv2.k8s.aws/cluster": "blue", "elbv2.k8s.aws/resource": "backend-sg"}});
    let lone = [&classic("blue", 1)[1..], &network("blue", 2)[1..], &[("securityGroups", backend)]].concat();
    let mut world = world(&[&lone, &deleted("blue")]);
    world["settings"] = json!({"pageSize": 1, "emptyPages": true});
    let rig = fixing(world).await;
    rig.sweep().await;
    assert_eq!(rig.difference(), gone(&[&lone]));
}

#[tokio::test]
async fn an_opted_in_address_goes_after_seven_idle_days_unless_it_is_used_again() {
    let addresses = ["idle", "reused"].map(|name| ("addresses", json!({"name": name, "Tags": {"unsnag-release": ""}})));
    let rig = fixing(world(&[
        &addresses.to_vec(),
        &vec![("addresses", json!({"name": "waiting"})), ("subnets", json!({"name": "a"}))],
    ]))
    .await;
    assert_nothing_goes(&rig).await;
    rig.wait("7d");
    // The addresses have been read again by then, so only the last look sees it.
    rig.sim.on_call("eks:ListClusters", 1, |sim| {
        sim.insert("aws", "loadBalancers", json!({"name": "next", "Type": "network", "addresses": ["reused"]}));
    });
    rig.sweep().await;
    assert_eq!(
        (rig.changes(), rig.difference()),
        (vec!["ec2:ReleaseAddress".into()], vec!["+loadBalancers/next".into(), "-addresses/idle".into()])
    );
}

#[tokio::test]
async fn healthy_resources_cost_pages_and_batches_and_no_calls_of_their_own() {
    let mut world = world(&[&running("green"), &(0..100).flat_map(|number| network("green", number)).collect()]);
    world["kubernetes"]["green"]["services"] = (0..100).map(service).collect();
    let rig = fixing(world).await;
    let report = rig.sweep().await;
    assert_eq!((report.status(), report.findings.len()), (Status::Clean, 200));
    let calls: Vec<_> = rig.sim.calls().into_iter().filter_map(|call| call.operation).collect();
    assert_eq!((calls_to(&rig, "tagging:GetResources"), calls.len()), (2, 16), "{calls:#?}");
}

#[tokio::test]
async fn a_large_clean_up_stays_within_the_rate_limits() {
    let leak: Parts = (0..40).flat_map(|number| network("blue", number)).collect();
    let rig = Rig::new(world(&[&leak, &deleted("blue")]), &config("fix", "caps = { per_run = 40 }")).await;
    assert_eq!((rig.sweep().await.status(), rig.difference()), (Status::Clean, gone(&[&leak])));
    let refused = rig.sim.calls().into_iter().filter(|call| call.is_aws_change() && call.status != 200);
    assert_eq!(refused.count(), 0);
    assert!(calls_to(&rig, "elbv2:DescribeTargetHealth") <= 3 * 40, "a re-read must not cover the others too");
}

#[tokio::test]
async fn chat_names_the_load_balancers_before_their_parts_and_the_proof_once() {
    let rig = fixing(aftermath(&deleted("blue"))).await;
    rig.sweep().await;
    let message = &rig.messages()[0];
    assert!(message.find("done: delete classic-load-balancer") < message.find("security-group"), "{message}");
    assert_eq!(message.matches("EKS accepted its deletion").count(), 1, "{message}");
    assert_says!(message, "done: delete application-load-balancer", "Cluster blue (gone): 3 fixed");
    assert!(!message.contains("us-east-1 us-east-1"), "{message}");
}

#[tokio::test]
async fn a_long_clean_up_shares_its_reads() {
    let leaks: Parts = (1..=60).flat_map(|number| network("blue", number)).collect();
    let rig = fixing(world(&[&leaks, &deleted("blue")])).await;
    rig.configure(&config("fix", "[caps]\nper_run = 60"));
    rig.settle(&sweep()).await;
    let readings = rig.sim.calls().iter().filter(|it| it.operation.as_deref() == Some("eks:ListClusters")).count();
    assert_eq!(rig.difference(), gone(&[&leaks]));
    assert!(readings < leaks.len() / 3, "{readings} readings for {} steps", leaks.len());
}
