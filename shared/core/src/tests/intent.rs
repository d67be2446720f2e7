//! Safety rule 3: a refusal is not permission.

use super::prelude::*;

const DETACH_THEN_DELETE: [&str; 2] = ["delete extra", "detach app"];

fn list_in_use() -> World {
    world().with(security_list("extra")).with(subnet("app")).can_detach("app", "extra")
}

fn suspect_balancer() -> World {
    world().with(balancer("lb").of("unheard-of"))
}

#[test]
fn a_refusal_alone_changes_nothing() {
    list_in_use().refused("extra", 1).assert_untouched("extra", Suspect);
    assert_eq!(world().with(subnet("app")).refused("app", 1).fix().steps, []);
}

#[test]
fn a_rule_alone_changes_nothing() {
    list_in_use().rule(Rule::Detach).blocked("extra").assert_untouched("extra", Suspect);
}

#[test]
fn a_fresh_request_under_its_rule_is_intent() {
    let plan = list_in_use().rule(Rule::Detach).refused("extra", 1).fix();
    assert_eq!(plan.finding("extra").verdict, Stuck);
    assert_eq!(plan.changes(), DETACH_THEN_DELETE);
    assert_eq!(plan.before("delete extra"), ["detach app"]);
    assert_eq!(world().with(subnet("app")).rule(Rule::FinishDeletions).refused("app", 1).changes(), ["delete app"]);
}

#[test]
fn other_rules_do_not_allow_changing_a_living_user() {
    let world = list_in_use().rule(Rule::FinishDeletions).rule(Rule::Repoint).refused("extra", 1);
    world.assert_untouched("extra", Suspect);
    world.now_with(security_list("extra").finished_under(Rule::FinishDeletions)).assert_untouched("extra", Suspect);
}

#[test]
fn an_approval_is_intent_without_any_rule() {
    assert_eq!(list_in_use().approved("extra", 1).changes(), DETACH_THEN_DELETE);
}

#[test]
fn intent_names_one_resource() {
    let world = list_in_use().with(security_list("default")).can_detach("app", "default").blocked("default");
    assert_eq!(world.approved("extra", 1).changes(), DETACH_THEN_DELETE);
}

#[test]
fn intent_lapses_after_an_hour() {
    assert_eq!(list_in_use().approved("extra", 59).changes(), DETACH_THEN_DELETE);
    list_in_use().approved("extra", 60).assert_untouched("extra", Suspect);
    list_in_use().rule(Rule::Detach).refused("extra", 60).assert_untouched("extra", Suspect);
    suspect_balancer().approved("lb", 60).assert_untouched("lb", Suspect);
}

#[test]
fn intent_dated_far_ahead_does_not_count() {
    assert_eq!(list_in_use().approved("extra", -5).changes(), DETACH_THEN_DELETE);
    list_in_use().approved("extra", -6).assert_untouched("extra", Suspect);
}

#[test]
fn a_later_change_to_the_resource_or_its_user_voids_a_request() {
    let requested = || list_in_use().rule(Rule::Detach).refused("extra", 10);
    assert_eq!(requested().now_with(subnet("app").changed(11)).changes(), DETACH_THEN_DELETE);
    requested().now_with(subnet("app").changed(9)).assert_untouched("extra", Suspect);
    requested().now_with(subnet("app").aged(9)).assert_untouched("extra", Suspect);
    requested().now_with(security_list("extra").changed(9)).assert_untouched("extra", Suspect);
}

#[test]
fn a_later_change_voids_an_approval_too() {
    list_in_use().approved("extra", 10).now_with(subnet("app").changed(9)).assert_untouched("extra", Suspect);
    let approved = || suspect_balancer().approved("lb", 10);
    assert_eq!(approved().changes(), ["delete lb"]);
    approved().now_with(balancer("lb").of("unheard-of").changed(9)).assert_untouched("lb", Suspect);
}

#[test]
fn an_approval_does_not_pass_to_a_later_namesake() {
    let world = suspect_balancer().approved("lb", 10).now_with(balancer("lb").of("unheard-of").aged(9));
    world.assert_untouched("lb", Suspect);
}

#[test]
fn no_intent_removes_a_user_that_cannot_let_go() {
    let world = list_in_use().with(subnet("db")).uses("db", "extra");
    world.rule(Rule::Detach).refused("extra", 1).approved("extra", 1).assert_untouched("extra", Suspect);
}

#[test]
fn pools_share_one_stand_in_and_are_repointed_before_the_deletion() {
    let via_stand_in = |pool| vec![remedy(Action::Create, "stand-in"), remedy(Action::Repoint, pool)];
    let world = world().with(part("v1").finished_under(Rule::Repoint)).with(part("a")).with(part("b"));
    let world = world.can_let_go("a", "v1", via_stand_in("a")).can_let_go("b", "v1", via_stand_in("b"));
    let plan = world.rule(Rule::Repoint).refused("v1", 1).fix();
    assert_eq!(plan.changes(), ["create stand-in", "delete v1", "repoint a", "repoint b"]);
    assert_eq!(plan.before("repoint b"), ["create stand-in"]);
    assert_eq!(plan.before("delete v1"), ["repoint a", "repoint b"]);
}

#[test]
fn a_stand_in_goes_once_nothing_uses_it() {
    let world = world().with(part("copy").edit(|it| it.claim = Claim::StandIn)).with(part("pool"));
    assert_eq!(world.changes(), ["delete copy"]);
    world.can_detach("pool", "copy").assert_untouched("copy", Kept);
}

#[test]
fn a_failed_balancer_of_a_living_service_goes_only_under_its_rule() {
    let world = world().cluster("red", running([service("web")]));
    let world = world.with(balancer("lb").of_service("red", "web").stillborn()).with(balancer("own").stillborn());
    world.assert_untouched("lb", Suspect);
    assert_eq!(world.rule(Rule::RemoveFailedBalancers).changes(), ["delete lb"]);
}
