//! The tree of what holds a resource whose deletion was refused.

use super::prelude::*;

fn refused_subnet() -> World {
    aftermath().with(subnet("net")).refused("net", 1).focus(Focus::Resources([].into()))
}

fn held_by(lb: Sketch) -> World {
    refused_subnet().with(lb).uses("lb", "net")
}

fn order(world: &World) -> Vec<String> {
    blocked(world).order.into_iter().map(|it| it.summary).collect()
}

fn blocked(world: &World) -> Blocked {
    world.fix().blocked.remove(0)
}

#[test]
fn one_run_clears_every_orphan_in_the_way_and_no_other() {
    let world = held_by(balancer("lb").of("dead")).with(balancer("second").of("dead")).uses("second", "net");
    let world = world.with(balancer("elsewhere").of("dead"));
    assert_eq!(world.changes(), ["delete lb", "delete second"]);
    assert_eq!((blocked(&world).status, blocked(&world).freed_by), (Blockage::Clearable, vec![0, 1]));
}

#[test]
fn the_refused_deletion_is_finished_last_where_that_is_allowed() {
    let plan = held_by(balancer("lb").of("dead")).rule(Rule::FinishDeletions).fix();
    assert_eq!(plan.changes(), ["delete lb", "delete net"]);
    assert_eq!(plan.before("delete net"), ["delete lb"]);
}

#[test]
fn the_status_says_what_to_expect() {
    let gap = Gap { what: "subnets".to_owned(), error: "403".to_owned(), hint: None };
    for (world, status) in [
        (refused_subnet(), Blockage::Free),
        (held_by(part("lb").leaving_for(1)), Blockage::Clearing),
        (held_by(part("lb").leaving_for(30)), Blockage::Held),
        (held_by(balancer("lb")), Blockage::Held),
        (refused_subnet().uses("elsewhere", "net"), Blockage::Held),
        (refused_subnet().now_with(subnet("net").unread()), Blockage::Unknown),
        (world().blocked("net"), Blockage::Gone),
        (world().blocked("net").edit(|it| it.inventory.gaps.push(gap)), Blockage::Unknown),
    ] {
        assert_eq!(blocked(&world).status, status);
        assert_eq!(world.changes(), NOTHING);
    }
}

#[test]
fn a_kept_holder_is_named_as_such() {
    let plan = held_by(balancer("lb").of("dead").protected(Protection::KeepMark)).fix();
    assert_eq!(plan.finding("net").reason, Reason::HeldBy { holder: "balancer lb-name".into(), protected: true });
}

#[test]
fn the_tree_is_depth_first_and_shows_each_holder_once() {
    let via_vnic = Edge { via: Some("vnic".into()), ..Edge::new("lb".into(), Relation::Blocks, "net".into()) };
    let world = refused_subnet().with(part("gateway")).with(balancer("lb")).with(part("route")).edge(via_vnic);
    let world = world.uses("gateway", "net").uses("route", "gateway").uses("route", "lb").uses("gateway", "route");
    let holders = blocked(&world).holders;
    let tree: Vec<_> = holders.iter().map(|it| (it.depth, it.id.as_str(), it.holds.as_str())).collect();
    assert_eq!(tree, [(1, "gateway", "net"), (2, "route", "gateway"), (1, "lb", "net")]);
    assert_eq!(holders[2].via, Some("vnic".into()));
}

#[test]
fn the_order_that_works_starts_at_the_farthest_holder() {
    let world = refused_subnet().with(part("gateway")).with(part("route").leaving_for(1));
    assert_eq!(
        order(&world.uses("gateway", "net").uses("route", "gateway")),
        [
            "wait for part route-name (route) to go",
            "delete part gateway-name (gateway)",
            "delete subnet net-name (net)"
        ]
    );
}

#[test]
fn the_order_does_not_advise_deleting_what_lives_in_a_holder_that_can_let_go() {
    let world = world().with(security_list("extra")).with(subnet("app")).with(balancer("live"));
    let world = world.can_detach("app", "extra").uses("live", "app").blocked("extra");
    assert_eq!(order(&world), ["detach app", "delete security-list extra-name (extra)"]);
}

