//! Random histories, played against the real engine. The history knows the truth, and shares no logic with the planner.
//!
//! `UNSNAG_WORLDS=FROM..TO` picks the seeds, `UNSNAG_DEEDS=Retain,Outage` the deeds, and `UNSNAG_SOAK` runs 10,000 worlds.

pub(crate) mod aws;
mod deeds;
mod evidence;
mod files;
pub(crate) mod gcp;
pub(crate) mod health;
pub(crate) mod history;
mod leftovers;
pub(crate) mod oci;
mod oracle;
mod play;
pub(crate) mod reuse;
pub(crate) mod stage;
pub(crate) mod tally;
pub(crate) mod truth;
pub(crate) mod words;

use std::collections::BTreeMap;
use std::ops::Range;

use deeds::Deed;
use stage::Stage;
use tally::Tally;

fn seeds() -> Range<u64> {
    let named = std::env::var("UNSNAG_WORLDS").ok().map(|range| {
        let (from, to) = range.split_once("..").expect("UNSNAG_WORLDS is FROM..TO");
        from.parse().unwrap()..to.parse().unwrap()
    });
    named.unwrap_or(0..if std::env::var_os("UNSNAG_SOAK").is_some() { 3334 } else { 30 })
}

fn deeds() -> Vec<Deed> {
    let Ok(names) = std::env::var("UNSNAG_DEEDS") else { return Deed::ALL.into() };
    let named = |name: &str| Deed::ALL.into_iter().find(|deed| format!("{deed:?}").eq_ignore_ascii_case(name));
    names.split(',').map(|name| named(name).unwrap_or_else(|| panic!("{name} is none of {:?}", Deed::ALL))).collect()
}

async fn play_all(stage: &'static dyn Stage) {
    let (mut tally, mut faults, mut stories) = (Tally::default(), BTreeMap::<_, Vec<u64>>::new(), Vec::new());
    for seed in seeds() {
        match Box::pin(play::play(stage, seed, &deeds())).await {
            Ok(of_one) => tally.add(&of_one),
            Err((fault, story)) => {
                faults.entry(fault).or_default().push(seed);
                stories.push((fault, story.len(), format!("{fault:?} with seed {seed}: {story}")));
            }
        }
    }
    println!("{}, seeds {:?}: {} worlds went wrong {faults:?}. {tally}", stage.name(), seeds(), stories.len());
    // The worst and shortest first.
    stories.sort();
    let shown = Vec::from_iter(stories.into_iter().take(8).map(|(.., story)| story));
    assert!(shown.is_empty(), "{}", shown.join("\n\n"));
    let is_a_replay = seeds().count() < 30 || deeds() != Deed::ALL;
    assert!(is_a_replay || tally.removed > 0 && tally.wanted > 0 && tally.outlived > 0, "these worlds prove nothing");
}

#[tokio::test]
async fn on_oci_nothing_wanted_goes_and_every_provable_orphan_does() {
    play_all(&oci::Oci).await;
}

#[tokio::test]
async fn on_gcp_nothing_wanted_goes_and_every_provable_orphan_does() {
    play_all(&gcp::Gcp).await;
}

#[tokio::test]
async fn on_aws_nothing_wanted_goes_and_every_provable_orphan_does() {
    play_all(&aws::Aws).await;
}

/// These have a load balancer in use past its Service and its cluster, or a saved list while the clusters are unread.
#[tokio::test]
async fn rare_worlds_on_oci_go_right() {
    for seed in [534, 795, 2108, 2116, 2328] {
        if let Err((fault, story)) = Box::pin(play::play(&oci::Oci, seed, &Deed::ALL)).await {
            panic!("{fault:?} with seed {seed}: {story}");
        }
    }
}
