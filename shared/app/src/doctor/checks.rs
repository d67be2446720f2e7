//! The two outcomes of a check.

use unsnag_engine::CheckReport;

pub(super) fn passed(what: impl Into<String>, found: impl Into<String>) -> CheckReport {
    CheckReport { what: what.into(), ok: true, found: found.into(), hint: None, assumption: None }
}

pub(super) fn failed(what: impl Into<String>, found: impl Into<String>, hint: Option<String>) -> CheckReport {
    CheckReport { ok: false, hint, ..passed(what, found) }
}
