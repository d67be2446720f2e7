//! What only time holds back.

use super::prelude::*;

fn in_grace() -> World {
    let of_web = |it: Sketch| it.of_service("red", "web");
    let world = world().cluster("red", running([])).with(of_web(balancer("lb"))).with(of_web(part("pool")));
    world.uses("lb", "pool").service_deleted("web", 7)
}

fn until(world: &World, id: &str) -> (Verdict, Option<jiff::Timestamp>) {
    let plan = world.fix();
    (plan.finding(id).verdict, plan.finding(id).until)
}

#[test]
fn a_part_waits_as_long_as_its_last_user() {
    assert_eq!(until(&in_grace(), "pool"), (Waiting, Some(ago(-3))));
    let world = in_grace().with(balancer("late").of_service("red", "late")).uses("late", "pool");
    assert_eq!(until(&world, "pool"), (Waiting, Some(ago(-10))));
    let world = in_grace().now_with(part("pool").of_service("red", "late"));
    assert_eq!(until(&world, "pool"), (Waiting, Some(ago(-10))));
}

#[test]
fn what_would_stay_anyway_is_not_waiting() {
    assert_eq!(until(&in_grace().with(balancer("live")).uses("live", "pool"), "pool"), (Kept, None));
    assert_eq!(until(&in_grace().keep_list("lb"), "lb"), (Kept, None));
    let elsewhere = in_grace().focus(Focus::Resources(["pool".into()].into()));
    assert_eq!(until(&elsewhere, "pool"), (Kept, None));
}

#[test]
fn a_part_without_a_creation_time_is_as_old_as_its_clusters_deletion() {
    let undated = || part("pool").of("dead").edit(|it| it.created = None);
    assert_eq!(aftermath().with(undated()).changes(), ["delete pool"]);
    let just_gone = ClusterState::Gone(Proof { evidence: String::new(), at: Some(ago(4)) });
    assert_eq!(until(&world().cluster("dead", just_gone).with(undated()), "pool"), (Waiting, Some(ago(-1))));
}

#[test]
fn a_part_keeps_the_age_that_its_deleted_balancer_gave_it() {
    let dated = part("pool").of("red").edit(|it| it.dated_by_user = true);
    let later = world().with(dated.clone()).vouching_for("red").seen_then(0);
    assert_eq!(later.now_with(dated.edit(|it| it.created = None)).changes(), ["delete pool"]);
}

#[test]
fn a_suspect_of_unknown_age_is_reported_at_once_and_not_deleted_yet() {
    let world = world().with(part("pool").of("red").edit(|it| it.created = None)).approved("pool", 0);
    world.assert_untouched("pool", Suspect);
    world.now_with(part("pool").of("red").aged(4)).assert_untouched("pool", Kept);
}

#[test]
fn a_failed_request_needs_no_grace_and_what_leaves_within_it_is_no_orphan() {
    let failed = in_grace().failure(failed_deletion("lb", "lb", Cause::Passing, 1));
    assert_eq!(failed.fix().finding("lb").verdict, Stuck);
    let of_web = || balancer("lb").of_service("red", "web");
    assert_eq!(until(&in_grace().now_with(of_web().leaving_for(1)), "lb").0, Kept);
    assert_eq!(until(&in_grace().now_with(of_web().stillborn()), "lb").0, Suspect);
}