#[test]
fn a_hold_with_advice_asks_for_an_update() {
    let advice = vec!["pick another table".to_owned()];
    let edge = Edge { advice: advice.clone().into(), ..Edge::new("app".into(), Relation::Blocks, "table".into()) };
    let world = world().with(part("table")).with(subnet("app")).edge(edge).blocked("table");
    assert_eq!(order(&world)[0], "update subnet app-name (app) so that it lets go");
    assert_eq!(world.fix().finding("table").advice, advice);
}

#[test]
fn approval_does_not_reach_a_blocked_resource_that_a_living_cluster_claims() {
    let world = world().cluster("live", running([])).with(subnet("group").of("live"));
    assert_eq!(world.clone().approved("group", 0).fix().blocked, []);
    world.blocked("group").approved("group", 0).assert_untouched("group", Kept);
}

#[test]
fn a_list_that_nothing_uses_any_more_is_finished_under_either_rule() {
    let refused = world().with(security_list("list")).refused("list", 1);
    assert_eq!(refused.clone().rule(Rule::Detach).changes(), ["delete list"]);
    assert_eq!(refused.clone().rule(Rule::FinishDeletions).changes(), ["delete list"]);
    assert_eq!(refused.approved("list", 0).fix().finding("list").reason, Reason::DeletionWanted { by_operator: true });
}

#[test]
fn a_holder_that_could_let_go_but_is_protected_holds() {
    let world = world().with(security_list("list")).blocked("list").with(subnet("app").protected(Protection::KeepMark));
    assert_eq!(blocked(&world.can_detach("app", "list")).status, Blockage::Held);
}

#[test]
fn the_vendors_commands_are_given_only_where_they_harm_nothing_that_is_wanted() {
    let commanded =
        |sketch: Sketch| sketch.edit(|it| it.removal.iter_mut().for_each(|it| it.command = Some("rm".to_owned())));
    let commands = |net: Sketch, lb: Sketch| {
        let world = aftermath().cluster("live", running([])).with(commanded(net)).with(commanded(lb)).blocked("net");
        blocked(&world.uses("lb", "net")).order.iter().filter(|it| it.command.is_some()).count()
    };
    let orphan = || balancer("lb").of("dead");
    assert_eq!(commands(subnet("net"), orphan()), 2);
    assert_eq!(commands(subnet("net").of("live"), orphan()), 1);
    assert_eq!(commands(subnet("net"), balancer("lb")), 2);
    assert_eq!(commands(subnet("net"), balancer("lb").of("live")), 0);
    assert_eq!(commands(subnet("net"), balancer("lb").protected(Protection::KeepMark)), 0);
    assert_eq!(commands(subnet("net").protected(Protection::KeepMark), orphan()), 0);
}

#[test]
fn what_is_leaving_is_an_orphan_only_if_its_owner_is_gone_and_nothing_protects_it() {
    let verdict = |lb: Sketch| held_by(lb.leaving_for(1)).fix().finding("lb").verdict;
    let orphan = || balancer("lb").of("dead");
    assert_eq!(
        [orphan(), balancer("lb"), orphan().protected(Protection::KeepMark)].map(verdict),
        [Orphaned, Kept, Kept]
    );
}

#[test]
fn a_holder_that_is_only_named_comes_first_and_the_order_promises_nothing() {
    let world = refused_subnet().uses("elsewhere", "net");
    assert_eq!(order(&world), ["delete elsewhere", "delete subnet net-name (net)"]);
    assert_eq!((blocked(&world).holders[0].id.as_str(), blocked(&world).order_is_complete), ("elsewhere", false));
    assert!(blocked(&held_by(balancer("lb"))).order_is_complete);
}

#[test]
fn a_part_that_goes_with_its_whole_gets_no_step_of_its_own() {
    let member = part("member").edit(|it| it.part_of = Some("group".into()));
    let world = refused_subnet().with(part("group")).with(member).uses("group", "member").uses("member", "net");
    assert_eq!(order(&world), ["delete part group-name (group)", "delete subnet net-name (net)"]);
}

#[test]
fn the_clouds_deletion_protection_holds_it() {
    let world = refused_subnet().now_with(subnet("net").protected(Protection::Cloud));
    assert_eq!(blocked(&world).status, Blockage::Held);
    assert_eq!(order(&world)[0], "turn off the deletion protection of subnet net-name (net)");
}
