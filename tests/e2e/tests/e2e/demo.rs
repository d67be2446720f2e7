//! The demo, and the README's excerpt of it.

use unsnag_e2e::{assert_says, binary};

#[test]
fn every_story_ends_well_and_the_readme_shows_the_real_output() {
    let output = std::process::Command::new(binary("unsnag-demo")).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{printed}{}", String::from_utf8_lossy(&output.stderr));
    let (_, excerpt) = include_str!("../../../../README.md").split_once("```text\n").unwrap();
    assert_says!(printed, excerpt.split_once("```").unwrap().0);
}
