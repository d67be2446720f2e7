//! Plays one history, with unsnag running under faults between its deeds, and then checks how it ends.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};
use unsnag_core::{Action, Verdict};
use unsnag_e2e::Rig;
use unsnag_engine::{Outcome, Progress, Report};
use unsnag_sim::{Break, Handle};

use super::history::{History, Stage};
use super::truth::{Thing, Truth};

type Shared = Arc<Mutex<History>>;

/// Of the resources that nobody wanted, how many ended each way.
#[derive(Default)]
pub(super) struct Tally {
    pub removed: usize,
    reported: usize,
    missed: usize,
    /// The others, which all survived.
    pub wanted: usize,
}

pub(super) async fn begin(stage: &'static dyn Stage, seed: u64) -> (Rig, Shared) {
    let mut chance = Rng::with_seed(seed);
    let (mut world, config) = stage.setting();
    if chance.u8(..4) == 0 {
        world["settings"] = json!({"pageSize": 3, "emptyPages": chance.bool()});
    }
    let rig = Rig::new(world, &config).await;
    let (truth, events, told) = Default::default();
    let mut history = History { stage, chance, truth, events, told };
    stage.furnish(&rig.sim).into_iter().for_each(|part| history.truth.add(part));
    history.create_cluster(&rig.sim);
    history.create_service(&rig.sim);
    (rig, Arc::new(Mutex::new(history)))
}

pub(super) async fn play(stage: &'static dyn Stage, seed: u64) -> Result<Tally, String> {
    let (mut rig, history) = begin(stage, seed).await;
    let outcome = play_out(&mut rig, &history, Rng::with_seed(!seed)).await;
    outcome.map_err(|fault| format!("{fault}\n  {}", history.lock().unwrap().told.join("\n  ")))
}

async fn play_out(rig: &mut Rig, history: &Shared, mut chance: Rng) -> Result<Tally, String> {
    let sim: Handle = (*rig.sim).clone();
    let (meddler, between) = (Arc::clone(history), sim.clone());
    rig.listener = Some(Arc::new(move |progress| {
        let mut history = meddler.lock().unwrap();
        // Between the plan and the first change.
        if matches!(progress, Progress::Executing { .. }) && history.chance.u8(..4) == 0 {
            between.clock().advance(Duration::from_secs(5));
            history.truth.look(&between);
            history.told.push("after a plan:".to_owned());
            if history.chance.bool() { history.want_again(&between) } else { history.act(&between) }
        }
    }));
    for _ in 0..chance.usize(2..5) {
        for _ in 0..chance.usize(2..7) {
            history.lock().unwrap().act(&sim);
            rig.wait(["10s", "2m", "12m", "3h"][chance.usize(..4)]);
        }
        let mut payloads = std::mem::take(&mut history.lock().unwrap().events);
        payloads.retain(|_| chance.u8(..3) > 0);
        payloads.extend(chance.bool().then(|| json!({"action": "sweep"})));
        chance.shuffle(&mut payloads);
        for payload in payloads {
            let reports = run(rig, history, &payload, &mut chance).await;
            check(rig, history, &reports)?;
        }
    }

    rig.listener = None;
    let sweep = json!({"action": "sweep"});
    // Once faults stop, it is run again for as long as it asks to be, within reason.
    for _ in 0..4 {
        rig.wait("11m");
        let report = rig.handle(&sweep).await;
        let is_over = report.resume_after_seconds.is_none() && report.steps.is_empty();
        check(rig, history, &[report])?;
        if is_over {
            break;
        }
    }
    let last = rig.scan().await;
    if !last.steps.is_empty() || !last.errors.is_empty() {
        return Err(format!("the second plan is {:?} {:?}", last.steps, last.errors));
    }
    let history = history.lock().unwrap();
    conclude(history.stage, &history.truth, &last)
}

