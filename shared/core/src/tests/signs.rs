//! The second key: no sign that anyone else uses it.

use super::prelude::*;

const GOES: [&str; 1] = ["delete lb"];

fn orphan() -> Sketch {
    balancer("lb").of_service("dead", "web").at("Lb.Example")
}

/// Its Service was deleted an hour ago, in the living cluster `red`.
fn abandoned(lb: Sketch) -> World {
    world().cluster("red", running([])).with(lb.of_service("red", "web")).service_deleted("web", 60)
}

fn showing(name: &str, address: &str) -> Workload {
    Workload { shown: [address.to_owned()].into(), ..service(name) }
}

fn holding_port(name: &str) -> Workload {
    Workload { node_ports: [30080].into(), ..service(name) }
}

fn behind(lb: Sketch, health: Health, probe: Probe, hosts: Hosts) -> Sketch {
    lb.edit(|it| it.usage.backends.push(Backends { health, probe, hosts, by_id: false, ports: [30080].into() }))
}

fn nodes(cluster: &str) -> Hosts {
    Hosts::Cluster(cluster.into())
}

fn verdict(world: World) -> Verdict {
    world.fix().finding("lb").verdict
}

fn signs(world: &World) -> Vec<String> {
    world.fix().finding("lb").signs.iter().map(ToString::to_string).collect()
}

#[test]
fn a_workload_that_shows_its_address_keeps_it_whatever_became_of_its_owner() {
    let owners = [gone(), unproven(), running([])];
    for state in owners {
        let world = world().cluster("dead", state).with(orphan()).vouching_for("dead").without_grace();
        assert_eq!(world.changes(), GOES);
        let world = world.cluster("green", running([showing("new", "lb.EXAMPLE")])).approved("lb", 0);
        world.assert_untouched("lb", Kept);
        assert_eq!(signs(&world), ["Service new in cluster green-name shows its address"]);
        assert!(world.candidates().is_empty());
    }
}

#[test]
fn asking_for_an_address_does_not_keep_what_holds_it() {
    assert_eq!(aftermath().with(orphan()).cluster("green", running([service_naming("lb.example")])).changes(), GOES);
}

#[test]
fn an_address_that_the_workload_has_through_its_own_balancer_is_only_a_doubt() {
    let own = balancer("own").of_service("green", "new").at("lb.example");
    aftermath()
        .with(orphan())
        .with(own)
        .cluster("green", running([showing("new", "lb.example")]))
        .assert_untouched("lb", Suspect);
}

#[test]
fn a_namesake_in_another_cluster_or_of_another_kind_is_not_its_owner() {
    let world = |kind, cluster| {
        let lb = balancer("lb").of_any_named("red", kind, "web").at("a");
        world().cluster("red", running([])).cluster(cluster, running([showing("web", "a")])).with(lb).without_grace()
    };
    world(WorkloadKind::Service, "green").assert_untouched("lb", Kept);
    world(WorkloadKind::Ingress, "red").assert_untouched("lb", Kept);
}

#[test]
fn a_living_service_that_shows_only_a_newer_balancer_makes_the_old_one_suspect() {
    let of = |shown: &[&str], age| {
        let web = Workload { shown: shown.iter().map(ToString::to_string).collect(), ..service("web") };
        let new = balancer("new").of_service("red", "web").at("new").aged(age);
        world().cluster("red", running([web])).with(balancer("lb").of_service("red", "web").at("old")).with(new)
    };
    of(&["new"], 60).assert_untouched("lb", Suspect);
    assert_eq!(of(&["new"], 60).candidates(), ["lb".into()].into());
    for shown in [&[][..], &["new", "old"], &["new", "elsewhere"], &["elsewhere"]] {
        of(shown, 60).assert_untouched("lb", Kept);
    }
    of(&["new"], 30 * DAY).assert_untouched("lb", Kept);
    of(&["new"], 60).now_with(balancer("lb").of_service("red", "web")).assert_untouched("lb", Kept);
}

