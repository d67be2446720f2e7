//! One run over several scopes. All are read before any is changed, since words and the cap count across them.

use std::path::Path;
use std::time::Duration;

use unsnag_cloud::{Budget, Trigger};
use unsnag_core::{Mode, Policy};
use unsnag_engine::{Preview, Report, RunRequest, Survey, chains_in, check_words};

use crate::{App, ClusterFlags, Error, IDS, Job, Request, providers, terraform};

impl App {
    /// The jobs for `scan` and `fix`, and a report of the scopes that could not be opened.
    pub async fn open(&self, request: &Request) -> Result<(Vec<Job>, Report), Error> {
        request.check_selectors()?;
        let (mut jobs, mut report) = self.jobs(request).await?;
        for id in jobs.first().map(|job| job.run_request.blocked.clone()).unwrap_or_default() {
            if is_outside(id.as_str(), &jobs).await {
                report.errors.push(format!("{id} is outside the scopes that are named or configured"));
                for job in &mut jobs {
                    job.run_request.blocked.remove(&id);
                }
            }
        }
        let elsewhere = self.jobs_elsewhere(request, &mut jobs).await?;
        jobs.extend(elsewhere);
        Ok((jobs, report))
    }

    /// Reads each scope, and reports what `fix` would do.
    pub async fn scan(&self, jobs: &[Job]) -> Result<Report, Error> {
        let (surveys, mut report) = self.survey(jobs).await?;
        report.absorb_all(surveys.into_iter().map(Survey::into_report));
        Ok(report)
    }

    /// With a report of the scopes that could not be read, and of the words that had no effect.
    pub async fn survey(&self, jobs: &[Job]) -> Result<(Vec<Survey>, Report), Error> {
        let (mut read, mut report) = (Vec::new(), Report::default());
        for (job, survey) in
            jobs.iter().zip(self.each(jobs, async |job| job.engine.survey(&job.run_request).await).await)
        {
            match survey {
                Ok(survey) => read.push((survey, &job.engine.policy)),
                Err(error) => report.absorb(job.failure(&error)),
            }
        }
        report.warnings = self.check_words(read.iter().map(|(survey, policy)| (survey, *policy)))?;
        Ok((read.into_iter().map(|(survey, _)| survey).collect(), report))
    }

    /// For the verbs that read one scope at a time: fails if a name fits two clusters of the request's scopes.
    pub async fn refuse_ambiguous_names(&self, request: &Request) -> Result<(), Error> {
        let names_clusters = !request.gone.is_empty() || request.clusters != ClusterFlags::default();
        if names_clusters && !self.written_scopes(request)?.is_empty() {
            self.survey(&self.jobs(request).await?.0).await?;
        }
        Ok(())
    }

