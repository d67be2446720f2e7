//! Random histories, played against the real engine. The history knows the truth, and shares no logic with the planner.
//!
//! `UNSNAG_WORLDS=FROM..TO` picks the seeds, and `UNSNAG_SOAK` runs 10,000 worlds.

mod aws;
mod gcp;
mod history;
mod oci;
mod play;
mod truth;

use std::ops::Range;

use history::Stage;
use play::Tally;

fn seeds() -> Range<u64> {
    let named = std::env::var("UNSNAG_WORLDS").ok().map(|range| {
        let (from, to) = range.split_once("..").expect("UNSNAG_WORLDS is FROM..TO");
        from.parse().unwrap()..to.parse().unwrap()
    });
    named.unwrap_or(0..if std::env::var_os("UNSNAG_SOAK").is_some() { 3334 } else { 30 })
}

async fn play_all(cloud: &str, stage: &'static dyn Stage) {
    let (mut tally, mut faults) = (Tally::default(), Vec::new());
    for seed in seeds() {
        match Box::pin(play::play(stage, seed)).await {
            Ok(of_one) => tally.add(of_one),
            Err(fault) => faults.push(format!("seed {seed}: {fault}")),
        }
    }
    println!("{cloud}, seeds {:?}: {} worlds went wrong. {tally}", seeds(), faults.len());
    assert!(faults.is_empty(), "{}", faults[..faults.len().min(5)].join("\n\n"));
    assert!(tally.removed > 0 && tally.wanted > 0, "these worlds prove nothing");
}

#[tokio::test]
async fn on_oci_nothing_wanted_goes_and_every_provable_orphan_does() {
    play_all("OCI", &oci::Oci).await;
}

#[tokio::test]
async fn on_gcp_nothing_wanted_goes_and_every_provable_orphan_does() {
    play_all("GCP", &gcp::Gcp).await;
}

#[tokio::test]
async fn on_aws_nothing_wanted_goes_and_every_provable_orphan_does() {
    play_all("AWS", &aws::Aws).await;
}

#[tokio::test]
async fn a_wrong_deletion_is_noticed() {
    let (rig, history) = play::begin(&oci::Oci, 0).await;
    let mut history = history.lock().unwrap();
    rig.sim.remove(&history.truth.things.iter().find(|thing| thing.exists).unwrap().part.id);
    history.truth.look(&rig.sim);
    assert_eq!(history.truth.wrong.len(), 1);
}
