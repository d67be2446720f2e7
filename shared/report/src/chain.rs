//! Findings by chain.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use unsnag_cloud::text::count;
use unsnag_core::Verdict;

use crate::FindingReport;

/// A load balancer with its parts, or anything that stands alone. A part with a verdict of its own stands alone.
pub struct Chain<'a> {
    pub head: &'a FindingReport,
    pub parts: Vec<&'a FindingReport>,
}

/// The chains of all that is not kept.
pub fn chains<'a>(findings: impl IntoIterator<Item = &'a FindingReport>) -> Vec<Chain<'a>> {
    let members = gather(findings.into_iter().filter(|it| it.verdict != Verdict::Kept), |it| (it.head(), it.verdict));
    let chain = |mut parts: Vec<&'a FindingReport>| {
        let head = parts.remove(parts.iter().position(|it| *it.head() == it.id).unwrap_or(0));
        Chain { head, parts }
    };
    members.into_iter().map(chain).collect()
}

/// The items with equal keys together, in the order in which they first come.
pub(crate) fn gather<T, K: Ord>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let (mut places, mut gathered) = (BTreeMap::new(), Vec::<Vec<T>>::new());
    for item in items {
        let place = *places.entry(key(&item)).or_insert(gathered.len());
        match gathered.get_mut(place) {
            Some(alike) => alike.push(item),
            None => gathered.push(vec![item]),
        }
    }
    gathered
}

impl<'a> Chain<'a> {
    pub fn findings(&self) -> impl Iterator<Item = &'a FindingReport> + use<'_, 'a> {
        [self.head].into_iter().chain(self.parts.iter().copied())
    }

    pub fn is_resolved(&self) -> bool {
        self.findings().all(|finding| finding.resolved)
    }

    pub(crate) fn rank(&self) -> (bool, Verdict) {
        (self.is_resolved(), self.head.verdict)
    }

    pub fn monthly_usd(&self) -> f64 {
        self.findings().fold(0.0, |sum, finding| sum + finding.monthly_usd)
    }

    pub fn until(&self) -> Option<Timestamp> {
        self.findings().filter_map(|finding| finding.until).max()
    }

    /// Such as "Service shop/web".
    pub fn workload(&self) -> Option<String> {
        let name = self.head.workload.as_ref()?;
        let with_kind =
            self.head.owner.as_ref().and_then(|it| it.workload.as_ref()).filter(|it| it.ends_with(name.as_str()));
        Some(with_kind.unwrap_or(name).to_string())
    }

    /// Its workload, or else its head.
    pub fn title(&self) -> String {
        self.workload().unwrap_or_else(|| self.head.label())
    }

    /// Such as "30d old".
    pub fn age(&self) -> Option<String> {
        self.head.age.as_ref().map(|age| format!("{age} old"))
    }

    /// Its region, or else its network.
    pub fn place(&self) -> Option<String> {
        let network = || Some(format!("network {}", self.head.network.as_ref()?.rsplit('/').next()?)).map(Into::into);
        self.findings().find_map(|it| it.region.clone()).or_else(network).map(Into::into)
    }

    /// The findings that its title does not name.
    pub fn untitled(&self) -> impl Iterator<Item = &'a FindingReport> + use<'_, 'a> {
        self.findings().skip(usize::from(self.head.workload.is_none()))
    }

    /// Those by kind: "forwarding-rule, firewall ×2".
    pub fn kinds(&self) -> String {
        let kind = |alike: Vec<&FindingReport>| match alike.len() {
            1 => alike[0].kind.to_string(),
            many => format!("{} ×{many}", alike[0].kind),
        };
        gather(self.untitled(), |it| it.kind.as_str()).into_iter().map(kind).collect::<Vec<_>>().join(", ")
    }

    /// Those by number: "3 parts".
    pub fn size(&self) -> String {
        Some(self.untitled().count()).filter(|parts| *parts > 0).map(|parts| count(parts, "part")).unwrap_or_default()
    }

    /// What its head's reason leaves unsaid: the signs of use on its parts, and advice.
    pub fn remarks(&self) -> Vec<String> {
        let signs = self.parts.iter().filter(|it| !it.signs.is_empty() && it.signs != self.head.signs);
        let signs = signs.map(|it| format!("{}: {}", it.label(), it.reason));
        distinct(signs.chain(self.findings().flat_map(|it| it.advice.iter().cloned())))
    }

    /// Nearly always one, or none.
    pub fn commands(&self) -> Vec<&'a str> {
        distinct(self.findings().filter_map(|it| it.command.as_deref()))
    }
}

fn distinct<T: Ord + Clone>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = BTreeSet::new();
    items.filter(|item| seen.insert(item.clone())).collect()
}
