//! Safety rule 5: reserved addresses cannot be had back.

use super::prelude::*;

fn orphan_using(ip: Sketch) -> World {
    aftermath().with(balancer("lb").of("dead")).with(ip.in_use()).uses("lb", "ip")
}

fn allocated() -> World {
    orphan_using(address("ip").of("dead"))
}

fn opted_in() -> World {
    world().with(address("ip").opted_in())
}

fn hide_the_living(world: World) -> [World; 6] {
    [
        world.clone().cluster("green", alive_but_unlisted()),
        world.clone().cluster("green", unreadable()),
        world.clone().cluster("green", listed([], |list| list.saved_at = Some(ago(DAY)))),
        world.clone().cluster("green", listed([], |list| list.kinds = [WorkloadKind::Ingress].into())),
        world.clone().cluster("green", listed([], |list| list.kinds = [WorkloadKind::Service].into())),
        world.clusters_unread(),
    ]
}

#[test]
fn an_address_that_the_controller_allocated_goes_after_its_balancer() {
    let plan = allocated().fix();
    assert_eq!(plan.changes(), ["delete ip", "delete lb"]);
    assert_eq!(plan.before("delete ip"), ["delete lb"]);
}

#[test]
fn it_stays_if_anything_else_uses_it() {
    assert_eq!(allocated().with(balancer("new")).uses("new", "ip").changes(), ["delete lb"]);
}

#[test]
fn it_stays_if_the_cloud_says_that_something_unseen_uses_it() {
    aftermath().with(address("ip").of("dead").in_use()).assert_untouched("ip", Kept);
}

#[test]
fn it_stays_if_a_living_service_names_it() {
    let world = allocated().cluster("green", running([service_naming("ip")]));
    assert_eq!(world.approved("ip", 0).changes(), ["delete lb"]);
}

#[test]
fn it_stays_if_a_service_that_was_not_read_may_name_it() {
    for world in hide_the_living(allocated()) {
        assert_eq!(world.changes(), ["delete lb"], "{:?}", world.inventory.clusters);
    }
}

#[test]
fn an_unreadable_cluster_that_is_known_to_be_gone_names_nothing() {
    let world = allocated().seen_then(1).cluster("dead", unreadable());
    assert_eq!(world.changes(), ["delete ip", "delete lb"]);
}

#[test]
fn a_users_address_outlives_an_orphan_even_if_opted_in() {
    let world = orphan_using(address("ip").opted_in()).seen_then(8 * DAY);
    assert_eq!(world.changes(), ["delete lb"]);
    assert_eq!(world.fix().finding("ip").verdict, Kept);
}

#[test]
fn an_idle_address_is_only_suspect_however_long_it_waits() {
    world().with(address("ip")).seen_then(80 * DAY).assert_untouched("ip", Suspect);
}

#[test]
fn an_opted_in_address_goes_after_seven_days_seen_idle() {
    opted_in().seen_then(7 * DAY - 1).assert_untouched("ip", Suspect);
    assert_eq!(opted_in().seen_then(7 * DAY).changes(), ["delete ip"]);
    let on_the_list = world().with(address("ip")).edit(|it| it.policy.release.extend(["ip".to_owned()]));
    assert_eq!(on_the_list.seen_then(7 * DAY).changes(), ["delete ip"]);
}

#[test]
fn use_in_between_starts_the_seven_days_again() {
    let used = opted_in().seen_then(6 * DAY).now_with(address("ip").opted_in().in_use()).seen_then(1);
    used.now_with(address("ip").opted_in()).seen_then(6 * DAY).assert_untouched("ip", Suspect);
}

#[test]
fn an_opted_in_address_stays_if_a_service_names_it_or_may() {
    let due = || opted_in().seen_then(7 * DAY);
    due().cluster("green", running([service_naming("ip")])).assert_untouched("ip", Kept);
    for world in hide_the_living(due()) {
        assert_eq!(world.changes(), NOTHING, "{:?}", world.inventory.clusters);
    }
}

#[test]
fn doubt_about_an_unread_cluster_does_not_make_an_address_in_use_suspect() {
    world().cluster("live", alive_but_unlisted()).with(address("ip").in_use()).assert_untouched("ip", Kept);
}
