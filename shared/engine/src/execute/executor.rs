//! Starts each step when its predecessors are done.

use std::collections::HashMap;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::sync::Mutex;
use unsnag_core::ResourceId;

use crate::execute::recheck::Rechecker;
use crate::execute::task::{Execution, Task};
use crate::incident::ending::Ending;
use crate::{Outcome, Progress};

pub(super) struct Executor<'a> {
    pub(super) run: Execution<'a>,
    pub(super) rechecker: Rechecker<'a>,
    pub(super) locks: HashMap<&'a ResourceId, Mutex<()>>,
}

impl Executor<'_> {
    pub(super) async fn run_all(&self, tasks: &[Task<'_>]) -> Vec<Option<Ending>> {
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
        // Calls take their turns in this order, and a pipeline may be waiting for a network.
        let mut first = Vec::from_iter((0..tasks.len()).filter(|&index| unfinished[index] == 0));
        first.sort_by_key(|&index| tasks[index].urgency);
        let mut running: FuturesUnordered<_> = first.into_iter().map(|index| start(index, None)).collect();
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
