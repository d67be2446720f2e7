//! Google's list prices in US regions, in dollars for a month of 730 hours. They are estimates.

use std::collections::BTreeMap;

use unsnag_core::{ResourceId, Tariff};

use super::listings::Listings;
use crate::item::Item;
use crate::kind::Kind;
use crate::location::Location;

const FIRST_RULES: usize = 5;
const FIRST_RULES_TOGETHER: f64 = 18.25;
const FURTHER_RULE: f64 = 7.30;
/// It is billed by the proxy, and has three at least.
const INTERNAL_APPLICATION_RULE: f64 = 54.75;
pub(super) const IDLE_ADDRESS: f64 = 7.30;
const DISK_GIGABYTE: [(&str, f64); 3] = [("pd-standard", 0.04), ("pd-balanced", 0.10), ("pd-ssd", 0.17)];

/// What it costs by itself. Most rules cost what [`tariffs`] say.
pub(super) fn monthly_usd(item: &Item) -> f64 {
    match item.kind {
        Kind::ForwardingRule if is_billed_by_proxy(item) => INTERNAL_APPLICATION_RULE,
        Kind::Address if is_billed_when_idle(item) && item.fields.status == "RESERVED" => IDLE_ADDRESS,
        Kind::Disk => {
            let rate = DISK_GIGABYTE.iter().find(|(name, _)| item.fields.type_name.ends_with(name));
            rate.map_or(0.0, |(_, usd)| usd * f64::from(item.fields.size_gb.parse::<u32>().unwrap_or_default()))
        }
        _ => 0.0,
    }
}

pub(super) fn is_billed_when_idle(item: &Item) -> bool {
    item.kind == Kind::Address && item.is_external() && !item.fields.address.contains(':')
}

fn is_billed_by_proxy(rule: &Item) -> bool {
    rule.fields.load_balancing_scheme == "INTERNAL_MANAGED"
}

/// Each project's global rules share one tariff, and its regional rules another.
pub(super) fn tariffs(listings: &Listings) -> Vec<Tariff> {
    let mut groups: BTreeMap<_, Vec<ResourceId>> = BTreeMap::new();
    for rule in listings.of_kind(Kind::ForwardingRule).filter(|rule| !is_billed_by_proxy(rule)) {
        groups.entry((&rule.link.project, rule.link.place == Location::Global)).or_default().push(rule.link.id());
    }
    let tariff = |members| Tariff {
        members,
        base_monthly_usd: FIRST_RULES_TOGETHER,
        included: FIRST_RULES,
        further_monthly_usd: FURTHER_RULE,
    };
    groups.into_values().map(tariff).collect()
}
