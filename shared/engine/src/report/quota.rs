//! How much quota the findings hold, and how much the steps free.

use std::collections::HashSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use unsnag_core::{Action, Inventory, ResourceId, Verdict};

use crate::{Outcome, Report};

const NEAR_LIMIT_PERCENT: u64 = 80;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct QuotaReport {
    pub cloud: String,
    pub metric: String,
    pub place: String,
    pub limit: u64,
    /// Before the steps.
    pub usage: u64,
    /// How much of that is held by findings other than `kept`.
    pub leaked: u64,
    /// Once the steps that have not failed or been skipped are done.
    pub usage_after: u64,
    /// It is still 80% used, partly by leaks that this run did not remove.
    pub near_limit: bool,
}

impl QuotaReport {
    /// Whether it was nearly used up when the run began.
    pub fn matters(&self) -> bool {
        is_near(self.usage, self.limit)
    }
}

fn is_near(usage: u64, limit: u64) -> bool {
    usage.saturating_mul(100) >= limit.saturating_mul(NEAR_LIMIT_PERCENT)
}

impl fmt::Display for QuotaReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { metric, place, limit, usage, leaked, usage_after, .. } = self;
        write!(f, "{metric} {usage}/{limit}")?;
        if usage_after != usage {
            write!(f, " → {usage_after}/{limit}")?;
        }
        write!(f, " in {place}")?;
        if self.near_limit {
            write!(f, "; warning: it is near its limit, and leaks hold {leaked}")?;
        }
        Ok(())
    }
}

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
            near_limit: is_near(quota.usage - freed, quota.limit) && leaked > freed,
        }
    });
    let mut reports: Vec<QuotaReport> = reports.filter(|report| report.leaked > 0).collect();
    // The fullest first.
    reports.sort_by_key(|report| std::cmp::Reverse(report.usage.saturating_mul(1000) / report.limit.max(1)));
    reports
}
