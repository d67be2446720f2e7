//! A sign of use outlasts an outage, but not a month; and the owner's own health leaves none.

use unsnag_core::Verdict;

use super::story::*;
use crate::worlds::reuse::Backup;

#[tokio::test]
async fn an_adopted_load_balancer_survives_an_outage() {
    for (shape, end) in each_end(each_shape()) {
        let mut story = Story::new(shape).await;
        story.end_blue(end);
        story.adopt(WEB);
        story.settle().await;
        story.crash_machine(true);
        story.rig.wait("29d");
        let report = story.settle().await;
        story.assert_spared(&report, Verdict::Suspect);
    }
}

#[tokio::test]
async fn a_restored_one_survives_a_night_in_which_its_cluster_is_off_and_out_of_reach() {
    for shape in OF_SERVICES {
        for backup in [Backup::WithStatus, Backup::Etcd] {
            let mut story = Story::new(shape).await;
            story.end_blue(End::ClusterDeleted);
            story.restore(WEB, GREEN, backup).unwrap();
            story.stop_nodes(GREEN, true);
            let report = story.settle().await;
            // On GCP a UID that lives contradicts the node tag, which is all that speaks against the control.
            if backup == Backup::WithStatus || shape.0.name() != "GCP" {
                story.assert_gone(API, &report);
            }
            story.cut_off(GREEN, true);
            story.settle().await;
            story.assert_whole(WEB);
        }
    }
}

#[tokio::test]
async fn it_goes_a_month_after_its_second_user() {
    for shape in [OCI_CLASSIC, GCP_POOL, AWS_CLASSIC, AWS_INGRESS] {
        let mut story = Story::new(shape).await;
        story.end_blue(End::ClusterDeleted);
        story.retain(WEB, GREEN);
        story.settle().await;
        story.delete_cluster(GREEN);
        story.rig.wait("31d");
        let report = story.settle().await;
        story.assert_gone(WEB, &report);
    }
}

#[tokio::test]
async fn the_owners_own_nodes_and_pods_leave_no_sign() {
    for (shape, end) in each_end(each_shape()) {
        let mut story = Story::new(shape).await;
        story.settle().await;
        story.end_blue(end);
        let report = story.settle().await;
        story.assert_gone(WEB, &report);
    }
}

#[tokio::test]
async fn pods_that_a_sweep_finds_draining_hold_it_back_for_a_month_at_most() {
    let mut story = Story::new(AWS_INGRESS).await;
    story.delete_service(WEB);
    story.settle().await;
    story.rig.wait("31d");
    let report = story.settle().await;
    story.assert_gone(WEB, &report);
}

#[tokio::test]
async fn nodes_that_pass_while_their_cluster_cannot_be_read_leave_no_sign() {
    for shape in OF_SERVICES {
        let mut story = Story::new(shape).await;
        story.cut_off(BLUE, true);
        story.delete_service(WEB);
        story.settle().await;
        story.assert_whole(WEB);
        story.delete_cluster(BLUE);
        let report = story.settle().await;
        story.assert_gone(WEB, &report);
    }
}
