//! A keep entry or mark keeps all that it fits, by id or by name, in any letter case.

use unsnag_core::Verdict;

use super::story::*;
use crate::worlds::words::Keep;

async fn each_way_keeps(spell: fn(&str) -> String) {
    for shape in EACH_CLOUD {
        for way in Keep::ALL {
            let mut story = Story::new(shape).await;
            let web = story.head(WEB);
            story.keep(web, way, spell);
            story.end_blue(End::ClusterDeleted);
            let report = story.sweep().await;
            story.assert_spared(&report, Verdict::Kept);
        }
    }
}

#[tokio::test]
async fn as_it_is_spelt() {
    each_way_keeps(str::to_owned).await;
}

#[tokio::test]
async fn in_upper_case() {
    each_way_keeps(str::to_uppercase).await;
}

#[tokio::test]
async fn a_group_that_is_kept_by_name_keeps_the_controllers_rules_in_it() {
    for (shape, group) in [(OCI_CLASSIC, "CCM"), (AWS_CLASSIC, "Nodes")] {
        for is_stored in [false, true] {
            let mut story = Story::new(shape).await;
            let files = &mut story.files;
            (if is_stored { &mut files.stored_keep } else { &mut files.keep }).push(group.to_owned());
            story.end_blue(End::ClusterDeleted);
            let heads = [WEB, API].map(|service| story.head(service));
            story.settle().await;
            let things = &story.truth.things;
            assert_eq!(things.iter().filter(|it| it.part.needle.is_some() && it.exists).count(), 2, "{things:#?}");
            assert!(heads.iter().all(|at| !things[*at].exists), "{things:#?}");
        }
    }
}