#[test]
fn what_terraform_or_a_stack_manages_is_kept() {
    let in_state =
        |word: &str| aftermath().with(orphan()).edit(|it| it.policy.managed = [word.to_owned()].into_iter().collect());
    assert_eq!(in_state("other").changes(), GOES);
    let tagged = aftermath().with(orphan().edit(|it| it.usage.managed_by = Some("a stack".into())));
    for world in [in_state("lb"), in_state("lb-name"), tagged] {
        world.approved("lb", 0).assert_untouched("lb", Kept);
    }
}

#[test]
fn a_backend_that_passes_its_probe_makes_it_suspect_and_an_approval_still_deletes_it() {
    for health in [Health::Passing, Health::Unknown] {
        let world = abandoned(behind(orphan(), health, Probe::Workload, nodes("red")));
        world.assert_untouched("lb", Suspect);
        assert_eq!(world.approved("lb", 0).changes(), GOES);
    }
    assert_eq!(abandoned(behind(orphan(), Health::Failing, Probe::Workload, nodes("red"))).changes(), GOES);
}

#[test]
fn kube_proxy_says_nothing_only_on_the_nodes_of_a_cluster_that_was_read() {
    let on = |hosts, green| {
        verdict(abandoned(behind(orphan(), Health::Passing, Probe::KubeProxy, hosts)).cluster("green", green))
    };
    let saved = || listed([], |list| list.saved_at = Some(ago(1)));
    assert_eq!([nodes("red"), Hosts::Unknown, nodes("green")].map(|hosts| on(hosts, running([]))), [Orphaned; 3]);
    assert_eq!(
        [on(Hosts::Other, running([])), on(nodes("green"), alive_but_unlisted()), on(nodes("green"), saved())],
        [Suspect; 3]
    );
    assert_eq!(verdict(aftermath().with(behind(orphan(), Health::Passing, Probe::KubeProxy, Hosts::Unknown))), Suspect);
    assert_eq!(on(Hosts::Unknown, alive_but_unlisted()), Suspect);
    assert_eq!([10256, 10255].map(Probe::of_port), [Probe::KubeProxy, Probe::Workload]);
}

#[test]
fn the_default_backend_says_nothing() {
    let world = abandoned(behind(orphan(), Health::Passing, Probe::DefaultBackend, nodes("red")));
    assert_eq!(world.cluster("red", running([holding_port("default")])).changes(), GOES);
}

#[test]
fn a_service_that_holds_its_node_port_counts_only_in_the_cluster_of_its_backends() {
    let of = |health, probe, hosts| {
        verdict(abandoned(behind(orphan(), health, probe, hosts)).cluster("green", running([holding_port("new")])))
    };
    assert_eq!([nodes("green"), Hosts::Unknown].map(|hosts| of(Health::Failing, Probe::Workload, hosts)), [Suspect; 2]);
    assert_eq!([nodes("red"), Hosts::Other].map(|hosts| of(Health::Failing, Probe::Workload, hosts)), [Orphaned; 2]);
    let by_kube_proxy = [Health::Passing, Health::Failing].map(|health| of(health, Probe::KubeProxy, Hosts::Unknown));
    assert_eq!(by_kube_proxy, [Suspect, Orphaned]);
}

#[test]
fn a_machine_that_someone_registered_counts_while_it_is_down() {
    let stopped =
        |lb, hosts| behind(lb, Health::Failing, Probe::Workload, hosts).edit(|it| it.usage.backends[0].by_id = true);
    let verdicts = [Hosts::Other, nodes("green"), nodes("red"), Hosts::Unknown]
        .map(|hosts| verdict(abandoned(stopped(orphan(), hosts))));
    assert_eq!(verdicts, [Suspect, Suspect, Orphaned, Orphaned]);
    assert_eq!(signs(&world().with(stopped(balancer("lb").named_after("web"), nodes("green")))), NOTHING);
}

