//! Findings as people read them: by owner, then by reason, then by chain. The terminal, chat and Markdown share this.

use std::collections::BTreeSet;

use jiff::Timestamp;
use unsnag_cloud::text;
use unsnag_core::Verdict;

use crate::chain::gather;
use crate::{ClusterReport, ClusterStatus, FindingReport, Tally};

pub use crate::chain::{Chain, chains};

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
