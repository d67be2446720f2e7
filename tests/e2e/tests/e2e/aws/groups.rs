//! Security groups, and the rules that name them: case 21.

use unsnag_core::Blockage;
use unsnag_e2e::{Reading, assert_says, break_every_call};

use super::*;

fn own() -> String {
    format!("k8s-elb-{}", lb(1))
}

fn with_office(groups: [&str; 2]) -> Value {
    let others = vec![
        ("securityGroups", json!({"name": "office"})),
        ("securityGroups", json!({"name": "database", "rules": [rule("office", 5432), {"to": own()}]})),
    ];
    let orphan = edited(classic("blue", 1), 0, json!({"SecurityGroups": groups}));
    world(&[&orphan, &others, &nodes(json!([rule("office", 22), rule(&own(), 80)])), &deleted("blue")])
}

#[tokio::test]
async fn an_attached_group_is_not_owned_and_only_rules_that_name_the_orphans_go() {
    for groups in [[&*own(), "office"], ["office", &*own()]] {
        let rig = fixing(with_office(groups)).await;
        assert_says!(rig.sweep().await.outcomes().join("\n"), "with 2 rules naming it in sg-");
        rig.wait("1h");
        rig.sweep().await;
        let edited = ["~securityGroups/database", "~securityGroups/nodes"].map(String::from);
        assert_eq!(rig.difference(), [&gone(&[&classic("blue", 1)])[..], &edited].concat());
        assert_eq!([rules_of(&rig, "nodes"), rules_of(&rig, "database")], [["office 22"], ["office 5432"]]);
    }
}

#[tokio::test]
async fn the_shared_group_stays_whichever_call_goes_wrong() {
    break_every_call(async || (fixing(with_office(["office", &own()])).await, sweep())).await;
}

#[tokio::test]
async fn a_group_that_stays_keeps_the_rules_that_name_it() {
    let user = vec![("networkInterfaces", json!({"name": "proxy", "Groups": [own()]}))];
    let rules = || nodes(json!([rule(&own(), 80)]));
    let keep = || json!({"unsnag-keep": ""});
    let ways = [
        ([classic("blue", 1), rules(), user].concat(), ""),
        ([tagged(classic("blue", 1), 1, keep()), rules()].concat(), ""),
        ([classic("blue", 1), tagged(rules(), 0, keep())].concat(), ""),
        ([classic("blue", 1), rules()].concat(), "keep = ['nodes']"),
    ];
    for (parts, more) in ways {
        let rig = Rig::new(world(&[&parts, &deleted("blue")]), &config("fix", more)).await;
        assert_eq!(rig.sweep().await.finding(&own()).verdict.to_string(), "kept");
        assert_eq!(rig.changes(), ["elb:DeleteLoadBalancer"]);
    }
}

#[tokio::test]
async fn rules_that_may_not_be_revoked_are_not_called_lost_and_go_once_they_may() {
    let rig = fixing(with_office(["office", &own()])).await;
    rig.sim.add_fault(json!({"match": "ec2:(Revoke|Authorize)SecurityGroup", "status": 403}));
    let outcomes = rig.sweep().await.outcomes().join("\n");
    assert!(outcomes.contains("failed: delete security-group"), "{outcomes}");
    assert!(!rig.changes().iter().any(|change| change.contains("Authorize")), "{:?}", rig.changes());
    rig.sim.clear_faults();
    rig.wait("1h");
    rig.sweep().await;
    assert_eq!([rules_of(&rig, "nodes"), rules_of(&rig, "database")], [["office 22"], ["office 5432"]]);
}

#[tokio::test]
async fn only_rules_that_were_revoked_are_called_lost() {
    let rig = fixing(with_office(["office", &own()])).await;
    rig.sim.add_fault(json!({"match": "ec2:(Revoke|Authorize)SecurityGroupEgress", "status": 403}));
    let report = rig.sweep().await;
    assert_says!(report.outcomes().join("\n"), "failed: delete security-group");
    assert!(!format!("{report:?}").contains("are gone"), "{report:#?}");
    assert_eq!([rules_of(&rig, "nodes").len(), rules_of(&rig, "database").len()], [2, 2]);
}

#[tokio::test]
async fn a_group_that_gains_a_user_during_the_run_keeps_its_rules() {
    let rig = fixing(with_office(["office", &own()])).await;
    rig.sim.on_call("elb:DeleteLoadBalancer", 0, |sim| {
        sim.insert("aws", "networkInterfaces", json!({"name": "late", "Groups": [own()]}));
    });
    assert_says!(rig.sweep().await.outcomes().join("\n"), "skipped: delete security-group");
    assert_eq!(rig.changes(), ["elb:DeleteLoadBalancer"]);
}

