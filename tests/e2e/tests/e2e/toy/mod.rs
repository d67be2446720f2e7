//! The engine on a toy provider: a cloud needs nothing but the shared crates, and steps overlap only as they may.

mod cloud;

use std::sync::Arc;

use serde_json::{Value, json};
use unsnag_cloud::{Budget, CloudError, Decoded, ErrorKind, Trigger};
use unsnag_core::{Mode, Policy};
use unsnag_e2e::{Reading, Rig};
use unsnag_engine::{Engine, Outcome, Report, RunRequest};
use unsnag_kubernetes::{Kubernetes, Settings};
use unsnag_provider::{Context, DesiredState, Provider, ScopeOptions, SignIns};

use cloud::{Toys, room};

struct Bench {
    toys: Toys,
    engine: Engine,
    /// It lends its clock and its store.
    rig: Rig,
}

impl Bench {
    async fn new(things: impl IntoIterator<Item = (String, Value)>) -> Self {
        let (toys, rig) = (Toys::default(), Rig::new(json!({}), "").await);
        toys.world().things.extend(things);
        let (platform, sign_ins) = (rig.platform(), SignIns::default());
        let context = Context {
            platform: &platform,
            kubernetes: Arc::new(Kubernetes::new(&platform, Settings::default()).unwrap()),
            sign_ins: &sign_ins,
            desired: DesiredState::default(),
            arguments: Vec::new(),
        };
        let scope = toys.scope("box", &ScopeOptions::default()).unwrap();
        let engine = Engine {
            cloud: toys.connect(&scope, &context).await.unwrap().remove(0),
            store: rig.app().store().unwrap(),
            channels: Vec::new(),
            clock: Arc::clone(&platform.clock),
            policy: Policy { grace: jiff::SignedDuration::ZERO, ..Policy::default() },
            listener: None,
        };
        Self { toys, engine, rig }
    }

    fn budget(&self) -> Budget {
        Budget { deadline: None, patience: self.rig.patience }
    }

    async fn fix(&self) -> Report {
        let Some(Decoded::Event(event)) = self.toys.decode(&json!({"deleted": "gone"})) else { panic!("no event") };
        self.engine.handle(&RunRequest::new(event.trigger, Mode::Fix), self.budget()).await.unwrap()
    }

    fn left(&self) -> Vec<String> {
        self.toys.world().things.keys().cloned().collect()
    }

    fn changes(&self) -> Vec<String> {
        let is_change = |call: &&String| call.starts_with("delete") || call.starts_with("create");
        self.toys.world().calls.iter().filter(is_change).cloned().collect()
    }
}

#[tokio::test]
async fn a_new_cloud_is_scanned_fixed_and_restored() {
    let bench = Bench::new([room(1, "gone"), room(2, "odd")].concat()).await;
    let before = bench.toys.world().things.clone();
    let scanned = bench.engine.survey(&RunRequest::new(Trigger::Manual, Mode::Report)).await.unwrap().report();
    assert_eq!(scanned.verdicts(), ["door-1: orphaned", "door-2: suspect", "room-1: orphaned", "room-2: suspect"]);
    assert_eq!(bench.changes(), [""; 0]);

    let fixed = bench.fix().await;
    assert_eq!(bench.left(), ["door-2", "room-2"]);
    let restoration = bench.engine.plan_restore(fixed.scopes[0].incident.as_deref().unwrap()).await.unwrap();
    bench.engine.restore(restoration, bench.budget()).await.unwrap();
    bench.fix().await;
    assert_eq!(bench.changes(), ["delete door-1", "delete room-1", "create room-1", "create door-1"]);
    assert_eq!(bench.toys.world().things, before);
}

#[tokio::test]
async fn a_mark_that_comes_during_the_run_stops_the_next_step() {
    let bench = Bench::new(room(1, "gone")).await;
    bench.toys.world().hook = Some(Box::new(|call, things| {
        if call == "delete door-1" {
            things.get_mut("room-1").unwrap()["keep"] = json!(true);
        }
        Ok(())
    }));
    assert_eq!(bench.fix().await.outcomes(), ["done: delete door-1", "skipped: delete room-1"]);
    assert_eq!(bench.left(), ["room-1"]);
}

#[tokio::test]
async fn the_reading_before_a_change_lists_only_its_kind() {
    let bench = Bench::new([("room-1".to_owned(), json!({"cluster": "gone"}))]).await;
    bench.fix().await;
    let calls = bench.toys.world().calls.clone();
    let until_the_change = Vec::from_iter(calls.iter().take_while(|call| *call != "delete room-1"));
    let count = |call| until_the_change.iter().filter(|it| **it == call).count();
    assert_eq!((count("list doors"), count("list rooms"), bench.left().len()), (1, 2, 0));
}

#[tokio::test]
async fn free_steps_overlap_and_those_that_share_a_lock_do_not() {
    for (lock, at_once) in [(Value::Null, 5), (json!("house"), 1)] {
        let rooms = (0..5).map(|number| (format!("room-{number}"), json!({"cluster": "gone", "lock": lock})));
        let bench = Bench::new(rooms).await;
        bench.fix().await;
        let most = bench.toys.world().most_deletions_at_once;
        assert_eq!((most, bench.left().len()), (at_once, 0));
    }
}

#[tokio::test]
async fn a_failed_step_cancels_only_what_comes_after_it() {
    let bench = Bench::new([room(1, "gone"), room(2, "gone")].concat()).await;
    bench.toys.world().hook = Some(Box::new(|call, _| match call {
        "delete door-1" => Err(CloudError::new(ErrorKind::Permanent, "it is stuck")),
        _ => Ok(()),
    }));
    let report = bench.fix().await;
    let outcome = |id: &str| report.steps.iter().find(|step| step.summary.ends_with(id)).unwrap().outcome;
    let outcomes = ["door-1", "room-1", "door-2", "room-2"].map(outcome);
    assert_eq!(outcomes, [Outcome::Failed, Outcome::Skipped, Outcome::Done, Outcome::Done]);
    assert!(!bench.changes().contains(&"delete room-1".to_owned()));
}

#[tokio::test]
async fn two_runs_at_once_send_each_change_once() {
    let bench = Bench::new(room(1, "gone")).await;
    tokio::join!(bench.fix(), bench.fix());
    assert_eq!(bench.changes(), ["delete door-1", "delete room-1"]);
}
