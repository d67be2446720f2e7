//! Splits shared prices so that the findings that go add up to what their going saves.

use std::cmp::Reverse;

use super::Judgement;
use super::graph::Graph;
use super::judgement::goes;
use crate::Inventory;

/// Each resource's monthly price. Those that stay carry a tariff's base, since it is owed for them anyway.
pub(super) fn monthly_usd(inventory: &Inventory, graph: &Graph<'_>, judgements: &[Judgement]) -> Vec<f64> {
    let mut prices: Vec<f64> = inventory.resources.iter().map(|resource| resource.monthly_usd).collect();
    for tariff in &inventory.tariffs {
        let mut members: Vec<usize> = tariff.members.iter().filter_map(|id| graph.position(id)).collect();
        members.sort_by_key(|&at| {
            (goes(&judgements[at]) || judgements[at].hold.is_some(), Reverse(judgements[at].verdict))
        });
        for (others, at) in members.into_iter().enumerate() {
            prices[at] += tariff.marginal_usd(others);
        }
    }
    prices
}
