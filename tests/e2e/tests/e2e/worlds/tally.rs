//! How worlds ended.

use std::fmt;

use unsnag_core::Verdict;
use unsnag_engine::{FindingReport, Report};

use super::truth::{Thing, Truth};

#[derive(Default)]
pub(super) struct Tally {
    /// Of the resources that nobody wanted, how many ended each way.
    pub removed: usize,
    reported: usize,
    missed: usize,
    /// The others that survived.
    pub wanted: usize,
    /// Those of them that had outlived their owner.
    pub outlived: usize,
    /// The wanted ones that went because nothing told them from a leak.
    indistinguishable: usize,
}

pub(crate) fn finding<'a>(report: &'a Report, thing: &Thing) -> Option<&'a FindingReport> {
    report.findings.iter().find(|it| match &thing.part.needle {
        Some(needle) => it.id.as_str().ends_with(needle.trim_matches('"')),
        None => it.id.as_str() == thing.part.id,
    })
}

impl Tally {
    pub(super) fn of(truth: &Truth, last: &Report) -> Self {
        let mut tally = Self { removed: truth.removed, indistinguishable: truth.indistinguishable, ..Self::default() };
        for thing in truth.existing() {
            match finding(last, thing).map(|finding| finding.verdict) {
                _ if truth.is_wanted(thing) => {
                    tally.wanted += 1;
                    tally.outlived += usize::from(!truth.owner_lives(thing));
                }
                Some(Verdict::Kept) | None => tally.missed += 1,
                Some(_) => tally.reported += 1,
            }
        }
        tally
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.removed += other.removed;
        self.reported += other.reported;
        self.missed += other.missed;
        self.wanted += other.wanted;
        self.outlived += other.outlived;
        self.indistinguishable += other.indistinguishable;
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { wanted, outlived, indistinguishable, .. } = self;
        let leaks = self.removed + self.reported + self.missed;
        let [removed, reported, missed] =
            [self.removed, self.reported, self.missed].map(|it| 100.0 * it as f64 / leaks as f64);
        write!(
            f,
            "{wanted} wanted, {outlived} of them past their owner, and {indistinguishable} lost as indistinguishable; \
             of {leaks} leaks {removed:.1}% removed, {reported:.1}% reported, {missed:.1}% missed"
        )
    }
}