#[tokio::test]
async fn groups_that_name_each_other_and_the_clusters_own_group_all_go() {
    let (front, cluster) = ("k8s-shop-web-2a3b4c5d6e", "eks-cluster-sg-blue-1234567890");
    let tags = with(owned_by("blue"), json!({"aws:eks:cluster-name": "blue"}));
    let of_eks =
        json!({"name": cluster, "Tags": tags, "rules": [rule(front, 80), rule(cluster, 443), node_port_rule(2)]});
    let web = edited(application("blue", "web"), 2, json!({"rules": [{"to": cluster}]}));
    let leak = [web, network("blue", 2), vec![("securityGroups", of_eks)]].concat();
    let rig = fixing(world(&[&leak, &deleted("blue")])).await;
    let report = rig.sweep().await;
    assert_eq!(rig.difference(), gone(&[&leak]), "{report:#?}");
    assert!(report.outcomes().iter().all(|it| it.starts_with("done")), "{report:#?}");
}

#[tokio::test]
async fn a_node_port_rule_goes_with_its_load_balancer_unless_another_needs_the_port() {
    let mtu = json!({"from": "0.0.0.0/0", "IpProtocol": "icmp", "FromPort": 3, "ToPort": 4,
        "Description": "kubernetes.io/rule/nlb/mtu"});
    let rules = nodes(json!([node_port_rule(1), node_port_rule(2), node_port_rule(3), node_port_rule(4), mtu]));
    let kept =
        edited(tagged(network("blue", 4), 0, json!({"unsnag-keep": ""})), 1, json!({"HealthCheckPort": "30002"}));
    let rig = fixing(world(&[&network("blue", 1), &network("blue", 2), &kept, &rules, &deleted("blue")])).await;
    rig.settle(&sweep()).await;
    assert_eq!(rules_of(&rig, "nodes"), ["0.0.0.0/0 3", "0.0.0.0/0 30002", "0.0.0.0/0 30004"]);
}

#[tokio::test]
async fn a_tag_alone_licenses_deleting_no_group_and_no_lone_target_group() {
    let bound = vec![("targetGroups", json!({"name": "for-binding", "Tags": {"elbv2.k8s.aws/cluster": "blue"}}))];
    assert_nothing_goes(&fixing(world(&[&nodes(json!([])), &bound, &deleted("blue")])).await).await;
}

#[tokio::test]
async fn a_refused_vpc_loses_the_controllers_groups_and_the_rest_is_named() {
    let rest = vec![
        ("internetGateways", json!({"name": "gateway"})),
        ("routeTables", json!({"name": "private"})),
        ("natGateways", json!({"name": "nat", "SubnetId": "a"})),
        ("securityGroups", json!({"name": "database", "rules": [rule("office", 5432)]})),
    ];
    let rig = fixing(world(&[&classic("blue", 1), &rest, &deleted("blue")])).await;
    let blocked = rig.handle(&rig.refused_on_aws(unsnag_sim::AWS_VPC)).await.blocked.remove(0);
    assert_eq!((blocked.status, rig.difference()), (Blockage::Held, gone(&[&classic("blue", 1)])));
    let mut kinds: Vec<_> = blocked.holders.iter().map(|it| it.kind.as_str()).collect();
    kinds.sort_unstable();
    kinds.dedup();
    // The database's rule must go before the group that it names.
    let expected =
        "classic-load-balancer internet-gateway nat-gateway route-table security-group security-group-rule subnet";
    assert_eq!(kinds.join(" "), expected);

    let office = rig.handle(&rig.refused_on_aws("office")).await;
    assert_says!(office.finding("office").reason, "blocked by security-group-rule sgr-", "of database");
    assert_eq!(rig.changes().len(), 2);
}

#[tokio::test]
async fn a_target_group_that_gains_a_user_during_the_run_stays() {
    let rig = fixing(world(&[&network("blue", 1), &deleted("blue")])).await;
    rig.sim.on_call("elbv2:DescribeTargetGroupAttributes", 0, |sim| {
        let listeners = json!([{"Port": 443, "Protocol": "TCP", "to": "k8s-shop-s1-0a1b2c3d4e"}]);
        sim.insert("aws", "loadBalancers", json!({"name": "next", "Type": "network", "listeners": listeners}));
    });
    assert_says!(rig.sweep().await.steps[1].note.clone().unwrap(), "load-balancer next stays, and needs it");
    assert_eq!(rig.changes(), ["elbv2:DeleteLoadBalancer"]);
}
