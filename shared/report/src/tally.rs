//! Counts of chains, not of their parts.

use unsnag_cloud::text::money;
use unsnag_core::Verdict;

use crate::chain::Chain;

#[derive(Default)]
pub struct Tally {
    open: std::collections::BTreeMap<Verdict, usize>,
    pub fixed: usize,
    pub usd_open: f64,
    pub usd_saved: f64,
}

impl Tally {
    pub fn of<'c, 'a: 'c>(chains: impl IntoIterator<Item = &'c Chain<'a>>) -> Self {
        let mut tally = Self::default();
        for chain in chains {
            match chain.is_resolved() {
                true => tally.fixed += 1,
                false => *tally.open.entry(chain.head.verdict).or_default() += 1,
            }
            for finding in chain.findings() {
                *(if finding.resolved { &mut tally.usd_saved } else { &mut tally.usd_open }) += finding.monthly_usd;
            }
        }
        tally
    }

    pub fn open(&self) -> usize {
        self.open.values().sum()
    }

    /// "2 orphaned, 1 suspect", of the open ones.
    pub fn by_verdict(&self) -> String {
        self.open.iter().map(|(verdict, number)| format!("{number} {verdict}")).collect::<Vec<_>>().join(", ")
    }

    /// "2 orphaned, 1 fixed, about $27.00 a month".
    pub fn in_brief(&self) -> String {
        let open = (self.open() > 0).then(|| self.by_verdict());
        let counts: Vec<_> =
            open.into_iter().chain((self.fixed > 0).then(|| format!("{} fixed", self.fixed))).collect();
        format!("{}{}", counts.join(", "), money("", self.usd_open + self.usd_saved))
    }
}
