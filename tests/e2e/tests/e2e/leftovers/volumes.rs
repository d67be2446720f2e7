//! Volumes wait for a yes, go only after a snapshot, and come back from it.

use serde_json::json;
use unsnag_core::Verdict;
use unsnag_e2e::{Reading, Rig, assert_says};
use unsnag_sim::{Break, Call};

use super::fix;
use super::scenes::{CLOUDS, Cloud};
use crate::restore::restore;

const RULE: &str = "remove_volumes = true";

fn count(rig: &Rig, cloud: Cloud) -> [usize; 2] {
    let snapshots = if cloud == Cloud::Oci { "volumeBackups" } else { "snapshots" };
    [cloud.volume(true).0, snapshots].map(|it| rig.sim.resources()[cloud.word()][it].as_array().map_or(0, Vec::len))
}

async fn sweep_for_days(rig: &Rig, days: usize) {
    for _ in 0..days {
        rig.sweep().await;
        rig.wait("1d");
    }
}

#[tokio::test]
async fn one_waits_for_a_yes_goes_after_its_snapshot_and_comes_back() {
    for cloud in CLOUDS {
        let (rig, id) = (cloud.rig(cloud.world(&vec![cloud.volume(true)]), "").await, cloud.volume_id());
        sweep_for_days(&rig, 9).await;
        let report = rig.handle(&json!({"action": "fix", "suspects": true, "older_than": "1d", "grace": "0s"})).await;
        assert_eq!((report.finding(&id).verdict, count(&rig, cloud)), (Verdict::Suspect, [1, 0]), "{cloud:?}");
        assert!((4.0..=10.0).contains(&report.finding(&id).monthly_usd), "{report:#?}");

        let fixed = rig.settle(&fix(&[&id])).await;
        assert_eq!(count(&rig, cloud), [0, 1], "{fixed:#?}");
        rig.handle(&json!({"action": "digest"})).await;
        assert_says!(rig.messages().last().unwrap(), "Snapshots that only you delete");
        for _ in 0..2 {
            let restored = restore(&rig, &fixed).await;
            assert_eq!(count(&rig, cloud), [1, 1], "{restored:#?}");
        }
    }
}

#[tokio::test]
async fn one_whose_snapshot_fails_stays() {
    for cloud in CLOUDS {
        let mut volume = cloud.volume(true);
        match cloud {
            Cloud::Aws => volume.1["snapshotFails"] = true.into(),
            Cloud::Oci => volume.1["backupFails"] = true.into(),
            Cloud::Gcp => {}
        }
        let rig = cloud.rig(cloud.world(&vec![volume]), "").await;
        if cloud == Cloud::Gcp {
            rig.sim.add_fault(json!({"service": "gcp", "match": "insert .*snapshots", "outcome": "BAD_INPUT"}));
        }
        let report = rig.handle(&fix(&[&cloud.volume_id()])).await;
        assert_says!(report.outcomes().concat(), "failed: ");
        assert_eq!(count(&rig, cloud)[0], 1, "{report:#?}");
    }
}

#[tokio::test]
async fn under_the_rule_one_goes_after_seven_days_unattached() {
    for cloud in CLOUDS {
        let rig = cloud.rig(cloud.world(&vec![cloud.volume(true)]), RULE).await;
        sweep_for_days(&rig, 7).await;
        assert_eq!(count(&rig, cloud), [1, 0], "{cloud:?}");
        rig.settle(&json!({"action": "sweep"})).await;
        assert_eq!(count(&rig, cloud), [0, 1], "{cloud:?}");
    }
}

#[tokio::test]
async fn one_that_a_living_cluster_holds_is_kept_whoever_made_it_and_whatever_is_said() {
    for cloud in CLOUDS {
        let mut world = cloud.world(&vec![cloud.volume(true)]);
        world["kubernetes"][cloud.green()]["persistentVolumes"] = cloud.persistent_volumes("Delete");
        let rig = cloud.rig(world, RULE).await;
        sweep_for_days(&rig, 9).await;
        let report = rig.handle(&fix(&[&cloud.volume_id()])).await;
        assert_says!(report.finding(&cloud.volume_id()).reason, "a PersistentVolume in cluster green holds it");
        assert_eq!(count(&rig, cloud), [1, 0]);
    }
}

#[tokio::test]
async fn a_record_ties_one_that_names_no_cluster_and_retain_outlasts_its_persistent_volume() {
    for (cloud, policy) in CLOUDS.into_iter().flat_map(|cloud| [(cloud, "Delete"), (cloud, "Retain")]) {
        let mut world = cloud.world(&vec![cloud.volume(false)]);
        world["kubernetes"][cloud.green()]["persistentVolumes"] = cloud.persistent_volumes(policy);
        let rig = cloud.rig(world, RULE).await;
        rig.sweep().await;
        rig.sim.patch_kubernetes(&cloud.green(), json!({"persistentVolumes": []}));
        sweep_for_days(&rig, 9).await;
        assert_eq!(count(&rig, cloud), if policy == "Retain" { [1, 0] } else { [0, 1] }, "{cloud:?} {policy}");
    }
}

#[tokio::test]
async fn none_goes_unasked_while_a_clusters_volumes_cannot_be_read() {
    for cloud in CLOUDS {
        let rig = cloud.rig(cloud.world(&vec![cloud.volume(true)]), RULE).await;
        rig.sim.add_fault(json!({"match": "persistentvolumes", "status": 403}));
        sweep_for_days(&rig, 9).await;
        assert_says!(rig.scan().await.finding(&cloud.volume_id()).reason, "cluster green may hold it");
        assert_eq!(count(&rig, cloud), [1, 0]);
    }
}

#[tokio::test]
async fn whichever_call_is_broken_the_volume_or_a_snapshot_is_there_and_one_snapshot_is_taken() {
    for cloud in CLOUDS {
        let (start, payload) =
            (async || cloud.rig(cloud.world(&vec![cloud.volume(true)]), "").await, fix(&[&cloud.volume_id()]));
        let clean = start().await;
        clean.settle(&payload).await;
        let is_about_data =
            |call: &Call| call.method != "GET" || call.path.contains("napshots") || call.path.contains("Backups");
        for (number, _) in clean.sim.calls().iter().enumerate().filter(|(_, call)| is_about_data(call)) {
            let rig = start().await;
            rig.sim.break_call(number, Break::AppliedButReplyLost);
            rig.settle(&payload).await;
            assert_eq!(count(&rig, cloud), [0, 1], "{cloud:?}, call {number}");
        }
    }
}
