//! Work that was accepted and then failed, and safety rule 9: retry only what can pass.

use super::prelude::*;

fn backend_left(cause: Cause, minutes: i64) -> World {
    world().with(balancer("lb")).failure(failed_deletion("backend", "lb", cause, minutes))
}

fn fresh() -> World {
    backend_left(Cause::Passing, 10)
}

fn balancer_left(lb: Sketch) -> World {
    world().with(lb).failure(failed_deletion("lb", "lb", Cause::Passing, 10))
}

#[test]
fn a_fresh_request_that_failed_for_a_passing_reason_is_retried_by_default() {
    assert_eq!(fresh().changes(), ["delete backend"]);
    assert_eq!(fresh().fix().finding("backend").verdict, Stuck);
    assert_eq!(balancer_left(balancer("lb")).changes(), ["delete lb"]);
}

#[test]
fn retrying_can_be_switched_off() {
    fresh().edit(|it| it.policy.rules.clear()).assert_untouched("backend", Suspect);
}

#[test]
fn a_failure_that_cannot_pass_or_is_unclear_is_not_retried() {
    backend_left(Cause::Lasting, 10).assert_untouched("backend", Suspect);
    backend_left(Cause::Unclear, 10).assert_untouched("backend", Suspect);
}

#[test]
fn an_old_or_undated_failure_is_only_suspect() {
    backend_left(Cause::Passing, 60).assert_untouched("backend", Suspect);
    fresh().edit(|it| it.inventory.failures[0].at = None).assert_untouched("backend", Suspect);
}

#[test]
fn an_old_failure_is_retried_on_approval_by_any_of_its_names() {
    for name in ["backend", "backend-request"] {
        assert_eq!(backend_left(Cause::Passing, DAY).approved(name, 0).changes(), ["delete backend"]);
    }
}

#[test]
fn a_later_change_to_the_host_voids_that_approval() {
    let world = backend_left(Cause::Passing, DAY).approved("backend", 10);
    world.now_with(balancer("lb").changed(9)).assert_untouched("backend", Suspect);
}

#[test]
fn an_overtaken_failure_is_not_retried_even_on_approval() {
    backend_left(Cause::Overtaken, 10).approved("backend", 0).assert_untouched("backend", Kept);
}

#[test]
fn a_failure_without_a_known_retry_is_only_reported() {
    fresh().edit(|it| it.inventory.failures[0].retry = None).assert_untouched("backend", Suspect);
}

#[test]
fn running_work_is_left_alone_until_it_hangs_and_then_reported() {
    let plan = backend_left(Cause::Running, 29).fix();
    assert_eq!((plan.steps.len(), plan.look_again), (0, vec![("backend".into(), ago(-1))]));
    backend_left(Cause::Running, 30).approved("backend", 0).assert_untouched("backend", Suspect);
}

#[test]
fn a_retry_waits_for_other_work_on_its_host() {
    assert!(!fresh().fix().steps[0].target_busy);
    assert!(fresh().now_with(balancer("lb").edit(|it| it.busy_since = Some(ago(1)))).fix().steps[0].target_busy);
}

#[test]
fn nothing_is_retried_on_a_protected_or_unread_host() {
    fresh().keep_list("lb").assert_untouched("backend", Kept);
    fresh().keep_list("backend").assert_untouched("backend", Kept);
    fresh().now_with(balancer("lb").unread()).assert_untouched("backend", Kept);
}

#[test]
fn the_keep_list_knows_a_part_by_name_too() {
    fresh().keep_list("backend-name").assert_untouched("backend", Kept);
}

#[test]
fn a_part_of_a_young_host_may_be_created_but_not_deleted() {
    let young = backend_left(Cause::Passing, 1).now_with(balancer("lb").aged(4));
    young.assert_untouched("backend", Waiting);
    assert_eq!(young.fix().look_again, [("backend".into(), ago(-1))]);
    let creation = young.edit(|it| it.inventory.failures[0].retry = Some(remedy(Action::Create, "backend")));
    assert_eq!(creation.changes(), ["create backend"]);
}

#[test]
fn work_on_a_host_that_goes_is_not_retried() {
    assert_eq!(fresh().cluster("dead", gone()).now_with(balancer("lb").of("dead")).changes(), ["delete lb"]);
}

