//! The operator's word for many suspects at once, and the signs of use that take it back.

use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use unsnag_e2e::oci::*;
use unsnag_e2e::{Rig, assert_says, binary};
use unsnag_engine::{ApprovalReport, Report};

use super::{forgotten, on_oci, run_printed, serve};

/// Three of the cluster `lost`, of which `c` serves, one of another cluster, and an idle address.
async fn suspects(mode: &str, live: bool) -> Rig {
    let mut world =
        on_oci(&[], &[("lost", "a"), ("lost", "b"), ("lost", "c"), ("other", "d")].map(|it| forgotten(it.0, it.1)));
    world["oci"]["publicIps"] = json!([{"id": ocid("publicip", "idle"), "timeCreated": "-90d"}]);
    let mut rig =
        if live { Rig::live(world, &config(mode, "")).await } else { Rig::new(world, &config(mode, "")).await };
    serve(&rig, "c");
    rig.mark();
    rig
}

async fn answer(rig: &Rig, action: &str, plan: &ApprovalReport) -> Report {
    rig.handle(&json!({"action": action, "incident": plan.incident, "plan": plan.plan})).await
}

#[tokio::test]
async fn the_flag_needs_a_selector_and_takes_neither_what_serves_nor_an_address() {
    let rig = suspects("fix", true).await;
    assert_eq!(rig.unsnag(&["fix", "--yes", "--suspects"]).await.status, 2);
    assert_says!(rig.handle(&json!({"action": "fix", "suspects": true})).await.errors.concat(), "needs a selector");
    rig.assert_untouched();
    rig.unsnag(&["fix", "--yes", "--suspects", "--older-than", "30d"]).await;
    assert_eq!(rig.difference(), ["-loadBalancers/a", "-loadBalancers/b", "-loadBalancers/d"]);
}

#[tokio::test]
async fn the_command_under_a_cluster_takes_as_many_as_it_says() {
    let rig = suspects("report", true).await;
    let report = rig.unsnag(&["scan", "--json"]).await.report();
    let suggestion = report.suggestions.iter().find(|it| it.cluster.is_some()).unwrap();
    assert_says!(
        rig.unsnag(&["scan"]).await.text(),
        format!("2 suspects here that show no sign of use: {}", suggestion.command)
    );
    run_printed(&rig, &suggestion.command).await;
    assert_eq!(rig.difference(), ["-loadBalancers/a", "-loadBalancers/b"]);
}

#[tokio::test]
async fn one_plan_covers_a_clusters_suspects_and_one_that_serves_has_its_own_with_its_signs() {
    let rig = suspects("fix", false).await;
    let plans = rig.sweep().await.approvals;
    assert_eq!(Vec::from_iter(plans.iter().map(|plan| plan.suspects.len())), [2, 1, 1, 1]);
    assert!(plans.iter().all(|plan| plan.suspect.is_some()));
    assert_says!(rig.messages()[0], "for 2 suspects of cluster", "Sign of use on load-balancer c: it has healthy");

    // It was not shown, so it is neither taken along nor a reason to refuse.
    rig.sim.insert("oci", "loadBalancers", forgotten("lost", "later"));
    answer(&rig, "approve", &plans[0]).await;
    assert_eq!(rig.difference(), ["+loadBalancers/later", "-loadBalancers/a", "-loadBalancers/b"]);
}

#[tokio::test]
async fn keeping_such_a_plan_keeps_them_all() {
    let rig = suspects("fix", false).await;
    answer(&rig, "keep", &rig.sweep().await.approvals[0]).await;
    rig.handle(&json!({"action": "fix", "suspects": true, "cluster": ocid("cluster", "lost")})).await;
    rig.assert_untouched();
}

#[tokio::test]
async fn a_new_sign_of_use_voids_an_approval_of_one_or_of_many() {
    for (plan, name) in [(0, "b"), (1, "d")] {
        let rig = suspects("fix", false).await;
        let plans = rig.sweep().await.approvals;
        serve(&rig, name);
        let report = answer(&rig, "approve", &plans[plan]).await;
        assert_says!(report.stopped.concat(), format!("a new sign of use on load-balancer {name}: it has healthy"));
        assert_eq!(rig.changes(), [""; 0]);
    }
}

#[tokio::test]
async fn it_also_voids_an_approval_whose_run_was_cut_off_before_the_change() {
    let mut rig = suspects("fix", false).await;
    rig.set("UNSNAG_STATE", "s3://journal");
    let plans = rig.sweep().await.approvals;
    // The reading for the ruling is stored, and the one for the work is not.
    rig.sim.add_fault(json!({"match": "GET .*controls(/|%2F)keep", "status": 403, "skip": 1}));
    assert_ne!(answer(&rig, "approve", &plans[1]).await.errors, [""; 0]);
    rig.sim.clear_faults();
    serve(&rig, "d");
    assert_says!(rig.sweep().await.decisions[0], "a new sign of use has appeared since");
    assert_eq!(rig.changes(), [""; 0]);
}

#[tokio::test]
async fn the_question_lists_the_signs() {
    let rig = suspects("fix", true).await;
    let asked = rig.unsnag_with_input(&["fix", "--include", &ocid("loadbalancer", "c")], "n\n").await;
    assert_says!(asked.text(), "Signs of use: someone may still need these load-balancer c: it has healthy backends");
}

/// A prompt answer is caught just before the call. After another run, the whole scope is read again first.
#[tokio::test]
async fn a_sign_that_appears_while_the_question_stands_is_heeded() {
    for (another_run, said) in [(false, "skipped: delete"), (true, "d shows a new sign of use, so it was left")] {
        let (rig, id) = (suspects("fix", true).await, ocid("loadbalancer", "d"));
        let mut command = rig.command(binary("unsnag"));
        command.args(["fix", "--only", &id, "--include", &id]);
        let piped = std::process::Stdio::piped;
        let mut process = command.stdin(piped()).stdout(piped()).stderr(piped()).spawn().unwrap();
        let (mut errors, mut rest) = (BufReader::new(process.stderr.take().unwrap()), Vec::new());
        errors.read_until(b'?', &mut Vec::new()).await.unwrap();
        serve(&rig, "d");
        if another_run {
            rig.sweep().await;
        }
        process.stdin.take().unwrap().write_all(b"y\n").await.unwrap();
        errors.read_until(0, &mut rest).await.unwrap();
        assert_eq!((process.wait().await.unwrap().code(), rig.changes().len()), (Some(3), 0));
        // On a slow machine the first reading is too old to go on from, too.
        let rest = String::from_utf8_lossy(&rest);
        assert!(rest.contains(said) || rest.contains("a new sign of use"), "{rest}");
    }
}