#[test]
fn a_custom_name_counts_until_it_is_seen_with_its_workload() {
    let named = || orphan().edit(|it| it.usage.custom_name = true);
    abandoned(named()).seen_then(DAY).assert_untouched("lb", Suspect);
    let seen = abandoned(named()).cluster("red", running([service("web")])).seen_then(100 * DAY);
    assert_eq!(seen.cluster("red", running([])).seen_then(60).changes(), GOES);

    let of_group = |workload| {
        world().cluster("red", running([workload])).with(named().of("red")).seen_then(1).cluster("red", gone())
    };
    assert_eq!(of_group(showing("member", "lb.example")).changes(), GOES);
    of_group(service("member")).assert_untouched("lb", Suspect);
}

#[test]
fn an_imported_balancer_is_suspect() {
    aftermath().with(orphan().edit(|it| it.usage.imported = true)).assert_untouched("lb", Suspect);
}

#[test]
fn an_unread_neighbour_holds_back_only_what_it_could_have_adopted() {
    let beside = |state, network: Option<&str>, adoptable| {
        let lb = orphan().edit(|it| (it.usage.adoptable, it.network) = (adoptable, Some("vpc".into())));
        let world = aftermath().with(lb).cluster("green", state);
        verdict(world.edit(|it| it.inventory.clusters[1].network = network.map(Into::into)))
    };
    let saved = listed([], |list| list.saved_at = Some(ago(1)));
    let skipped = ClusterState::Alive(Workloads::Unread { why: String::new(), skipped: true });
    assert_eq!([alive_but_unlisted(), saved].map(|state| beside(state, Some("vpc"), true)), [Suspect; 2]);
    assert_eq!([running([]), skipped].map(|state| beside(state, Some("vpc"), true)), [Orphaned; 2]);
    assert_eq!([None, Some("other")].map(|network| beside(alive_but_unlisted(), network, true)), [Suspect, Orphaned]);
    assert_eq!(beside(alive_but_unlisted(), Some("vpc"), false), Orphaned);
}

#[test]
fn signs_outlast_an_outage_by_thirty_days() {
    let of_green = |workload| aftermath().with(orphan()).cluster("green", running([workload]));
    let managed = aftermath().with(orphan().edit(|it| it.usage.managed_by = Some("a stack".into())));
    let by_port =
        of_green(holding_port("new")).now_with(behind(orphan(), Health::Failing, Probe::Workload, nodes("green")));
    for world in [
        of_green(showing("new", "lb.example")),
        of_green(service("web")),
        managed,
        by_port,
        aftermath().with(orphan().serving()),
    ] {
        let after =
            |minutes| world.clone().seen_then(minutes).now_with(orphan()).cluster("green", alive_but_unlisted());
        after(30 * DAY - 1).assert_untouched("lb", Suspect);
        assert_eq!(after(1).approved("lb", 0).changes(), GOES);
        assert_eq!(after(30 * DAY).changes(), GOES);
        assert!(after(30 * DAY).seen_then(0).memory.signs.is_empty());
    }
}

#[test]
fn what_came_from_the_owner_itself_is_not_remembered() {
    let web = Workload { node_ports: [30080].into(), ..showing("web", "lb.example") };
    let serving = || behind(orphan(), Health::Passing, Probe::Workload, nodes("dead"));
    for lb in [serving(), serving().of("dead"), serving().of_any_named("dead", WorkloadKind::Service, "web")] {
        let alive = world().cluster("dead", running([web.clone()])).with(lb).seen_then(1);
        assert_eq!(alive.cluster("dead", gone()).now_with(orphan()).changes(), GOES);
    }
}

#[test]
fn health_of_unknown_origin_is_remembered_from_five_minutes_after_the_owner_went() {
    let cluster_went = |minutes| ClusterState::Gone(Proof { evidence: String::new(), at: Some(ago(minutes)) });
    let then_down = |world: World, lb: Sketch| verdict(world.seen_then(60).now_with(lb));
    let of_cluster =
        |minutes| then_down(world().cluster("dead", cluster_went(minutes)).with(orphan().serving()), orphan());
    let of_service = |minutes| {
        then_down(abandoned(orphan().serving()).service_deleted("web", minutes), orphan().of_service("red", "web"))
    };
    assert_eq!([4, 5].map(of_cluster), [Orphaned, Suspect]);
    assert_eq!([4, 5].map(of_service), [Orphaned, Suspect]);
    // It was seen while the cluster could not be, and the cluster turns out to have lived then.
    let hidden = world().cluster("dead", unproven()).with(orphan().serving()).seen_then(60);
    assert_eq!(then_down(hidden.now_with(orphan()).cluster("dead", cluster_went(-30)), orphan()), Orphaned);
}