#[test]
fn a_failed_deletion_does_not_outrank_a_living_service_or_an_adoption() {
    let world = balancer_left(balancer("lb").of_service("red", "web").serving());
    world.clone().cluster("red", running([service("web")])).assert_untouched("lb", Kept);
    world.cluster("red", gone()).assert_untouched("lb", Suspect);
}

#[test]
fn a_failed_deletion_is_not_retried_unasked_while_the_service_may_be_alive() {
    let of = |state| balancer_left(balancer("lb").of_service("red", "web")).cluster("red", state);
    assert_eq!(of(running([])).changes(), ["delete lb"]);
    of(unreadable()).assert_untouched("lb", Kept);
    of(unproven()).assert_untouched("lb", Suspect);
    of(alive_but_unlisted()).assert_untouched("lb", Suspect);
    assert_eq!(of(alive_but_unlisted()).approved("lb", 0).changes(), ["delete lb"]);
    let of_a_successor = balancer_left(balancer("lb").of("red").aged(DAY - 1)).cluster("red", gone());
    of_a_successor.assert_untouched("lb", Suspect);
    of_a_successor.cluster("green", alive_but_unlisted()).assert_untouched("lb", Suspect);
}

#[test]
fn a_failed_deletion_is_void_after_a_later_change() {
    assert_eq!(balancer_left(balancer("lb").changed(10)).changes(), ["delete lb"]);
    balancer_left(balancer("lb").changed(9)).assert_untouched("lb", Suspect);
    balancer_left(balancer("lb").aged(9)).assert_untouched("lb", Suspect);
}

#[test]
fn of_two_failed_deletions_the_later_counts() {
    let with_lasting =
        |minutes| balancer_left(balancer("lb")).failure(failed_deletion("lb", "lb", Cause::Lasting, minutes));
    with_lasting(9).assert_untouched("lb", Suspect);
    assert_eq!(with_lasting(11).changes(), ["delete lb"]);
}

#[test]
fn an_orphan_whose_deletion_cannot_pass_is_only_suspect() {
    let world = aftermath().with(balancer("lb").of("dead"));
    world.failure(failed_deletion("lb", "lb", Cause::Lasting, 10)).assert_untouched("lb", Suspect);
}

#[test]
fn every_kind_of_step_is_tried_three_times_unasked_and_then_only_on_approval() {
    let in_use = world().with(security_list("extra")).with(subnet("app")).can_detach("app", "extra");
    for (world, id) in [
        (fresh(), "backend"),
        (aftermath().with(balancer("lb").of("dead")), "lb"),
        (in_use.rule(Rule::Detach).refused("extra", 1), "extra"),
    ] {
        let (first, changes) = (world.fix().steps.remove(0).remedy, world.changes());
        assert_eq!(world.clone().tried(&first, 2).changes(), changes);
        let exhausted = world.tried(&first, 3);
        exhausted.assert_untouched(id, Suspect);
        assert_eq!(exhausted.approved(id, 0).changes(), changes);
    }
}

#[test]
fn an_old_failure_is_told_from_one_whose_retry_is_unknown() {
    let reason = |retry| {
        let failure = Failure { retry, ..failed_deletion("backend", "lb", Cause::Passing, DAY) };
        world().with(balancer("lb")).failure(failure).fix().finding("backend").reason.clone()
    };
    assert!(matches!(reason(Some(remedy(Action::Delete, "backend"))), Reason::StaleFailure { .. }));
    assert!(matches!(reason(None), Reason::UnclearFailure { .. }));
}

#[test]
fn a_dead_clusters_balancer_that_never_served_needs_no_rule() {
    assert_eq!(aftermath().with(balancer("lb").of("dead").stillborn()).changes(), ["delete lb"]);
}

#[test]
fn a_running_operation_holds_a_step_back_until_it_counts_as_hanging() {
    let waits = |since: Option<i64>| {
        aftermath().with(balancer("lb").of("dead").edit(|it| it.busy_since = since.map(ago))).fix().steps[0].target_busy
    };
    assert_eq!([None, Some(1), Some(31)].map(waits), [false, true, false]);
}
