//! `fix` on a terminal, which `script` provides: picking among chains, and the offer to wait.

use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use unsnag_e2e::gcp::{self, gone};
use unsnag_e2e::oci::{cluster, config};
use unsnag_e2e::{Rig, assert_says, binary};

use super::waiting::old_leaks;
use super::{forgotten, on_oci};

/// Only so that a prompt which never comes fails the test.
const GIVE_UP: Duration = Duration::from_secs(120);

/// Types each answer once its prompt has come. Gives the exit status, and all that was shown.
async fn converse(rig: &Rig, arguments: &str, dialogue: &[(&str, &str)]) -> (i32, String) {
    let line = format!("/bin/stty cols 80 rows 24; exec '{}' {arguments}", binary("unsnag").display());
    let mut command = rig.command("/usr/bin/script");
    match cfg!(target_os = "linux") {
        true => command.args(["-qec", &line, "/dev/null"]),
        false => command.args(["-q", "/dev/null", "/bin/sh", "-c", &line]),
    };
    let mut process = command.env("TERM", "xterm").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut keys, mut screen, mut shown) = (process.stdin.take().unwrap(), process.stdout.take().unwrap(), Vec::new());
    for (prompt, answer) in dialogue {
        let from = shown.len();
        while !String::from_utf8_lossy(&shown[from..]).contains(prompt) {
            let read = tokio::time::timeout(GIVE_UP, screen.read_buf(&mut shown)).await;
            assert!(matches!(read, Ok(Ok(1..))), "{prompt:?} never came:\n{}", String::from_utf8_lossy(&shown));
        }
        keys.write_all(answer.as_bytes()).await.unwrap();
    }
    tokio::time::timeout(GIVE_UP, screen.read_to_end(&mut shown)).await.unwrap().unwrap();
    (process.wait().await.unwrap().code().unwrap(), String::from_utf8_lossy(&shown).into_owned())
}

async fn two_proven_and_a_suspect() -> Rig {
    let balancers = [("old", "a"), ("old", "b"), ("lost", "c")].map(|(of, name)| forgotten(of, name));
    Rig::live(on_oci(&[cluster("old", "DELETED")], &balancers), &config("report", "")).await
}

#[tokio::test]
async fn what_is_picked_is_shown_and_confirmed_and_the_rest_is_left() {
    let rig = two_proven_and_a_suspect().await;
    // It unmarks the first, goes down two, and marks the third.
    let dialogue = [("or p to pick]", "p\n"), ("load-balancer c  90d", " jj \n"), ("Carry out 2 steps? [y/N]", "y\n")];
    let (status, shown) = converse(&rig, "fix", &dialogue).await;
    assert_eq!((status, rig.difference()), (3, vec!["-loadBalancers/b".to_owned(), "-loadBalancers/c".to_owned()]));
    assert_says!(shown, "Fixed 2", "Left: 1 orphaned");
}

#[tokio::test]
async fn cancelling_the_list_changes_nothing() {
    let rig = two_proven_and_a_suspect().await;
    let (status, shown) = converse(&rig, "fix", &[("or p to pick]", "p\n"), ("load-balancer c  90d", "q")]).await;
    assert_says!(shown, "Nothing was changed: nothing was picked");
    assert_eq!((status, rig.changes().len()), (3, 0));
}

#[tokio::test]
async fn it_offers_to_wait_and_then_asks_about_the_plan() {
    let (world, leaks) = old_leaks();
    let rig = Rig::live(world, &gcp::config("report", "")).await;
    assert_eq!(converse(&rig, "fix", &[("Wait 10 minutes for 7 chains? [y/N]", "\n")]).await.0, 3);
    rig.assert_untouched();
    let dialogue = [("for 7 chains? [y/N]", "y\n"), ("Carry out 21 steps?", "y\n")];
    let (status, shown) = converse(&rig, "fix --grace 5s --state other", &dialogue).await;
    assert_eq!((status, rig.difference()), (0, gone(&[&leaks])), "{shown}");
}
