//! The part of the report that `doctor` writes.

use serde::{Deserialize, Serialize};

/// One thing that `doctor` tried.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckReport {
    pub what: String,
    pub ok: bool,
    pub found: String,
    pub mend: Option<String>,
}
