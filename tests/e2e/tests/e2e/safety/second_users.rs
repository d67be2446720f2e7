//! A load balancer outlives its owner, and someone else uses it.

use serde_json::json;
use unsnag_core::Verdict;
use unsnag_e2e::assert_says;

use super::story::*;
use crate::worlds::health::Route;
use crate::worlds::reuse::Backup;

#[tokio::test]
async fn a_retained_load_balancer_that_serves_green_stays() {
    for (shape, end) in each_end(each_shape()) {
        let mut story = Story::new(shape).await;
        story.end_blue(end);
        story.retain(WEB, GREEN);
        let report = story.settle().await;
        story.assert_held(&report);
    }
}

#[tokio::test]
async fn a_service_with_no_pods_still_holds_the_port_that_it_leads_to() {
    for shape in OF_SERVICES {
        for cluster in [BLUE, GREEN] {
            let mut story = Story::new(shape).await;
            story.end_blue(End::Uninstalled);
            let heir = story.retain(WEB, cluster);
            story.scale(heir, true);
            let report = story.settle().await;
            story.assert_held(&report);
        }
    }
}

#[tokio::test]
async fn kube_proxy_does_speak_on_the_nodes_of_a_cluster_that_is_not_read() {
    for (shape, end) in each_end([OCI_CLASSIC, GCP_POOL_ALONE, AWS_PROBING_KUBE_PROXY]) {
        let mut story = Story::new(shape).await;
        let self_managed = story.create_cluster("own", false);
        story.end_blue(end);
        story.retain(WEB, self_managed);
        let report = story.settle().await;
        story.assert_spared(&report, Verdict::Suspect);
    }
}

#[tokio::test]
async fn a_service_whose_nodes_are_off_for_the_night_still_holds_the_port() {
    for (shape, end) in each_end([OCI_CLASSIC, GCP_POOL, AWS_CLASSIC, AWS_PROBING_KUBE_PROXY]) {
        let mut story = Story::new(shape).await;
        story.end_blue(end);
        story.retain(WEB, GREEN);
        story.stop_nodes(GREEN, true);
        let report = story.settle().await;
        story.assert_held(&report);
    }
}

#[tokio::test]
async fn one_that_serves_a_persons_machine_is_suspect() {
    for (shape, end) in each_end(each_shape()) {
        let mut story = Story::new(shape).await;
        story.end_blue(end);
        story.adopt(WEB);
        let report = story.settle().await;
        story.assert_spared(&report, Verdict::Suspect);
    }
}

#[tokio::test]
async fn a_restored_service_that_shows_the_old_address_keeps_it() {
    for (shape, end) in each_end(OF_SERVICES) {
        let mut story = Story::new(shape).await;
        story.end_blue(end);
        let cluster = if end == End::Uninstalled { BLUE } else { GREEN };
        story.restore(WEB, cluster, Backup::WithStatus).unwrap();
        story.stop_nodes(cluster, true);
        let report = story.settle().await;
        story.assert_spared(&report, Verdict::Kept);
    }
}

#[tokio::test]
async fn a_restored_service_with_a_new_load_balancer_is_still_reached_through_the_old_one() {
    for shape in OF_SERVICES {
        let mut story = Story::new(shape).await;
        story.end_blue(End::Uninstalled);
        if story.route() != Route::Passthrough {
            let heir = story.restore(WEB, BLUE, Backup::SpecOnly).unwrap();
            let report = story.settle().await;
            story.assert_spared(&report, Verdict::Suspect);
            story.assert_verdict(heir, &report, Verdict::Kept);
        }
    }
}

/// Green's ingress controller has taken the load balancer over, and has no pods just now.
async fn taken_over(shape: Shape, end: End) -> Story {
    let mut story = Story::new(shape).await;
    story.end_blue(end);
    let heir = story.take_over(WEB, GREEN).unwrap();
    story.scale(heir, true);
    story
}

#[tokio::test]
async fn an_ingress_that_took_it_over_keeps_it() {
    for (shape, end) in each_end([OCI_CLASSIC, AWS_INGRESS]) {
        let mut story = taken_over(shape, end).await;
        let report = story.settle().await;
        story.assert_spared(&report, Verdict::Kept);
    }
}

#[tokio::test]
async fn on_oci_the_ingress_controllers_backend_set_speaks_for_a_cluster_that_is_not_read() {
    let mut story = taken_over(OCI_CLASSIC, End::ClusterDeleted).await;
    story.cut_off(GREEN, true);
    let report = story.settle().await;
    story.assert_spared(&report, Verdict::Suspect);
}

#[tokio::test]
async fn on_aws_a_neighbour_that_is_not_read_may_have_taken_over_what_goes_by_name() {
    for (shape, end) in each_end([AWS_INGRESS]) {
        let mut story = Story::new(shape).await;
        story.end_blue(end);
        let heir = story.take_over(WEB, GREEN).unwrap();
        story.scale(heir, true);
        story.cut_off(GREEN, true);
        let report = story.settle().await;
        story.assert_verdict(WEB, &report, Verdict::Suspect);
        story.assert_verdict(API, &report, Verdict::Suspect);
        assert_says!(report.findings.iter().find(|it| it.verdict == Verdict::Suspect).unwrap().reason, "green");

        story.cut_off(GREEN, false);
        let report = story.settle().await;
        story.assert_spared(&report, Verdict::Kept);
    }
}

#[tokio::test]
async fn a_neighbour_that_is_not_read_holds_back_nothing_that_goes_by_uid() {
    let cases = each_end([OCI_CLASSIC, GCP_POOL_ALONE]);
    // On AWS its controller could be tagging with the name of a cluster that lives.
    for (shape, end) in cases.chain([(AWS_CLASSIC, End::ClusterDeleted)]) {
        let mut story = Story::new(shape).await;
        story.end_blue(end);
        story.cut_off(GREEN, true);
        let report = story.settle().await;
        story.assert_gone(WEB, &report);
    }
}

#[tokio::test]
async fn an_approval_is_void_once_the_load_balancer_has_begun_to_serve() {
    for (shape, is_adopted) in each_shape().flat_map(|shape| [(shape, true), (shape, false)]) {
        // Nothing proves that a self-managed cluster is gone, so its load balancers are offered for approval.
        let mut story = Story::begin(shape, false).await;
        story.end_blue(End::ClusterDeleted);
        let (offers, head) = (story.settle().await.approvals, story.head(WEB));
        if is_adopted {
            story.adopt(WEB);
        }
        for offer in offers {
            story.handle(&json!({"action": "approve", "incident": offer.incident, "plan": offer.plan})).await;
        }
        assert_eq!(story.truth.things[head].exists, is_adopted);
    }
}

#[tokio::test]
async fn the_operators_word_that_the_cluster_is_gone_does_not_outweigh_a_second_user() {
    for shape in [OCI_CLASSIC, AWS_CLASSIC] {
        let mut story = Story::new(shape).await;
        story.end_blue(End::ClusterDeleted);
        story.adopt(WEB);
        let word = json!({"action": "fix", "gone": story.stage.id_of(&story.truth.clusters[BLUE])});
        let report = story.handle(&word).await;
        story.assert_spared(&report, Verdict::Suspect);
    }
}
