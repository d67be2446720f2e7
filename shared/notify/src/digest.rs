//! Puts the weekly digest into words.

use std::collections::HashMap;

use unsnag_cloud::text::{command, count, minute, money};
use unsnag_report::grouping::{Group, groups};
use unsnag_report::{Digest, DigestItem, Tally};

use crate::message::{Message, Section, clipped_to, shortened};

const CHAINS_NAMED: usize = 3;
const LONGEST_NAME: usize = 100;

/// A line for each owner, with its first chains and their incident, and the tally of all.
fn by_owner(items: &[DigestItem]) -> (Vec<String>, Tally) {
    let incidents: HashMap<_, _> = items.iter().map(|item| (&item.finding.id, item.incident.as_str())).collect();
    let groups = groups(items.iter().map(|item| &item.finding));
    let line = |group: &Group<'_>| {
        let names = group.chains().take(CHAINS_NAMED).map(|chain| clipped_to(&chain.title(), LONGEST_NAME));
        let names: Vec<_> = names.chain(group.chains().nth(CHAINS_NAMED).map(|_| "…".to_owned())).collect();
        let incident = group.chains().find_map(|chain| incidents.get(&chain.head.id).copied()).unwrap_or_default();
        format!("{} ({}), incident {incident}", group.title(), names.join(", "))
    };
    (shortened(groups.iter().map(line)), Tally::of(groups.iter().flat_map(Group::chains)))
}

pub(crate) fn message(digest: &Digest) -> Message {
    let ((waiting_lines, waiting), (freed_lines, freed)) = (by_owner(&digest.waiting), by_owner(&digest.freed));
    let paused = digest.paused.then(|| "unsnag changes nothing until `unsnag resume`".to_owned());
    let sections = [
        ("Paused", Vec::from_iter(paused)),
        ("Waiting", waiting_lines),
        ("Freed", freed_lines),
        ("Snapshots that only you delete", shortened(digest.snapshots.iter().map(ToString::to_string))),
        ("Could not read", shortened(digest.unread.iter().map(|gap| gap.what.clone()))),
    ];
    let sections = sections.into_iter().filter(|(_, lines)| !lines.is_empty());
    let pointer = command(["unsnag", "digest", "--state", &digest.store]);
    Message {
        headline: format!(
            "This week unsnag fixed {}{}; {} waiting{}{}",
            count(freed.fixed, "problem"),
            money("saving ", freed.usd_saved),
            waiting.open(),
            money("costing ", waiting.usd_open),
            if digest.unread.is_empty() { "" } else { "; not everything could be read" }
        ),
        sections: sections.map(|(heading, lines)| Section::new(Some(heading), lines)).collect(),
        footer: format!("From {} to {}. In full: {pointer}", minute(digest.from), minute(digest.until)),
        pointer,
    }
}
