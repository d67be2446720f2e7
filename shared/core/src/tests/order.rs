//! Steps follow the edges.

use super::prelude::*;

fn orphans(ids: &[&str]) -> World {
    ids.iter().fold(aftermath(), |world, id| world.with(part(id).of("dead")))
}

#[test]
fn each_step_follows_its_own_users_and_nothing_else() {
    let world = orphans(&["check", "pool", "rule", "firewall", "other"]);
    let plan = world.uses("rule", "pool").uses("rule", "firewall").uses("pool", "check").uses("other", "check").fix();
    assert_eq!(plan.before("delete rule"), NOTHING);
    assert_eq!(plan.before("delete other"), NOTHING);
    assert_eq!(plan.before("delete firewall"), ["delete rule"]);
    assert_eq!(plan.before("delete check"), ["delete other", "delete pool"]);
}

#[test]
fn edges_decide_the_order_and_kinds_do_not() {
    let plan = orphans(&["rule"]).with(balancer("lb").of("dead")).uses("rule", "lb").fix();
    assert_eq!(plan.before("delete lb"), ["delete rule"]);
}

#[test]
fn repeated_reflexive_and_dangling_edges_do_no_harm() {
    let plan = orphans(&["a", "b"]).uses("a", "b").uses("a", "b").uses("a", "a").uses("b", "missing").fix();
    assert_eq!(plan.changes(), ["delete a", "delete b"]);
    assert_eq!(plan.before("delete b"), ["delete a"]);
}

#[test]
fn a_cycle_stays_with_what_it_uses_while_its_users_go() {
    let world = orphans(&["head", "a", "b", "tail"]).uses("head", "a").uses("a", "b").uses("b", "a").uses("b", "tail");
    assert_eq!(world.approved("a", 0).approved("b", 0).changes(), ["delete head"]);
}

#[test]
fn every_member_of_a_cycle_is_reported_as_such() {
    let plan = orphans(&["a", "b", "c"]).uses("a", "b").uses("b", "c").uses("c", "a").fix();
    for id in ["a", "b", "c"] {
        assert_eq!((plan.finding(id).verdict, &plan.finding(id).reason), (Suspect, &Reason::InCycle), "{id}");
    }
}

#[test]
fn a_user_that_is_leaving_is_awaited_and_not_deleted_again() {
    let plan = orphans(&["pool"]).with(balancer("lb").of("dead").leaving_for(1)).uses("lb", "pool").fix();
    assert_eq!(plan.changes(), ["delete pool"]);
    assert_eq!(plan.before("delete pool"), ["wait for balancer lb-name to go"]);
    assert_eq!(plan.steps[0].remedy.key(), remedy(Action::Delete, "lb").key());
}

#[test]
fn a_deletion_that_hangs_is_reported_and_holds_its_parts() {
    let world = orphans(&["pool"]).with(balancer("lb").of("dead").leaving_for(30)).uses("lb", "pool");
    world.assert_untouched("lb", Stuck);
    world.assert_untouched("pool", Kept);
}

#[test]
fn a_step_knows_its_attachments_and_whether_its_target_is_busy() {
    let lb = balancer("lb").of("dead").edit(|it| {
        it.attachments.push(Attachment { id: "vnic".into(), kind: "vnic".to_owned() });
        it.busy_since = Some(ago(1));
    });
    let step = aftermath().with(lb).fix().steps.remove(0);
    assert_eq!((step.attachments, step.target_busy), (vec!["vnic".into()], true));
}

#[test]
fn a_mere_order_binds_what_goes_together_and_a_suspect_holds_no_orphan_back() {
    let waits = |first: Sketch, second: Sketch| {
        let world =
            aftermath().with(first).with(second).edge(Edge::new("first".into(), Relation::Precedes, "second".into()));
        !world.fix().before("delete second").is_empty()
    };
    let (orphan, suspect) = (|id| part(id).of("dead"), |id| part(id).named_after("web"));
    assert!(waits(orphan("first"), orphan("second")));
    assert!(waits(suspect("first"), suspect("second")));
    assert!(waits(orphan("first"), suspect("second")));
    assert!(!waits(suspect("first"), orphan("second")));
}

#[test]
fn what_is_leaving_is_waited_for_only_where_that_matters() {
    let waits = |world: World| world.fix().steps.iter().filter(|step| step.remedy.action == Action::Wait).count();
    let (strangers, orphan) = (|| balancer("lb").leaving_for(1), || balancer("lb").of("dead").leaving_for(1));
    assert_eq!(waits(aftermath().with(orphan())), 1);
    assert_eq!(waits(aftermath().with(strangers()).with(part("pool").of("dead")).uses("lb", "pool")), 1);
    assert_eq!(waits(aftermath().with(strangers()).with(part("pool")).uses("lb", "pool")), 0);
    assert_eq!(waits(aftermath().with(orphan()).focus(Focus::Cluster("other".into()))), 0);
}

#[test]
fn a_wait_takes_no_lock_and_offers_no_command() {
    let removal = Remedy { lock: Some("lb".into()), command: Some("rm".to_owned()), ..remedy(Action::Delete, "lb") };
    let mut plan = aftermath()
        .with(balancer("lb").of("dead").leaving_for(1).edit(|it| it.removal = Some(Box::new(removal))))
        .fix();
    let wait = plan.steps.remove(0).remedy;
    assert_eq!((wait.lock, wait.command), (None, None));
}

#[test]
fn a_busy_holder_is_not_changed_until_it_has_settled() {
    let is_held_back = |since: Option<i64>| {
        let world = world().with(security_list("list")).with(subnet("app").edit(|it| it.busy_since = since.map(ago)));
        world.can_detach("app", "list").approved("list", 0).fix().steps[0].target_busy
    };
    assert_eq!([None, Some(1)].map(is_held_back), [false, true]);
}

#[test]
fn the_parts_of_one_named_workload_count_once_against_the_caps() {
    let of_web = |id| part(id).of_any_named("dead", WorkloadKind::Ingress, "web");
    assert_eq!(aftermath().with(of_web("map")).with(of_web("check")).fix().chains().len(), 1);
}
