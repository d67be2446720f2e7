//! What a report comes to. "All clear" is a value that only this file can make, and only from what was read.

use std::fmt;

use unsnag_cloud::text::{count, money};

use crate::chain::chains;
use crate::{BlockedReport, Report, Tally};

pub enum Conclusion {
    /// Some findings are open.
    Open,
    /// None is, but that does not show that all is well.
    Limited(Limit),
    AllClear(AllClear),
}

/// Proof that every scope was read whole, that all in it was judged, and that nothing is left.
pub struct AllClear(());

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    NothingRead,
    Unread,
    Blocked,
    Stopped,
    Unjudged(usize),
    /// Something is still changing.
    Unsettled,
    Narrowed,
    RegionsLeftOut,
    KindsLeftOut,
}

impl Report {
    pub fn conclusion(&self) -> Conclusion {
        if self.open_findings().next().is_some() {
            return Conclusion::Open;
        }
        let unjudged = self.findings.iter().filter(|finding| finding.unjudged).count();
        let omits_holders = self.blocked.iter().any(|it| it.is_clear() && !it.omissions.is_empty());
        let limits = [
            (Limit::NothingRead, self.scopes.is_empty() || self.scopes.iter().any(|scope| !scope.read)),
            (Limit::Unread, !self.gaps.is_empty() || !self.errors.is_empty() || omits_holders),
            (Limit::Blocked, self.blocked.iter().any(|it| !it.is_clear() || it.unresolved)),
            (Limit::Stopped, !self.stopped.is_empty()),
            (Limit::Unjudged(unjudged), unjudged > 0),
            (Limit::Unsettled, self.resume_after_seconds.is_some()),
            (Limit::Narrowed, self.scopes.iter().any(|scope| scope.narrowed)),
            (Limit::RegionsLeftOut, !self.regions_left_out.is_empty()),
            (Limit::KindsLeftOut, !self.omissions.is_empty()),
        ];
        let first = limits.into_iter().find_map(|(limit, holds)| holds.then_some(limit));
        first.map_or(Conclusion::AllClear(AllClear(())), Conclusion::Limited)
    }

    pub fn tally(&self) -> Tally {
        Tally::of(&chains(&self.findings))
    }

    /// "Fixed 1, saving about $8.98 a month. Left: 2 suspect."
    pub fn headline(&self) -> String {
        let tally = self.tally();
        let fixed = (tally.fixed > 0).then(|| format!("Fixed {}{}. ", tally.fixed, money("saving ", tally.usd_saved)));
        let rest = match self.conclusion() {
            Conclusion::Open => {
                let lead = if fixed.is_some() { "Left:" } else { "Found" };
                format!("{lead} {}{}", tally.by_verdict(), money("costing ", tally.usd_open))
            }
            Conclusion::Limited(limit) => limit.to_string(),
            Conclusion::AllClear(clear) => clear.to_string(),
        };
        format!("{}{rest}.", fixed.unwrap_or_default())
    }
}

impl BlockedReport {
    /// What its tree of holders does not show, in sentences.
    pub fn doubts(&self) -> Vec<String> {
        let reason = self.reason.iter().map(|words| format!("The error says: {words}"));
        let unread = self.unread.iter().map(|why| format!("In doubt: {why}"));
        let omissions = self.omissions.iter().map(|kind| format!("Not looked for: {kind}"));
        reason.chain(unread).chain(omissions).chain(self.notes.iter().cloned()).collect()
    }
}

impl fmt::Display for AllClear {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Nothing is left to do")
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NothingRead => f.write_str("No scope was read"),
            Self::Unread => f.write_str("Nothing to do in what could be read"),
            Self::Blocked => f.write_str("A deletion is blocked"),
            Self::Stopped => f.write_str("The run was stopped"),
            Self::Unjudged(number) => {
                write!(f, "{} could not be judged; nothing else to do", count(*number, "resource"))
            }
            Self::Unsettled => f.write_str("Nothing to do for now, but some things are still changing"),
            Self::Narrowed => f.write_str("Nothing to do in the part that was looked at"),
            Self::KindsLeftOut => f.write_str("Nothing to do among the kinds that were read"),
            Self::RegionsLeftOut => f.write_str("Nothing to do in the regions that were read"),
        }
    }
}

/// Proof that deletions will work. It can only be had from a reading, and only it can say so.
pub struct Clearance(());

impl Clearance {
    /// Given if something was traced, nothing went unread, and each resource is free or `passes` all the same.
    pub fn of(report: &Report, passes: impl Fn(&BlockedReport) -> bool) -> Option<Self> {
        let is_read = report.errors.is_empty() && report.gaps.is_empty() && !report.blocked.is_empty();
        let is_clear = |it: &BlockedReport| it.is_fully_read() && (it.is_clear() || passes(it));
        (is_read && report.blocked.iter().all(is_clear)).then_some(Self(()))
    }
}

impl fmt::Display for Clearance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("nothing is in the way")
    }
}