/// Delivers a payload under one kind of trouble, or none.
async fn run(rig: &Rig, history: &Shared, payload: &Value, chance: &mut Rng) -> Vec<Report> {
    let (stage, trouble, call) = (history.lock().unwrap().stage, chance.u8(..8), chance.usize(..70));
    let is_sweep = payload["action"] == "sweep";
    history
        .lock()
        .unwrap()
        .told
        .push(format!("{} with trouble {trouble} at call {call}", if is_sweep { "sweep" } else { "event" }));
    let status = stage.statuses()[chance.usize(..stage.statuses().len())];
    match trouble {
        0 => rig.sim.add_fault(json!({"match": ".", "skip": call, "times": chance.usize(1..12), "status": status})),
        1 => rig.sim.add_fault(json!({"match": "(?i)cluster|services|instances", "status": status})),
        2 => rig.sim.add_fault(json!({"match": "(?i)delete|revoke|remove", "times": 1, "applied": true})),
        3 => rig.sim.break_call(call, if chance.bool() { Break::CutBefore } else { Break::CutAfter }),
        4 => {
            let history = Arc::clone(history);
            rig.sim.on_call(".", call, move |sim| history.lock().unwrap().create_service(sim));
        }
        _ => {}
    }
    let living = |truth: &Truth| (truth.clusters.len(), truth.services.len());
    let before = living(&history.lock().unwrap().truth);
    let reports = match trouble {
        3 => tokio::select! { report = rig.handle(payload) => vec![report], () = rig.sim.cut() => Vec::new() },
        5 => <[Report; 2]>::from(tokio::join!(rig.handle(payload), rig.handle(payload))).into(),
        _ => vec![rig.handle(payload).await],
    };
    rig.sim.clear_faults();
    if is_sweep
        && trouble > 4
        && reports.iter().all(|it| it.gaps.is_empty() && it.errors.is_empty() && it.stopped.is_empty())
    {
        let truth = &mut history.lock().unwrap().truth;
        truth.clusters[..before.0].iter_mut().for_each(|it| it.witnessed |= it.alive);
        truth.services[..before.1].iter_mut().for_each(|it| it.witnessed |= it.alive);
    }
    reports
}

/// What must hold after every run.
fn check(rig: &Rig, history: &Shared, reports: &[Report]) -> Result<(), String> {
    let mut done = reports.iter().flat_map(|report| &report.steps).filter(|it| it.outcome == Outcome::Done);
    if let Some(step) = done.find(|it| {
        it.action != Action::Delete && it.action != Action::Wait || rig.sim.resource(it.id.as_str()).is_some()
    }) {
        return Err(format!("a false success: {step:?}"));
    }
    rig.wait("5s");
    let truth = &mut history.lock().unwrap().truth;
    truth.look(&rig.sim);
    if truth.wrong.is_empty() { Ok(()) } else { Err(format!("A WRONG DELETION: {:?}", truth.wrong)) }
}

fn conclude(stage: &dyn Stage, truth: &Truth, last: &Report) -> Result<Tally, String> {
    fn can_go(stage: &dyn Stage, truth: &Truth, thing: &Thing) -> bool {
        stage.is_provable(truth, thing) && truth.users_of(thing).all(|user| can_go(stage, truth, user))
    }
    let mut tally = Tally { removed: truth.removed, ..Tally::default() };
    for thing in truth.existing() {
        let finding = last.findings.iter().find(|it| match &thing.part.needle {
            Some(needle) => it.id.as_str().ends_with(needle.trim_matches('"')),
            None => it.id.as_str() == thing.part.id,
        });
        match finding.map(|finding| finding.verdict) {
            _ if truth.is_wanted(thing) => tally.wanted += 1,
            _ if can_go(stage, truth, thing) => {
                let said = Vec::from_iter(
                    last.findings.iter().map(|it| format!("{} is {}: {}", it.name, it.verdict, it.reason)),
                );
                return Err(format!("a provable orphan is left: {thing:?}\n{said:#?}"));
            }
            Some(Verdict::Kept) | None => tally.missed += 1,
            Some(_) => tally.reported += 1,
        }
    }
    Ok(tally)
}

impl Tally {
    pub(super) fn add(&mut self, other: Self) {
        self.removed += other.removed;
        self.reported += other.reported;
        self.missed += other.missed;
        self.wanted += other.wanted;
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let leaks = self.removed + self.reported + self.missed;
        let [removed, reported, missed] =
            [self.removed, self.reported, self.missed].map(|it| 100.0 * it as f64 / leaks as f64);
        write!(
            f,
            "{} wanted; of {leaks} leaks {removed:.1}% removed, {reported:.1}% reported, {missed:.1}% missed",
            self.wanted
        )
    }
}
