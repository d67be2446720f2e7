//! Works on several scopes at once.

use std::cell::Cell;
use std::collections::BTreeMap;

use futures::{StreamExt, stream};
use unsnag_engine::Progress;

use crate::{App, Job};

impl App {
    /// The results in the order of the work. Scopes of one account and region share a lease and the cloud's
    /// buckets, so those take turns.
    pub async fn side_by_side<'a, With, Done>(
        &self,
        work: impl IntoIterator<Item = (&'a Job, With)>,
        run: impl AsyncFn(&'a Job, With) -> Done,
    ) -> Vec<Done> {
        let mut lanes = BTreeMap::<_, Vec<_>>::new();
        for (at, (job, with)) in work.into_iter().enumerate() {
            let scope = job.engine.cloud.scope();
            lanes.entry((&scope.cloud, &scope.account, &scope.region)).or_default().push((at, job, with));
        }
        let (all, done, several) = (lanes.values().map(Vec::len).sum(), Cell::new(0), lanes.len() > 1);
        let tell = || {
            if let Some(listener) = self.listener.as_ref().filter(|_| several) {
                listener(Progress::Scopes { done: done.get(), all });
            }
        };
        tell();
        let run_lane = async |lane: Vec<(usize, &'a Job, With)>| {
            let mut results = Vec::new();
            for (at, job, with) in lane {
                results.push((at, Box::pin(run(job, with)).await));
                done.set(done.get() + 1);
                tell();
            }
            results
        };
        let lanes = stream::iter(lanes.into_values()).map(&run_lane);
        let mut results = lanes.buffer_unordered(self.scopes_at_once).concat().await;
        results.sort_by_key(|(at, _)| *at);
        results.into_iter().map(|(_, result)| result).collect()
    }

    pub async fn each<'a, Done>(&self, jobs: &'a [Job], run: impl AsyncFn(&'a Job) -> Done) -> Vec<Done> {
        self.side_by_side(jobs.iter().map(|job| (job, ())), async |job, ()| run(job).await).await
    }
}
