//! The executor. It decides nothing: each step starts as soon as its own predecessors are done.

mod admit;
mod confirm;
mod recheck;
mod step;

use std::collections::{BTreeMap, HashMap};

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::sync::Mutex;
use unsnag_cloud::Budget;
use unsnag_core::{Remedy, ResourceId, StepKey};

use crate::incident::{Incident, Journal, StepOnRecord};
use crate::store::Lease;
use crate::{Engine, FindingReport, Outcome, Progress, RunRequest, StoreError, Survey};
use recheck::Rechecker;

#[derive(Clone, Copy)]
pub(crate) struct Execution<'a> {
    pub engine: &'a Engine,
    pub order: &'a RunRequest,
    pub incident: &'a Incident,
    pub journal: &'a Journal<'a>,
    pub lease: &'a Lease<'a>,
    pub budget: Budget,
}

#[derive(Clone, Debug)]
pub(crate) struct Ending {
    pub outcome: Outcome,
    pub note: Option<String>,
}

impl Ending {
    const DONE: Self = Self { outcome: Outcome::Done, note: None };

    fn new(outcome: Outcome, note: impl Into<String>) -> Self {
        Self { outcome, note: Some(note.into()) }
    }
}

struct Task<'a> {
    remedy: &'a Remedy,
    attachments: &'a [ResourceId],
    /// Journalled with the change, for the report of whoever finishes it.
    finding: Option<FindingReport>,
    /// Indexes of other tasks.
    after: Vec<usize>,
    /// Unset for a step that this run only follows to its end.
    may_start: bool,
    on_record: Option<&'a StepOnRecord>,
}

struct Executor<'a> {
    run: Execution<'a>,
    rechecker: Rechecker<'a>,
    locks: HashMap<&'a ResourceId, Mutex<()>>,
}

#[derive(Default)]
pub(crate) struct Executed {
    pub endings: BTreeMap<StepKey, Ending>,
    /// Why no step began, if none could.
    pub stopped: Option<String>,
    /// What the run learnt could not be stored afterwards.
    pub unsaved: Option<StoreError>,
}

/// Runs what the order permits. An error means that nothing was changed.
pub(crate) async fn execute(run: Execution<'_>, survey: &Survey) -> Result<Executed, StoreError> {
    let ended_earlier = run.journal.steps.iter().filter_map(|step| Some((step.remedy.key(), step.ending.clone()?)));
    let mut endings: BTreeMap<StepKey, Ending> = ended_earlier.collect();
    let (plan, stopped) = admit::admit(run, survey).await?;
    let tasks = admit::tasks(run, survey, &plan);
    if tasks.is_empty() {
        return Ok(Executed { endings, stopped, unsaved: None });
    }
    run.engine.tell(Progress::Executing { steps: tasks.len() });
    let locks = tasks.iter().filter_map(|task| task.remedy.lock.as_ref()).map(|lock| (lock, Mutex::new(()))).collect();
    let executor = Executor { run, rechecker: Rechecker::new(run, survey, &plan), locks };
    let results = executor.run_all(&tasks).await;
    endings.extend(tasks.iter().zip(results).filter_map(|(task, ending)| Some((task.remedy.key(), ending?))));
    Ok(Executed { endings, stopped, unsaved: executor.rechecker.persist().await.err() })
}

impl Executor<'_> {
    async fn run_all(&self, tasks: &[Task<'_>]) -> Vec<Option<Ending>> {
        let mut successors = vec![Vec::new(); tasks.len()];
        for (index, task) in tasks.iter().enumerate() {
            task.after.iter().for_each(|&before| successors[before].push(index));
        }
        let mut unfinished: Vec<usize> = tasks.iter().map(|task| task.after.len()).collect();
        let mut endings: Vec<Option<Ending>> = vec![None; tasks.len()];

        let start = |index: usize, cancelled: Option<Ending>| async move {
            match cancelled {
                Some(ending) => (index, ending),
                None => (index, self.run_step(&tasks[index]).await),
            }
        };
        let first = (0..tasks.len()).filter(|&index| unfinished[index] == 0);
        let mut running: FuturesUnordered<_> = first.map(|index| start(index, None)).collect();
        while let Some((index, ending)) = running.next().await {
            let remedy = tasks[index].remedy;
            tracing::info!(step = remedy.summary, id = %remedy.target, outcome = ending.outcome.word(), note = ending.note, "step ended");
            self.run.engine.tell(Progress::StepEnded { remedy, outcome: ending.outcome });
            endings[index] = Some(ending);
            for &next in &successors[index] {
                unfinished[next] -= 1;
                if unfinished[next] == 0 {
                    running.push(start(next, cancellation(&tasks[next], tasks, &endings)));
                }
            }
        }
        endings
    }
}

/// A step whose predecessor is not done never starts.
fn cancellation(task: &Task<'_>, tasks: &[Task<'_>], endings: &[Option<Ending>]) -> Option<Ending> {
    let ended = task.after.iter().filter_map(|&before| Some((before, endings[before].as_ref()?.outcome)));
    let undone = ended.filter(|(_, outcome)| *outcome != Outcome::Done);
    let (before, outcome) = undone.min_by_key(|(_, outcome)| *outcome == Outcome::Waiting)?;
    let outcome = if outcome == Outcome::Waiting { Outcome::Waiting } else { Outcome::Skipped };
    Some(Ending::new(outcome, format!("it comes after \"{}\", which is not done", tasks[before].remedy.summary)))
}
