//! How worlds ended.

use std::collections::BTreeMap;
use std::fmt;

use unsnag_core::Verdict;
use unsnag_engine::{FindingReport, Report};

use super::truth::{Thing, Truth};

#[derive(Default)]
pub(super) struct Tally {
    /// Of the resources that nobody wanted, how many ended each way.
    pub removed: usize,
    pub reported: usize,
    /// By what unsnag said of each.
    pub missed: BTreeMap<String, usize>,
    /// Those missed while some living clusters could not be read.
    pub missed_at_first: usize,
    /// The others that survived.
    pub wanted: usize,
    /// Those of them that had outlived their owner.
    pub outlived: usize,
    /// The wanted ones that went because nothing told them from a leak.
    pub indistinguishable: usize,
}

pub(crate) fn finding<'a>(report: &'a Report, thing: &Thing) -> Option<&'a FindingReport> {
    report.findings.iter().find(|it| match &thing.part.needle {
        Some(needle) => it.id.as_str().ends_with(needle.trim_matches('"')),
        None => it.id.as_str() == thing.part.id,
    })
}

/// The reason, without its names.
fn cause(truth: &Truth, thing: &Thing, kept: Option<&FindingReport>) -> String {
    let owner = match truth.cluster_of(thing) {
        Some(cluster) if !cluster.managed => "self-managed",
        Some(cluster) if cluster.alive => "living",
        _ => "deleted",
    };
    let reason = kept
        .map_or_else(|| format!("not listed ({})", thing.part.id.split('-').next().unwrap()), |it| it.reason.clone());
    let words =
        reason.split(' ').filter(|word| !word.contains(|it: char| it.is_ascii_digit()) && !word.starts_with("prod"));
    format!("{owner} cluster, {}: {}", kept.map_or("", |it| &it.kind), Vec::from_iter(words.take(14)).join(" "))
}

impl Tally {
    pub(super) fn of(truth: &Truth, last: &Report) -> Self {
        let mut tally = Self { removed: truth.removed, indistinguishable: truth.indistinguishable, ..Self::default() };
        for thing in truth.existing() {
            // A rule that names a group is revoked with that group, and has no finding of its own.
            let source =
                thing.part.uses.first().filter(|_| thing.part.needle.is_some()).and_then(|it| truth.position(it));
            match finding(last, thing).or_else(|| finding(last, &truth.things[source?])) {
                _ if truth.is_wanted(thing) => {
                    tally.wanted += 1;
                    tally.outlived += usize::from(!truth.owner_lives(thing));
                }
                Some(finding) if finding.verdict != Verdict::Kept => tally.reported += 1,
                kept => *tally.missed.entry(cause(truth, thing, kept)).or_default() += 1,
            }
        }
        tally
    }

    pub(super) fn missed(&self) -> usize {
        self.missed.values().sum()
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.removed += other.removed;
        self.reported += other.reported;
        for (cause, count) in &other.missed {
            *self.missed.entry(cause.clone()).or_default() += count;
        }
        self.wanted += other.wanted;
        self.missed_at_first += other.missed_at_first;
        self.outlived += other.outlived;
        self.indistinguishable += other.indistinguishable;
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { wanted, outlived, indistinguishable, .. } = self;
        let missed = self.missed();
        let leaks = self.removed + self.reported + missed;
        let [removed, reported, missed, at_first] =
            [self.removed, self.reported, missed, self.missed_at_first].map(|it| 100.0 * it as f64 / leaks as f64);
        write!(
            f,
            "{wanted} wanted, {outlived} of them past their owner, and {indistinguishable} lost as indistinguishable; \
             of {leaks} leaks {removed:.1}% removed, {reported:.1}% reported, {missed:.1}% missed ({at_first:.1}% before every cluster could be read)"
        )?;
        self.missed.iter().try_for_each(|(cause, count)| write!(f, "\n  {count:5} missed: {cause}"))
    }
}
