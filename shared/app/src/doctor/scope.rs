//! Checks that a scope can be read, and that what would be deleted there may be.

use unsnag_core::{Gap, Mode, Remedy};
use unsnag_engine::text::count;
use unsnag_engine::{CheckReport, Survey};

use super::{failed, passed};
use crate::Job;
use crate::site::Site;

/// A survey makes every read, those of living clusters included, and each gap comes with its mend.
pub(super) async fn check(job: &Job, survey: &Survey) -> Vec<CheckReport> {
    let scope = job.engine.cloud.scope().to_string();
    let further = further_reads(&job.site).await.into_iter().map(|gap| (gap.what, gap.error, gap.mend));
    let gaps = survey.report().gaps.into_iter().map(|gap| (gap.what, gap.error, gap.mend)).chain(further);
    let mut checks: Vec<_> = gaps.map(|(what, error, mend)| failed(format!("{scope}: {what}"), error, mend)).collect();
    if checks.is_empty() {
        checks.push(passed(&scope, "the credentials work, and its resources and clusters can be read"));
    }
    if job.order.mode != Mode::Report {
        checks.push(rights(&job.site, format!("{scope}: rights to delete"), &planned(survey)).await);
    }
    checks
}

pub(super) fn planned(survey: &Survey) -> Vec<&Remedy> {
    survey.granted().map(|step| &step.remedy).collect()
}

/// What could not be read, of the reads that a survey makes only when it has found something.
async fn further_reads(site: &Site) -> Vec<Gap> {
    match site {
        #[cfg(feature = "aws")]
        Site::Aws(aws) => aws.try_further_reads().await,
        _ => Vec::new(),
    }
}

async fn rights(site: &Site, what: String, planned: &[&Remedy]) -> CheckReport {
    let (lacking, otherwise): (Vec<String>, String) = match site {
        #[cfg(feature = "oci")]
        Site::Oci(_) => (Vec::new(), "not checked: OCI cannot test them without using them".to_owned()),
        #[cfg(feature = "gcp")]
        Site::Gcp(gcp) => match gcp.lacking_rights().await {
            Ok(lacking) => (lacking, "all are granted".to_owned()),
            Err(error) => return failed(what, error.message, error.mend),
        },
        #[cfg(feature = "aws")]
        Site::Aws(aws) => {
            let unsnag_aws::Rights { simulated, dry_runs } = aws.rights(planned).await;
            let tried = format!("EC2 allowed {}", count(dry_runs.len(), "dry run"));
            let said = match &simulated {
                Ok(_) => format!("IAM's simulator grants them all, and {tried}"),
                Err(error) if dry_runs.is_empty() => format!("not checked: {error}"),
                Err(error) => format!("{tried}. The rest were not checked: {error}"),
            };
            let mut lacking = simulated.unwrap_or_default();
            let refused = dry_runs.iter().filter(|run| !run.allowed && !lacking.contains(&run.action));
            lacking.extend(Vec::from_iter(refused.map(|run| format!("{} on {}", run.action, run.target))));
            (lacking, said)
        }
    };
    if lacking.is_empty() {
        return passed(what, otherwise);
    }
    failed(what, count(lacking.len(), "right") + " missing", Some(format!("Grant {}", lacking.join(", "))))
}
