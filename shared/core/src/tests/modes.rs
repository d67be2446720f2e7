//! What each mode does with each verdict.

use super::prelude::*;

fn one_of_each() -> World {
    let world = aftermath().with(balancer("orphaned").of("dead")).with(balancer("suspect").of("unheard-of"));
    world.with(balancer("kept")).failure(failed_deletion("stuck", "kept", Cause::Passing, 1))
}

fn all_approved() -> World {
    ["orphaned", "stuck", "suspect", "kept"].into_iter().fold(one_of_each(), |world, id| world.approved(id, 0))
}

#[test]
fn findings_are_the_same_in_every_mode_and_the_gravest_come_first() {
    for mode in [Mode::Report, Mode::Ask, Mode::Fix] {
        let verdicts: Vec<_> = one_of_each().run(mode).findings.iter().map(|finding| finding.verdict).collect();
        assert_eq!(verdicts, [Orphaned, Stuck, Suspect, Kept]);
    }
}

#[test]
fn the_default_mode_lists_the_steps_and_withholds_them_even_if_approved() {
    let permissions: Vec<_> = all_approved().run(Mode::default()).steps.iter().map(|step| step.permission).collect();
    assert_eq!(permissions, [Permission::Withheld; 3]);
}

#[test]
fn ask_mode_acts_only_on_approval() {
    assert_eq!(one_of_each().run(Mode::Ask).changes(), NOTHING);
    assert_eq!(one_of_each().approved("stuck", 0).run(Mode::Ask).changes(), ["delete stuck"]);
    assert_eq!(all_approved().run(Mode::Ask).changes(), ["delete orphaned", "delete stuck", "delete suspect"]);
}

#[test]
fn fix_mode_acts_on_a_suspect_only_on_approval() {
    assert_eq!(one_of_each().changes(), ["delete orphaned", "delete stuck"]);
    assert_eq!(all_approved().changes(), ["delete orphaned", "delete stuck", "delete suspect"]);
}

#[test]
fn a_request_is_not_an_approval() {
    let world = world().with(subnet("app")).rule(Rule::FinishDeletions).refused("app", 0);
    assert_eq!(world.run(Mode::Ask).changes(), NOTHING);
}

#[test]
fn a_plan_grants_nothing_until_it_is_permitted_and_a_stricter_mode_takes_it_back() {
    let World { inventory, memory, policy, plan_request, now } = &all_approved();
    assert_eq!(plan(PlanningInput { inventory, memory, policy, plan_request, now: *now }).changes(), NOTHING);
    assert_eq!(permit(one_of_each().fix(), Mode::Ask).changes(), NOTHING);
}

fn suspects_sharing_a_pool() -> World {
    let world = world().with(balancer("a").of("red")).with(balancer("b").of("red")).with(part("pool").of("red"));
    world.uses("a", "pool").uses("b", "pool")
}

#[test]
fn an_approval_covers_the_parts_that_no_one_else_needs() {
    let world = suspects_sharing_a_pool().approved("a", 0);
    assert_eq!(world.changes(), ["delete a"]);
    assert_eq!(world.approved("b", 0).changes(), ["delete a", "delete b", "delete pool"]);
}

#[test]
fn approving_a_part_does_not_approve_its_users() {
    assert_eq!(suspects_sharing_a_pool().approved("pool", 0).changes(), NOTHING);
}

#[test]
fn an_approval_does_not_spread_to_another_balancer_or_a_users_address() {
    let world = world().with(balancer("a").of("red")).with(balancer("b").of("red")).with(address("ip"));
    assert_eq!(world.uses("a", "b").uses("a", "ip").approved("a", 0).changes(), ["delete a"]);
}
