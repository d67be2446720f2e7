//! Evidence that disagrees proves nothing, and `--gone` is not for a cluster that may live.

use serde_json::json;
use unsnag_core::Verdict;
use unsnag_e2e::gcp::{Cluster, Parts, gone, uid, world};

use super::story::*;
use crate::gcp::{RED, fixing, naming};
use crate::worlds::reuse::Backup;

#[tokio::test]
async fn a_dead_clusters_mark_is_outweighed_by_a_living_cluster_with_the_same_uid() {
    for shape in OF_SERVICES {
        let mut story = Story::new(shape).await;
        story.end_blue(End::ClusterDeleted);
        story.restore(WEB, GREEN, Backup::Etcd).unwrap();
        story.stop_nodes(GREEN, true);
        let report = story.settle().await;
        story.assert_verdict(WEB, &report, Verdict::Kept);
        // On GCP the Service contradicts the node tag, which is all that speaks against the control.
        if shape.0.name() != "GCP" {
            story.assert_gone(API, &report);
        }
    }
}

#[tokio::test]
async fn on_gcp_a_node_tag_is_not_dead_while_a_living_cluster_lists_a_service_that_is_tied_to_it() {
    // It shows no machine, and its node tag is not of its id.
    let (auto, by_tag) = (Cluster::new("auto", 8), Cluster::new("auto", 7));
    let rule = |role| by_tag.firewall(&format!("gke-auto-{}-{role}", &by_tag.id()[..8]), "".into());
    let own: Parts = ["all", "vms", "master"].map(rule).into();
    let leak = RED.leak(&uid(2));
    let mut world = world(&[&auto.running(0), &own, &by_tag.leak(&uid(1)), &leak]);
    world["kubernetes"]["auto"] = by_tag.api(&[("web", &uid(1))]);
    let rig = fixing(world).await;
    let report = rig.sweep().await;
    assert_eq!(rig.difference(), gone(&[&leak]), "{:#?}", report.findings);
}

#[tokio::test]
async fn gone_is_not_obeyed_for_a_living_cluster_that_cannot_be_read() {
    for shape in each_shape() {
        let mut story = Story::new(shape).await;
        story.stop_nodes(BLUE, true);
        story.cut_off(BLUE, true);
        for word in ["blue".to_owned(), story.stage.id_of(&story.truth.clusters[BLUE])] {
            story.handle(&json!({"action": "fix", "gone": word, "grace": "0s"})).await;
            story.assert_whole(WEB);
        }
        story.delete_cluster(BLUE);
        let report = story.settle().await;
        story.assert_gone(WEB, &report);
    }
}

#[tokio::test]
async fn on_gcp_gone_is_neither_advised_nor_obeyed_for_an_id_that_an_unread_cluster_could_have() {
    // An idle Ingress's parts. The firewall rule that would tie them to a cluster is in a host project.
    let mut parts = naming::schemes().pop().unwrap();
    parts.retain(|(collection, _)| *collection != "firewalls");
    let id = parts.iter().find_map(|(_, it)| it["description"]["cluster-uid"].as_str()).unwrap();
    let mut world = world(&[&parts, &RED.running(0)]);
    world["kubernetes"]["red"] = json!({"stopped": true});
    let mut rig = fixing(world).await;
    let report = json!(rig.scan().await).to_string();
    assert!(!report.contains("--gone"), "{report}");
    let word = json!({"action": "fix", "gone": id});
    rig.handle(&word).await;
    rig.assert_untouched();

    rig.sim.remove(&RED.id());
    rig.mark();
    rig.handle(&word).await;
    assert_eq!(rig.difference(), gone(&[&parts]));
}
