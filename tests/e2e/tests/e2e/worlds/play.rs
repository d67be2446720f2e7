//! Plays one history, with unsnag running under faults between its deeds, and then checks how it ends.

use std::sync::{Arc, Mutex, MutexGuard};

use fastrand::Rng;
use serde_json::{Value, json};
use unsnag_core::Action;
use unsnag_e2e::Rig;
use unsnag_engine::{Outcome, Progress, Report};
use unsnag_sim::Break;

use super::deeds::{Deed, Player};
use super::history::History;
use super::stage::Stage;
use super::tally::{Tally, finding};
use super::truth::{Want, exists};

/// Each way in which a world goes wrong, the worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fault {
    WrongDeletion,
    FalseSuccess,
    SecondPlan,
    OrphanLeft,
}

type Checked<T = ()> = Result<T, (Fault, String)>;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Trouble {
    None,
    /// Up to a dozen calls in a row fail, from this one.
    CallsFail(usize),
    OwnersUnread,
    ReplyLost,
    KilledAt(usize),
    ServiceMadeAt(usize),
    SideBySide,
}

struct World {
    rig: Rig,
    player: Arc<Mutex<Player>>,
    chance: Rng,
}

/// A fault comes with the story that led to it.
pub(super) async fn play(stage: &'static dyn Stage, seed: u64, deeds: &[Deed]) -> Checked<Tally> {
    let mut world = World::new(stage, seed, deeds).await;
    let outcome = world.play().await;
    outcome.map_err(|(fault, what)| (fault, format!("{what}\n  {}", world.player().history.told.join("\n  "))))
}

fn sweep() -> Value {
    json!({"action": "sweep"})
}

impl World {
    async fn new(stage: &'static dyn Stage, seed: u64, deeds: &[Deed]) -> Self {
        let (mut chance, mut world) = (Rng::with_seed(seed), stage.world());
        if chance.u8(..4) == 0 {
            world["settings"] = json!({"pageSize": 3, "emptyPages": chance.bool()});
        }
        let rig = Rig::new(world, "").await;
        // One deed is a habit in each world, so that it meets itself as well as the others.
        let habit = deeds[seed as usize % deeds.len()];
        let deeds = [deeds, &vec![habit; deeds.len() / 2]].concat();
        let mut player = Player { history: History::new(stage, &rig.sim), chance, deeds, is_running: false };
        if player.chance.bool() {
            player.history.release_spare_address();
        }
        player.history.files.removes_all = seed.is_multiple_of(2);
        player.create_service();
        Self { rig, player: Arc::new(Mutex::new(player)), chance: Rng::with_seed(!seed) }
    }

