//! A word of the operator's that fits two things is an error, and one that has no effect is a warning.

use serde_json::json;
use unsnag_e2e::gcp::{self, Cluster};
use unsnag_e2e::oci::*;
use unsnag_e2e::{Rig, assert_says, aws};

use super::{forgotten, on_oci, service};
use crate::gcp::RED;

#[tokio::test]
async fn one_that_has_no_effect_says_why_on_the_terminal_in_json_and_in_markdown() {
    let kept = with(forgotten("lost", "kept"), json!({"freeformTags": {"unsnag-keep": ""}}));
    let mut world = on_oci(&[cluster("old", "DELETED"), cluster("shop", "ACTIVE")], &[kept]);
    world["kubernetes"][ocid("cluster", "shop")] = json!({});
    let rig = Rig::live(world, &config("fix", "")).await;
    let list = format!(
        "nosuch={}",
        rig.write("list.json", rig.sim.kubectl_get(&ocid("cluster", "shop"), "services").to_string())
    );
    for (flag, word, why) in [
        ("--gone", "nosuch", "no cluster in what was read has that name"),
        ("--gone", "shop", "lists that cluster as living"),
        ("--gone", &ocid("cluster", "lost"), "no verdict waits for proof"),
        ("--include", "nosuch", "matches no finding"),
        ("--include", &ocid("loadbalancer", "kept"), "has no effect; it is kept"),
        ("--services", &list, "no living cluster in the scope is called nosuch"),
        ("--only", "nosuch", "fits nothing"),
        ("--cluster", "nosuch", "fits nothing"),
        ("--network", "nosuch", "fits nothing"),
        ("--kind", "nosuch", "fits nothing"),
        ("--older-than", "900d", "leave no chain"),
    ] {
        let scan = rig.unsnag(&["scan", flag, word, "--json", "--markdown", "summary.md"]).await;
        assert_says!(scan.report().warnings.concat(), why);
        assert_says!(std::fs::read_to_string(rig.path("summary.md")).unwrap(), why);
        let fix = rig.unsnag(&["fix", flag, word, "--yes"]).await;
        assert_eq!((fix.status, fix.stderr.matches(why).count()), (0, 1), "{fix:#?}");
    }
    assert_says!(rig.handle(&json!({"action": "fix", "gone": "nosuch"})).await.warnings.concat(), "has no effect");
    rig.assert_untouched();
}

#[tokio::test]
async fn one_that_works_gives_no_warning() {
    let rig = Rig::new(on_oci(&[], &[forgotten("lost", "a"), forgotten("other", "b")]), &config("fix", "")).await;
    let words = json!({"action": "fix", "gone": ocid("cluster", "lost"), "include": ocid("loadbalancer", "b")});
    assert_eq!((rig.handle(&words).await.warnings, rig.difference().len()), (vec![], 2));
}

#[tokio::test]
async fn a_name_that_two_clusters_of_one_scope_have_had_changes_nothing() {
    let earlier = Cluster::new("red", 7);
    let parts = [service(RED, 1, "a", "9d"), service(earlier, 2, "b", "9d"), RED.node_check(), earlier.node_check()];
    let rig = Rig::live(gcp::world(&[&parts.concat()]), &gcp::config("fix", "")).await;
    for flag in ["--gone", "--cluster"] {
        let output = rig.unsnag(&["fix", "--yes", flag, "red"]).await;
        assert_says!(output.text(), format!("{flag} red fits 2 clusters"));
        assert_eq!(output.status, 2);
    }
    let plan = rig.write("plan.json", crate::destroying::plan(&[]).to_string());
    for words in [["run", "--gone", "red", "--", "/bin/true"], ["preflight", &plan, "--fix", "--gone", "red"]] {
        assert_says!(rig.unsnag(&words).await.text(), "--gone red fits 2 clusters");
    }
    rig.assert_untouched();
}

#[tokio::test]
async fn a_name_that_fits_in_two_scopes_changes_nothing_in_either() {
    let mut far = aws::classic("prod", 1);
    far[0].1 = with(far[0].1.take(), json!({"region": "eu-west-1", "SecurityGroups": [], "Subnets": []}));
    far.truncate(1);
    let scopes = aws::config("fix", "") + "[[scope]]\naws = 'eu-west-1'";
    let rig = Rig::new(aws::world(&[&aws::classic("prod", 1), &far]), &scopes).await;
    for (words, fits) in [
        (json!({"gone": "prod"}), "fits 2 clusters"),
        (json!({"cluster": "prod", "suspects": true}), "fits 2 clusters"),
        (json!({"only": aws::lb(1), "suspects": true}), "fits 2 chains"),
    ] {
        for action in ["scan", "fix"] {
            assert_says!(rig.handle(&with(words.clone(), json!({"action": action}))).await.errors.concat(), fits);
        }
    }
    rig.assert_untouched();
}
