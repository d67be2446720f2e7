//! The part of the report that `doctor` writes.

use serde::{Deserialize, Serialize};
use unsnag_cloud::assumption::AssumptionReport;

/// One thing that `doctor` tried.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckReport {
    pub what: String,
    pub ok: bool,
    pub found: String,
    #[serde(rename = "mend")]
    pub hint: Option<String>,
    /// Set where the check is of an assumption, which fails only if it is refuted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assumption: Option<AssumptionReport>,
}
