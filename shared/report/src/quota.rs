//! The part of the report that is about quotas.

use std::fmt;

use serde::{Deserialize, Serialize};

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
    pub fn is_near(usage: u64, limit: u64) -> bool {
        usage.saturating_mul(100) >= limit.saturating_mul(NEAR_LIMIT_PERCENT)
    }

    /// Whether it was nearly used up when the run began.
    pub fn matters(&self) -> bool {
        Self::is_near(self.usage, self.limit)
    }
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
