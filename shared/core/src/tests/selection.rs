//! The operator's selectors, and their word for the suspects among what is selected.

use jiff::SignedDuration;

use super::prelude::*;

/// Each load balancer has a pool, and both use `firewall`.
fn two_chains(state: ClusterState) -> World {
    let old = balancer("old").of("a").edit(|it| it.network = Some("networks/blue".into()));
    let world =
        world().cluster("a", state.clone()).cluster("b", state).with(old).with(balancer("new").of("b").aged(2 * DAY));
    let world = world.with(part("old-pool").of("a")).with(part("new-pool").of("b")).with(part("firewall").of("a"));
    world.uses("old", "old-pool").uses("new", "new-pool").uses("old", "firewall").uses("new", "firewall")
}

fn selected(edit: impl FnOnce(&mut Selection)) -> Vec<String> {
    two_chains(gone()).edit(|it| edit(&mut it.plan_request.selection)).changes()
}

fn word(text: &str) -> std::collections::BTreeSet<String> {
    [text.to_owned()].into()
}

#[test]
fn each_selector_takes_whole_chains_and_leaves_what_the_others_need() {
    const OLD: [&str; 2] = ["delete old", "delete old-pool"];
    for name in ["old", "old-name", "old-pool"] {
        assert_eq!(selected(|it| it.only = word(name)), OLD);
    }
    assert_eq!(selected(|it| it.clusters = word("a-name")), OLD);
    assert_eq!(selected(|it| it.networks = word("blue")), OLD);
    assert_eq!(selected(|it| it.networks = word("networks/blue")), OLD);
    assert_eq!(selected(|it| it.older_than = Some(SignedDuration::from_hours(30 * 24))), OLD);
    assert_eq!(selected(|it| it.kinds = word("Balancer")).len(), 5);
}

#[test]
fn selectors_must_all_fit_the_head() {
    assert_eq!(selected(|it| it.kinds = word("part")), NOTHING);
    assert_eq!(selected(|it| (it.only, it.clusters) = (word("old"), word("b"))), NOTHING);
    assert_eq!(selected(|it| it.only = word("firewall")), NOTHING);
}

#[test]
fn a_shared_part_brings_no_chain_through_what_it_uses() {
    let world = two_chains(gone()).with(part("tail").of("a")).uses("firewall", "tail");
    assert_eq!(world.edit(|it| it.plan_request.selection.only = word("tail")).changes(), NOTHING);
}

#[test]
fn what_is_not_selected_is_not_listed_and_parts_name_their_head() {
    let plan = two_chains(gone()).with(balancer("live")).edit(|it| it.plan_request.selection.only = word("new")).fix();
    let listed: Vec<_> = plan.findings.iter().map(|it| (it.id.as_str(), it.chain.as_str())).collect();
    assert_eq!(listed, [("new", "new"), ("new-pool", "new"), ("firewall", "new")]);
}

#[test]
fn failed_work_is_selected_by_its_own_names_or_its_hosts() {
    let changes = |edit: &dyn Fn(&mut Selection)| {
        let world = world().with(balancer("lb")).failure(failed_deletion("backend", "lb", Cause::Passing, 1));
        world.edit(|it| edit(&mut it.plan_request.selection)).changes().len()
    };
    assert_eq!(
        ["backend", "backend-request", "lb", "other"].map(|name| changes(&|it| it.only = word(name))),
        [1, 1, 1, 0]
    );
    assert_eq!(["backend", "balancer"].map(|kind| changes(&|it| it.kinds = word(kind))), [1, 0]);
}

#[test]
fn the_word_for_suspects_covers_only_want_of_proof() {
    let on_word = |world: World| {
        world.edit(|it| (it.plan_request.suspects, it.plan_request.selection.only) = (true, word("old"))).changes()
    };
    let suspects = || two_chains(unproven());
    assert_eq!(on_word(suspects()), ["delete old", "delete old-pool"]);
    assert_eq!(on_word(suspects().cluster("dead", gone()).now_with(part("old-pool").of("dead"))).len(), 2);
    assert_eq!(on_word(suspects().now_with(balancer("old").of("a").serving())), NOTHING);
    assert_eq!(on_word(suspects().tried(&remedy(Action::Delete, "old"), 3)), NOTHING);
    assert_eq!(on_word(suspects().now_with(part("old-pool").of("a").serving())), ["delete old"]);
    assert_eq!(on_word(suspects().now_with(address("old-pool").of("a").in_use())), ["delete old"]);
    let unmarked = || suspects().now_with(balancer("old").named_after("web"));
    assert_eq!(on_word(unmarked()).len(), 2);
    assert_eq!(on_word(unmarked().cluster("green", alive_but_unlisted())), NOTHING);
    assert!(!suspects().now_with(balancer("old").of("a").serving()).fix().finding("old-pool").unproven);
}

#[test]
fn an_event_finds_a_cluster_whose_name_is_cut_short_or_unknown() {
    let changes = |naming, name: &str| {
        let world = aftermath().with(balancer("lb").of("dead")).focus(Focus::Cluster(name.into()));
        world.edit(|it| it.inventory.clusters[0].naming = naming).changes().len()
    };
    let namings = [Naming::Whole, Naming::CutShort, Naming::Unknown];
    assert_eq!(namings.map(|naming| changes(naming, "dead-name-in-full")), [0, 1, 1]);
    assert_eq!(namings.map(|naming| changes(naming, "other")), [0, 0, 1]);
}

#[test]
fn a_finding_names_its_cluster_and_the_service_that_was_seen_with_it() {
    let web = Workload { shown: ["a".to_owned()].into(), ..service("web") };
    let world = world().cluster("red", running([web])).with(balancer("lb").of_service("red", "web")).seen_then(1);
    let of = |state| world.clone().cluster("red", state).fix().finding("lb").clone();
    assert_eq!(of(gone()).workload_name.as_deref(), Some("web"));
    let lives = [running([]), ClusterState::Deleting, gone()].map(|state| of(state).cluster.unwrap().life);
    assert!(matches!(lives, [Life::Living, Life::Deleting, Life::Gone(_)]));
}

#[test]
fn the_word_for_suspects_leaves_a_cluster_that_may_live_out_of_sight() {
    for (may_live, changes) in [(false, 5), (true, 0)] {
        let world = two_chains(ClusterState::Unproven { why: "it is not listed".to_owned() }).edit(|it| {
            it.inventory.clusters.iter_mut().for_each(|cluster| cluster.may_live = may_live);
            it.plan_request.suspects = true;
        });
        assert_eq!(world.changes().len(), changes);
    }
}
