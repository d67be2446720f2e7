//! Makes one job of each of a request's scopes.

use std::sync::Arc;

use futures::{StreamExt, stream};
use unsnag_core::Policy;
use unsnag_engine::{Engine, GapReport, Report};

use crate::config::ScopeSettings;
use crate::discovery::Scopes;
use crate::providers::IDS;
use crate::{App, Error, Job, Request};

impl App {
    /// One job for each scope that could be opened, and a report of those that could not.
    pub async fn jobs(&self, request: &Request) -> Result<(Vec<Job>, Report), Error> {
        if self.written_scopes(request)?.is_empty() {
            return Err(Error::Usage(
                "no scope is named; pass --oci COMPARTMENT_OCID, --gcp PROJECT or --aws REGION, or add a [[scope]] to \
                 unsnag.toml"
                    .to_owned(),
            ));
        }
        let (mut jobs, problems) = self.open_all(self.scopes(request).await?, request).await?;
        if jobs.len() > 1 {
            self.share_out_blocked(&mut jobs).await;
        }
        Ok((jobs, problems))
    }

    /// A discovered scope that cannot be opened is a gap. Fails only on the operator's mistake.
    pub(crate) async fn open_all(&self, scopes: Scopes, request: &Request) -> Result<(Vec<Job>, Report), Error> {
        let (Scopes { all, mut problems }, mut jobs) = (scopes, Vec::new());
        let opened = stream::iter(&all).map(|scope| Box::pin(self.jobs_of(scope, request, true)));
        for (scope, opened) in all.iter().zip(opened.buffered(self.scopes_at_once).collect::<Vec<_>>().await) {
            match (opened, &scope.found_by) {
                (Ok(opened), None) => jobs.extend(opened),
                // A scope that names no region turns out to be one of those that were found.
                (Ok(mut opened), Some(_)) => {
                    opened.retain(|new| {
                        jobs.iter().all(|job: &Job| job.engine.cloud.scope() != new.engine.cloud.scope())
                    });
                    jobs.extend(opened);
                }
                (Err(error @ Error::Usage(_)), _) => return Err(error),
                (Err(Error::Cloud(error)), Some(root)) => {
                    problems.gaps.push(GapReport::below(scope.spec.cloud, root, error.into_gap(&scope.spec.root)));
                }
                (Err(error), _) => problems.absorb(error.into()),
            }
        }
        Ok((jobs, problems))
    }

    /// A blocked resource is in one region, and the others must not report it as gone.
    async fn share_out_blocked(&self, jobs: &mut [Job]) {
        for id in jobs[0].run_request.blocked.clone() {
            let mut absent =
                self.each(jobs, async |job| matches!(job.connection.has(id.as_str()).await, Ok(false))).await;
            absent[0] &= absent.contains(&false);
            for (job, _) in jobs.iter_mut().zip(absent).filter(|(_, absent)| *absent) {
                job.run_request.blocked.remove(&id);
            }
        }
    }

    pub(crate) async fn jobs_of(
        &self,
        scope: &ScopeSettings,
        request: &Request,
        with_specs: bool,
    ) -> Result<Vec<Job>, Error> {
        // State can be large, and only finding an event's scope can do without it.
        let terraform = if with_specs { self.terraform_documents(scope, request).await? } else { Vec::new() };
        let (connections, store) = (self.connect(scope, request, &terraform).await?, self.store()?);
        let mut jobs = Vec::new();
        for connection in connections {
            let mut limits = self.limits(scope, request);
            let further = Box::pin(self.heed_overlaps(connection.as_ref(), scope, request, &mut limits)).await?;
            let further = if with_specs { self.read_terraform(further).await? } else { Vec::new() };
            let managed = terraform.iter().chain(&further).flat_map(|(_, document)| document.managed(&IDS)).collect();
            let engine = Engine {
                cloud: connection.clone(),
                store: store.clone(),
                channels: self.channels.routed(scope.channels.as_deref()),
                clock: Arc::clone(&self.platform.clock),
                policy: Policy { managed, ..limits.policy },
                listener: self.listener.clone(),
            };
            let run_request = request.run_request(limits.mode, self.platform.clock.now());
            jobs.push(Job { engine, run_request, connection, settings: Arc::new(scope.clone()) });
        }
        Ok(jobs)
    }
}
