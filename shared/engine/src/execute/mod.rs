//! The executor. It decides nothing: each step starts as soon as its own predecessors are done.

mod admit;
mod confirm;
mod data;
mod executor;
mod recheck;
mod records;
mod setback;
mod step;
pub(crate) mod task;

use std::collections::BTreeMap;

use tokio::sync::Mutex;
use unsnag_core::StepKey;

use crate::execute::executor::Executor;
use crate::execute::task::Execution;
use crate::incident::ending::Ending;
use crate::{Progress, StoreError, Survey};
use recheck::Rechecker;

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
