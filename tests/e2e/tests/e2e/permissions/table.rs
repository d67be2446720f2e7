//! One cloud's rows of `infra/permissions.csv`.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::{Value, json};
use unsnag_sim::Call;

pub(super) struct Table {
    pub cloud: &'static str,
    rows: Vec<Row>,
}

struct Row {
    tier: &'static str,
    call: Regex,
    grants: &'static str,
}

impl Table {
    pub(super) fn of(cloud: &'static str) -> Self {
        let row = |line: &'static str| {
            let [of, tier, call, grants] = Vec::from_iter(line.split(',')).try_into().unwrap();
            // In a row, `*` is one segment of a path.
            (of == cloud).then(|| Row {
                tier,
                call: Regex::new(&format!("^{}$", call.replace('*', "[^/]+"))).unwrap(),
                grants,
            })
        };
        Self { cloud, rows: include_str!("../../../../../infra/permissions.csv").lines().filter_map(row).collect() }
    }

    pub(super) fn grants(&self, in_tier: impl Fn(&str) -> bool) -> BTreeSet<&'static str> {
        let rows = self.rows.iter().filter(|row| in_tier(row.tier));
        rows.flat_map(|row| row.grants.split_terminator(';')).collect()
    }

    /// The simulator's `policies`, with these tiers' grants on everything.
    pub(super) fn policy(&self, in_tier: impl Fn(&str) -> bool) -> Value {
        let grants = self.grants(in_tier);
        let statement = |grant: &&str| match grant.contains(' ') {
            true => format!("Allow any-user to {grant} in tenancy"),
            false => format!("Allow any-user to {{{grant}}} in tenancy"),
        };
        match self.cloud {
            "aws" => {
                json!({"aws": {"unsnag": [{"Statement": {"Effect": "Allow", "Action": grants, "Resource": "*"}}]}})
            }
            "gcp" => {
                json!({"gcp": [{"resource": format!("projects/{}", unsnag_e2e::gcp::PROJECT), "permissions": grants}]})
            }
            _ => json!({"oci": Vec::from_iter(grants.iter().map(statement))}),
        }
    }

    /// Every call must fit a row of these tiers, and every such row a call.
    #[track_caller]
    pub(super) fn assert_lists(&self, in_tier: impl Fn(&str) -> bool, calls: &[Call]) {
        let patterns = Vec::from_iter(self.rows.iter().filter(|row| in_tier(row.tier)).map(|row| &row.call));
        let line = |it: &Call| format!("{} {} {}", it.method, it.path, it.operation.as_deref().unwrap_or(""));
        let lines = BTreeSet::from_iter(calls.iter().map(|call| line(call).trim().to_owned()));
        let missing = Vec::from_iter(lines.iter().filter(|line| !patterns.iter().any(|it| it.is_match(line))));
        let spare = patterns.iter().filter(|it| !lines.iter().any(|line| it.is_match(line))).map(|it| it.as_str());
        assert_eq!((missing, Vec::from_iter(spare)), (vec![], vec![]), "calls with no row, and rows with no call");
    }
}
