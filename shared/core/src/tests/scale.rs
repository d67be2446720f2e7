//! Shapes on which recursion would overflow the stack, or a nested search would crawl.

use super::prelude::*;

const COUNT: usize = 10_000;

fn many(start: World, add: impl Fn(World, &str, usize) -> World) -> Plan {
    (0..COUNT).fold(start, |world, n| add(world, &format!("r{n}"), n)).fix()
}

#[test]
fn one_long_chain() {
    let start = aftermath().blocked(&format!("r{}", COUNT - 1));
    let plan = many(start, |world, id, n| world.with(part(id).of("dead")).uses(id, &format!("r{}", n + 1)));
    assert_eq!((plan.granted_changes().count(), plan.chains().len()), (COUNT, 1));
    assert_eq!(plan.blocked[0].holders.last().unwrap().depth, COUNT - 1);
}

#[test]
fn one_resource_with_many_users_that_let_go() {
    let start = world().with(security_list("list")).approved("list", 0);
    let plan = many(start, |world, id, _| world.with(subnet(id)).can_detach(id, "list"));
    assert_eq!((plan.granted_changes().count(), plan.blocked[0].order.len()), (COUNT + 1, COUNT + 1));
}

#[test]
fn many_blocked_resources() {
    assert_eq!(many(world(), |world, id, _| world.with(subnet(id)).blocked(id)).blocked.len(), COUNT);
}

#[test]
fn many_approvals() {
    let plan = many(world(), |world, id, _| world.with(balancer(id).of("unheard-of")).approved(id, 0));
    assert_eq!(plan.granted_changes().count(), COUNT);
}

#[test]
fn many_clusters_vouched_for() {
    let plan = many(world(), |mut world, id, _| {
        world.inventory.clusters.push(Cluster::new(id, "", unproven()));
        world.with(balancer(id).of(id)).vouching_for(id)
    });
    assert_eq!(plan.granted_changes().count(), COUNT);
}
