//! Safety rule 2: exact ownership.

use super::prelude::*;

#[test]
fn what_kubernetes_did_not_make_is_kept_even_if_approved() {
    aftermath().with(balancer("lb")).approved("lb", 0).assert_untouched("lb", Kept);
}

#[test]
fn attached_is_not_owned() {
    let world = aftermath().with(balancer("lb").of("dead")).with(part("own").of("dead")).with(part("office"));
    assert_eq!(world.uses("lb", "own").uses("lb", "office").changes(), ["delete lb", "delete own"]);
}

#[test]
fn ids_match_whole_and_never_by_prefix() {
    aftermath().with(balancer("lb").of("dead-2")).assert_untouched("lb", Suspect);
    let world = world().cluster("red", unproven()).with(balancer("lb").of("red"));
    world.vouching_for("re").vouching_for("red-2").assert_untouched("lb", Suspect);
}

#[test]
fn a_service_of_the_same_name_does_not_keep_what_bears_another_uid() {
    let world = world().cluster("red", running([Workload { uid: uid("new"), ..service("web") }]));
    let world = world.with(balancer("old").of_service("red", "web")).with(balancer("new").of_service("red", "new"));
    assert_eq!(world.seen_then(10).changes(), ["delete old"]);
}

#[test]
fn a_living_uid_outranks_a_dead_clusters_mark() {
    let world = aftermath().cluster("green", running([service("web")]));
    world.with(balancer("lb").of_service("dead", "web")).assert_untouched("lb", Kept);
}

#[test]
fn ownership_by_name_passes_to_a_namesake_of_the_same_kind_in_the_same_cluster() {
    let of = |id, cluster, kind| balancer(id).of_any_named(cluster, kind, "web");
    let world = world().cluster("red", running([service("web")])).cluster("green", running([]));
    let world = world
        .with(of("taken-over", "red", WorkloadKind::Service))
        .with(of("other-kind", "red", WorkloadKind::Ingress))
        .with(of("other-cluster", "green", WorkloadKind::Service));
    assert_eq!(world.seen_then(10).changes(), ["delete other-cluster", "delete other-kind"]);
}

#[test]
fn what_is_younger_than_the_deletion_is_a_successors() {
    assert_eq!(aftermath().with(balancer("lb").of("dead").aged(DAY + 1)).changes(), ["delete lb"]);
    let later = aftermath().with(balancer("lb").of("dead").aged(DAY - 1));
    later.assert_untouched("lb", Suspect);
    later.clone().vouching_for("dead").assert_untouched("lb", Suspect);
    assert!(!later.fix().finding("lb").unproven);
    assert_eq!(later.clone().approved("lb", 0).changes(), ["delete lb"]);
    later.clone().clusters_unread().approved("lb", 0).assert_untouched("lb", Kept);
    later.cluster("green", alive_but_unlisted()).approved("lb", 0).assert_untouched("lb", Kept);
}

#[test]
fn an_undated_deletion_is_dated_by_its_first_sighting() {
    let undated = ClusterState::Gone(Proof { evidence: "it is not listed".to_owned(), at: None });
    let later = world().cluster("dead", undated).seen_then(60);
    later.with(balancer("lb").of("dead").aged(-30)).assert_untouched("lb", Suspect);
}

#[test]
fn the_operators_word_does_not_outrank_a_living_cluster() {
    let world = world().cluster("red", running([])).with(part("firewall").of("red"));
    world.vouching_for("red").seen_then(60).assert_untouched("firewall", Kept);
}

#[test]
fn a_living_namesake_voids_the_operators_word_by_name_but_not_by_id() {
    let world = world().cluster_called("shop", "old", unproven()).cluster_called("shop", "new", running([]));
    let world = world.with(balancer("lb").of("old"));
    world.clone().vouching_for("shop").assert_untouched("lb", Suspect);
    assert_eq!(world.vouching_for("old").changes(), ["delete lb"]);
}

#[test]
fn a_terminating_service_still_owns_its_balancer() {
    for (minutes, verdict) in [(29, Kept), (30, Suspect)] {
        let web = Workload { terminating_since: Some(ago(minutes)), ..service("web") };
        let world = world().cluster("red", running([web])).with(balancer("lb").of_service("red", "web"));
        world.approved("lb", 0).assert_untouched("lb", verdict);
    }
}

#[test]
fn a_run_about_one_cluster_leaves_other_orphans_and_what_they_need() {
    let world = aftermath().cluster("other", gone()).focus(Focus::Cluster("dead".into()));
    let world = world.with(balancer("a").of("dead")).with(balancer("b").of("other")).with(part("shared").of("dead"));
    assert_eq!(world.uses("b", "shared").changes(), ["delete a"]);
}

#[test]
fn a_run_about_one_resource_takes_its_parts_along() {
    let world = aftermath().with(balancer("a").of("dead")).with(balancer("b").of("dead")).with(part("pool").of("dead"));
    let world = world.uses("a", "pool").focus(Focus::Resources(["a".into()].into()));
    assert_eq!(world.changes(), ["delete a", "delete pool"]);
}

#[test]
fn a_uid_reads_the_same_however_a_controller_spells_it() {
    let whole = ServiceUid::parse("0A1B2C3D-0000-4000-8000-00000000ABCD");
    assert_eq!(whole.as_ref().map(ServiceUid::as_str), Some("0a1b2c3d00004000800000000000abc"));
    assert_eq!(ServiceUid::parse("0a1b2c3d00004000800000000000abc"), whole);
    assert_eq!(ServiceUid::parse("0a1b2c3d00004000800000000000ab"), None);
    assert_eq!(ServiceUid::parse("za1b2c3d00004000800000000000abc"), None);
}

#[test]
fn what_was_made_at_the_moment_of_the_deletion_is_still_the_dead_clusters() {
    assert_eq!(aftermath().with(balancer("lb").of("dead").aged(DAY)).changes(), ["delete lb"]);
}

#[test]
fn an_event_finds_its_cluster_by_any_of_its_names() {
    let changes =
        |word: &str| aftermath().with(balancer("lb").of("dead")).focus(Focus::Cluster(word.into())).changes().len();
    assert_eq!(["dead", "dead-name", "dead-tag", "other"].map(changes), [1, 1, 1, 0]);
}

#[test]
fn what_a_node_left_goes_once_the_node_has_and_only_for_its_own_clusters_event() {
    let changes = |gone, word: &str| {
        let claim = Claim::Node { node: "i-1".into(), gone, cluster: Some("dead".into()) };
        aftermath().with(part("nic").edit(|it| it.claim = claim)).focus(Focus::Cluster(word.into())).changes().len()
    };
    assert_eq!([changes(true, "dead"), changes(false, "dead"), changes(true, "other")], [1, 0, 0]);
}