#[test]
fn a_clusters_deletion_does_not_excuse_health_that_outlived_its_service() {
    let went = ClusterState::Gone(Proof { evidence: String::new(), at: Some(ago(-30)) });
    let down = || orphan().of_service("red", "web");
    let later = |lb| verdict(abandoned(lb).seen_then(60).now_with(down()).cluster("red", went.clone()));
    assert_eq!([orphan(), orphan().serving()].map(later), [Orphaned, Suspect]);
}

#[test]
fn health_just_after_the_services_deletion_raises_no_alarm_and_deletes_nothing() {
    let after = |minutes| abandoned(orphan().serving()).service_deleted("web", minutes);
    after(4).assert_untouched("lb", Waiting);
    after(4).without_grace().assert_untouched("lb", Suspect);
    after(5).approved("lb", 0).assert_untouched("lb", Suspect);
    after(4)
        .now_with(orphan().of_service("red", "web").edit(|it| it.usage.imported = true))
        .assert_untouched("lb", Suspect);
}

#[test]
fn the_reason_lists_every_sign() {
    let world =
        aftermath().with(orphan().serving()).seen_then(DAY).now_with(orphan().edit(|it| it.usage.imported = true));
    assert_eq!(
        world.fix().finding("lb").reason.to_string(),
        "an ingress controller has imported it, and it has healthy backends (last seen on 2027-01-15), though its \
         cluster dead-name is gone: its state is DELETED"
    );
}

#[test]
fn a_new_sign_voids_an_approval_and_a_known_one_does_not() {
    let approved = |lb| world().with(lb).with(part("pool").of("dead")).uses("lb", "pool").approved("lb", 0);
    let changes = |shown: World, now: World| {
        let World { inventory, memory, policy, plan_request, now } = &now;
        let mut later = plan(PlanningInput { inventory, memory, policy, plan_request, now: *now });
        later.void_approvals_since(&shown.fix());
        permit(later, Mode::Fix).changes().len()
    };
    let (quiet, serving) = (|| approved(orphan()), || approved(orphan().serving()));
    let was_serving = || serving().seen_then(1).now_with(orphan());
    assert_eq!([changes(quiet(), serving()), changes(was_serving(), serving())], [0, 0]);
    assert_eq!(changes(approved(orphan().edit(|it| it.usage.imported = true)), serving()), 0);
    assert_eq!([changes(serving(), serving()), changes(serving(), was_serving()), changes(quiet(), quiet())], [2; 3]);
}

#[test]
fn nothing_proves_a_cluster_gone_that_may_be_a_living_one() {
    let disputed = |world: World| world.edit(|it| it.inventory.clusters[0].could_be = Some("green".into()));
    disputed(aftermath().with(orphan())).vouching_for("dead").assert_untouched("lb", Suspect);
    let proven_earlier = disputed(aftermath().with(orphan()).seen_then(1)).seen_then(1);
    assert_eq!(proven_earlier.fix().finding("lb").cluster.as_ref().unwrap().life, Life::Unknown);
    proven_earlier.cluster("dead", unproven()).assert_untouched("lb", Suspect);
}

