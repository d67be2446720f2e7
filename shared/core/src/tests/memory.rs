//! How long the memory keeps what it no longer sees.

use super::prelude::*;

#[test]
fn failed_attempts_count_for_ninety_days_and_no_longer() {
    let tried = aftermath().with(balancer("lb").of("dead")).tried(&remedy(Action::Delete, "lb"), Policy::ATTEMPTS);
    let after = |minutes| tried.clone().seen_then(minutes).seen_then(0).changes();
    assert_eq!(after(90 * DAY - 2), NOTHING);
    assert_eq!(after(90 * DAY - 1), ["delete lb"]);
}

#[test]
fn an_accepted_deletion_is_forgotten_if_the_cluster_turns_out_to_live() {
    let is_remembered = |state| {
        let known = KnownCluster { deletion_accepted: Some(ago(5)), ..KnownCluster::default() };
        let world = world().cluster("shop", state).edit(|it| it.memory.clusters = [("shop".into(), known)].into());
        world.seen_then(0).memory.clusters[&"shop".into()].deletion_accepted.is_some()
    };
    assert_eq!([ClusterState::Deleting, running([])].map(is_remembered), [true, false]);
}