    fn player(&self) -> MutexGuard<'_, Player> {
        self.player.lock().unwrap()
    }

    async fn play(&mut self) -> Checked<Tally> {
        self.meddle_after_plans();
        for _ in 0..self.chance.usize(2..5) {
            for _ in 0..self.chance.usize(2..7) {
                self.player().act();
                self.rig.wait(["10s", "2m", "12m", "3h"][self.chance.usize(..4)]);
            }
            let mut payloads = std::mem::take(&mut self.player().history.events);
            payloads.retain(|_| self.chance.u8(..3) > 0);
            payloads.extend(self.chance.bool().then(sweep));
            self.chance.shuffle(&mut payloads);
            for payload in payloads {
                let trouble = self.trouble();
                self.run(&payload, trouble).await?;
            }
        }
        self.rig.listener = None;
        self.end().await
    }

    fn meddle_after_plans(&mut self) {
        let player = Arc::clone(&self.player);
        self.rig.listener = Some(Arc::new(move |progress| {
            let mut player = player.lock().unwrap();
            if matches!(progress, Progress::Executing { .. }) && player.chance.u8(..4) == 0 {
                player.history.catch_up();
                player.history.told.push("  between its plan and its first change:".to_owned());
                if player.chance.bool() { _ = player.operate() } else { player.act() }
            }
        }));
    }

    fn trouble(&mut self) -> Trouble {
        let call = self.chance.usize(..70);
        match self.chance.u8(..8) {
            0 => Trouble::CallsFail(call),
            1 => Trouble::OwnersUnread,
            2 => Trouble::ReplyLost,
            3 => Trouble::KilledAt(call),
            4 => Trouble::ServiceMadeAt(call),
            5 => Trouble::SideBySide,
            _ => Trouble::None,
        }
    }

    fn cause(&mut self, trouble: Trouble) {
        let statuses = self.player().history.stage.statuses();
        let (sim, status) = (&self.rig.sim, statuses[self.chance.usize(..statuses.len())]);
        match trouble {
            Trouble::CallsFail(call) => {
                sim.add_fault(json!({"match": ".", "skip": call, "times": self.chance.usize(1..12), "status": status}));
            }
            Trouble::OwnersUnread => {
                sim.add_fault(json!({"match": "(?i)cluster|services|instances", "status": status}))
            }
            Trouble::ReplyLost => {
                sim.add_fault(json!({"match": "(?i)delete|revoke|remove", "times": 1, "applied": true}))
            }
            Trouble::KilledAt(call) => {
                sim.break_call(call, if self.chance.bool() { Break::CutBefore } else { Break::CutAfter });
            }
            Trouble::ServiceMadeAt(call) => {
                // The player holds the simulator, which holds this.
                let player = Arc::downgrade(&self.player);
                sim.on_call(".", call, move |_| _ = player.upgrade().map(|it| it.lock().unwrap().create_service()));
            }
            Trouble::None | Trouble::SideBySide => {}
        }
    }

    /// Delivers a payload, and checks what must hold after every run.
    async fn run(&mut self, payload: &Value, trouble: Trouble) -> Checked<Vec<Report>> {
        let (stage, files, before) = {
            let player = &mut *self.player();
            let history = &mut player.history;
            let what = if payload["action"].is_null() { "an event".to_owned() } else { payload.to_string() };
            history.tell(format!("unsnag runs on {what}, trouble: {trouble:?}"));
            history.truth.calls_fail = matches!(trouble, Trouble::CallsFail(_) | Trouble::OwnersUnread);
            history.truth.note_draining_pods();
            player.is_running = true;
            (history.stage, history.files.clone(), history.truth.view(history.stage))
        };
        files.deploy(stage, &self.rig).await;
        self.cause(trouble);
        let rig = &self.rig;
        let reports = match trouble {
            Trouble::KilledAt(_) => {
                tokio::select! { report = rig.handle(payload) => vec![report], () = rig.sim.cut() => Vec::new() }
            }
            Trouble::SideBySide => <[Report; 2]>::from(tokio::join!(rig.handle(payload), rig.handle(payload))).into(),
            _ => vec![rig.handle(payload).await],
        };
        rig.sim.clear_faults();

        let mut done = reports.iter().flat_map(|report| &report.steps).filter(|it| it.outcome == Outcome::Done);
        if let Some(step) =
            done.find(|it| it.action != Action::Delete && it.action != Action::Wait || exists(&rig.sim, it.id.as_str()))
        {
            return Err((Fault::FalseSuccess, format!("{step:?}")));
        }
        let player = &mut *self.player();
        player.is_running = false;
        player.history.catch_up();
        let truth = &mut player.history.truth;
        truth.note_draining_pods();
        let went_through = reports.iter().all(|it| it.errors.is_empty() && it.stopped.is_empty());
        if *payload == sweep() && matches!(trouble, Trouble::None | Trouble::SideBySide) && went_through {
            truth.witness(stage, &before);
        }
        if truth.wrong.is_empty() {
            return Ok(reports);
        }
        let deleted = reports.iter().flat_map(|report| &report.findings).filter(|it| it.resolved);
        let reasons = Vec::from_iter(deleted.map(|it| format!("{}: {}", it.name, it.reason)));
        Err((Fault::WrongDeletion, format!("{:?}\n  {reasons:?}", truth.wrong)))
    }

    /// Faults stop. Then the load balancers' second users have a bad night, or a month passes. At last the
    /// operator lets unsnag read the clusters that it says it cannot.
    async fn end(&mut self) -> Checked<Tally> {
        self.mend_ambiguous_names();
        let mut last = self.settle(false).await?;
        if self.has_second_users() && self.player().deeds.contains(&Deed::Outage) && self.chance.bool() {
            self.rig.wait("11m");
            self.run(&sweep(), Trouble::None).await?;
            self.take_second_users_down();
            last = self.settle(false).await?;
        } else if self.left_over(true).is_some() {
            self.rig.wait("31d");
            last = self.settle(true).await?;
        }
        let hidden = Tally::of(&self.player().history.truth, &last).missed();
        if self.player().history.open_clusters() {
            self.rig.wait("11m");
            self.run(&sweep(), Trouble::None).await?;
            last = self.rig.scan().await;
        }
        Ok(Tally { missed_at_first: hidden, ..Tally::of(&self.player().history.truth, &last) })
    }

    /// A list that is given under a name that fits two clusters stops every run, so the operator takes it out.
    fn mend_ambiguous_names(&mut self) {
        let history = &mut self.player().history;
        let (clusters, has_namesake) = (&history.truth.clusters, !history.files.second_scope.is_empty());
        history.files.lists.retain(|word, _| {
            let fitting = clusters.iter().filter(|it| it.present_name() == word);
            let elsewhere = has_namesake && clusters.iter().any(|it| it.name == word);
            fitting.filter(|it| it.alive).count() < 2 && !elsewhere
        });
    }

    fn has_second_users(&self) -> bool {
        let truth = &self.player().history.truth;
        truth.existing().flat_map(|thing| truth.wants(thing)).any(|want| !matches!(want, Want::Declared | Want::Record))
    }

    fn take_second_users_down(&mut self) {
        let cuts_off = self.chance.bool() && self.player().deeds.contains(&Deed::CutOff);
        let history = &mut self.player().history;
        for want in Vec::from_iter(history.truth.existing().flat_map(|thing| history.truth.wants(thing))) {
            match want {
                Want::Declared | Want::Record => {}
                Want::Machine => history.crash_machine(true),
                Want::Workload(heir, _) => {
                    let cluster = history.truth.services[heir].cluster;
                    history.stop_nodes(cluster, true);
                    if cuts_off && history.truth.clusters[cluster].managed {
                        history.cut_off(cluster, true);
                    }
                }
            }
        }
    }

    /// Sweeps for as long as unsnag asks to be run again, within reason. Nothing provable may then be left.
    async fn settle(&mut self, signs_have_lapsed: bool) -> Checked<Report> {
        for _ in 0..4 {
            self.rig.wait("11m");
            let report = self.run(&sweep(), Trouble::None).await?.remove(0);
            if report.resume_after_seconds.is_none() && report.steps.is_empty() {
                break;
            }
        }
        let last = self.rig.scan().await;
        if !last.steps.is_empty() || !last.errors.is_empty() {
            return Err((Fault::SecondPlan, format!("{:?} {:?}", last.steps, last.errors)));
        }
        let Some(at) = self.left_over(signs_have_lapsed) else { return Ok(last) };
        let thing = &self.player().history.truth.things[at];
        let said = finding(&last, thing).map(|it| format!("{}: {}", it.verdict, it.reason));
        Err((Fault::OrphanLeft, format!("{} {:?} of {:?} is {said:?}", thing.part.id, thing.name, thing.part.owner)))
    }

    fn left_over(&self, signs_have_lapsed: bool) -> Option<usize> {
        let History { truth, stage, .. } = &self.player().history;
        truth.things.iter().position(|thing| thing.exists && truth.must_go(*stage, thing, signs_have_lapsed))
    }
}
