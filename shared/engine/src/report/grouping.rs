//! Findings as people read them: by owner, then by reason, then by chain. The terminal, chat and Markdown share this.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use unsnag_core::Verdict;

use crate::{ClusterReport, ClusterStatus, FindingReport, Tally};
use unsnag_cloud::text::{self, count};

/// What one cluster left in one scope, or else what has no cluster there.
pub struct Group<'a> {
    pub cluster: Option<&'a ClusterReport>,
    by_kubernetes: bool,
    /// Set if there are findings in other scopes too.
    scope: Option<&'a str>,
    /// The proven and the dear come first.
    pub batches: Vec<Batch<'a>>,
}

/// Chains with one verdict for one reason, so that it is given once. There is at least one.
pub struct Batch<'a> {
    pub chains: Vec<Chain<'a>>,
}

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

pub fn groups<'a>(findings: impl IntoIterator<Item = &'a FindingReport>) -> Vec<Group<'a>> {
    let mut chains = chains(findings);
    chains.sort_by_cached_key(|it| (it.rank(), -cents(it.monthly_usd()), it.head.created.unwrap_or(Timestamp::MAX)));
    let scopes: BTreeSet<_> = chains.iter().map(|it| &it.head.scope_id).collect();
    let several_scopes = scopes.len() > 1;
    let group = |chains: Vec<Chain<'a>>| {
        let first = chains[0].head;
        let batches = gather(chains, |it| (it.rank(), it.head.reason.as_str()));
        let mut batches: Vec<_> = batches.into_iter().map(|chains| Batch { chains }).collect();
        batches.sort_by_cached_key(|it| (it.chains[0].rank(), -cents(monthly_usd(&it.chains))));
        let scope = first.scope_id.as_deref().filter(|_| several_scopes);
        Group { cluster: first.cluster.as_ref(), by_kubernetes: first.owner.is_some(), scope, batches }
    };
    let owner = |Chain { head, .. }: &Chain<'a>| {
        let FindingReport { scope_id, cluster, owner, .. } = *head;
        (scope_id, cluster.as_ref().map(|it| &it.id).ok_or(owner.is_some()))
    };
    let mut groups: Vec<Group<'a>> = gather(chains, owner).into_iter().map(group).collect();
    groups.sort_by_cached_key(|it| (it.batches[0].chains[0].rank(), -cents(monthly_usd(it.chains()))));
    groups
}

pub fn monthly_usd<'c, 'a: 'c>(chains: impl IntoIterator<Item = &'c Chain<'a>>) -> f64 {
    chains.into_iter().fold(0.0, |sum, chain| sum + chain.monthly_usd())
}

fn cents(usd: f64) -> i64 {
    (usd * 100.0).round() as i64
}

/// The items with equal keys together, in the order in which they first come.
fn gather<T, K: Ord>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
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

impl<'a> Group<'a> {
    pub fn chains(&self) -> impl Iterator<Item = &Chain<'a>> {
        self.batches.iter().flat_map(|batch| &batch.chains)
    }

    /// "Cluster shop (gone): 2 orphaned, about $36.50 a month".
    pub fn title(&self) -> String {
        let owner = match self.cluster {
            Some(ClusterReport { name, state, .. }) => {
                let state = match state {
                    ClusterStatus::Living => "living",
                    ClusterStatus::Deleting => "being deleted",
                    ClusterStatus::Gone => "gone",
                    ClusterStatus::Unknown => "not proven gone",
                };
                format!("Cluster {name} ({state})")
            }
            None if self.by_kubernetes => "No known cluster".to_owned(),
            None => "Outside Kubernetes".to_owned(),
        };
        let scope = self.scope.map(|scope| format!(" in {scope}")).unwrap_or_default();
        format!("{owner}{scope}: {}", Tally::of(self.chains()).in_brief())
    }
}

impl Batch<'_> {
    /// "orphaned", or "waiting until 2026-03-04 10:00 UTC".
    pub fn state(&self) -> String {
        let first = &self.chains[0];
        match self.chains.iter().filter_map(Chain::until).max() {
            _ if first.is_resolved() => "fixed".to_owned(),
            Some(until) if first.head.verdict == Verdict::Waiting => {
                format!("waiting until {}", text::minute_up(until))
            }
            _ => first.head.verdict.to_string(),
        }
    }

    pub fn reason(&self) -> &str {
        &self.chains[0].head.reason
    }
}

impl<'a> Chain<'a> {
    pub fn findings(&self) -> impl Iterator<Item = &'a FindingReport> + use<'_, 'a> {
        [self.head].into_iter().chain(self.parts.iter().copied())
    }

    pub fn is_resolved(&self) -> bool {
        self.findings().all(|finding| finding.resolved)
    }

    fn rank(&self) -> (bool, Verdict) {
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
        let with_kind = self.head.owner.as_ref().and_then(|it| it.workload.as_ref()).filter(|it| it.ends_with(name));
        Some(with_kind.unwrap_or(name).clone())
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
        let network = || Some(format!("network {}", self.head.network.as_ref()?.rsplit('/').next()?));
        self.findings().find_map(|it| it.region.clone()).or_else(network)
    }

    /// The findings that its title does not name.
    pub fn untitled(&self) -> impl Iterator<Item = &'a FindingReport> + use<'_, 'a> {
        self.findings().skip(usize::from(self.head.workload.is_none()))
    }

    /// Those by kind: "forwarding-rule, firewall ×2".
    pub fn kinds(&self) -> String {
        let kind = |alike: Vec<&FindingReport>| match alike.len() {
            1 => alike[0].kind.clone(),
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
