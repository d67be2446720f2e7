//! Properties that hold in every world.

mod generate;
mod oracle;

use std::cell::RefCell;
use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestCaseResult, TestRunner};

use super::prelude::*;
use generate::{CLUSTERS, IDS, any_world};
use oracle::{Ground, Oracle};

fn for_all<S: Strategy>(cases: u32, inputs: S, property: impl Fn(S::Value) -> TestCaseResult) {
    let config = Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    if let Err(failure) = TestRunner::new(config).run(&inputs, property) {
        panic!("{failure}");
    }
}

#[test]
fn every_granted_change_has_a_ground_and_every_ground_is_reached() {
    let reached = RefCell::new(BTreeMap::<Ground, usize>::new());
    for_all(3000, any_world(), |world| {
        let plan = &world.fix();
        for step in plan.granted_changes() {
            let ground = Oracle { world: &world, plan }.ground(step);
            let ground = ground.map_err(|why| TestCaseError::fail(format!("{}, but {why}", step.remedy.summary)))?;
            *reached.borrow_mut().entry(ground).or_default() += 1;
        }
        Ok(())
    });
    let reached = reached.into_inner();
    println!("{reached:?}");
    assert!(
        reached.len() == Ground::Approval as usize + 1 && reached.values().all(|&count| count >= 10),
        "{reached:?}"
    );
}

#[test]
fn a_proven_orphan_that_nothing_protects_or_uses_is_deleted() {
    for_all(300, any_world(), |world| {
        let world = world.focus(Focus::Everything).edit(|it| it.inventory.failures.clear());
        let world = world.edit(|it| it.memory.failed_attempts.clear());
        let plan = &world.fix();
        let oracle = Oracle { world: &world, plan };
        for it in world.inventory.resources.iter().filter(|it| oracle.orphaned(it).is_ok()) {
            let plain = it.presence == Presence::Settled && it.unread.is_none() && it.removal.is_some();
            let free = it.protection.is_none() && !oracle.is_kept(it) && oracle.users(it).next().is_none();
            let others = || world.inventory.resources.iter().filter(|other| other.id != it.id);
            let has_a_part = world.inventory.edges.iter().any(|edge| edge.user == it.id);
            let unused = !(oracle.is_serving(it)
                || oracle.is_anothers(it)
                || has_a_part && others().any(|other| other.usage.managed_by.is_some())
                || others().any(|other| {
                    other.claim.workload() == it.claim.workload()
                        && (other.protection.is_some() || oracle.is_kept(other))
                }));
            if plain && free && unused && oracle.is_of_age(it) && !matches!(it.role, Role::Address { .. }) {
                prop_assert!(plan.granted_changes().any(|step| step.remedy.target == it.id), "{} stays", it.id);
            }
        }
        Ok(())
    });
}

#[test]
fn each_mode_permits_no_more_than_the_next_and_report_mode_nothing() {
    for_all(300, any_world(), |mut world| {
        prop_assert!(world.run(Mode::Report).steps.iter().all(|step| step.permission == Permission::Withheld));
        let fixed = world.changes();
        prop_assert!(world.run(Mode::Ask).changes().iter().all(|change| fixed.contains(change)));
        world.plan_request.intents.retain(|intent| intent.source != Source::Operator);
        prop_assert_eq!(world.run(Mode::Ask).changes(), NOTHING);
        Ok(())
    });
}

#[test]
fn steps_form_an_acyclic_graph_that_follows_the_edges() {
    for_all(500, any_world(), |world| {
        let steps = world.fix().steps;
        let edges = || world.inventory.edges.iter().filter(|edge| edge.user != edge.used);
        for (index, step) in steps.iter().enumerate() {
            prop_assert!(step.after.iter().all(|&before| before < index));
            prop_assert!(steps[..index].iter().all(|earlier| earlier.remedy.key() != step.remedy.key()));
            let before = || step.after.iter().map(|&before| &steps[before]);
            let holds = || edges().filter(|edge| edge.used == step.remedy.target);
            prop_assert!(before().all(|earlier| holds().any(|edge| edge.user == earlier.remedy.target)));
            if step.remedy.action == Action::Delete {
                prop_assert!(holds().all(|edge| before().any(|earlier| earlier.remedy.target == edge.user)));
            }
            if step.permission == Permission::Granted {
                prop_assert!(before().all(|earlier| earlier.permission == Permission::Granted));
            }
        }
        Ok(())
    });
}

