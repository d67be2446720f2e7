//! How much quota the findings hold, and how much the steps free.

use std::collections::HashSet;

use unsnag_core::{Action, Inventory, ResourceId, Verdict};

use crate::{Outcome, QuotaReport, Report};

pub(crate) fn describe(inventory: &Inventory, report: &Report) -> Vec<QuotaReport> {
    let deleted = |wanted: fn(Outcome) -> bool| -> HashSet<&ResourceId> {
        let steps = report.steps.iter().filter(|it| matches!(it.action, Action::Delete | Action::Wait));
        steps.filter(|it| wanted(it.outcome)).map(|it| &it.id).collect()
    };
    let leaks = report.findings.iter().filter(|it| it.verdict != Verdict::Kept).map(|it| &it.id).collect();
    let (going, gone) =
        (deleted(|it| !matches!(it, Outcome::Failed | Outcome::Skipped)), deleted(|it| it == Outcome::Done));
    let reports = inventory.quotas.iter().map(|quota| {
        // The cloud's count can lag behind its listings.
        let held_by = |ids: &HashSet<&ResourceId>| {
            quota.usage.min(quota.units.iter().filter(|unit| unit.iter().all(|id| ids.contains(id))).count() as u64)
        };
        let (leaked, freed) = (held_by(&leaks), held_by(&gone));
        QuotaReport {
            cloud: inventory.scope.cloud.clone(),
            metric: quota.metric.clone(),
            place: quota.place.clone(),
            limit: quota.limit,
            usage: quota.usage,
            leaked,
            usage_after: quota.usage - held_by(&going),
            near_limit: QuotaReport::is_near(quota.usage - freed, quota.limit) && leaked > freed,
        }
    });
    let mut reports: Vec<QuotaReport> = reports.filter(|report| report.leaked > 0).collect();
    // The fullest first.
    reports.sort_by_key(|report| std::cmp::Reverse(report.usage.saturating_mul(1000) / report.limit.max(1)));
    reports
}
