//! Errors that say a quota is used up, and the kinds of leftover that count against it.

use std::collections::HashSet;
use std::ops::Range;

use super::message::Messages;
use crate::grammar::compile;

/// More quotas than any log names.
const MOST_QUOTAS: usize = 50;

#[derive(Clone, Debug, PartialEq)]
pub struct QuotaError {
    pub cloud: &'static str,
    /// As the error spells it.
    pub name: String,
    /// The kinds of finding that count against it. Empty if unsnag looks for none of them.
    pub kinds: &'static [&'static str],
    /// The root of the scope that the error, or the line before it, names.
    pub root: Option<String>,
}

pub(super) fn find<'a>(messages: &'a Messages<'_>, fresh: Range<usize>) -> impl Iterator<Item = QuotaError> + 'a {
    let text = messages.text;
    let patterns = text.grammars.patterns();
    let found = patterns.quota.captures_iter(&text.squeezed).filter(move |it| fresh.contains(&it.get_match().start()));
    let mut seen = HashSet::new();
    let quotas = found.filter(move |phrase| seen.insert(phrase.get_match().as_str())).filter_map(move |phrase| {
        let (at, found) = phrase.iter().skip(1).enumerate().find_map(|(at, group)| Some((at, group?)))?;
        let phrases = &patterns.phrases[at];
        let written = text.readable(found.range()).replace('\r', "");
        let name = written.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
        if name.contains(' ') || phrases.quotas_in_capitals && name.contains(char::is_lowercase) {
            return None;
        }
        let row = phrases.quotas.iter().find(|(end, _)| found.as_str().ends_with(end));
        let message = messages.around(found.range()).range;
        let near = &text.squeezed[message.start.saturating_sub(300)..message.end];
        let root = phrases.quota_scope.and_then(|it| Some(compile(it).captures_iter(near).last()?[1].to_owned()));
        let cloud = text.grammars.all[at].cloud();
        Some(QuotaError { cloud, name: name.to_owned(), kinds: row.map_or(&[], |row| row.1), root })
    });
    quotas.take(MOST_QUOTAS)
}
