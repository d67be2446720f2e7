//! What an infrastructure tool manages, or a person made with a controller's marks, is no leak.

use unsnag_core::Verdict;

use super::story::*;
use crate::worlds::tally::finding;
use crate::worlds::words::Import;

#[tokio::test]
async fn a_resource_in_terraforms_state_is_kept_and_a_data_source_is_not() {
    for (shape, end) in each_end(each_shape()) {
        let mut story = Story::new(shape).await;
        let [web, api] = [WEB, API].map(|service| story.head(service));
        story.import(web, Import::State);
        story.import(api, Import::DataSource);
        story.end_blue(end);
        let report = story.settle().await;
        story.assert_spared(&report, Verdict::Kept);
    }
}

#[tokio::test]
async fn the_state_is_read_for_an_event_too() {
    for shape in EACH_CLOUD {
        let mut story = Story::new(shape).await;
        let web = story.head(WEB);
        story.import(web, Import::State);
        story.end_blue(End::ClusterDeleted);
        let event = story.events.pop().unwrap();
        let report = story.handle(&event).await;
        story.assert_whole(WEB);
        story.assert_gone(API, &report);
    }
}

#[tokio::test]
async fn cloudformations_tags_and_terraforms_label_keep_it() {
    for (shape, end) in each_end([GCP_POOL, AWS_CLASSIC, AWS_INGRESS]) {
        let mut story = Story::new(shape).await;
        let web = story.head(WEB);
        assert!(story.import(web, Import::Mark));
        story.end_blue(end);
        let report = story.settle().await;
        story.assert_spared(&report, Verdict::Kept);
    }
}

#[tokio::test]
async fn what_was_made_in_advance_stays() {
    for (shape, end) in each_end([OCI_CLASSIC, GCP_POOL, AWS_INGRESS]) {
        let mut story = Story::new(shape).await;
        let first = story.truth.things.len();
        for number in 0..2 {
            let parts = story.stage.make_in_advance(&story.sim, &story.truth.clusters[BLUE], number);
            story.add(parts);
        }
        story.end_blue(end);
        let report = story.settle().await;
        for thing in &story.truth.things[first..] {
            let verdict = finding(&report, thing).map(|it| it.verdict);
            assert!(thing.exists && matches!(verdict, None | Some(Verdict::Kept | Verdict::Suspect)), "{thing:?}");
        }
        story.assert_gone(API, &report);
    }
}

#[tokio::test]
async fn on_aws_one_with_a_name_of_its_own_goes_only_if_it_was_seen_with_its_ingress() {
    for was_seen in [false, true] {
        let mut story = Story::new(AWS_INGRESS).await;
        let named = story.create_service(BLUE, "web-2", AWS_INGRESS.1, false);
        if was_seen {
            story.sweep().await;
        }
        story.delete_service(named);
        story.rig.wait("2m");
        let report = story.settle().await;
        if was_seen {
            story.assert_gone(named, &report)
        } else {
            story.assert_verdict(named, &report, Verdict::Suspect)
        }
    }
}
