//! Safety rule 4: protection wins.

use super::prelude::*;

/// `lb` uses `pool`, which uses `check`.
fn chain_under(lb: Sketch) -> World {
    let parts = aftermath().with(part("pool").of("dead")).with(part("check").of("dead"));
    parts.with(lb).uses("lb", "pool").uses("pool", "check")
}

fn orphan() -> Sketch {
    balancer("lb").of("dead")
}

#[test]
fn an_unprotected_chain_goes() {
    assert_eq!(chain_under(orphan()).changes(), ["delete check", "delete lb", "delete pool"]);
}

#[test]
fn every_kind_of_protection_keeps_the_whole_chain_even_if_approved() {
    for world in [
        chain_under(orphan().protected(Protection::KeepMark)),
        chain_under(orphan().protected(Protection::Cloud)),
        chain_under(orphan()).keep_list("lb"),
        chain_under(orphan()).keep_list("lb-name"),
        chain_under(orphan()).edit(|it| it.memory.keep.extend(["lb".into()])),
        chain_under(orphan()).edit(|it| it.memory.keep.extend([" LB-Name".into()])),
        chain_under(orphan().edit(|it| it.aliases = ["Front".into()].into())).keep_list("fronT"),
        chain_under(orphan().at("203.0.113.7")).keep_list("203.0.113.7"),
    ] {
        let world = world.approved("lb", 0).approved("check", 0);
        world.assert_untouched("lb", Kept);
        world.assert_untouched("check", Kept);
    }
}

#[test]
fn a_protected_part_does_not_keep_its_user() {
    assert_eq!(chain_under(orphan()).keep_list("pool").changes(), ["delete lb"]);
}

#[test]
fn what_a_survivor_needs_stays_whatever_the_relation() {
    for relation in [Relation::Blocks, Relation::Needs, Relation::ProvenBy] {
        let world = chain_under(orphan()).with(balancer("live"));
        assert_eq!(world.edge(Edge::new("live".into(), relation, "pool".into())).changes(), ["delete lb"]);
    }
}

#[test]
fn a_user_outside_the_inventory_is_taken_to_stay() {
    assert_eq!(chain_under(orphan()).uses("elsewhere", "pool").changes(), ["delete lb"]);
}

#[test]
fn what_a_suspect_needs_is_only_suspect() {
    chain_under(balancer("lb").of("unheard-of")).assert_untouched("check", Suspect);
}

#[test]
fn what_unsnag_cannot_remove_keeps_its_parts() {
    let world = chain_under(orphan().edit(|it| it.removal = None));
    world.assert_untouched("lb", Suspect);
    world.assert_untouched("pool", Kept);
}

#[test]
fn a_protected_resource_is_not_deleted_on_intent() {
    let world = world().with(subnet("app").protected(Protection::KeepMark));
    world.approved("app", 0).assert_untouched("app", Kept);
}

#[test]
fn a_kept_or_unread_user_is_not_made_to_let_go() {
    let used_by = |app| world().with(security_list("extra")).with(app).can_detach("app", "extra").approved("extra", 0);
    used_by(subnet("app").protected(Protection::KeepMark)).assert_untouched("extra", Suspect);
    used_by(subnet("app")).keep_list("app").assert_untouched("extra", Suspect);
    used_by(subnet("app").unread()).assert_untouched("extra", Suspect);
    assert_eq!(used_by(subnet("app").protected(Protection::Cloud)).changes(), ["delete extra", "detach app"]);
}

#[test]
fn a_resource_listed_twice_is_one_resource() {
    let twice = || chain_under(orphan()).with(part("check").of("dead"));
    assert_eq!(twice().changes(), ["delete check", "delete lb", "delete pool"]);
    twice().keep_list("lb").assert_untouched("check", Kept);
}

#[test]
fn a_resource_whose_two_listings_differ_is_kept() {
    let marked = || orphan().protected(Protection::KeepMark);
    chain_under(orphan()).with(marked()).assert_untouched("lb", Kept);
    chain_under(marked()).with(orphan()).assert_untouched("lb", Kept);
}

#[test]
fn a_mark_is_the_whole_key_in_any_letter_case() {
    assert_eq!(["Unsnag-Keep ", "unsnag-keeper"].map(|key| is_mark(key, KEEP_MARK)), [true, false]);
}
