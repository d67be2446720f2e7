//! The built `unsnag`: `scan`, `fix`, `handle`, `pause` and `resume`.

use serde_json::{Value, json};
use unsnag_e2e::oci::*;
use unsnag_e2e::{Reading, Rig, assert_says};
use unsnag_sim::DEFAULT_COMPARTMENT;

use crate::controls::orphans;
use crate::oci::one_outlives_the_cluster;

const SCAN: [&str; 3] = ["scan", "--oci", DEFAULT_COMPARTMENT];
const FIX: [&str; 3] = ["fix", "--oci", DEFAULT_COMPARTMENT];

#[tokio::test]
async fn scan_then_fix_with_no_configuration_and_the_exit_statuses() {
    let rig = Rig::live(one_outlives_the_cluster(), "").await;
    let scan = rig.unsnag(&SCAN).await;
    assert_says!(scan.text(), "Cluster shop (gone): 1 orphaned", "1. delete load-balancer orphan", "Found 1 orphaned");
    assert_eq!(scan.status, 3);
    assert!(!scan.stdout.contains('\x1b'));

    for answer in ["", "n\n"] {
        let declined = rig.unsnag_with_input(&FIX, answer).await;
        assert_says!(declined.text(), "Nothing was changed");
        assert_eq!(declined.status, 3);
    }
    rig.assert_untouched();

    let fixed = rig.unsnag_with_input(&FIX, "Y\r\n").await;
    assert_says!(fixed.text(), "done delete load-balancer orphan", "Fixed 1", &rig.environment["UNSNAG_STATE"]);
    assert_eq!((fixed.status, rig.difference()), (0, vec!["-loadBalancers/orphan".to_owned()]));
    assert_eq!(rig.unsnag(&SCAN).await.status, 0);
}

#[tokio::test]
async fn a_gap_outranks_findings_and_wrong_usage_is_two() {
    let rig = Rig::live(one_outlives_the_cluster(), "").await;
    rig.sim.add_fault(json!({"match": "publicIps", "status": 404}));
    let scan = rig.unsnag(&SCAN).await;
    assert_says!(scan.text(), "Could not read", "publicIps", "Found 1 orphaned");
    assert_eq!(scan.status, 1);
    for arguments in [&["scan"][..], &["scan", "--oci", "prod"], &["scan", "--grace", "soon"], &["tidy"]] {
        assert_eq!(rig.unsnag(arguments).await.status, 2, "{arguments:?}");
    }
}

#[tokio::test]
async fn json_has_the_contracts_fields() {
    let rig = Rig::live(one_outlives_the_cluster(), &config("report", "")).await;
    let output = rig.unsnag(&["fix", "--yes", "--json", "--blocked", &ocid("subnet", "lb")]).await;
    let report: Value = serde_json::from_str(&output.stdout).unwrap();
    let id = ocid("loadbalancer", "orphan");
    let expected = [
        (&report, json!({"format": 1, "gaps": []})),
        (&report["blocked"][0], json!({"cloud": "oci", "id": ocid("subnet", "lb")})),
        (&report["steps"][0], json!({"step": 1, "action": "delete", "id": id, "after": [], "outcome": "done"})),
        (
            report["findings"].as_array().unwrap().iter().find(|finding| finding["id"] == id).unwrap(),
            json!({"cloud": "oci", "kind": "load-balancer", "name": "orphan", "verdict": "orphaned", "monthly_usd": 8.98,
                   "reason": "its cluster shop is gone: OCI shows it as DELETED"}),
        ),
    ];
    for (actual, fields) in expected {
        assert_eq!(&with(actual.clone(), fields), actual);
    }
}

