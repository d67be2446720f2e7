//! Puts the weekly digest into words.

use unsnag_engine::text::{command, count, minute};
use unsnag_engine::{Digest, DigestItem};

use crate::message::{Message, Section, money, shortened};

pub(crate) fn message(digest: &Digest) -> Message {
    let usd = |items: &[DigestItem]| items.iter().map(|item| item.finding.monthly_usd).sum();
    let line = |it: &DigestItem| {
        format!("{} {} ({}), incident {}", it.finding.kind, it.finding.name, it.finding.verdict, it.incident)
    };
    let paused = digest.paused.then(|| "unsnag changes nothing until `unsnag resume`".to_owned());
    let sections = [
        ("Paused", Vec::from_iter(paused)),
        ("Waiting", shortened(digest.waiting.iter().map(line))),
        ("Freed", shortened(digest.freed.iter().map(line))),
        ("Could not read", shortened(digest.unread.iter().map(|gap| gap.what.clone()))),
    ];
    let sections = sections.into_iter().filter(|(_, lines)| !lines.is_empty());
    let pointer = command(["unsnag", "digest", "--state", &digest.store]);
    Message {
        headline: format!(
            "This week unsnag fixed {}{}; {} waiting{}",
            count(digest.freed.len(), "problem"),
            money("saving", usd(&digest.freed)),
            digest.waiting.len(),
            money("costing", usd(&digest.waiting))
        ),
        sections: sections.map(|(heading, lines)| Section::new(Some(heading), lines)).collect(),
        footer: format!("From {} to {}. In full: {pointer}", minute(digest.from), minute(digest.until)),
        pointer,
    }
}