/// One thing may take a deletion's place: when a host no longer goes, failed work on its parts matters again.
fn grants_no_more(world: &World, cautious: &World) -> TestCaseResult {
    let before = world.fix();
    let went = |id: &ResourceId| before.steps.iter().any(|step| step.remedy.target == *id);
    for step in cautious.fix().granted_changes() {
        let was_granted = before.granted_changes().any(|old| old.remedy == step.remedy);
        let mut on_parts = world.inventory.failures.iter().filter(|failure| failure.subject != failure.host);
        let replaces_a_deletion = on_parts.any(|failure| failure.subject == step.finding && went(&failure.host));
        prop_assert!(was_granted || replaces_a_deletion, "{} is new", step.remedy.summary);
    }
    Ok(())
}

#[test]
fn a_gap_never_adds_a_change() {
    for_all(500, any_world(), |mut world| {
        // The operator's word is meant to stand in for a cluster that cannot be read.
        world.plan_request.gone.clear();
        // A suspect may be approved, and a gap can be what makes it one.
        world.plan_request.intents.retain(|intent| intent.source != Source::Operator);
        // An unread cluster holds back only its own resources, so its workloads' status is no part of this.
        world.inventory.resources.iter_mut().for_each(|it| it.usage.addresses.clear());
        grants_no_more(&world, &world.clone().clusters_unread())?;
        for (cluster, id) in world.inventory.clusters.iter().zip(CLUSTERS) {
            grants_no_more(&world, &world.clone().cluster(id, unreadable()))?;
            if matches!(cluster.state, ClusterState::Alive(_)) {
                grants_no_more(&world, &world.clone().cluster(id, alive_but_unlisted()))?;
            }
        }
        Ok(())
    });
}

#[test]
fn an_unread_resource_a_keep_mark_or_a_living_user_never_adds_a_change() {
    for_all(500, (any_world(), select(&IDS[..])), |(world, id)| {
        let it = || Sketch(world.inventory.resources.iter().find(|it| it.id.as_str() == id).unwrap().clone());
        grants_no_more(&world, &world.clone().now_with(it().unread()))?;
        grants_no_more(&world, &world.clone().now_with(it().protected(Protection::KeepMark)))?;
        grants_no_more(&world, &world.clone().keep_list(id))?;
        grants_no_more(&world, &world.clone().now_with(it().serving()))?;
        grants_no_more(&world, &world.clone().with(balancer("living")).uses("living", id))
    });
}

#[test]
fn a_plan_removes_only_candidates_of_the_controllers_resources() {
    for_all(500, any_world(), |world| {
        let candidates = world.candidates();
        for step in world.fix().steps.iter().filter(|step| step.remedy.action == Action::Delete) {
            let target = world.inventory.resources.iter().find(|it| it.id == step.remedy.target);
            if target.is_some_and(|it| matches!(it.claim, Claim::Controller { .. })) {
                prop_assert!(candidates.contains(&step.remedy.target), "{} is no candidate", step.remedy.target);
            }
        }
        Ok(())
    });
}

fn shuffle<T>(items: &mut [T], picks: &[usize]) {
    for (at, pick) in (0..items.len()).zip(picks.iter().cycle()) {
        items.swap(at, pick % (at + 1));
    }
}

#[test]
fn the_order_of_the_input_does_not_change_the_plan() {
    for_all(500, (any_world(), any::<[usize; 16]>()), |(mut world, picks)| {
        let plan = world.fix();
        shuffle(&mut world.inventory.resources, &picks);
        shuffle(&mut world.inventory.edges, &picks);
        shuffle(&mut world.inventory.failures, &picks);
        shuffle(&mut world.inventory.clusters, &picks);
        shuffle(&mut world.plan_request.intents, &picks);
        for cluster in &mut world.inventory.clusters {
            if let ClusterState::Alive(Workloads::Listed(list)) = &mut cluster.state {
                shuffle(&mut list.items, &picks);
            }
        }
        prop_assert_eq!(world.fix(), plan);
        Ok(())
    });
}
