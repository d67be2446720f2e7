//! Tries everything that a run needs, and changes nothing in any cloud.

use unsnag_core::Mode;
use unsnag_engine::text::count;
use unsnag_engine::{CheckReport, Report, describe_error};
use unsnag_host::Resolved;

use crate::{App, Job, Options, Request};

fn passed(what: impl Into<String>, found: impl Into<String>) -> CheckReport {
    CheckReport { what: what.into(), ok: true, found: found.into(), mend: None }
}

fn failed(what: impl Into<String>, found: impl Into<String>, mend: Option<String>) -> CheckReport {
    CheckReport { what: what.into(), ok: false, found: found.into(), mend }
}

/// A secret or a configuration that cannot be read is a failed check here, where any other verb stops.
pub async fn doctor(Resolved { platform, variables }: Resolved, options: Options, request: &Request) -> Report {
    let secret = |(name, read): (String, Result<(), unsnag_engine::CloudError>)| match read {
        Ok(()) => passed(format!("secret {name}"), "it can be read"),
        Err(error) => failed(format!("secret {name}"), error.message, error.mend),
    };
    let mut checks: Vec<CheckReport> = variables.into_iter().map(secret).collect();
    match App::load(platform, options).await {
        Ok(app) => checks.extend(app.checks(request).await),
        Err(error) => checks.push(failed("configuration", describe_error(&error), None)),
    }
    Report { checks, ..Report::default() }
}

impl App {
    pub(crate) async fn checks(&self, request: &Request) -> Vec<CheckReport> {
        let mut checks = vec![passed("configuration", format!("it has {}", count(self.config.scopes.len(), "scope")))];
        checks.push(self.check_store().await);
        checks.extend(self.check_objects().await);
        match self.jobs(request).await {
            Ok((jobs, errors)) => {
                checks.extend(errors.iter().map(|error| failed("scope", describe_error(error), None)));
                for job in &jobs {
                    checks.extend(check_scope(job).await);
                }
            }
            Err(error) => checks.push(failed("scope", describe_error(&error), None)),
        }
        checks.extend(self.check_channels().await);
        checks
    }

    async fn check_store(&self) -> CheckReport {
        let store = match self.store() {
            Ok(store) => store,
            Err(error) => return failed("store", describe_error(&error), None),
        };
        let (what, rights) =
            (format!("store {}", store.name()), "Allow creating, reading, listing and deleting objects there");
        match store.probe().await {
            Ok(true) => passed(what, store.paused().await.unwrap_or("it can be written, listed and read".to_owned())),
            Ok(false) => {
                failed(what, "it lets an object be overwritten", Some("Use one with conditional writes".into()))
            }
            Err(error) => failed(what, describe_error(&error), Some(rights.to_owned())),
        }
    }

    async fn check_objects(&self) -> Vec<CheckReport> {
        const WHAT: &str = "the store's objects";
        let Ok(store) = self.store() else { return Vec::new() };
        match store.inspect().await {
            Ok(found) if found.damaged.is_empty() => {
                let unread = (found.unread > 0).then(|| format!("; the oldest {} were not read", found.unread));
                vec![passed(WHAT, format!("none of {} is damaged{}", found.read, unread.unwrap_or_default()))]
            }
            Ok(found) => found.damaged.iter().map(|damage| failed(WHAT, damage.to_string(), None)).collect(),
            Err(error) => vec![failed(WHAT, describe_error(&error), None)],
        }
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
            let mend = "Set its variable: UNSNAG_SLACK_WEBHOOK_OPS gives the channel slack-ops".to_owned();
            checks.push(failed(format!("channel {name}"), "a scope names it, and no variable gives it", Some(mend)));
        }
        if checks.is_empty() {
            checks.push(passed("channels", "none is set, so nobody is told; UNSNAG_SLACK_WEBHOOK gives one"));
        }
        checks
    }
}

/// A survey makes every read, those of living clusters included, and each gap comes with its mend.
async fn check_scope(job: &Job) -> Vec<CheckReport> {
    let scope = job.engine.cloud.scope().to_string();
    let gaps = match job.engine.survey(&job.order).await {
        Ok(survey) => survey.report().gaps,
        Err(error) => return vec![failed(scope, describe_error(&error), None)],
    };
    let further = job.site.try_further_reads().await.into_iter().map(|gap| (gap.what, gap.error, gap.mend));
    let gaps = gaps.into_iter().map(|gap| (gap.what, gap.error, gap.mend)).chain(further);
    let mut checks: Vec<_> = gaps.map(|(what, error, mend)| failed(format!("{scope}: {what}"), error, mend)).collect();
    if checks.is_empty() {
        checks.push(passed(&scope, "the credentials work, and its resources and clusters can be read"));
    }
    if job.order.mode != Mode::Report {
        let what = format!("{scope}: rights to delete");
        checks.push(match job.site.lacking_rights().await {
            Ok(None) => passed(what, "not checked: this cloud cannot test them without using them"),
            Ok(Some(lacking)) if lacking.is_empty() => passed(what, "all are granted"),
            Ok(Some(lacking)) => {
                failed(what, count(lacking.len(), "right") + " missing", Some(format!("Grant {}", lacking.join(", "))))
            }
            Err(error) => failed(what, error.message, error.mend),
        });
    }
    checks
}
