//! What only time holds back.

use serde_json::{Value, json};
use unsnag_core::Verdict;
use unsnag_e2e::gcp::{self, Parts, config, gone};
use unsnag_e2e::{Rig, assert_says};
use unsnag_engine::Status;

use super::{beside_green, service};
use crate::gcp::{GREEN, RED};

/// Seven load balancers whose Services went weeks ago, before the store was made.
pub(super) fn old_leaks() -> (Value, Parts) {
    let leaks: Parts = (1..=7).flat_map(|number| service(GREEN, number, "web", "30d")).collect();
    (beside_green(&[&leaks]), leaks)
}

#[tokio::test]
async fn it_counts_in_the_status_the_quota_and_the_money() {
    let (mut world, _) = old_leaks();
    world["gcp"]["quotas"] = json!({"IN_USE_ADDRESSES": 8});
    let rig = Rig::live(world, &config("report", "")).await;
    let scan = rig.unsnag(&["scan"]).await;
    assert_says!(scan.text(), "Found 7 waiting, costing about $32.85 a month", "IN_USE_ADDRESSES 7/8", "leaks hold 7");
    assert_says!(scan.text(), "Service shop/web 30d old", "To wait 10 minutes for 7 chains", "sim-project --wait");
    assert_eq!((scan.status, rig.unsnag(&["fix", "--yes"]).await.status), (3, 3));
    rig.assert_untouched();

    let report = rig.sweep().await;
    assert!(report.open_findings().all(|it| it.verdict == Verdict::Waiting && it.until > Some(rig.sim.clock().now())));
    assert_says!(rig.messages().last().unwrap(), "unsnag found 7 problems, costing about $32.85", "waiting until");
}

#[tokio::test]
async fn an_ordinary_wait_is_no_news_in_chat() {
    let rig = Rig::new(old_leaks().0, &config("fix", "")).await;
    assert_eq!((rig.sweep().await.status(), rig.messages().len()), (Status::FindingsRemain, 0));
    rig.wait("10m");
    rig.sweep().await;
    assert_says!(rig.messages()[0], "unsnag fixed 7 problems");
}

#[tokio::test]
async fn fix_waits_it_out_and_reports_both_passes() {
    let (waits, proven) = (service(GREEN, 1, "web", "30d"), RED.leak(&gcp::uid(2)));
    let rig = Rig::live(beside_green(&[&waits, &proven]), &config("report", "")).await;
    let output = rig.unsnag(&["fix", "--yes", "--wait", "--grace", "3s", "--json"]).await;
    assert_eq!((output.status, rig.difference()), (0, gone(&[&waits, &proven])), "{output:#?}");
    let steps = output.report().steps;
    assert_eq!(Vec::from_iter(steps.iter().map(|step| step.step)), Vec::from_iter(1..=waits.len() + proven.len()));
    assert!(steps.iter().all(|step| step.after.iter().all(|before| *before < step.step)));
}

#[tokio::test]
async fn a_manual_invoke_waits_too_and_what_went_by_itself_is_not_left_in_its_report() {
    let (world, leaks) = old_leaks();
    let rig = Rig::new(world, &config("fix", "")).await;
    let wait = json!({"action": "fix", "wait": true});
    let controller = async {
        while rig.sim.calls().iter().all(|call| call.cluster.is_none()) {
            tokio::task::yield_now().await;
        }
        for (collection, part) in &leaks[..3] {
            let place = if *collection == "firewalls" { "global" } else { "regions/us-central1" };
            rig.sim.remove(&format!(
                "projects/{}/{place}/{collection}/{}",
                gcp::PROJECT,
                part["name"].as_str().unwrap()
            ));
        }
    };
    let (report, ()) = tokio::join!(rig.handle(&wait), controller);
    assert_eq!((report.status(), report.tally().fixed, rig.difference()), (Status::Clean, 6, gone(&[&leaks])));
}

#[tokio::test]
async fn the_passes_of_one_run_share_its_cap() {
    let (waits, proven) = (service(GREEN, 1, "web", "30d"), RED.leak(&gcp::uid(2)));
    let rig = Rig::new(beside_green(&[&waits, &proven]), &config("fix", "[caps]\nper_run = 1")).await;
    let report = rig.handle(&json!({"action": "fix", "wait": true})).await;
    assert_says!(report.stopped.concat(), "2 chains, over the cap of 1");
    assert_eq!(rig.difference(), gone(&[&proven]));
}
