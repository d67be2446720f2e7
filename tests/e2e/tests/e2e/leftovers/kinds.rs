//! The kinds that only one cloud has, and deployments that may not read the new ones.

use serde_json::json;
use unsnag_core::Verdict;
use unsnag_e2e::oci::{made_by, ocid};
use unsnag_e2e::{Reading, assert_says, aws};

use super::scenes::{CLOUDS, Cloud};
use crate::restore::restore;

#[tokio::test]
async fn all_that_a_cluster_leaves_goes_and_what_can_comes_back() {
    for cloud in CLOUDS {
        let (world, ids) = cloud.everything();
        let rig = cloud.rig(world, "").await;
        let fixed = rig.settle(&json!({"action": "fix", "include": ids})).await;
        let left = rig.scan().await;
        assert!(left.open_findings().next().is_none() && left.errors.is_empty(), "{left:#?}");
        for (collection, _) in cloud.other_kinds() {
            assert_says!(rig.difference().concat(), format!("-{collection}/"));
        }
        let restored = restore(&rig, &fixed).await;
        let failed = restored.restored.iter().filter(|step| step.outcome == unsnag_engine::Outcome::Failed);
        assert_eq!(failed.count(), 0, "{:#?}", restored.restored);
    }
}

#[tokio::test]
async fn without_the_new_rights_the_old_work_goes_on_and_the_rest_is_a_stated_omission() {
    let refused = "DescribeSnapshots|DescribeLaunchTemplates|serviceAttachments|/volumes|webAppFirewalls|fileSystems|certificates";
    for cloud in CLOUDS {
        let rig = cloud.rig(cloud.world(&cloud.balancer()), "").await;
        rig.sim.add_fault(json!({"match": refused, "status": if cloud == Cloud::Oci { 404 } else { 403 }}));
        let report = rig.sweep().await;
        assert_says!(rig.difference().concat(), format!("-{}/", cloud.balancer()[0].0));
        assert!(report.gaps.is_empty() && !report.omissions.is_empty(), "{report:#?}");
    }
}

#[tokio::test]
async fn a_connected_attachment_and_a_mount_target_with_exports_wait_for_a_yes() {
    let mut on_gcp = [Cloud::Gcp.other_kinds(), Cloud::Gcp.balancer()].concat();
    on_gcp[0].1["connectedEndpoints"] = json!([{"status": "ACCEPTED"}]);
    let on_oci = vec![Cloud::Oci.other_kinds().remove(1), ("exports", json!({"exportSetId": "set"}))];
    for (cloud, parts, name, sign) in [
        (Cloud::Gcp, on_gcp, "k8s1-sa-i5cnktyj-shop-db-m4n5b6v7", "a consumer is connected"),
        (Cloud::Oci, on_oci, "csi-fss-2f1c", "it exports a file system"),
    ] {
        let rig = cloud.rig(cloud.world(&parts), "").await;
        assert_says!(rig.sweep().await.finding(name).reason, sign);
        let touched = rig.difference().concat();
        assert!(!touched.contains(name) && !touched.contains("forwardingRules"), "{touched}");
    }
}

#[tokio::test]
async fn what_cannot_be_snapshotted_is_only_reported() {
    let tags = aws::with(aws::owned_by("red"), json!({"CSIVolumeSnapshotName": "snapshot-1"}));
    let (snapshot, files) = ("snap-0a1b2c3d4e5f60001".to_owned(), ocid("filesystem", "files"));
    for (cloud, part, id) in [
        (Cloud::Aws, ("snapshots", json!({"name": "nightly", "id": snapshot, "Tags": tags})), snapshot),
        (Cloud::Oci, ("fileSystems", made_by("red", json!({"id": files}))), files),
    ] {
        let rig = cloud.rig(cloud.world(&vec![part]), "remove_volumes = true").await;
        let report = rig.handle(&super::fix(&[&id])).await;
        assert_eq!(report.finding(&id).verdict, Verdict::Suspect);
        assert_says!(report.finding(&id).advice.concat(), "delete");
        rig.assert_untouched();
    }
}
