//! Breaks each call of a scenario in turn. The calls are counted from a clean run, so a new step is tested unasked.

use serde_json::Value;
use unsnag_sim::{Break, Call, Service};

use crate::Rig;

/// `scenario` makes a fresh world and the payload that sets unsnag going.
///
/// Whichever call fails, loses its reply or is the last before the run is cut off, and if the payload comes twice at
/// once, the cloud must end as after the clean run, chat must hear of it, and a second plan must be empty.
pub async fn break_every_call(scenario: impl AsyncFn() -> (Rig, Value)) {
    let (clean, payload) = scenario().await;
    let calls_before = clean.sim.calls().len();
    clean.settle(&payload).await;
    let calls = clean.sim.calls().split_off(calls_before);
    assert!(!clean.difference().is_empty(), "the scenario changes nothing, so breaking it proves nothing");
    ends_like(&clean, &clean, "the clean run").await;

    for (number, call) in calls.iter().enumerate() {
        for &kind in breaks_for(number, call) {
            let (rig, payload) = scenario().await;
            rig.sim.break_call(number, kind);
            let was_cut = tokio::select! {
                _ = rig.settle(&payload) => false,
                () = rig.sim.cut() => true,
            };
            rig.sim.clear_faults();
            if was_cut {
                rig.settle(&payload).await;
            }
            ends_like(&rig, &clean, &format!("{kind:?} at call {number}, {call:?}")).await;
        }
    }

    let (rig, payload) = scenario().await;
    tokio::join!(rig.settle(&payload), rig.settle(&payload));
    ends_like(&rig, &clean, "delivered twice at once").await;
    assert_eq!(rig.changes().len(), clean.changes().len(), "delivered twice at once: {:#?}", rig.changes());
    // The second delivery may have news of its own, such as an address that the first left idle.
    clean.settle(&payload).await;
    assert_eq!(rig.messages().len(), clean.messages().len(), "delivered twice at once: {:#?}", rig.messages());
}

/// A change is broken in every way. A read is broken in one, by turns, unless `UNSNAG_SOAK` is set.
fn breaks_for(number: usize, call: &Call) -> &'static [Break] {
    const ALL: &[Break] = &[Break::Fails, Break::AppliedButReplyLost, Break::CutBefore, Break::CutAfter];
    match call.method == "GET" || call.service == Service::Aws && !call.is_aws_change() {
        // A read that is cut off after it was served is one that is cut off before.
        true if std::env::var_os("UNSNAG_SOAK").is_some() => &ALL[..3],
        true => &ALL[number % 3..][..1],
        false => ALL,
    }
}

async fn ends_like(rig: &Rig, clean: &Rig, what: &str) {
    assert_eq!(rig.difference_in_full(), clean.difference_in_full(), "{what}; changes: {:#?}", rig.changes());
    assert!(rig.messages().len() >= clean.messages().len(), "{what}: chat did not hear of it");
    let again = rig.scan().await;
    assert!(again.steps.is_empty() && again.errors.is_empty(), "{what}: the second plan is {again:#?}");
}
