//! In random worlds, and with reads that fail: whatever unsnag says will work, the simulator accepts.

mod aws;
mod gcp;
mod oci;

use fastrand::Rng;
use serde_json::{Value, json};
use unsnag_app::{Reach, Request};
use unsnag_core::MoveKind;
use unsnag_e2e::Rig;
use unsnag_engine::Clearance;

use super::holders::explain;
use super::{deletion, plan};

/// One cloud's part in the game.
trait Ground {
    /// Patterns for some of the reads.
    const READS: &[&str];
    /// With the names of what may be asked about.
    fn world(chance: &mut Rng) -> (Value, Vec<String>);
    fn id(_rig: &Rig, name: &str) -> String {
        name.to_owned()
    }
    /// Whether the simulator accepts the deletion. `command` is what unsnag printed for it.
    async fn delete(rig: &Rig, id: &str, command: Option<&str>) -> bool;
}

/// Each of these, or not.
fn some(chance: &mut Rng, likelihood: f64, parts: Vec<Vec<(&'static str, Value)>>) -> Vec<(&'static str, Value)> {
    parts.into_iter().filter(|_| chance.f64() < likelihood).flatten().collect()
}

fn section(parts: &[(&'static str, Value)]) -> Value {
    let mut section = json!({});
    for (collection, part) in parts {
        section[collection] =
            Value::from_iter(section[collection].as_array().into_iter().flatten().chain([part]).cloned());
    }
    section
}

#[derive(Debug, Default)]
struct Promises {
    free: usize,
    orders: usize,
    plans: usize,
    withheld: usize,
}

async fn play<G: Ground>() {
    let seeds = if std::env::var_os("UNSNAG_SOAK").is_some() { 3_000 } else { 120 };
    let mut promises = Promises::default();
    for seed in 0..seeds {
        let mut chance = Rng::with_seed(seed);
        let (world, names) = G::world(&mut chance);
        let rig = Rig::new(world.clone(), "").await;
        let ids = Vec::from_iter(names.iter().map(|name| G::id(&rig, name)));
        if chance.u8(..4) == 0 {
            rig.sim.add_fault(json!({"match": chance.choice(G::READS), "status": chance.choice([403, 503])}));
        }
        let story = format!("seed {seed}: {world}");
        match seed % 3 {
            0 => {
                a_plan::<G>(&rig, Vec::from_iter(ids.into_iter().filter(|_| chance.bool())), &mut promises, &story)
                    .await
            }
            // The first is the network, which most can hold.
            1 => one_resource::<G>(&rig, &ids[0], &mut promises, &story).await,
            _ => one_resource::<G>(&rig, &ids[chance.usize(..ids.len())], &mut promises, &story).await,
        }
    }
    println!("{promises:?}");
    let Promises { free, orders, plans, withheld } = promises;
    assert!([free, orders, plans, withheld].iter().all(|count| *count >= 3), "too few of some: {promises:?}");
}

/// What `explain` and `wait` say.
async fn one_resource<G: Ground>(rig: &Rig, id: &str, promises: &mut Promises, story: &str) {
    let report = explain(rig, id).await;
    let Some(blocked) = report.blocked.first() else { return assert!(!report.errors.is_empty(), "{story}") };
    if blocked.state().contains("will work") {
        promises.free += 1;
        assert!(G::delete(rig, id, None).await, "{id} is not free in {story}");
    } else if blocked.order_heading().is_some_and(|heading| heading.contains(" work")) {
        // How a living resource lets go is its owner's choice, so the game cannot make that move.
        if blocked.moves.iter().any(|step| step.action == MoveKind::Update) {
            return;
        }
        promises.orders += 1;
        for (step, command) in blocked.moves.iter().zip(&blocked.commands) {
            assert!(command.is_some() || !step.advised, "{} has no command in {story}", step.id);
            let accepted = G::delete(rig, step.id.as_str(), command.as_deref()).await;
            assert!(accepted, "{} is refused in {:#?} of {story}", step.id, blocked.order);
        }
    } else {
        promises.withheld += 1;
    }
}

/// What `preflight` says. Terraform finds the order among its own resources.
async fn a_plan<G: Ground>(rig: &Rig, mut ids: Vec<String>, promises: &mut Promises, story: &str) {
    let changes = Vec::from_iter(ids.iter().enumerate().map(|(at, id)| deletion(&format!("thing.n{at}"), id)));
    let app = rig.app();
    let plan = app.terraform_plan(&rig.write("plan.json", plan(&changes).to_string())).await.unwrap();
    let located = Box::pin(app.locate(&plan.deletions(), &Request::default(), Reach::Anywhere)).await.unwrap();
    if Clearance::of(&Box::pin(located.trace()).await, |blocked| plan.forecast(blocked).is_none()).is_none() {
        return promises.withheld += 1;
    }
    promises.plans += 1;
    while !ids.is_empty() {
        let mut left = Vec::new();
        for id in &ids {
            left.extend((!G::delete(rig, id, None).await).then(|| id.clone()));
        }
        assert!(left.len() < ids.len(), "{left:?} cannot be deleted in {story}");
        ids = left;
    }
}

#[tokio::test]
async fn on_oci() {
    play::<oci::Oci>().await;
}

#[tokio::test]
async fn on_google_cloud() {
    play::<gcp::Gcp>().await;
}

#[tokio::test]
async fn on_aws() {
    play::<aws::Aws>().await;
}
