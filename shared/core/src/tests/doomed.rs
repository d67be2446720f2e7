//! A confirmed plan that deletes a network, as intent for the leftovers there.

use super::prelude::*;

fn leftover(id: &str) -> Sketch {
    balancer(id).of("unknown")
}

fn before_the_plan() -> World {
    let world = world().cluster("unknown", unproven()).with(subnet("vpc")).with(subnet("net")).uses("net", "vpc");
    world.with(leftover("lb")).uses("lb", "net").blocked("vpc")
}

fn confirm(world: World, listed: &[&str], minutes: i64) -> World {
    let listed = listed.iter().map(|id| (*id).into()).collect();
    let doomed = DoomedNetwork { id: "vpc".into(), listed, confirmed: ago(minutes) };
    world.focus(Focus::Resources([].into())).edit(|it| it.plan_request.doomed = vec![doomed])
}

fn confirmed() -> World {
    confirm(before_the_plan(), &["lb"], 1)
}

fn with_holder(kind: &str, edit: impl FnOnce(Sketch) -> Sketch) -> World {
    confirmed().with(edit(part("holder").edit(|it| it.kind = kind.into()))).uses("holder", "net")
}

fn neighbour(state: ClusterState, network: Option<&str>) -> World {
    let world = confirmed().cluster("neighbour", state);
    world.edit(|it| it.inventory.clusters.last_mut().unwrap().network = network.map(str::to_owned))
}

fn listed(world: &World) -> Vec<String> {
    world.fix().unproven_in(&"vpc".into()).iter().map(|finding| finding.id.to_string()).collect()
}

#[test]
fn a_listed_leftover_goes_and_the_network_is_left_to_the_plan() {
    before_the_plan().assert_untouched("lb", Suspect);
    assert_eq!(confirmed().changes(), ["delete lb"]);
    assert_eq!(confirmed().fix().finding("lb").verdict, Stuck);
    assert!(confirmed().candidates().contains(&"lb".into()));
}

#[test]
fn one_that_holds_nothing_goes_too_if_it_is_in_the_network() {
    let in_network = |network: &str| leftover("far").edit(|it| it.network = Some(network.into()));
    let world = |network| confirm(before_the_plan().with(in_network(network)), &["lb", "far"], 1);
    assert_eq!(world("vpc").changes(), ["delete far", "delete lb"]);
    assert_eq!(world("another").changes(), ["delete lb"]);
}

#[test]
fn it_is_intent_only_for_what_the_user_saw_and_only_for_an_hour() {
    for world in [
        confirm(before_the_plan(), &[], 1),
        confirm(before_the_plan(), &["lb"], 61),
        confirm(before_the_plan().now_with(leftover("lb").aged(10)), &["lb"], 20),
        confirm(before_the_plan().now_with(leftover("lb").changed(10)), &["lb"], 20),
    ] {
        world.assert_untouched("lb", Suspect);
    }
}

#[test]
fn signs_of_use_and_protection_still_weigh() {
    confirmed().now_with(leftover("lb").serving()).assert_untouched("lb", Suspect);
    confirmed().now_with(leftover("lb").edit(|it| it.usage.custom_name = true)).assert_untouched("lb", Suspect);
    confirmed().keep_list("lb").assert_untouched("lb", Kept);
    confirmed().keep_list("vpc").assert_untouched("lb", Suspect);
    confirmed().now_with(balancer("lb")).assert_untouched("lb", Kept);
}

#[test]
fn a_cluster_that_may_live_in_the_network_stops_it() {
    for state in [running([]), alive_but_unlisted(), ClusterState::Deleting, unreadable()] {
        for network in [Some("vpc"), None] {
            neighbour(state.clone(), network).assert_untouched("lb", Suspect);
        }
    }
    assert_eq!(neighbour(running([]), Some("another")).changes(), ["delete lb"]);
    assert_eq!(neighbour(gone(), Some("vpc")).changes(), ["delete lb"]);
}

#[test]
fn a_machine_in_the_network_stops_it() {
    for kind in ["instance", "managed-instance-group", "network-interface", "service-vnic"] {
        with_holder(kind, |it| it).assert_untouched("lb", Suspect);
    }
    with_holder("instance", |it| it.leaving_for(1)).assert_untouched("lb", Suspect);
    assert_eq!(with_holder("network-interface", |it| it.leaving_for(1)).changes(), ["delete lb"]);
    assert_eq!(with_holder("nat-gateway", |it| it).changes(), ["delete lb"]);
}

#[test]
fn a_network_that_was_not_all_read_proves_nothing() {
    for world in [
        confirmed().now_with(subnet("vpc").unread()),
        confirmed().now_with(subnet("net").unread()),
        confirmed().now_with(subnet("vpc").edit(|it| it.omissions.push("groups".to_owned()))),
        confirmed().uses("unlisted", "net"),
        confirmed().edit(|it| it.inventory.resources.retain(|it| it.id.as_str() != "vpc")),
    ] {
        world.assert_untouched("lb", Suspect);
    }
    assert_eq!(confirmed().clusters_unread().changes(), NOTHING);
}

#[test]
fn only_an_address_from_the_networks_own_range_is_released() {
    let world = before_the_plan().with(address("ip").of("unknown")).uses("lb", "ip");
    assert_eq!(confirm(world.clone(), &["lb", "ip"], 1).changes(), ["delete lb"]);
    assert_eq!(confirm(world.uses("ip", "net"), &["lb", "ip"], 1).changes(), ["delete ip", "delete lb"]);
}

#[test]
fn the_list_has_the_unproven_chains_of_the_network_and_no_others() {
    let world = before_the_plan().with(part("pool").of("unknown")).uses("lb", "pool").with(leftover("elsewhere"));
    let world = world.cluster("dead", gone()).with(balancer("proven").of("dead")).uses("proven", "net");
    assert_eq!(listed(&world), ["lb", "pool"]);
    assert_eq!(listed(&world.clone().now_with(leftover("lb").serving())), NOTHING);
    assert_eq!(listed(&world.keep_list("lb")), NOTHING);
}

#[test]
fn the_list_looks_past_an_unread_neighbour_and_an_unknown_age_but_not_past_other_doubts() {
    let adoptable = leftover("lb").edit(|it| it.usage.adoptable = true);
    let beside_unread = before_the_plan().cluster("neighbour", alive_but_unlisted()).now_with(adoptable);
    assert!(!beside_unread.fix().finding("lb").signs.is_empty());
    assert_eq!(listed(&beside_unread), ["lb"]);
    let ageless = before_the_plan().now_with(leftover("lb").edit(|it| it.created = None));
    assert!(ageless.fix().finding("lb").until.is_some());
    assert_eq!(listed(&ageless), ["lb"]);
    let of_a_successor = balancer("lb").of("dead").aged(DAY - 1);
    assert_eq!(listed(&before_the_plan().cluster("dead", gone()).now_with(of_a_successor)), NOTHING);
}

#[test]
fn an_address_that_is_only_needed_by_a_part_of_the_network_stays() {
    let role = Role::Address { known_as: Vec::new(), in_use: false, opted_in: false };
    let world = before_the_plan().with(part("ip").of("unknown").edit(|it| it.role = role)).uses("ip", "net");
    let needs = |it: &mut World| it.inventory.edges.last_mut().unwrap().relation = Relation::Needs;
    assert_eq!(confirm(world.edit(needs), &["lb", "ip"], 1).changes(), ["delete lb"]);
}