    /// Fails on a word of the operator's that fits two things, and warns of each that has no effect.
    pub fn check_words<'a>(&self, read: impl Iterator<Item = (&'a Survey, &'a Policy)>) -> Result<Vec<String>, Error> {
        self.check_cluster_words()?;
        let mut warnings = check_words(&Vec::from_iter(read)).map_err(|word| Error::Usage(word.to_string()))?;
        let unused =
            |name| format!("no living cluster in the scope is called {name}, so its list or context is unused");
        warnings.extend(self.unknown_clusters().into_iter().map(unused));
        Ok(warnings)
    }

    /// The flags without which a printed command would judge differently from this run.
    pub fn repeated_flags(&self, request: &Request, config: Option<&Path>, names_store: bool) -> Vec<[String; 2]> {
        let states = request.terraform.iter().map(|source| ("--terraform", Some(terraform::public_name(source))));
        let store = names_store.then(|| self.store().ok()).flatten();
        let settings = [
            ("--grace", request.grace.map(|grace| format!("{grace:#}"))),
            ("--config", config.map(|file| file.display().to_string())),
            ("--state", store.map(|store| store.name().to_owned())),
        ];
        states.chain(settings).filter_map(|(flag, value)| Some([flag.to_owned(), value?])).collect()
    }

    /// A manual invoke is the approval that `ask` mode waits for, but never lifts `report` mode.
    pub(super) async fn fix(&self, request: &Request, budget: Budget) -> Result<Report, Error> {
        let (mut jobs, unopened) = self.open(request).await?;
        jobs.iter_mut()
            .filter(|job| job.run_request.mode == Mode::Ask)
            .for_each(|job| job.run_request.mode = Mode::Fix);
        let acting = jobs.iter().filter(|job| request.wait && job.run_request.mode == Mode::Fix);
        let end = acting
            .map(|job| job.engine.end_of_waiting())
            .max()
            .map(|end| budget.deadline.map_or(end, |it| it.min(end)));
        let (mut report, mut earlier_chains, mut first) = (Report::default(), 0, true);
        loop {
            let mut pass = unopened.clone();
            let read = self.read_ahead(&jobs, request.has_words() || request.wait, &mut pass).await;
            if std::mem::take(&mut first) && request.has_words() {
                let surveys = read.iter().filter_map(|(job, it)| Some((&it.as_ref()?.survey, &job.engine.policy)));
                pass.warnings.extend(self.check_words(surveys)?);
            }
            let chains = acting_chains(&read);
            let run = async |job: &Job, preview: Option<Preview>| {
                let run_request = job.counting(earlier_chains + chains, preview.as_ref());
                self.run(job, &run_request, budget, preview).await.unwrap_or_else(|error| job.failure(&error))
            };
            pass.absorb_all(self.side_by_side(read, run).await);
            (report, earlier_chains) = (report.followed_by(pass), earlier_chains + chains);
            let Some(due) = end.and_then(|end| report.due_by(end)) else { return Ok(report) };
            self.sleep_until(due).await;
        }
    }

    pub async fn sleep_until(&self, time: jiff::Timestamp) {
        let clock = &self.platform.clock;
        clock.sleep(Duration::try_from(clock.now().duration_until(time)).unwrap_or_default()).await;
    }

    /// Goes on with what events left unfinished, then looks at everything.
    pub(super) async fn sweep(&self, request: &Request, budget: Budget) -> Result<Report, Error> {
        if !request.selection().is_empty() || request.suspects || request.wait {
            return Err(Error::Usage("a sweep looks at everything; for a selection, use the action `fix`".to_owned()));
        }
        let (mut jobs, mut report) = self.jobs(request).await?;
        report
            .warnings
            .extend(request.has_words().then(|| "`gone` and `include` have no effect on a sweep".to_owned()));
        for job in &mut jobs {
            job.run_request = RunRequest::new(Trigger::Sweep, job.run_request.mode);
            report.warnings.extend(job.heed_probation().await);
        }
        report.warnings.dedup();
        let read = self.read_ahead(&jobs, false, &mut report).await;
        let chains = acting_chains(&read);
        let sweep = async |job: &Job, preview: Option<Preview>| {
            let (run_request, mut own) = (job.counting(chains, preview.as_ref()), Report::default());
            if let Err(error) = self.sweep_one(job, &run_request, budget, preview, &mut own).await {
                own.absorb(job.failure(&error));
            }
            own
        };
        report.absorb_all(self.side_by_side(read, sweep).await);
        Ok(report)
    }

    async fn sweep_one(
        &self,
        job: &Job,
        run_request: &RunRequest,
        budget: Budget,
        preview: Option<Preview>,
        report: &mut Report,
    ) -> Result<(), Error> {
        for trigger in job.alerting(run_request, job.engine.unfinished().await.map_err(Into::into)).await? {
            if trigger != Trigger::Sweep {
                report.absorb(self.run(job, &RunRequest { trigger, ..run_request.clone() }, budget, None).await?);
            }
        }
        report.absorb(self.run(job, run_request, budget, preview).await?);
        job.note_swept(report).await
    }

    /// Reads all scopes if asked to, and otherwise those that act, if several do. One that cannot be read drops out.
    async fn read_ahead<'a>(&self, jobs: &'a [Job], all: bool, report: &mut Report) -> Vec<(&'a Job, Option<Preview>)> {
        let acts = |job: &Job| job.run_request.mode == Mode::Fix;
        let several = jobs.iter().filter(|job| acts(job)).count() > 1;
        let preview = async |job: &Job| match all || several && acts(job) {
            true => job.alerting(&job.run_request, job.engine.preview(&job.run_request).await).await.map(Some),
            false => Ok(None),
        };
        let mut read = Vec::new();
        for (job, preview) in jobs.iter().zip(self.each(jobs, preview).await) {
            match preview {
                Ok(preview) => read.push((job, preview)),
                Err(error) => report.absorb(job.failure(&error)),
            }
        }
        read
    }
}

impl Job {
    /// Its order, with those of the run's chains that are not this scope's own.
    pub fn counting(&self, chains_of_run: usize, own: Option<&Preview>) -> RunRequest {
        let elsewhere = |own: &Preview| chains_of_run.saturating_sub(chains_in([&own.survey]));
        RunRequest {
            chains_elsewhere: own.filter(|_| self.run_request.mode == Mode::Fix).map_or(0, elsewhere),
            ..self.run_request.clone()
        }
    }
}

/// Whether the id says where it is, and no job reads there. It would pass for gone.
async fn is_outside(id: &str, jobs: &[Job]) -> bool {
    let Some(root) = IDS.parse(id).and_then(|it| providers::named(it.cloud).ok()?.root_of(id)) else { return false };
    for job in jobs {
        if !matches!(job.connection.covers(&root).await, Ok(false)) {
            return false;
        }
    }
    true
}

fn acting_chains(read: &[(&Job, Option<Preview>)]) -> usize {
    let acting = read.iter().filter(|(job, _)| job.run_request.mode == Mode::Fix);
    chains_in(acting.flat_map(|(_, preview)| preview).map(|preview| &preview.survey))
}
