//! Nodes that outlive their cluster.

use serde_json::json;
use unsnag_core::Verdict;
use unsnag_e2e::aws::with;
use unsnag_e2e::{Reading, Rig, assert_says};

use super::fix;
use super::scenes::{CLOUDS, Cloud, NODE, karpenters};

const RULE: &str = "remove_nodes = true";

fn terminated(rig: &Rig) -> bool {
    rig.changes().iter().any(|change| change == "ec2:TerminateInstances" || change.contains("/instances/"))
}

#[tokio::test]
async fn one_is_priced_and_goes_on_a_yes_or_under_the_rule() {
    for cloud in CLOUDS {
        let Some((parts, id)) = cloud.node() else { continue };
        let rig = cloud.rig(cloud.world(&parts), "").await;
        let report = rig.handle(&json!({"action": "fix", "suspects": true, "older_than": "1d", "grace": "0s"})).await;
        assert_eq!((report.finding(&id).verdict, terminated(&rig)), (Verdict::Suspect, false));
        assert_eq!(report.finding(&id).monthly_usd.round(), if cloud == Cloud::Aws { 885.0 } else { 54.0 });
        rig.settle(&fix(&[&id])).await;
        assert!(terminated(&rig) && rig.scan().await.open_findings().next().is_none(), "{cloud:?}");

        let rig = cloud.rig(cloud.world(&parts), RULE).await;
        rig.sweep().await;
        assert!(terminated(&rig), "{cloud:?}");
    }
}

#[tokio::test]
async fn one_that_may_have_a_cluster_stays_under_the_rule() {
    let changed = |fields| vec![("instances", with(karpenters("red").remove(0).1, fields))];
    let in_a_group = with(karpenters("red")[0].1["Tags"].clone(), json!({"aws:autoscaling:groupName": "nodes"}));
    for parts in [
        karpenters("green"),
        karpenters("unheard-of"),
        changed(json!({"LaunchTime": "-10m"})),
        changed(json!({"Tags": in_a_group})),
    ] {
        let rig = Cloud::Aws.rig(Cloud::Aws.world(&parts), RULE).await;
        rig.sweep().await;
        rig.assert_untouched();
    }
}

#[tokio::test]
async fn one_that_another_instance_holds_in_doubt_is_no_all_clear() {
    let rig = Cloud::Aws.rig(Cloud::Aws.world(&karpenters("red")), "").await;
    rig.sweep().await;
    rig.sim.insert("aws", "instances", json!({"name": "by-hand", "Tags": unsnag_e2e::aws::owned_by("red")}));
    let report = rig.scan().await;
    assert!(report.finding(NODE).unjudged);
    assert_says!(report.headline(), "could not be judged");
}

#[tokio::test]
async fn a_type_without_a_price_is_named() {
    let node = with(karpenters("red").remove(0).1, json!({"InstanceType": "p5.48xlarge"}));
    let report = Cloud::Aws.rig(Cloud::Aws.world(&vec![("instances", node)]), "").await.scan().await;
    assert_says!(report.finding(NODE).advice.concat(), "p5.48xlarge");
}
