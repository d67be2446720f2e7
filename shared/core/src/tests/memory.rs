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

#[test]
fn an_abandonment_outlasts_a_break_and_is_forgotten_ninety_days_after_it_if_the_resource_has_gone() {
    let missing = || world().cluster("red", running([])).with(balancer("lb").of_service("red", "web")).seen_then(1);
    let is_remembered =
        |world: World, minutes| world.seen_then(minutes).seen_then(0).memory.abandoned.contains_key("lb");
    let removed = || missing().edit(|it| it.inventory.resources.clear());
    assert!(is_remembered(missing().edit(|it| it.inventory.clusters.clear()), 100 * DAY));
    assert_eq!([89, 90].map(|days| is_remembered(removed(), days * DAY)), [true, false]);
    assert!(!is_remembered(aftermath().with(balancer("lb").of("dead")), 0));
}
