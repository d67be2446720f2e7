//! Tries everything that a run needs, and changes nothing in any cloud.

mod assumptions;
mod checks;
mod scope;
mod store;
mod test_event;

use unsnag_cloud::describe_error;
use unsnag_cloud::text::count;
use unsnag_engine::{CheckReport, Report};
use unsnag_host::Resolved;

use crate::doctor::checks::{failed, passed};
use crate::{App, Job, Options, Request};

/// A secret or a configuration that cannot be read is a failed check here, where any other verb stops.
/// `live` also holds the assumptions against the accounts.
pub async fn doctor(
    Resolved { platform, variables }: Resolved,
    options: Options,
    request: &Request,
    live: bool,
) -> Report {
    let secret = |(name, read): (String, Result<(), unsnag_cloud::CloudError>)| match read {
        Ok(()) => passed(format!("secret {name}"), "it can be read"),
        Err(error) => failed(format!("secret {name}"), error.message, error.hint),
    };
    let mut checks: Vec<CheckReport> = variables.into_iter().map(secret).collect();
    match App::load(platform, options).await {
        Ok(app) => checks.extend(app.examine(request, live).await),
        Err(error) => checks.push(failed("configuration", describe_error(&error), None)),
    }
    Report { checks, ..Report::default() }
}

impl App {
    pub(crate) async fn checks(&self, request: &Request) -> Vec<CheckReport> {
        Box::pin(self.examine(request, false)).await
    }

    /// Like `doctor`, for a configuration that has been read.
    pub async fn examine(&self, request: &Request, live: bool) -> Vec<CheckReport> {
        let mut checks = [vec![self.check_configuration()], self.check_store().await].concat();
        let (mut evidence, own) = (Vec::new(), self.own_evidence(&checks[1]));
        let (jobs, problems) = self.jobs(request).await.unwrap_or_else(|error| (Vec::new(), error.into()));
        checks.extend(problems.errors.into_iter().chain(problems.warnings).map(|error| failed("scope", error, None)));
        checks.extend(problems.gaps.into_iter().map(|gap| failed(gap.what, gap.error, gap.hint)));
        let examine = async |job: &Job| match job.engine.survey(&job.run_request).await {
            Ok(survey) if live => {
                (scope::check(job, &survey).await, Box::pin(assumptions::of_scope(job, &survey)).await)
            }
            Ok(survey) => (scope::check(job, &survey).await, Vec::new()),
            Err(error) => {
                (vec![failed(job.engine.cloud.scope().to_string(), describe_error(&error), None)], Vec::new())
            }
        };
        for (of_scope, shown) in self.each(&jobs, examine).await {
            checks.extend(of_scope);
            evidence.extend(shown);
        }
        checks.extend(self.check_channels().await);
        checks.extend(self.check_event_paths().await);
        if live {
            checks.extend(assumptions::checks([evidence, own].concat()));
        }
        checks
    }

    fn check_configuration(&self) -> CheckReport {
        let config = &self.config;
        let Some(source) = &config.source else {
            return passed("configuration", "there is none, so the defaults hold");
        };
        let mut found = format!("it has {}, and is from {source}", count(config.scopes.len(), "scope"));
        let is_lowered = |scope| config.written_mode(scope).is_some_and(|mode| Some(mode) != config.mode_of(scope));
        if config.scopes.iter().map(Some).any(is_lowered) {
            found += ". UNSNAG_MODE holds a scope below the mode that it asks for";
        }
        passed("configuration", found)
    }

    async fn check_channels(&self) -> Vec<CheckReport> {
        let mut checks = Vec::new();
        for channel in &self.channels.0 {
            let what = format!("channel {}", channel.name());
            checks.push(match channel.check().await {
                Ok(found) => passed(what, found),
                Err(error) => failed(what, error.message, Some("Check its token or its id".to_owned())),
            });
        }
        let routed = self.config.scopes.iter().flat_map(|scope| scope.channels.iter().flatten());
        for name in routed.filter(|name| self.channels.lacks(name)) {
            let hint = "Set its variable: UNSNAG_SLACK_WEBHOOK_OPS gives the channel slack-ops".to_owned();
            checks.push(failed(format!("channel {name}"), "a scope names it, and no variable gives it", Some(hint)));
        }
        if checks.is_empty() {
            checks.push(passed("channels", "none is set, so nobody is told; UNSNAG_SLACK_WEBHOOK gives one"));
        }
        checks
    }
}