#[tokio::test]
async fn yes_never_confirms_a_suspect_and_the_command_shown_removes_it() {
    let mut world = orphans(1);
    world["oci"]["loadBalancers"][0] = with(balancer("old", "lb"), json!({"displayName": uid(1)}));
    let rig = Rig::live(world, "").await;
    let output = rig.unsnag(&[&FIX[..], &["--yes"]].concat()).await;
    rig.assert_untouched();
    let shown = output.stdout.lines().find_map(|line| line.trim().strip_prefix("unsnag ")).unwrap();
    let removed = rig.unsnag_with_input(&Vec::from_iter(shown.split(' ')), "y\n").await;
    assert_eq!((output.status, removed.status, rig.difference().len()), (3, 0, 1));
}

#[tokio::test]
async fn only_typing_the_number_of_steps_passes_a_cap() {
    let rig = Rig::live(orphans(3), &config("report", "[caps]\nper_run = 2")).await;
    assert_says!(rig.unsnag(&["fix", "--yes"]).await.text(), "Stopped");
    rig.unsnag_with_input(&["fix"], "y\n").await;
    rig.assert_untouched();
    assert_eq!((rig.unsnag_with_input(&["fix"], "3\n").await.status, rig.difference().len()), (0, 3));
}

#[tokio::test]
async fn a_saved_inventory_gives_the_same_plan_offline() {
    let mut rig = Rig::live(one_outlives_the_cluster(), "").await;
    let live = rig.unsnag(&[&SCAN[..], &["--json", "--save", "saved.json"]].concat()).await.report();
    assert!(!std::fs::read_to_string(rig.path("saved.json")).unwrap().contains("EXAMPLE-SECRET"));
    rig.environment.retain(|name, _| !name.ends_with("CONFIG_FILE"));
    let calls = rig.sim.calls().len();
    let offline = rig.unsnag(&["scan", "--json", "--from", "saved.json"]).await.report();
    assert_eq!((offline.findings, offline.steps, rig.sim.calls().len()), (live.findings, live.steps, calls));
    assert_says!(rig.unsnag(&["scan", "--from", "unsnag.toml"]).await.text(), "unsnag.toml", "not an inventory");
}

#[tokio::test]
async fn handle_reports_by_default_and_reads_an_event_as_windows_saves_it() {
    let rig = Rig::live(one_outlives_the_cluster(), "").await;
    let record = serde_json::to_string_pretty(&rig.refused("subnets", &ocid("subnet", "lb"))).unwrap();
    let utf16 = format!("\u{feff}{}", record.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect::<Vec<_>>();
    let report = rig.unsnag(&["handle", "--json", &rig.write("event.json", utf16)]).await.report();
    assert_eq!(report.outcomes(), ["planned: delete load-balancer orphan"]);
    let cut = rig.unsnag_with_input(&["handle", "-"], &record[..200]).await;
    assert_says!(cut.text(), "neither JSON events");
    rig.assert_untouched();
    assert_eq!(
        (rig.unsnag_with_input(&["handle", "-", "--mode", "fix"], &record).await.status, rig.difference().len()),
        (0, 1)
    );
}

#[tokio::test]
async fn pause_needs_the_store_named_and_binds_fix() {
    let mut rig = Rig::live(orphans(1), &config("fix", "")).await;
    assert_eq!(rig.unsnag(&["pause"]).await.status, 0);
    assert_says!(rig.unsnag(&["fix", "--yes"]).await.text(), "paused");
    rig.assert_untouched();
    assert_eq!(rig.unsnag(&["resume"]).await.status, 0);
    assert_eq!(rig.unsnag(&["fix", "--yes"]).await.status, 0);
    rig.environment.remove("UNSNAG_STATE");
    assert_eq!(rig.unsnag(&["pause"]).await.status, 2);
}

#[tokio::test]
async fn a_name_cannot_drive_the_terminal() {
    let mut world = orphans(1);
    world["oci"]["loadBalancers"][0]["displayName"] = json!("a\x1b[2J\rb\u{202e}");
    let rig = Rig::live(world, "").await;
    let output = rig.unsnag_with_input(&[&FIX[..], &["--verbose"]].concat(), "y\n").await;
    assert_eq!(output.status, 0);
    assert!(!(output.stdout + &output.stderr).contains(['\x1b', '\r', '\u{202e}']));
}
