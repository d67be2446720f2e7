//! The regions of a tenancy that a run does not read.

use std::collections::{BTreeMap, BTreeSet};

use unsnag_cloud::Trigger;
use unsnag_engine::{RegionsLeftOut, RunRequest};

use crate::{App, Job};

impl App {
    /// Only an OCI scope spans regions of which some are read. A run that names its chains is not about the others.
    pub async fn regions_left_out(&self, jobs: &[Job]) -> Vec<RegionsLeftOut> {
        let mut by_root: BTreeMap<&str, (&Job, BTreeSet<&str>)> = BTreeMap::new();
        for job in jobs.iter().filter(|job| is_whole(&job.run_request)) {
            let scope = job.engine.cloud.scope();
            by_root.entry(&scope.root).or_insert((job, BTreeSet::new())).1.extend(scope.region.as_deref());
        }
        let (mut left_out, mut by_account) = (Vec::new(), BTreeMap::new());
        for (root, (job, read)) in by_root {
            let scope = job.engine.cloud.scope();
            if !by_account.contains_key(&scope.account) {
                // Listing them takes a right that reading a compartment does not.
                by_account.insert(&scope.account, job.connection.regions().await.ok());
            }
            let unread =
                |all: &Vec<String>| Vec::from_iter(all.iter().filter(|it| !read.contains(it.as_str())).cloned());
            let regions = by_account[&scope.account].as_ref().map(unread);
            if regions.as_ref().is_none_or(|regions| !regions.is_empty()) {
                left_out.push(RegionsLeftOut { cloud: scope.cloud.clone(), scope_id: root.to_owned(), regions });
            }
        }
        left_out
    }
}

fn is_whole(run_request: &RunRequest) -> bool {
    run_request.trigger == Trigger::Manual && run_request.selection.only.is_empty() && !run_request.only_blockers
}
