//! Safety rule 8: caps.

use std::collections::BTreeSet;

use super::prelude::*;

/// Each has a pool, and all share one firewall rule.
fn orphans(count: usize) -> World {
    (0..count).fold(aftermath().with(part("firewall").of("dead")), |world, n| {
        let (lb, pool) = (format!("lb{n}"), format!("pool{n}"));
        world.with(balancer(&lb).of("dead")).with(part(&pool).of("dead")).uses(&lb, &pool).uses(&lb, "firewall")
    })
}

fn begun(prefix: &str, count: usize) -> BTreeSet<String> {
    (0..count).map(|n| format!("{prefix}{n}")).collect()
}

fn capped(plan: &Plan, begun: &BTreeSet<String>) -> Option<CapExceeded> {
    over_cap(plan, Policy::default().caps, begun)
}

#[test]
fn a_run_may_have_25_chains_however_many_parts_they_have() {
    assert_eq!(capped(&orphans(25).fix(), &BTreeSet::new()), None);
    assert_eq!(capped(&orphans(26).fix(), &BTreeSet::new()), Some(CapExceeded::Run { chains: 26, cap: 25 }));
}

#[test]
fn a_day_may_have_200_chains() {
    assert_eq!(capped(&orphans(2).fix(), &begun("earlier", 198)), None);
    assert_eq!(capped(&orphans(2).fix(), &begun("earlier", 199)), Some(CapExceeded::Day { chains: 201, cap: 200 }));
}

#[test]
fn a_chain_that_was_begun_may_be_finished_on_a_full_day() {
    assert_eq!(capped(&orphans(2).fix(), &begun("lb", 210)), None);
}

#[test]
fn only_granted_changes_count() {
    let world = orphans(30).with(balancer("leaving").of("dead").leaving_for(1)).approved("lb0", 0);
    assert_eq!(world.run(Mode::Ask).chains(), ["lb0"].into());
}

#[test]
fn approving_each_resource_does_not_pass_the_cap() {
    let world = (0..26).fold(orphans(26), |world, n| world.approved(&format!("lb{n}"), 0));
    assert_eq!(capped(&world.fix(), &BTreeSet::new()), Some(CapExceeded::Run { chains: 26, cap: 25 }));
}

#[test]
fn the_headless_parts_of_one_service_are_one_chain_but_each_balancer_is_its_own() {
    let two = |kind: fn(&str) -> Sketch| {
        aftermath().with(kind("a").of_service("dead", "web")).with(kind("b").of_service("dead", "web"))
    };
    assert_eq!(two(part).fix().chains().len(), 1);
    assert_eq!(two(balancer).fix().chains().len(), 2);
}

#[test]
fn what_follows_a_wait_counts() {
    let world = aftermath().with(balancer("lb").leaving_for(1)).with(part("pool").of("dead")).uses("lb", "pool");
    assert_eq!(world.fix().chains(), ["pool"].into());
}
