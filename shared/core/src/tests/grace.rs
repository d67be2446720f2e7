//! Safety rule 6: give the controller time.

use super::prelude::*;

fn lb() -> Sketch {
    balancer("lb").of_service("red", "web")
}

fn service_missing() -> World {
    world().cluster("red", running([])).with(lb())
}

fn vouched(lb: Sketch) -> World {
    world().with(lb).vouching_for("red")
}

#[test]
fn nothing_under_five_minutes_old_is_deleted_even_if_approved() {
    let young = vouched(lb().aged(4)).approved("lb", 0);
    young.assert_untouched("lb", Waiting);
    assert_eq!(young.fix().look_again, [("lb".into(), ago(-1))]);
    assert_eq!(vouched(lb().aged(5)).changes(), ["delete lb"]);
    world().with(subnet("app").aged(4)).approved("app", 0).assert_untouched("app", Waiting);
}

#[test]
fn a_resource_without_a_creation_time_ages_from_its_first_sighting() {
    let undated = || vouched(lb().edit(|it| it.created = None));
    undated().seen_then(4).assert_untouched("lb", Waiting);
    assert_eq!(undated().seen_then(5).changes(), ["delete lb"]);
}

#[test]
fn what_is_still_being_created_stays_however_old() {
    vouched(lb().edit(|it| it.presence = Presence::Creating)).without_grace().assert_untouched("lb", Kept);
}

#[test]
fn grace_runs_from_the_services_deletion() {
    let early = service_missing().service_deleted("web", 9);
    early.assert_untouched("lb", Waiting);
    assert_eq!(early.fix().look_again, [("lb".into(), ago(-1))]);
    assert_eq!(service_missing().service_deleted("web", 10).changes(), ["delete lb"]);
}

#[test]
fn grace_otherwise_runs_from_the_first_sighting() {
    service_missing().seen_then(9).assert_untouched("lb", Waiting);
    assert_eq!(service_missing().seen_then(9).seen_then(1).changes(), ["delete lb"]);
}

#[test]
fn a_run_that_could_not_list_the_services_starts_no_grace() {
    let failed = service_missing().cluster("red", alive_but_unlisted()).seen_then(60);
    failed.cluster("red", running([])).assert_untouched("lb", Waiting);
}

#[test]
fn a_run_that_could_not_read_the_resource_starts_no_grace() {
    service_missing().now_with(lb().unread()).seen_then(60).now_with(lb()).assert_untouched("lb", Waiting);
}

#[test]
fn a_service_that_comes_back_stops_the_clock() {
    let back = service_missing().seen_then(9).cluster("red", running([service("web")])).seen_then(9);
    back.cluster("red", running([])).assert_untouched("lb", Waiting);
}

#[test]
fn a_namesake_does_not_inherit_the_clock() {
    let numbered = |number: &str| lb().edit(|it| it.incarnation = Some(number.into()));
    service_missing().now_with(numbered("1")).seen_then(60).now_with(numbered("2")).assert_untouched("lb", Waiting);
}

#[test]
fn a_cluster_proven_gone_needs_no_grace() {
    assert_eq!(service_missing().cluster("red", gone()).service_deleted("web", 0).changes(), ["delete lb"]);
}

#[test]
fn a_grace_of_zero_turns_the_whole_rule_off() {
    assert_eq!(service_missing().now_with(lb().aged(0)).without_grace().changes(), ["delete lb"]);
}