#[test]
fn an_unmarked_balancer_goes_with_its_likely_cluster_only_on_the_operators_word() {
    let lb = || balancer("lb").named_after("web").edit(|it| it.likely_cluster = Some("dead".into()));
    let vouched = || aftermath().with(lb()).vouching_for("dead-name");
    aftermath().with(lb()).assert_untouched("lb", Suspect);
    assert_eq!(vouched().changes(), GOES);
    vouched().clusters_unread().assert_untouched("lb", Kept);
    vouched().cluster("green", alive_but_unlisted()).assert_untouched("lb", Suspect);
    let living = world().cluster("dead", running([])).with(lb());
    assert!(matches!(living.fix().finding("lb").reason, Reason::Unmarked { .. }));
}

#[test]
fn only_what_could_go_is_a_candidate() {
    let world = aftermath().cluster("red", running([service("web")])).cluster("shut", alive_but_unlisted());
    let world = world.with(balancer("orphan").of("dead")).with(balancer("in-grace").of_service("red", "old"));
    let world =
        world.with(balancer("alive").of_service("red", "web")).with(balancer("unknown").of_service("shut", "db"));
    let world = world.with(balancer("own")).with(balancer("unread").of("dead").unread());
    assert_eq!(world.candidates(), ["in-grace".into(), "orphan".into()].into());
}

#[test]
fn a_managed_part_makes_all_that_leads_to_it_suspect_and_outlasts_a_yes() {
    let managed = || part("pool").of("dead").edit(|it| it.usage.managed_by = Some("a stack".into()));
    let chain = || aftermath().with(orphan()).with(part("map").of("dead")).with(managed()).uses("lb", "map");
    let world = chain().uses("map", "pool");
    world.clone().assert_untouched("lb", Suspect);
    assert_eq!(world.clone().approved("lb", 0).changes(), ["delete lb", "delete map"]);
    assert_eq!(signs(&world.clone().seen_then(1)), ["a stack manages its part pool-name"]);
    world.seen_then(1).now_with(part("pool").of("dead")).assert_untouched("lb", Suspect);
    assert_eq!(chain().edge(Edge::new("map".into(), Relation::Needs, "pool".into())).changes().len(), 2);
}

#[test]
fn a_protected_balancer_casts_doubt_on_the_others_of_its_workload() {
    let beside = |sibling: Sketch| aftermath().with(orphan()).with(sibling).keep_list("other.");
    beside(balancer("other").of_service("dead", "web")).assert_untouched("lb", Suspect);
    assert_eq!(beside(balancer("other").of_service("dead", "db")).changes(), GOES);
    assert_eq!(beside(part("other").of_service("dead", "web")).changes(), GOES);
}

#[test]
fn a_certificate_that_a_living_workload_asks_for_is_suspect() {
    for (asked_for, expected) in [("lb-name", Verdict::Suspect), ("another", Verdict::Orphaned)] {
        let shop = Workload { certificates: [asked_for.to_owned()].into(), ..service("shop") };
        assert_eq!(verdict(abandoned(balancer("lb")).cluster("green", running([shop]))), expected);
    }
}

#[test]
fn a_saved_inventory_keeps_its_signs_also_in_their_older_form() {
    let world = abandoned(behind(balancer("lb"), Health::Passing, Probe::Workload, nodes("red")));
    let serving = &world.inventory.resources[0];
    let read = |saved: &serde_json::Value| serde_json::from_value::<crate::Resource>(saved.clone()).unwrap();
    let mut saved = serde_json::to_value(serving).unwrap();
    assert_eq!(read(&saved).usage, serving.usage);

    saved.as_object_mut().unwrap().remove("usage");
    assert!(serde_json::to_value(read(&saved)).unwrap().get("usage").is_none());
    for (flag, backends) in [(true, vec![Backends::serving()]), (false, vec![])] {
        saved["serving"] = flag.into();
        assert_eq!(read(&saved).usage.backends, backends);
    }
}

#[test]
fn a_service_of_the_same_cluster_holds_the_port_while_the_nodes_are_stopped() {
    let lb = behind(balancer("lb"), Health::Failing, Probe::KubeProxy, Hosts::Unknown).of_service("red", "web");
    let world = world().cluster("red", running([holding_port("restored")])).with(lb).service_deleted("web", 60);
    assert_eq!(verdict(world), Verdict::Suspect);
}
