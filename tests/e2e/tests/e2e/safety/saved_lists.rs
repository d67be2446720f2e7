//! A saved list proves presence and never absence, and speaks for one cluster only.

use serde_json::json;
use unsnag_core::Verdict;
use unsnag_engine::Status;

use super::story::*;
use crate::worlds::reuse::Backup;

#[tokio::test]
async fn a_copy_of_an_old_list_does_not_condemn_a_newer_service() {
    for shape in each_shape() {
        for with_leases in [false, true] {
            let mut story = Story::new(shape).await;
            let leak = story.create_service(GREEN, "old", 3, false);
            story.delete_cluster(GREEN);
            story.cut_off(BLUE, true);
            story.save_list(BLUE, "blue".to_owned(), with_leases);
            story.rig.wait("1d");
            let newer = story.create_service(BLUE, "pay", shape.1, false);
            story.stop_nodes(BLUE, true);
            story.rig.wait("2h");
            let report = story.settle().await;
            story.assert_whole(newer);
            story.assert_verdict(WEB, &report, Verdict::Kept);
            story.assert_gone(leak, &report);
        }
    }
}

#[tokio::test]
async fn what_a_fresh_list_lacks_is_only_suspect() {
    for shape in each_shape() {
        let mut story = Story::new(shape).await;
        story.delete_service(WEB);
        story.rig.wait("1h");
        story.save_list(BLUE, "blue".to_owned(), true);
        let report = story.settle().await;
        story.assert_verdict(WEB, &report, Verdict::Suspect);
        story.assert_verdict(API, &report, Verdict::Kept);

        story.files.lists.clear();
        let report = story.settle().await;
        story.assert_gone(WEB, &report);
    }
}

#[tokio::test]
async fn a_service_in_a_list_keeps_the_address_that_it_shows() {
    for shape in [OCI_CLASSIC, GCP_POOL_ALONE, AWS_CLASSIC] {
        let mut story = Story::new(shape).await;
        story.create_service(GREEN, "own", shape.1, false);
        story.end_blue(End::ClusterDeleted);
        story.restore(WEB, GREEN, Backup::WithStatus).unwrap();
        story.stop_nodes(GREEN, true);
        story.cut_off(GREEN, true);
        story.save_list(GREEN, "green".to_owned(), true);
        let report = story.settle().await;
        story.assert_spared(&report, Verdict::Kept);
    }
}

#[tokio::test]
async fn a_name_that_fits_clusters_in_two_scopes_is_refused_and_an_id_is_not() {
    for shape in [OCI_CLASSIC, GCP_POOL, AWS_CLASSIC, AWS_INGRESS] {
        let mut story = Story::new(shape).await;
        story.add_namesake("blue");
        story.rig.wait("1h");
        story.save_list(BLUE, "blue".to_owned(), true);
        let report = story.settle().await;
        assert_eq!(report.status(), Status::Failed, "{report:#?}");
        assert!(report.findings.iter().all(|it| it.verdict == Verdict::Kept), "{:#?}", report.findings);

        story.files.lists.clear();
        let id = story.stage.id_of(&story.truth.clusters[BLUE]);
        story.save_list(BLUE, id, true);
        let report = story.settle().await;
        story.assert_verdict(WEB, &report, Verdict::Kept);
        assert_eq!((&report.errors, report.gaps.len()), (&vec![], 0), "{:#?}", report.gaps);
    }
}

#[tokio::test]
async fn a_dead_clusters_namesake_in_another_scope_neither_loses_anything_nor_keeps_its_leaks() {
    for shape in [OCI_CLASSIC, GCP_POOL, AWS_CLASSIC, AWS_INGRESS] {
        let mut story = Story::new(shape).await;
        story.add_namesake("blue");
        story.end_blue(End::ClusterDeleted);
        story.rig.wait("1h");
        story.handle(&json!({"action": "fix", "gone": "blue"})).await;
        let report = story.settle().await;
        story.assert_gone(WEB, &report);
    }
}
