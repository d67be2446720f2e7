//! Checks that a scope can be read, and that what would be deleted there may be.

use unsnag_cloud::text::count;
use unsnag_core::{Mode, Remedy};
use unsnag_engine::{CheckReport, Survey};
use unsnag_provider::Rights;

use super::checks::{failed, passed};
use crate::Job;

/// A survey makes every read, those of living clusters included, and each gap comes with its hint.
pub(super) async fn check(job: &Job, survey: &Survey) -> Vec<CheckReport> {
    let scope = job.engine.cloud.scope().to_string();
    let further = job.connection.further_reads().await.into_iter().map(|gap| (gap.what, gap.error, gap.hint));
    let gaps = survey.report().gaps.into_iter().map(|gap| (gap.what, gap.error, gap.hint)).chain(further);
    let mut checks: Vec<_> = gaps.map(|(what, error, hint)| failed(format!("{scope}: {what}"), error, hint)).collect();
    if checks.is_empty() {
        checks.push(passed(&scope, "the credentials work, and its resources and clusters can be read"));
    }
    if job.run_request.mode != Mode::Report {
        checks.push(rights(job, format!("{scope}: rights to delete"), &planned(survey)).await);
    }
    checks
}

pub(super) fn planned(survey: &Survey) -> Vec<&Remedy> {
    survey.granted().map(|step| &step.remedy).collect()
}

async fn rights(job: &Job, what: String, planned: &[&Remedy]) -> CheckReport {
    let Rights { lacking, checked } = match job.connection.rights_to_delete(planned).await {
        Ok(rights) => rights,
        Err(error) => return failed(what, error.message, error.hint),
    };
    if lacking.is_empty() {
        return passed(what, checked);
    }
    failed(what, count(lacking.len(), "right") + " missing", Some(format!("Grant {}", lacking.join(", "))))
}
