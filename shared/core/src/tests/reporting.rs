//! What a plan lists, and in which words.

use super::prelude::*;

fn listed_ids(world: &World) -> Vec<String> {
    world.fix().findings.into_iter().map(|finding| finding.id.to_string()).collect()
}

#[test]
fn a_strangers_part_and_what_is_out_of_focus_are_not_listed() {
    let world = aftermath()
        .with(part("theirs"))
        .with(balancer("lb").of("dead"))
        .with(part("pool").of("dead"))
        .uses("lb", "pool");
    assert_eq!(listed_ids(&world), ["lb", "pool"]);
    assert_eq!(listed_ids(&world.focus(Focus::Cluster("other".into()))), NOTHING);
}

#[test]
fn advice_is_given_only_on_what_is_to_be_dealt_with() {
    let advised = |lb: Sketch| {
        aftermath().with(lb.edit(|it| it.advice = ["look".to_owned()].into())).fix().finding("lb").advice.len()
    };
    assert_eq!((advised(balancer("lb").of("dead")), advised(balancer("lb"))), (1, 0));
    let failure = Failure { advice: vec!["mend".to_owned()], ..failed_deletion("backend", "lb", Cause::Lasting, 1) };
    assert_eq!(world().with(balancer("lb")).failure(failure).fix().finding("backend").advice, ["mend"]);
}

#[test]
fn a_holders_owner_is_named() {
    let world = world().cluster("live", running([service("web")])).with(subnet("net")).blocked("net");
    let plan = world.with(balancer("lb").named_after("web")).uses("lb", "net").fix();
    assert_eq!(plan.blocked[0].holders[0].owner.as_ref().unwrap().to_string(), "Service web in cluster live-name");
}

#[test]
fn a_shared_price_is_saved_only_beyond_what_the_survivors_owe() {
    let tariff = Tariff {
        members: vec!["lb".into(), "live".into()],
        base_monthly_usd: 18.0,
        included: 1,
        further_monthly_usd: 7.0,
    };
    let plan = aftermath()
        .with(balancer("lb").of("dead"))
        .with(balancer("live"))
        .edit(|it| it.inventory.tariffs = vec![tariff])
        .fix();
    assert_eq!([plan.finding("lb").monthly_usd, plan.finding("live").monthly_usd], [7.0, 18.0]);
}

#[test]
fn a_cap_says_by_how_much_it_is_passed() {
    assert_eq!(
        CapExceeded::Run { chains: 26, cap: 25 }.to_string(),
        "the plan has 26 chains, over the cap of 25 a run"
    );
}
