//! One damaged object in the store.

use std::path::PathBuf;

use unsnag_e2e::oci::{config, ocid};
use unsnag_e2e::{Rig, assert_says};

use super::private_store::all_below;
use super::{run, statuses};
use crate::oci::one_outlives_the_cluster;

const DAMAGES: [&str; 3] = ["", "{\"format\": 1, \"tr", "\0\0\0\0"];

async fn fixing() -> Rig {
    Rig::live(one_outlives_the_cluster(), &config("fix", "")).await
}

fn objects(rig: &Rig, folder: &str) -> Vec<PathBuf> {
    let mut files = all_below(&rig.path("state").join(folder));
    files.retain(|path| path.is_file());
    files.sort();
    files
}

fn name(path: &std::path::Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}

#[tokio::test]
async fn doctor_names_each_damaged_object_and_quotes_none() {
    let rig = fixing().await;
    assert_eq!(statuses(&rig, ["keep other", "fix --yes", "pause", "doctor"]).await[3], 0);
    let all = objects(&rig, "");
    assert!(
        ["backups", "journal", "closed", "memory", "leases", "controls"].iter().all(|it| !objects(&rig, it).is_empty())
    );
    // Valid JSON of the wrong shape is damage too.
    let wrong_shape = r#"{"format": 1, "id": 7, "since": "EXAMPLE-SECRET", "clusters": "EXAMPLE-SECRET"}"#;
    for damage in DAMAGES.into_iter().chain([wrong_shape]) {
        all.iter().for_each(|path| std::fs::write(path, damage).unwrap());
        let output = run(&rig, "doctor --json").await;
        let checks = output.report().checks;
        let named = checks.iter().filter(|check| check.what == "the store's objects" && !check.ok);
        assert_eq!((output.status, named.count()), (1, all.len()), "{output:#?}");
        assert!(!output.text().contains("EXAMPLE-SECRET"));
    }
}

#[tokio::test]
async fn a_damaged_pause_keep_entry_or_memory_lets_nothing_be_changed() {
    for (first, folder) in [("pause", "controls"), ("keep other", "controls"), ("scan", "memory")] {
        let rig = fixing().await;
        run(&rig, first).await;
        let object = objects(&rig, folder).pop().unwrap();
        for damage in DAMAGES {
            std::fs::write(&object, damage).unwrap();
            let output = run(&rig, "fix --yes --json").await;
            assert_says!(output.text(), name(&object), "is damaged");
            assert_ne!(output.status, 0);
        }
        rig.assert_untouched();
    }
}

#[tokio::test]
async fn the_keep_list_shows_the_rest_and_keeping_again_mends_it() {
    let (rig, kept) = (fixing().await, ocid("loadbalancer", "kept"));
    run(&rig, &format!("keep {kept}")).await;
    let object = objects(&rig, "controls").remove(0);
    std::fs::write(&object, "").unwrap();
    let output = run(&rig, "keep other").await;
    assert_says!(output.text(), "keeps 1 resource other", name(&object), "`unsnag keep ID`");
    assert_eq!((output.status, statuses(&rig, [&format!("keep {kept}"), "keep"]).await), (1, [0, 0]));
}
