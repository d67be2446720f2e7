//! One run over several scopes. All are read before any is changed, since the cap counts them together.

use unsnag_core::Mode;
use unsnag_engine::{Budget, Order, Preview, Report, Survey, Trigger, chains_in};

use crate::{App, Error, Job, Request};

impl App {
    /// Reads each scope, and reports what `fix` would do.
    pub async fn scan(&self, request: &Request) -> Result<(Vec<Survey>, Report), Error> {
        let (jobs, mut report) = self.open(request).await?;
        let mut surveys = Vec::new();
        for job in jobs {
            match job.engine.survey(&job.order).await {
                Ok(survey) => surveys.push(survey),
                Err(error) => report.absorb(job.failure(&error)),
            }
        }
        surveys.iter().for_each(|survey| report.absorb(survey.report()));
        Ok((surveys, report))
    }

    /// A manual invoke is the approval that `ask` mode waits for, but never lifts `report` mode.
    pub(super) async fn fix(&self, request: &Request, budget: Budget) -> Result<Report, Error> {
        let (mut jobs, mut report) = self.open(request).await?;
        jobs.iter_mut().filter(|job| job.order.mode == Mode::Ask).for_each(|job| job.order.mode = Mode::Fix);
        for (job, preview) in counted(jobs, &mut report).await {
            let ran = self.run(&job, &job.order, budget, preview).await;
            report.absorb(ran.unwrap_or_else(|error| job.failure(&error)));
        }
        Ok(report)
    }

    /// Goes on with what events left unfinished, then looks at everything.
    pub(super) async fn sweep(&self, request: &Request, budget: Budget) -> Result<Report, Error> {
        let (mut jobs, mut report) = self.open(request).await?;
        jobs.iter_mut().for_each(|job| job.order = Order::new(Trigger::Sweep, job.order.mode));
        for (job, preview) in counted(jobs, &mut report).await {
            let work = async {
                for trigger in job.alerting(&job.order, job.engine.unfinished().await.map_err(Into::into)).await? {
                    if trigger != Trigger::Sweep {
                        report.absorb(self.run(&job, &Order { trigger, ..job.order.clone() }, budget, None).await?);
                    }
                }
                self.run(&job, &job.order, budget, preview).await
            };
            let ran = work.await;
            report.absorb(ran.unwrap_or_else(|error| job.failure(&error)));
        }
        Ok(report)
    }

    /// The jobs, and a report of the scopes that could not be opened.
    pub async fn open(&self, request: &Request) -> Result<(Vec<Job>, Report), Error> {
        let (jobs, errors) = self.jobs(request).await?;
        let mut report = Report::default();
        errors.into_iter().for_each(|error| report.absorb(error.into()));
        Ok((jobs, report))
    }
}

/// Where several scopes act, reads those, and tells each how many chains the others have.
async fn counted(jobs: Vec<Job>, report: &mut Report) -> Vec<(Job, Option<Preview>)> {
    let acts = |job: &Job| job.order.mode == Mode::Fix;
    let several = jobs.iter().filter(|job| acts(job)).count() > 1;
    let mut read = Vec::new();
    for job in jobs {
        if !several || !acts(&job) {
            read.push((job, None));
            continue;
        }
        match job.alerting(&job.order, job.engine.preview(&job.order).await).await {
            Ok(preview) => read.push((job, Some(preview))),
            Err(error) => report.absorb(job.failure(&error)),
        }
    }
    let all = chains_in(read.iter().flat_map(|(_, preview)| preview).map(|it| &it.survey));
    for (job, preview) in &mut read {
        job.order.chains_elsewhere = preview.as_ref().map_or(0, |own| all - chains_in([&own.survey]));
    }
    read
}
