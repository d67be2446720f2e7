//! A store on disk is its owner's alone.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use unsnag_e2e::oci::config;
use unsnag_e2e::{Rig, binary};

use crate::oci::one_outlives_the_cluster;

pub(super) fn all_below(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| [all_below(&path), vec![path]].concat()).collect()
}

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

#[tokio::test]
async fn in_a_folder_that_others_may_read_nothing_of_the_store_can_be() {
    let rig = Rig::live(one_outlives_the_cluster(), &config("fix", "")).await;
    let script = "umask 022; mkdir -p state/notes state/restores; exec \"$0\" fix --yes";
    rig.command("/bin/sh").args(["-c", script]).arg(binary("unsnag")).output().await.unwrap();
    let stored = all_below(&rig.path("state"));
    assert!(stored.iter().any(|path| path.is_file() && path.starts_with(rig.path("state/backups"))));
    let open: Vec<_> = stored.iter().filter(|path| mode(path) & 0o077 != 0).collect();
    assert_eq!((open, mode(&rig.path("state"))), (vec![&rig.path("state/notes")], 0o755));
}
