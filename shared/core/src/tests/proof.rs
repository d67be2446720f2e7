//! Safety rule 1: proof, not absence.

use super::prelude::*;

fn balancer_of(state: ClusterState) -> World {
    world().cluster("red", state).with(balancer("lb").of_service("red", "web")).service_deleted("web", 60)
}

#[test]
fn the_balancer_of_a_deleted_cluster_is_orphaned() {
    let plan = balancer_of(gone()).fix();
    assert_eq!(plan.finding("lb").verdict, Orphaned);
    assert_eq!(plan.changes(), ["delete lb"]);
}

#[test]
fn a_cluster_that_is_merely_not_found_proves_nothing() {
    balancer_of(unproven()).assert_untouched("lb", Suspect);
    world().with(balancer("lb").of("unheard-of")).assert_untouched("lb", Suspect);
}

#[test]
fn a_failed_read_of_the_owner_keeps_the_resource_even_if_approved() {
    balancer_of(unreadable()).approved("lb", 0).assert_untouched("lb", Kept);
    balancer_of(alive_but_unlisted()).approved("lb", 0).assert_untouched("lb", Kept);
    balancer_of(unproven()).clusters_unread().approved("lb", 0).assert_untouched("lb", Kept);
}

#[test]
fn a_cluster_that_is_still_being_deleted_is_looked_at_again() {
    let world = balancer_of(ClusterState::Deleting);
    world.assert_untouched("lb", Kept);
    assert_eq!(world.fix().look_again, [("lb".into(), ago(-1))]);
}

#[test]
fn a_gap_holds_back_only_what_depends_on_it() {
    let world = aftermath().cluster("red", unreadable()).clusters_unread();
    let world = world.with(balancer("a").of("dead")).with(balancer("b").of("dead").unread());
    assert_eq!(world.with(balancer("c").of("red")).changes(), ["delete a"]);
}

#[test]
fn the_operator_may_vouch_for_a_cluster_by_any_of_its_names() {
    for word in ["red", "red-name", "red-tag"] {
        assert_eq!(balancer_of(unproven()).vouching_for(word).changes(), ["delete lb"], "{word}");
    }
}

#[test]
fn proof_is_stored_once_seen() {
    let later = balancer_of(gone()).seen_then(DAY).edit(|it| it.inventory.clusters.clear());
    assert_eq!(later.changes(), ["delete lb"]);
}

#[test]
fn stored_proof_is_dropped_when_the_cluster_is_seen_alive() {
    let revived = balancer_of(gone()).seen_then(1).cluster("red", running([service("web")])).seen_then(1);
    revived.cluster("red", unproven()).assert_untouched("lb", Suspect);
}

#[test]
fn a_service_is_gone_when_a_complete_list_of_its_own_cluster_lacks_it() {
    assert_eq!(balancer_of(running([service("other")])).changes(), ["delete lb"]);
    balancer_of(running([service("web")])).assert_untouched("lb", Kept);
}

#[test]
fn absence_from_another_clusters_list_proves_nothing() {
    balancer_of(alive_but_unlisted()).cluster("green", running([])).assert_untouched("lb", Kept);
}

#[test]
fn a_list_of_services_says_nothing_about_an_ingress() {
    let of_ingress = |state| {
        let lb = balancer("lb").of_any_named("red", WorkloadKind::Ingress, "web");
        world().cluster("red", state).with(lb).seen_then(60)
    };
    assert_eq!(of_ingress(running([])).changes(), ["delete lb"]);
    of_ingress(listed([], |list| list.kinds = [WorkloadKind::Service].into())).assert_untouched("lb", Kept);
}

#[test]
fn a_saved_list_proves_presence_and_never_absence() {
    let saved = |minutes| listed([], |list| list.saved_at = Some(ago(minutes)));
    balancer_of(saved(DAY)).assert_untouched("lb", Suspect);
    balancer_of(listed([service("web")], |list| list.saved_at = Some(ago(DAY)))).assert_untouched("lb", Kept);
    balancer_of(saved(31 * DAY)).assert_untouched("lb", Kept);
}

#[test]
fn a_part_of_unknown_age_that_a_saved_list_lacks_is_suspect_unless_something_uses_it() {
    let world = world().cluster("red", listed([], |list| list.saved_at = Some(ago(DAY))));
    let world = world.with(part("pool").of_service("red", "web").edit(|it| it.created = None)).seen_then(60);
    world.assert_untouched("pool", Suspect);
    assert!(!world.fix().finding("pool").unproven);
    let newer = balancer("lb").of_service("red", "web").aged(60);
    world.with(newer).uses("lb", "pool").approved("pool", 0).assert_untouched("pool", Kept);
}

#[test]
fn a_saved_list_cannot_rule_out_a_recreated_namesake() {
    let world = world().cluster("red", listed([], |list| list.saved_at = Some(ago(DAY))));
    let world = world.with(balancer("lb").of_any_named("red", WorkloadKind::Service, "web"));
    world.seen_then(60).assert_untouched("lb", Suspect);
}

#[test]
fn an_unmarked_and_unrecorded_resource_is_suspect() {
    aftermath().with(balancer("lb").named_after("web")).assert_untouched("lb", Suspect);
}

#[test]
fn a_record_of_its_service_later_proves_who_owned_an_unmarked_resource() {
    let earlier = world().cluster("red", running([service("web")])).with(balancer("lb").named_after("web"));
    assert_eq!(earlier.seen_then(1).cluster("red", gone()).changes(), ["delete lb"]);
}

#[test]
fn a_marked_resource_proves_who_owned_the_unmarked_parts_of_its_service() {
    let world = balancer_of(gone()).with(part("pool").named_after("web"));
    assert_eq!(world.changes(), ["delete lb", "delete pool"]);
}

#[test]
fn a_service_recorded_in_two_clusters_proves_neither_owner() {
    let earlier = world().cluster("a", running([service("web")])).cluster("b", running([service("web")]));
    let later = earlier.seen_then(1).cluster("a", gone()).cluster("b", alive_but_unlisted());
    later.with(balancer("lb").named_after("web")).assert_untouched("lb", Suspect);
}

#[test]
fn a_resource_that_was_not_all_read_ties_its_service_to_no_cluster() {
    let world = world().cluster("red", gone()).with(balancer("lb").of_service("red", "web").unread());
    world.with(part("pool").named_after("web")).assert_untouched("pool", Suspect);
}
